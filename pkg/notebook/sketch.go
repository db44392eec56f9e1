package notebook

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/project/report"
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
		return fmt.Sprintf("%.6g", numbers(d, 0, 1)[0])
	}
	low, high, others := math.Inf(1), math.Inf(-1), ""
	for first := 0; first < d.Len(); first += block {
		for _, v := range numbers(d, first, block) {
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

// numbers reads at most n of a dataset's values.
func numbers(d hdf5.Entry, first, n int) []float64 {
	part, err := d.Slice(first, n)
	check(err)
	array, err := part.Floats()
	check(err)
	return array.Data
}

// showSketch draws the start of each array at a result's root: one axis as a line, two as a map, three as a row of maps.
func showSketch(datasets []hdf5.Entry, o flow.Outcome) {
	const mostPanels, mostValues, mostFrames, dpi = 6, 40_000, 6, 150
	var sketch figure.Figure
	panels := figure.Block{Columns: 3}
	for _, d := range datasets {
		if d.Type == hdf5.String || d.Len() < 2 || len(d.Shape) > 3 || strings.Contains(d.Name, "/") || d.Len()/d.Shape[0] > mostValues {
			continue
		}
		if row := d.Len() / d.Shape[0]; len(d.Shape) == 3 && len(sketch.Blocks) < mostPanels {
			sketch.Blocks = append(sketch.Blocks, frames(d.Info, numbers(d, 0, mostFrames*row)))
		} else if len(d.Shape) < 3 && len(panels.Panels) < mostPanels {
			panels.Panels = append(panels.Panels, lineOrMap(d.Info, numbers(d, 0, mostValues/row*row)))
		}
	}
	if sketch.Blocks = append(sketch.Blocks, panels); len(sketch.Blocks)+len(panels.Panels) == 1 {
		return
	}
	if o.Result.Simulated {
		sketch.Note = "Simulated data"
	}
	files, err := sketch.Render(figure.Style{Width: figure.DoubleColumn, DPI: dpi})
	if err != nil {
		table{Footer: "Its arrays cannot be drawn: " + err.Error()}.show()
		return
	}
	showFigure(report.Exhibit{SVG: files.SVG, PNG: files.PNG}, "the arrays of "+o.Node.Name)
}

func frames(d hdf5.Info, values []float64) (block figure.Block) {
	scale := scaleFor(d, values)
	for frame := range slices.Chunk(values, d.Shape[1]*d.Shape[2]) {
		m := figure.Map{Rows: d.Shape[1], Cols: d.Shape[2], Values: frame, Scale: scale}
		block.Panels = append(block.Panels, m.Picture("", fmt.Sprintf("%s[%d]", d.Name, len(block.Panels))))
	}
	return block
}

func lineOrMap(d hdf5.Info, values []float64) figure.Panel {
	panel, rows := figure.Panel{Title: d.Name, X: figure.Axis{Label: "index", Whole: true}}, len(values)/(d.Len()/d.Shape[0])
	if rows < d.Shape[0] {
		panel.Title += fmt.Sprintf(", first %d", rows)
	}
	if len(d.Shape) == 2 {
		panel.X.Label, panel.Y = "column", figure.Axis{Label: "row", Whole: true}
		panel.Layers = []figure.Layer{figure.Map{Rows: rows, Cols: d.Shape[1], Values: values, Scale: scaleFor(d, values)}}
		return panel
	}
	indices := make([]float64, rows)
	for i := range indices {
		indices[i] = float64(i)
	}
	panel.Y.Label, panel.Layers = d.Unit, []figure.Layer{figure.Line{X: indices, Y: values, Colour: figure.Blue}}
	return panel
}

func scaleFor(d hdf5.Info, values []float64) *figure.Scale {
	return &figure.Scale{Label: d.Unit, Signed: slices.ContainsFunc(values, func(v float64) bool { return v < 0 && !math.IsInf(v, 0) })}
}
