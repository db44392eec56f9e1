package figure

import (
	"bytes"
	"math"
	"testing"
)

func TestWhatIsOffTheScaleIsMarkedAndCounted(t *testing.T) {
	render := func(layer Layer) Files {
		t.Helper()
		panel := Panel{X: Axis{Min: 0, Max: 5}, Layers: []Layer{layer}}
		style := Style{DPI: 100, Edits: Edits{Y: AxisEdits{Range: map[string][2]float64{All: {10, 20}}}}}
		files, err := Figure{Caption: "All.", Blocks: []Block{{Panels: []Panel{panel}}}}.Render(style)
		if err != nil {
			t.Fatal(err)
		}
		return files
	}
	x, nan := []float64{1, 2, 3}, math.NaN()
	const one, two = " Arrows at the edge mark what is off the scale (1 in all).", " Arrows at the edge mark what is off the scale (2 in all)."
	for _, c := range []struct {
		layer Layer
		added string
	}{
		{Points{X: x, Y: []float64{10, 15, nan}}, ""},
		{Points{X: x, Y: []float64{5, 15, math.Inf(1)}}, two},
		{Points{X: []float64{1, 6}, Y: []float64{15, 25}}, " Points beyond the ends of the x axis are left out (1 in all)."},
		{Bars{X: x, Y: []float64{0, 15, 25}, Width: 1}, one},
		{Line{X: x, Y: []float64{5, 15, 25}}, ""},
		{Line{X: x, Y: []float64{25, 26, 27}}, one},
	} {
		if got := render(c.layer).Caption; got != "All."+c.added {
			t.Errorf("%+v has the caption %q", c.layer, got)
		}
	}
	strokes := func(y float64) int {
		return bytes.Count(render(Points{X: x, Y: []float64{15, y, 15}}).SVG, []byte("<path"))
	}
	if none := strokes(nan); strokes(5) <= none || strokes(25) <= none {
		t.Error("a point that is off the scale leaves no mark")
	}
}
