package nanolaser

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotExceptionalPointParams struct {
	// A place in the test set, from 0; −1 for the image of the yes class with the median gap.
	Image int `default:"-1" min:"-1"`
	draw.Params
}

func plotExceptionalPoint(ctx task.Context, in plotEvaluationInputs, p plotExceptionalPointParams) (steps.Figure, error) {
	e, images := in.Evaluation, []int{p.Image}
	if p.Image < 0 {
		images = typicalImages(e)
		images = images[:min(1, len(images))]
	}
	examples, err := lasingExamples(ctx, e, images)
	if err != nil {
		return steps.Figure{}, err
	}
	x := examples[0]
	if len(x.spectrum.Modes) == 0 {
		return steps.Figure{}, fmt.Errorf("test image %d gives a blank pump, which moves no eigenvalue: choose another with image", x.image)
	}
	paths, err := lattice.Trace(ctx, solvable(latticeOf(e.Nanolasers)), x.pump, x.spectrum.Scale)
	if err != nil {
		return steps.Figure{}, err
	}
	caption := fmt.Sprintf("The eigenvalues ε of the linear model against the pump, in units of the loss γ, for the image at index %d of the test set. ", x.image)
	if len(paths.Pair) > 0 {
		caption += fmt.Sprintf("At %.3g times the threshold, two modes meet in an exceptional point and become zero modes.", paths.Pumps[paths.Merged])
	} else {
		caption += fmt.Sprintf("No two modes merge up to %g times the threshold.", slices.Max(paths.Pumps))
	}
	frequency := pathsPanel(paths, "frequency", "Re ε", func(e complex128) float64 { return real(e) })
	gain := pathsPanel(paths, "gain", "Im ε", func(e complex128) float64 { return imag(e) })
	frequency.Caption, gain.Caption = "The modes' frequencies.", "The modes' net gains."
	if len(paths.Pair) > 0 { // the other modes' frequencies would dwarf the pair's
		var reach float64
		for _, modes := range paths.Modes {
			reach = max(reach, 1.25*math.Abs(real(modes[paths.Pair[0]])))
		}
		frequency.Y.Min, frequency.Y.Max = -reach, reach
		frequency.Caption = "The frequencies of the modes near zero."
	}
	return p.Render(ctx, draw.Drawing{Width: figure.DoubleColumn, Simulated: true, Caption: caption, Blocks: draw.SideBySide(frequency, gain)})
}

func pathsPanel(m lattice.Paths, name, quantity string, part func(complex128) float64) figure.Panel {
	panel := figure.Panel{
		Part: name, Aspect: 1.5, X: figure.Axis{Label: "Pump / threshold", Max: slices.Max(m.Pumps)}, Y: figure.Axis{Label: inLosses(quantity)},
	}
	path := func(k int) figure.Line {
		line := figure.Line{Name: fmt.Sprint("mode ", k+1), Quiet: true, X: m.Pumps, Colour: figure.LightGrey, Thin: true}
		for _, modes := range m.Modes {
			line.Y = append(line.Y, part(modes[k]))
		}
		return line
	}
	threshold, _ := slices.BinarySearch(m.Pumps, 1)
	lasing := slices.Index(m.Modes[threshold], slices.MaxFunc(m.Modes[threshold], func(a, b complex128) int { return cmp.Compare(imag(a), imag(b)) }))
	for k := range m.Modes[0] {
		if k != lasing && !slices.Contains(m.Pair, k) {
			panel.Layers = append(panel.Layers, path(k))
		}
	}
	if len(panel.Layers) > 0 {
		panel.Layers = append(panel.Layers, figure.Line{Name: "Other modes", Colour: figure.LightGrey, Thin: true}) // their entry in the legend
	}
	if !slices.Contains(m.Pair, lasing) {
		line := path(lasing)
		line.Name, line.Quiet, line.Colour = "First to lase", false, figure.Black
		panel.Layers = append(panel.Layers, line)
	}
	panel.Layers = append(panel.Layers, figure.Rule{Name: "Threshold", At: 1})
	for i, k := range m.Pair {
		line := path(k)
		line.Name, line.Quiet = fmt.Sprint("Merging mode ", i+1), false
		line.Colour, line.Thin, line.Dashed = figure.Nth(i), false, i == 1
		panel.Layers = append(panel.Layers, line)
	}
	if len(m.Pair) > 0 {
		at := (m.Modes[m.Merged][m.Pair[0]] + m.Modes[m.Merged][m.Pair[1]]) / 2
		panel.Layers = append(panel.Layers, figure.Points{Name: "Exceptional point", X: m.Pumps[m.Merged : m.Merged+1], Y: []float64{part(at)}, Marker: figure.Ring, Size: 1.8})
	}
	return panel
}
