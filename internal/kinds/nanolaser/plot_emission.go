package nanolaser

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotEmissionInputs struct{ Emission steps.Emission }

func plotEmission(ctx task.Context, in plotEmissionInputs, p draw.Params) (steps.Figure, error) {
	e := in.Emission
	growth := figure.Panel{Part: "growth", Title: "Switching on", Aspect: 1.6, X: figure.Axis{Label: "Time × γ"}, Y: figure.Axis{Label: "Power / saturation", Log: true}}
	growth.Caption = "How the light grows from spontaneous emission, for the first test image with each pair of answers."
	var spectra []figure.Panel
	for k, light := range e.Examples {
		times := floats.ScaleTo(make([]float64, len(light.Times)), e.Gamma, light.Times)
		growth.Layers = append(growth.Layers, figure.Line{Name: answersText(e, light.Image), X: times, Y: light.Power, Colour: figure.Nth(k)})
		spectra = append(spectra, emittedSpectrumPanel(e, light, figure.Nth(k)))
	}
	return p.Render(ctx, draw.Drawing{
		Width: figure.DoubleColumn, Simulated: true,
		Blocks: []figure.Block{{Columns: 2, Panels: spectra}, {Panels: []figure.Panel{growth, agreementPanel(e)}}},
		Caption: fmt.Sprintf("The array's light with gain saturation, %.3g%% above threshold. A detector answers yes where over half of the light "+
			"passes its filter, and the eigenvalues answer yes at a positive gap.", 100*e.Excess),
	})
}

func answersText(e steps.Emission, image int) string {
	return fmt.Sprintf("Detector says %s, eigenvalues %s", answerText(e.Passed[image]-0.5), answerText(e.Gaps[image]))
}

func emittedSpectrumPanel(e steps.Emission, light steps.EmittedLight, colour figure.Colour) figure.Panel {
	const most = 1024 // points, each the highest of its run, so that no line is lost
	line, peak, run := figure.Line{Name: "spectrum", Quiet: true, Thin: true, Colour: colour}, slices.Max(light.Spectrum), max(1, len(light.Spectrum)/most)
	for first := 0; first < len(light.Spectrum); first += run {
		k := first + floats.MaxIdx(light.Spectrum[first:first+run])
		line.X, line.Y = append(line.X, light.Frequencies[k]/e.Gamma), append(line.Y, 10*math.Log10(light.Spectrum[k]/peak))
	}
	i := light.Image
	return figure.Panel{
		Part: fmt.Sprint("image-", i), Title: answersText(e, i),
		Caption: imageCaption("The spectrum for an image whose right answer is "+answerText(float64(e.Labels[i])), i),
		Aspect:  2, X: figure.Axis{Label: inLosses("Frequency")}, Y: figure.Axis{Label: "Power (dB)"},
		Layers: []figure.Layer{figure.Band{Name: "Filter", From: -e.Delta / e.Gamma, To: e.Delta / e.Gamma, Colour: figure.SkyBlue.Tint(0.4)}, line},
	}
}

func agreementPanel(e steps.Emission) figure.Panel {
	agree, differ := figure.Points{Name: "Agree", Colour: figure.Grey}, figure.Points{Name: "Differ", Colour: figure.Vermilion, Marker: figure.Square}
	for i, gap := range e.Gaps {
		points := &differ
		if e.Detects(i) == (gap > 0) {
			points = &agree
		}
		points.X, points.Y = append(points.X, gap/e.Gamma), append(points.Y, e.Passed[i])
	}
	panel := figure.Panel{
		Caption: "The share of the light that passes the filter, against the gap, for every image.",
		Part:    "agreement", Title: fmt.Sprintf("%d of %d answers agree", len(agree.X), len(e.Gaps)), Aspect: 1.6,
		X: figure.Axis{Label: inLosses("Gap at threshold")}, Y: figure.Axis{Label: "Share of light in the filter", Min: -0.05, Max: 1.05},
		Layers: []figure.Layer{figure.Rule{}, figure.Rule{At: 0.5, Level: true}, agree},
	}
	if len(differ.X) > 0 {
		panel.Layers = append(panel.Layers, differ)
	}
	return panel
}
