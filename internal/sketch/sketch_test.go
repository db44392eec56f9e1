package sketch

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/figure"
)

var table = Array{Name: "power", Shape: []int{3, 2}, Values: []float64{1, 2, 3, 4, 5, 6}}

func list(values ...float64) Array { return Array{Shape: []int{len(values)}, Values: values} }

func TestATableGivesLinesAlongWhicheverAxisFits(t *testing.T) {
	picked, err := table.Pick([]int{3, 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		x, y  Array
		first figure.Line
		count int
	}{
		{Array{}, table, figure.Line{Name: "power 1", X: []float64{1, 2}, Y: []float64{1, 2}}, 3},
		{list(7, 8, 9), table, figure.Line{Name: "power 1", X: []float64{7, 8, 9}, Y: []float64{1, 3, 5}}, 2},
		{list(7, 8), picked, figure.Line{Name: "power 3", X: []float64{7, 8}, Y: []float64{5, 6}}, 2},
		{Array{}, list(4), figure.Line{X: []float64{1}, Y: []float64{4}}, 1},
	} {
		panel, err := Lines(c.x, []Array{c.y}, false)
		if err != nil {
			t.Fatal(err)
		}
		got := panel.Layers[0].(figure.Line)
		if len(panel.Layers) != c.count || got.Name != c.first.Name || !slices.Equal(got.X, c.first.X) || !slices.Equal(got.Y, c.first.Y) {
			t.Errorf("%d lines from %+v, want %d from %+v", len(panel.Layers), got, c.count, c.first)
		}
	}
}

func TestAnImageStandsAtItsTruePlacesOnAnUnevenAxis(t *testing.T) {
	panels, err := Images(list(9, 2, 1, 0), Array{Shape: []int{1, 4}, Values: []float64{90, 20, 10, 0}})
	if err != nil {
		t.Fatal(err)
	}
	if got := panels[0].Layers[0].(figure.Map); !slices.Equal(got.Values, []float64{0, 20, 90, 90}) || got.Left != -1.5 || got.Right != 10.5 {
		t.Errorf("it shows %v from %g to %g", got.Values, got.Left, got.Right)
	}
}

func TestAnImageOfWavelengthsHasItsOwnScaleAndTellsOfGaps(t *testing.T) {
	panels, err := Images(Array{}, Array{Shape: []int{2, 2}, Values: []float64{627, 628, math.NaN(), 630}})
	if err != nil {
		t.Fatal(err)
	}
	files, err := figure.Figure{Blocks: []figure.Block{{Panels: panels}}}.Render(figure.Style{DPI: 30})
	if err != nil || !strings.Contains(string(files.SVG), ">628") || !strings.Contains(files.Caption, "left blank (1 of 4)") {
		t.Errorf("the colour bar has no 628, or the caption is %q: %v", files.Caption, err)
	}
}

func TestAHistogramCountsEveryFiniteValueInFairBins(t *testing.T) {
	panel, err := Histogram([]Array{list(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, math.NaN(), math.Inf(1))}, 5)
	if err != nil {
		t.Fatal(err)
	}
	if got := panel.Layers[0].(figure.Bars).Y; !slices.Equal(got, []float64{3, 3, 3, 3}) {
		t.Errorf("the counts are %v", got)
	}
}

func TestWhatCannotBeDrawnIsRefusedByName(t *testing.T) {
	_, misfit := Lines(list(1, 2, 3, 4), []Array{table}, false)
	_, flat := Images(Array{}, list(1, 2))
	_, beyond := table.Pick([]int{4})
	_, empty := Histogram([]Array{list(math.NaN())}, 0)
	_, vast := Histogram([]Array{list(-1e308, 1e308)}, 0)
	for want, err := range map[string]error{"too far to count": vast, "power has the shape [3 2]": misfit, "needs a table": flat, "power has no row 4": beyond, "no finite value": empty} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
