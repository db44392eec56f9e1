package plots

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotArrayInputs struct {
	Data   steps.Modes
	Device steps.Device `optional:""`
}

type plotArrayParams struct {
	Samples int `default:"5" min:"1" max:"100"` // How many patterns to show.
	chipParams
}

func plotArray(ctx task.Context, in plotArrayInputs, p plotArrayParams) (steps.Figure, error) {
	if err := inputs.NeedPatterns(in.Data.Patterns); err != nil {
		return steps.Figure{}, err
	}
	patterns := in.Data.Patterns
	view, err := p.view(in.Device, patterns.Shape, in.Data.Origin)
	if err != nil {
		return steps.Figure{}, err
	}
	var samples []figure.Panel
	pump := pumpScale()
	for _, shot := range draw.SpreadOut(patterns.Len(), p.Samples) {
		samples = append(samples, view.picture("patterns", fmt.Sprint("Shot ", shot+1), draw.Plotted(patterns.Row(shot)), pump, view.rings(false)...))
	}
	overview, caption := pumpOverview(view, in.Data), "How often each pixel was pumped, how much of the sample each shot pumped"
	if view.array != nil {
		overview, caption = arrayOverview(view), fmt.Sprintf("The array of %d rings, the spread of its diameters and gaps", len(view.array.X))
	}
	return p.Render(ctx, draw.Drawing{
		Width: figure.DoubleColumn, Simulated: in.Data.Origin.Simulated,
		Caption: fmt.Sprintf("%s, and %d of the %d pump patterns.", caption, len(samples), patterns.Len()),
		Blocks:  []figure.Block{{Panels: overview}, {Columns: draw.EvenColumns(len(samples), 6), Panels: view.withScaleBar(samples...)}},
	})
}

func arrayOverview(view chipView) []figure.Panel {
	a := view.array
	reach := slices.Max(a.Diameters)/2 + 1.5*a.RingWidth
	rings := figure.Panel{
		Part: "array", Aspect: 1, Exact: true,
		X:      figure.Axis{Label: "x (µm)", Min: slices.Min(a.X) - reach, Max: slices.Max(a.X) + reach},
		Y:      figure.Axis{Label: "y (µm)", Min: slices.Max(a.Y) + reach, Max: slices.Min(a.Y) - reach},
		Layers: []figure.Layer{figure.Circles{Name: "ring", Unit: "µm", X: a.X, Y: a.Y, Diameters: a.Diameters, Width: a.RingWidth, Colour: figure.Blue}},
	}
	return []figure.Panel{rings, histogramPanel("diameters", "Diameter (µm)", "Rings", a.Diameters), histogramPanel("gaps", "Gap (nm)", "Pairs of neighbours", a.Gaps)}
}

// pumpOverview stands in for the geometry of a laser where that is unknown.
func pumpOverview(view chipView, data steps.Modes) []figure.Panel {
	coverage, filled := make([]float64, view.rows*view.cols), []float64(nil)
	for _, pump := range inputs.Pumps(data.Patterns) {
		pixels := levelsOf(pump)
		floats.AddScaled(coverage, 100/float64(data.Patterns.Len()), pixels)
		filled = append(filled, 100*floats.Sum(pixels)/float64(len(pixels)))
	}
	panel := view.picture("coverage", "", coverage, &figure.Scale{Label: "Pumped (% of shots)", Max: 100}, figure.ScaleBar{Unit: view.unit})
	return []figure.Panel{panel, histogramPanel("fill", "Pumped area (%)", "Shots", filled)}
}

func histogramPanel(part, quantity, counted string, values []float64) figure.Panel {
	low, high := slices.Min(values), slices.Max(values)
	if high-low <= 1e-9*max(1, math.Abs(high)) {
		low, high = low-0.5, high+0.5
	}
	bars := figure.Histogram(values, low, high, min(31, 1+2*int(math.Sqrt(float64(len(values)))/2)))
	bars.Colour = figure.Blue
	return figure.Panel{Part: part, Aspect: 1.1, X: figure.Axis{Label: quantity}, Y: figure.Axis{Label: counted, Whole: true}, Layers: []figure.Layer{bars}}
}
