package plots

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotArrayInputs struct {
	Data   steps.Modes  `optional:"" readonly:""`
	Device steps.Device `optional:""`
}

type plotArrayParams struct {
	Samples int `default:"5" min:"1" max:"100"` // How many patterns to show.
	chipParams
}

// simulatedArray is a device whose truth is known.
type simulatedArray interface {
	steps.Device
	AsMicroringArray() steps.MicroringArray
}

func plotArray(ctx task.Context, in plotArrayInputs, p plotArrayParams) (steps.Figure, error) {
	device, simulated := in.Device.(simulatedArray)
	hasData := len(in.Data.Wavelengths) > 0
	shape, origin := in.Data.Shape(), in.Data.Origin
	switch {
	case hasData:
		if err := inputs.NeedPatterns(in.Data.Pumps); err != nil {
			return steps.Figure{}, err
		}
	case simulated:
		shape, origin.Simulated = device.AsMicroringArray().Profiles.Shape, true
	default:
		return steps.Figure{}, errors.New("there is nothing to draw: give data from preprocess, a device from microring-array, or both")
	}
	view, err := p.view(in.Device, shape, origin)
	if err != nil {
		return steps.Figure{}, err
	}
	d := draw.Drawing{Width: figure.DoubleColumn, Simulated: origin.Simulated}
	if simulated {
		d.Blocks = draw.SideBySide(arrayOverview(view)...)
	} else {
		d.Blocks = draw.SideBySide(pumpOverview(view, in.Data)...)
	}
	if hasData {
		samples := samplePanels(view, inputs.Pumps(in.Data.Pumps), p.Samples)
		caption := fmt.Sprintf("The pump patterns of %d of the %d shots.", len(samples), in.Data.Count())
		d.Blocks = append(d.Blocks, figure.Block{Columns: draw.EvenColumns(len(samples), 6), Panels: draw.Captioned(caption, samples...)})
	}
	if simulated && len(view.array.GainSpectrum.Axis) > 0 {
		emission, err := emissionPanel(ctx, device)
		if err != nil {
			return steps.Figure{}, err
		}
		spectra := []figure.Panel{gainSpectrumPanel(view.array.GainSpectrum), emission}
		if len(view.array.X) == 1 {
			d.Blocks[0].Panels = append(d.Blocks[0].Panels, spectra...)
		} else {
			d.Blocks = append(d.Blocks, figure.Block{Panels: spectra})
		}
	}
	return p.Render(ctx, d)
}

func samplePanels(view chipView, pumps []pattern.Pump, count int) []figure.Panel {
	var samples []figure.Panel
	scale := draw.PumpScale(pumps...)
	for _, shot := range statistic.SpreadOut(len(pumps), count) {
		samples = append(samples, view.picture("patterns", fmt.Sprint("Shot ", shot+1), levelsOf(pumps[shot]), scale, view.rings(false)...))
	}
	return view.withScaleBar(samples...)
}

func gainSpectrumPanel(spectrum steps.GainSpectrum) figure.Panel {
	panel := figure.Panel{Part: "gain", Aspect: 1.5, X: figure.Axis{Label: "Wavelength (nm)"}, Y: figure.Axis{Label: "Gain / ring loss"}}
	panel.Caption = "The quantum dots' gain at several levels of pump."
	for i, level := range spectrum.Levels {
		panel.Layers = append(panel.Layers, figure.Line{Name: fmt.Sprintf("%.0f%%", 100*level), X: spectrum.Axis, Y: spectrum.Gain[i], Colour: figure.Ramp(1 - level)})
	}
	return panel
}

// emissionPanel fires one uniform pattern at a simulated device.
func emissionPanel(ctx task.Context, device simulatedArray) (figure.Panel, error) {
	array := device.AsMicroringArray()
	rows, cols := array.Profiles.Shape[1], array.Profiles.Shape[2]
	shots, err := device.Shoot(ctx, steps.ShotRequest{Patterns: h5.Stack([][]uint8{pattern.Uniform(rows * cols)}, rows, cols), Take: 1})
	if err != nil {
		return figure.Panel{}, err
	}
	band := wavelengthAxis(array.GainSpectrum.Axis, steps.Origin{})
	panel := spectrumPanel("emission", "", band, 1.5, spectrumLine(shots.Axis, shots.Spectra.Row(0)))
	panel.Caption = "The emission under uniform pump."
	return panel, nil
}

func arrayOverview(view chipView) []figure.Panel {
	a := view.array
	reach := slices.Max(a.Diameters)/2 + 1.5*a.RingWidth
	rings := figure.Panel{
		Part: "array", Caption: fmt.Sprintf("The array of %d rings.", len(a.X)), Aspect: 1, Exact: true,
		X:      figure.Axis{Label: "x (µm)", Min: slices.Min(a.X) - reach, Max: slices.Max(a.X) + reach},
		Y:      figure.Axis{Label: "y (µm)", Min: slices.Max(a.Y) + reach, Max: slices.Min(a.Y) - reach},
		Layers: []figure.Layer{figure.Circles{Name: "ring", Unit: "µm", X: a.X, Y: a.Y, Diameters: a.Diameters, Width: a.RingWidth, Colour: figure.Blue}},
	}
	if len(a.X) == 1 {
		rings.Caption = "A ring alone."
	}
	if len(a.Gaps) == 0 {
		return []figure.Panel{rings}
	}
	return []figure.Panel{
		rings,
		histogramPanel("diameters", "The spread of the rings' diameters.", "Diameter (µm)", "Rings", a.Diameters),
		histogramPanel("gaps", "The spread of the gaps between neighbouring rings.", "Gap (nm)", "Pairs of neighbours", a.Gaps),
	}
}

// pumpOverview stands in for the geometry of a laser where that is unknown.
func pumpOverview(view chipView, data steps.Modes) []figure.Panel {
	coverage, filled := make([]float64, view.rows*view.cols), []float64(nil)
	for _, pump := range inputs.Pumps(data.Pumps) {
		pixels := levelsOf(pump)
		floats.AddScaled(coverage, 100/float64(data.Count()), pixels)
		filled = append(filled, 100*floats.Sum(pixels)/float64(len(pixels)))
	}
	panel := view.picture("coverage", "", coverage, &figure.Scale{Label: "Pumped (% of shots)", Max: 100}, figure.ScaleBar{Unit: view.unit})
	panel.Caption = "How often each pixel was pumped."
	return []figure.Panel{panel, histogramPanel("fill", "How much of the sample each shot pumped.", "Pumped area (%)", "Shots", filled)}
}

func histogramPanel(part, caption, quantity, counted string, values []float64) figure.Panel {
	low, high := slices.Min(values), slices.Max(values)
	if high-low <= 1e-9*max(1, math.Abs(high)) {
		low, high = low-0.5, high+0.5
	}
	bars := figure.Histogram(values, low, high, min(31, 1+2*int(math.Sqrt(float64(len(values)))/2)))
	bars.Colour = figure.Blue
	return figure.Panel{Part: part, Caption: caption, Aspect: 1.1, X: figure.Axis{Label: quantity}, Y: figure.Axis{Label: counted, Whole: true}, Layers: []figure.Layer{bars}}
}
