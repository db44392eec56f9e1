package host

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/sketch"
	"github.com/laseflow/laseflow/pkg/figure"
)

// extent is a dataset's one value, or its range. It holds only a block of the values at a time.
func extent(d hdf5.Entry) string {
	const block = 1 << 16
	switch {
	case d.Len() == 0:
		return ""
	case d.Type == hdf5.String && d.Len() == 1:
		return fmt.Sprintf("%.80s", d.Texts[0])
	case d.Type == hdf5.String:
		return fmt.Sprintf("%.40s, …", d.Texts[0])
	case d.Len() == 1:
		return fmt.Sprintf("%.6g", valuesOf(d, 0, 1)[0])
	}
	low, high, others := math.Inf(1), math.Inf(-1), ""
	for first := 0; first < d.Len(); first += block {
		for _, v := range valuesOf(d, first, block) {
			if v < low {
				low = v
			}
			if v > high {
				high = v
			} else if math.IsNaN(v) {
				others = ", and NaN"
			}
		}
	}
	if low > high {
		return "NaN"
	}
	return fmt.Sprintf("%.4g to %.4g%s", low, high, others)
}

// valuesOf reads at most n of a dataset's values.
func valuesOf(d hdf5.Entry, first, n int) []float64 {
	part, err := d.Slice(first, n)
	check(err)
	array, err := part.Floats()
	check(err)
	return array.Data
}

// showSketch draws the start of each array at a result's root: one axis as a line, two as an image, three as a row of images.
func showSketch(datasets []hdf5.Entry, o flow.Outcome) {
	const mostPanels, mostValues, mostFrames = 6, 40_000, 6
	var drawn figure.Figure
	flat := figure.Block{Columns: 3}
	for _, d := range datasets {
		if d.Type == hdf5.String || d.Len() < 2 || len(d.Shape) > 3 || strings.Contains(d.Name, "/") || d.Len()/d.Shape[0] > mostValues {
			continue
		}
		if len(d.Shape) == 3 && len(drawn.Blocks) < mostPanels {
			panels, _ := sketch.Images(sketch.Array{}, startOf(d, mostFrames)) // its shape is right
			drawn.Blocks = append(drawn.Blocks, figure.Block{Panels: panels})
		} else if len(d.Shape) < 3 && len(flat.Panels) < mostPanels {
			flat.Panels = append(flat.Panels, lineOrImage(d, mostValues/(d.Len()/d.Shape[0])))
		}
	}
	if len(drawn.Blocks)+len(flat.Panels) == 0 {
		return
	}
	drawn.Blocks = append(drawn.Blocks, flat)
	if o.Result.Simulated {
		drawn.Note = "Simulated data"
	}
	drawing, err := cell.DrawingOf(drawn, figure.Style{}, "the arrays of "+o.Node.Name)
	if err != nil {
		table{Footer: "Its arrays cannot be drawn: " + err.Error()}.show()
		return
	}
	showDrawing(drawing)
}

// startOf reads at most so many entries along a dataset's first axis.
func startOf(d hdf5.Entry, rows int) sketch.Array {
	rows = min(rows, d.Shape[0])
	return sketch.Array{Name: d.Name, Unit: d.Unit, Shape: slices.Concat([]int{rows}, d.Shape[1:]), Values: valuesOf(d, 0, rows*(d.Len()/d.Shape[0]))}
}

func lineOrImage(d hdf5.Entry, rows int) (panel figure.Panel) {
	if len(d.Shape) == 1 {
		panel, _ = sketch.Lines(sketch.Array{}, []sketch.Array{startOf(d, rows)}, false) // its shape is right
	} else {
		panels, _ := sketch.Images(sketch.Array{}, startOf(d, rows))
		panel = panels[0]
	}
	if rows < d.Shape[0] {
		panel.Title = fmt.Sprintf("The first %d", rows)
	}
	return panel
}
