package notebook

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/report"
)

// extent is a dataset's one value, or its range.
func extent(d h5.Dataset) string {
	array, err := d.Floats()
	switch {
	case d.Len() == 0:
		return ""
	case err != nil && d.Len() == 1:
		return fmt.Sprintf("%.80s", d.Text(0))
	case err != nil:
		return fmt.Sprintf("%.40s, …", d.Text(0))
	case d.Len() == 1:
		return fmt.Sprintf("%.6g", array.Data[0])
	}
	return fmt.Sprintf("%.4g to %.4g", slices.Min(array.Data), slices.Max(array.Data))
}

// showSketch draws the start of each array at a result's root: one axis as a line, two as a map, three as a row of maps.
func showSketch(datasets []h5.Dataset, o flow.Outcome) {
	const mostPanels, mostValues, mostFrames, dpi = 6, 40_000, 6, 150
	var sketch figure.Figure
	panels := figure.Block{Columns: 3}
	for _, d := range datasets {
		if d.Type == h5.String || d.Len() < 2 || len(d.Shape) > 3 || strings.Contains(d.Name, "/") || d.Len()/d.Shape[0] > mostValues {
			continue
		}
		array, err := d.Floats()
		check(err)
		if len(d.Shape) == 3 && len(sketch.Blocks) < mostPanels {
			sketch.Blocks = append(sketch.Blocks, frames(d.Info, array.Rows()[:min(array.Len(), mostFrames)]))
		} else if len(d.Shape) < 3 && len(panels.Panels) < mostPanels {
			panels.Panels = append(panels.Panels, lineOrMap(d.Info, array, min(array.Len(), mostValues/len(array.Row(0)))))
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

func frames(d h5.Info, frames [][]float64) (block figure.Block) {
	scale := scaleFor(d, slices.Concat(frames...))
	for i, frame := range frames {
		m := figure.Map{Rows: d.Shape[1], Cols: d.Shape[2], Values: frame, Scale: scale}
		block.Panels = append(block.Panels, m.Picture("", fmt.Sprintf("%s[%d]", d.Name, i)))
	}
	return block
}

func lineOrMap(d h5.Info, array h5.Array[float64], rows int) figure.Panel {
	panel, values := figure.Panel{Title: d.Name, X: figure.Axis{Label: "index", Whole: true}}, array.Data[:rows*len(array.Row(0))]
	if rows < array.Len() {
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

func scaleFor(d h5.Info, values []float64) *figure.Scale {
	return &figure.Scale{Label: d.Unit, Signed: slices.ContainsFunc(values, func(v float64) bool { return v < 0 && !math.IsInf(v, 0) })}
}
