package waterfall

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestOneSampleOfOneShotStaysVisibleAndOnlyItsOwnLineMarksIt(t *testing.T) {
	for _, descending := range []bool{false, true} {
		r := rand.New(rand.NewPCG(1, 1))
		axis := floats.Span(make([]float64, 1001), 600, 700)
		spectra := make([][]float32, 1000)
		for i := range spectra {
			for range axis {
				spectra[i] = append(spectra[i], float32(500+r.NormFloat64()))
			}
		}
		spectra[123][255] += 1e4 // a line of the analysis
		spectra[777][805] += 1e4 // one that it missed
		spectra[778][805] += 30  // and a faint one at the same place, which it found
		if descending {
			slices.Reverse(axis)
			for _, spectrum := range spectra {
				slices.Reverse(spectrum)
			}
		}
		found := map[int][]Line{123: {{Mode: 2, Centre: 625.5, Width: 0.1, Mark: 1}}, 778: {{Centre: 680.5, Width: 0.1, Mark: 2}}}
		im, err := New(t.Context(), axis, spectra, View{From: 600, To: 700, Rows: 10, Cols: 100}, func(list []Line, shot int) []Line {
			return append(list, found[shot]...)
		})
		if err != nil {
			t.Fatal(err)
		}
		const listed, missed = 1*100 + 25, 7*100 + 80
		for cell, level := range im.Levels {
			if bright := cell == listed || cell == missed; bright != (level > 30) || !bright && level > 6 {
				t.Errorf("descending %v: cell %d is at %.1f dB", descending, cell, level)
			}
			if (im.Marks[cell] != 0) != (cell == listed) {
				t.Errorf("descending %v: cell %d has the mark %d", descending, cell, im.Marks[cell])
			}
		}
		if !slices.Equal(im.Lines[1], found[123]) {
			t.Errorf("descending %v: the second row has the lines %v", descending, im.Lines[1])
		}
	}
}
