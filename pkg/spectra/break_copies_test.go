package spectra

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// A patternSource gives the levels of each shot in turn.
type patternSource func(shot int) pattern.Grey

const copiedPixels = 400

type copiesCase struct {
	name      string
	showsMove bool // enough of its patterns are new
	source    patternSource
}

// nearCopies lists the ways in which a run's patterns may resemble their neighbours in time.
func nearCopies(seed uint64, grey bool) []copiesCase {
	r := rand.New(rand.NewPCG(seed, 1))
	vary := func(levels pattern.Grey, pixels int) pattern.Grey {
		levels = slices.Clone(levels)
		for _, pixel := range r.Perm(copiedPixels)[:pixels] {
			levels[pixel] = r.Float32()
			if !grey {
				levels[pixel] = float32(r.IntN(2))
			}
		}
		return levels
	}
	drawn := map[int]pattern.Grey{}
	design := func(number int) pattern.Grey {
		if drawn[number] == nil {
			drawn[number] = vary(make(pattern.Grey, copiedPixels), copiedPixels)
		}
		return drawn[number]
	}
	walk := func(pixels int) patternSource {
		levels := design(0)
		return func(int) pattern.Grey {
			levels = vary(levels, pixels)
			return levels
		}
	}
	return []copiesCase{
		{"a slow change", false, walk(copiedPixels / 50)},
		{"a quicker change", false, walk(copiedPixels / 5)},
		{"repeats", false, func(shot int) pattern.Grey { return vary(design(shot/10), 3) }},
		{"scattered repeats", true, func(shot int) pattern.Grey { return vary(design(shot/2+r.IntN(100)), 3) }},
		{"a few designs", true, func(int) pattern.Grey { return vary(design(r.IntN(5)), 20) }},
		{"rounds of designs", false, func(shot int) pattern.Grey { return vary(design(shot/250*40+r.IntN(40)), 20) }},
		{"rounds of variations", false, func(shot int) pattern.Grey { return vary(design(shot/250*5+r.IntN(5)), 280) }},
	}
}

// readUnder gives the readings of a laser whose modes each lase by four pixels, and by their neighbours from a shot on.
func readUnder(next patternSource, shots, movedAt int) (*Analysis, Run) {
	const modes = 8
	r := rand.New(rand.NewPCG(1, 2))
	a, run := &Analysis{}, Run{}
	a.Wavelengths = make([]float64, modes)
	for shot := range shots {
		levels, first := next(shot), 0
		if shot >= movedAt {
			first = 4
		}
		reading := Reading{Heights: make([]float32, modes)}
		for m := range modes {
			pumped := levels[first+8*m:][:4].Pump().Mean() + 0.02*r.NormFloat64()
			reading.Heights[m] = float32(max(pumped-0.6, 0))
			reading.Total += float64(reading.Heights[m])
		}
		a.Shots = append(a.Shots, reading)
		run.Patterns = append(run.Patterns, levels.Pump())
		run.Spectra = append(run.Spectra, []float32{float32(reading.Total)})
	}
	return a, run
}

func TestNearCopiesOfPatternsAreNoBreak(t *testing.T) {
	const shots = 1000
	for seed := range uint64(3) {
		for _, grey := range []bool{true, false} {
			for _, c := range nearCopies(seed, grey) {
				a, run := readUnder(c.source, shots, shots)
				if found := a.FindBreak(run); found != nil {
					t.Errorf("%s (seed %d, grey %t): %v", c.name, seed, grey, found)
				}
			}
		}
	}
}

func TestAMoveIsFoundAmongNearCopies(t *testing.T) {
	const movedAt = 600
	for _, c := range nearCopies(1, true) {
		if !c.showsMove {
			continue
		}
		a, run := readUnder(c.source, 1000, movedAt)
		if found := a.FindBreak(run); found == nil || !found.Moved || math.Abs(float64(found.Shot-movedAt)) > 60 {
			t.Errorf("%s: a move after %d shots gave %v", c.name, movedAt, found)
		}
	}
}
