package labfile

import (
	"slices"
	"testing"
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
