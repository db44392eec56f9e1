package nanolaser

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotLatticeInputs struct{ Lattice steps.AnyLattice }

func plotLattice(ctx task.Context, in plotLatticeInputs, p draw.Params) (steps.Figure, error) {
	l, err := inputLattice(in.Lattice)
	if err != nil {
		return steps.Figure{}, err
	}
	offsets := make([]float64, l.Cavities())
	for j, detuning := range l.Detunings {
		offsets[j] = -detuning * l.Unit
	}
	graph := graphOf(l)
	maps := figure.Block{Panels: []figure.Panel{
		graph.Map(offsets, &figure.Scale{Label: "Offset (nm)", Signed: true}).Picture("wavelengths", fmt.Sprintf("Wavelength, about %.6g nm", l.Wavelength)),
		departurePicture(graph, l.Losses, "losses", "Loss"),
		departurePicture(graph, l.Efficiencies, "efficiencies", "Pump efficiency"),
	}}
	for i, caption := range []string{"Each cavity's own wavelength.", "Each cavity's loss.", "How strongly the pump acts on each cavity."} {
		maps.Panels[i].Caption = caption
	}
	if maps.Panels[0].Aspect > 3 {
		maps.Columns = 1
	}
	d := draw.Drawing{
		Width: figure.DoubleColumn, Blocks: []figure.Block{maps},
		Caption: fmt.Sprintf("A lattice of %d cavities. In its maps a bond's width is in proportion to its coupling, and a rate of 1 is %.3g nm.", l.Cavities(), l.Unit),
	}
	switch result := in.Lattice.(type) {
	case steps.NanolaserChip:
		d.Simulated = true
	case steps.Calibration:
		d.Simulated = result.Simulated
		d.Blocks = append(d.Blocks, fitBlocks(result)...)
		d.Caption += fmt.Sprintf(" It was fitted to %d spectra.", len(result.Measured))
	}
	return p.Render(ctx, d)
}

// departurePicture shows how far each of some positive values lies from their mean.
func departurePicture(graph figure.Graph, values []float64, part, title string) figure.Panel {
	const least = 1 // per cent, under which the colours would show only rounding
	mean, percents := stat.Mean(values, nil), make([]float64, len(values))
	for j, value := range values {
		percents[j] = 100 * (value/mean - 1)
	}
	scale := &figure.Scale{Label: "From mean (%)", Signed: true, Max: max(floats.Norm(percents, math.Inf(1)), least)}
	return graph.Map(percents, scale).Picture(part, fmt.Sprintf("%s, mean %.3g", title, mean))
}

func graphOf(l steps.Lattice) figure.Graph {
	return figure.Graph{X: l.X, Y: l.Y, From: l.From, To: l.To, Weights: l.Couplings}
}

// cavityPicture prepares a panel with a value for each cavity: cells for a rectangle, and otherwise discs with their bonds.
func cavityPicture(l steps.Lattice, values []float64, scale *figure.Scale) func(part, title string, over ...figure.Layer) figure.Panel {
	if l.Shape == "rectangle" {
		return figure.Map{Rows: l.Rows, Cols: l.Cols, Values: values, Scale: scale}.Picture
	}
	return graphOf(l).Map(values, scale).Picture
}

// fitBlocks draw how a calibration fits its spectra, and how well it knows its rates.
func fitBlocks(c steps.Calibration) []figure.Block {
	var residuals []float64
	squares := make([]float64, len(c.Measured))
	for s, counts := range c.Measured {
		for i, count := range counts {
			if !math.IsInf(c.Noise[s][i], 0) {
				residual := (count - c.Fitted[s][i]) / c.Noise[s][i]
				residuals = append(residuals, residual)
				squares[s] += residual * residual
			}
		}
	}
	ranked := slices.Sorted(slices.Values(squares))
	var spectra []figure.Panel
	for k, rank := range statistic.SpreadOut(len(ranked), 3) {
		name := []string{"best", "median", "worst"}[k]
		s := slices.Index(squares, ranked[rank])
		spectra = append(spectra, figure.Panel{
			Caption: "The spectrum with the " + name + " fit.",
			Part:    name, Title: fmt.Sprintf("Shot %d, the %s fit", s+1, name), Aspect: 1.35, X: figure.Axis{Label: "Wavelength (nm)"}, Y: figure.Axis{Label: "Counts"},
			Layers: []figure.Layer{
				figure.Points{Name: "Measured", Quiet: k > 0, X: c.Axis, Y: c.Measured[s], Colour: figure.Grey, Size: 0.55},
				figure.Line{Name: "Fit", Quiet: k > 0, X: c.Axis, Y: c.Fitted[s], Colour: figure.Vermilion, Thin: true},
			},
		})
	}
	rates := []figure.Panel{residualPanel(residuals, c.Misfit), ratePanel("detunings", "Cavity", "Detuning", c.Number, c.Detunings, c.DetuningErrors)}
	if len(c.Couplings) > 0 {
		place := func(bond int) int { return bond }
		rates = append(rates, ratePanel("couplings", "Bond", "Coupling", place, c.Couplings, c.CouplingErrors))
	}
	return []figure.Block{{Panels: spectra}, {Panels: rates}}
}

func residualPanel(residuals []float64, misfit float64) figure.Panel {
	reach := 5 * max(misfit, 1)
	bars := figure.Histogram(residuals, -reach, reach, 40)
	bars.Colour = figure.Blue
	normal := figure.Line{Name: "noise", Quiet: true, X: bars.X, Thin: true}
	for _, x := range bars.X {
		normal.Y = append(normal.Y, float64(len(residuals))*bars.Width*math.Exp(-x*x/2)/math.Sqrt(2*math.Pi))
	}
	return figure.Panel{
		Caption: "The residuals of the fit, under the curve of the detector's own noise.",
		Part:    "residuals", Title: fmt.Sprintf("Misfit %.2f", misfit), Aspect: 1.35,
		X: figure.Axis{Label: "Residual / noise"}, Y: figure.Axis{Label: "Points"}, Layers: []figure.Layer{bars, normal},
	}
}

func ratePanel(part, of, rate string, number func(int) int, values, uncertainties []float64) figure.Panel {
	points := figure.Points{Name: part, Quiet: true, Y: values, Error: uncertainties, ErrorLabel: "Standard uncertainty", Colour: figure.Blue, Size: 0.55}
	for i := range values {
		points.X = append(points.X, float64(number(i)))
	}
	return figure.Panel{
		Caption: "The fitted " + part + ", with their standard uncertainties.",
		Part:    part, Title: fmt.Sprintf("Uncertainty ≤ %.2g", slices.Max(uncertainties)), Aspect: 1.35,
		X: figure.Axis{Label: of, Whole: true}, Y: figure.Axis{Label: rate}, Layers: []figure.Layer{points},
	}
}
