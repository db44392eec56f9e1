package labfile

import (
	"fmt"
	"image"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/spill"
)

func TestGreyLevelsAreSharesOfWhite(t *testing.T) {
	for _, c := range []struct {
		text  string
		white float64
		want  []float32
		fault string
	}{
		{text: "0,0.25,0.5,0.125", want: []float32{0, 0.25, 0.5, 0.125}},
		{text: "0,51,255,102", want: []float32{0, 0.2, 1, 0.4}},
		{text: "0,13107,65535,0", want: []float32{0, 0.2, 1, 0}},
		{text: "0,25,100,50", white: 100, want: []float32{0, 0.25, 1, 0.5}},
		{text: "0,25,100,50", fault: "set `white`"},
		{text: "0,25,100,50", white: 80, fault: "above `white`"},
		{text: "2,253,255,0", fault: "set `threshold`"},
		{text: "0,0.5,-0.5,1", fault: "-0.5 at index"},
	} {
		got, err := ReadPumps(t.Context(), source(write(t, t.TempDir(), "p.csv", c.text+"\n")), Grid{White: c.white})
		if c.fault != "" {
			wantError(t, err, c.fault)
		} else if err != nil || !slices.Equal(got.Grey.Data, c.want) {
			t.Errorf("%s reads as %v, %v", c.text, got, err)
		}
	}
}

func TestPatternsAreTheSameOnDiskAsInMemory(t *testing.T) {
	onDisk, closeSpace := spill.Open(t.Context(), t.TempDir(), 0)
	defer closeSpace()
	for _, white := range []int{255, 102} {
		// The last files hold more than the first, so that the room which was made for them runs out.
		var paths []string
		for i, folder := 0, t.TempDir(); i < 70; i++ {
			frame := fmt.Sprintf("255,255,%[1]d,%[1]d,255,255,%[1]d,%[1]d,0,0,0,0,0,0,0,0\n", i%2*white)
			paths = append(paths, write(t, folder, fmt.Sprint(i, ".csv"), strings.Repeat(frame, 2+i/64*3)))
		}
		for _, c := range []struct {
			paths []string
			grid  Grid
			count int
		}{
			{paths, Grid{Rows: 4, Cols: 4}, 158},
			{paths[69:], Grid{Rows: 2, Cols: 2, Superpixel: image.Pt(2, 2), Likely: func(n int) bool { return n == 5 }}, 5},
		} {
			want, wantErr := ReadPumps(t.Context(), source(c.paths...), c.grid)
			got, err := ReadPumps(onDisk, source(c.paths...), c.grid)
			if err != nil || wantErr != nil || got.patternCount() != c.count || !reflect.DeepEqual(got, want) {
				t.Errorf("with %d on %+v, %d patterns are read; %v, %v", white, c.grid, got.patternCount(), err, wantErr)
			}
		}
	}
}
