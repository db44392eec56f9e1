package plots

import (
	"cmp"
	"errors"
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

type plotControlInputs struct {
	Control steps.Control
	Device  steps.Device `optional:""`
}

// aimed is one pattern of a design, and the modes that it aims at.
type aimed struct {
	index int
	modes []int
}

// targetsOfSize lists the patterns that aim at so many modes, from the highest SMSR down.
func targetsOfSize(c steps.Control, size int) []aimed {
	var targets []aimed
	for t, target := range c.Targets.Rows() {
		var modes []int
		for m, wanted := range target {
			if wanted == 1 {
				modes = append(modes, m)
			}
		}
		if len(modes) == size {
			targets = append(targets, aimed{t, modes})
		}
	}
	slices.SortStableFunc(targets, func(a, b aimed) int { return cmp.Compare(c.SMSR[b.index], c.SMSR[a.index]) })
	return targets
}

func aimedAt(targets []aimed, modes ...int) (aimed, bool) {
	i := slices.IndexFunc(targets, func(a aimed) bool { return slices.Equal(a.modes, modes) })
	if i < 0 {
		return aimed{}, false
	}
	return targets[i], true
}

const smsrInWords = "SMSR is the side-mode suppression ratio."

func smsrText(c steps.Control, target aimed) string {
	return figure.Minus(fmt.Sprintf("SMSR %.1f dB", c.SMSR[target.index]))
}

// centreUnder is where a mode's line stood under a pattern, less the drift, or its usual wavelength if it was not seen.
func centreUnder(c steps.Control, pattern, mode int) float64 {
	if c.Centres.Len() == 0 {
		return c.Wavelengths[mode]
	}
	centre := float64(c.Centres.Row(pattern)[mode])
	if math.IsNaN(centre) {
		return c.Wavelengths[mode]
	}
	return centre - c.Drift[pattern]
}

// controlledSpectrum shows what a pattern did, with its targets marked.
func controlledSpectrum(c steps.Control, target aimed, part, title string, aspect float64) figure.Panel {
	band := wavelengthAxis(c.Wavelengths, c.Origin)
	line := spectrumLine(shifted(c.Axis, -c.Drift[target.index]), c.Spectra.Row(target.index))
	var wavelengths []float64
	for _, m := range target.modes {
		wavelengths = append(wavelengths, centreUnder(c, target.index, m))
	}
	marks := peakMarks(line, wavelengths, c.Origin)
	marks.Name, marks.Quiet, marks.Colour = "target", true, figure.Vermilion
	return spectrumPanel(part, title, band, aspect, line, marks)
}

type plotSingleModesParams struct {
	Count int       `default:"6" min:"1" max:"30"` // How many modes to show, from the highest SMSR down.
	Modes []float64 `min:"0" unit:"nm"`            // The modes to show instead, in nm.
	chipParams
}

func plotSingleModes(ctx task.Context, in plotControlInputs, p plotSingleModesParams) (steps.Figure, error) {
	c, singles := in.Control, targetsOfSize(in.Control, 1)
	view, err := p.view(in.Device, c.Shape(), c.Origin)
	if err != nil {
		return steps.Figure{}, err
	}
	if len(singles) == 0 {
		return steps.Figure{}, errors.New("the design aims at no single mode: give its step the targets singles or all")
	}
	shown := slices.Clone(singles[:min(p.Count, len(singles))])
	slices.SortFunc(shown, func(a, b aimed) int { return cmp.Compare(a.modes[0], b.modes[0]) })
	which := fmt.Sprintf("The best %d of %d single-mode targets", len(shown), len(singles))
	if len(p.Modes) > 0 {
		modes, err := inputs.ModesAt(c.Wavelengths, c.Origin, p.Modes)
		if err != nil {
			return steps.Figure{}, err
		}
		shown, which = nil, "Chosen single-mode targets"
		for _, m := range modes {
			target, ok := aimedAt(singles, m)
			if !ok {
				return steps.Figure{}, fmt.Errorf("the design has no pattern for %s alone: add it to the design's targets", draw.Nanometres(c.Wavelengths, m))
			}
			shown = append(shown, target)
		}
	}
	var spectra, patterns []figure.Panel
	pump := draw.PumpScale(inputs.Pumps(c.Pumps)...)
	for _, target := range shown {
		name := draw.Nanometres(c.Wavelengths, target.modes[0])
		spectra = append(spectra, controlledSpectrum(c, target, "spectra", name+", "+smsrText(c, target), 2))
		patterns = append(patterns, view.picture("patterns", name, levelsOf(inputs.Pumps(c.Pumps)[target.index]), pump))
	}
	d := draw.Drawing{Width: figure.DoubleColumn, Simulated: c.Origin.Simulated, Blocks: []figure.Block{
		{Columns: draw.EvenColumns(len(shown), 3), Panels: draw.Captioned("The spectrum under each pattern, with the wanted mode marked.", spectra...)},
		{Columns: draw.EvenColumns(len(shown), 6), Panels: draw.Captioned("The pump pattern for each mode.", view.withScaleBar(patterns...)...)},
		{Panels: []figure.Panel{suppressionPanel(c, singles, shown)}},
	}}
	if len(shown) == 1 {
		d.Width = figure.SingleColumn
	}
	d.Caption = which + ". " + smsrInWords
	return p.Render(ctx, d)
}

// suppressionPanel sets the modes that are shown among all, so that the best are not taken for typical.
func suppressionPanel(c steps.Control, singles, shown []aimed) figure.Panel {
	sets := []figure.Points{{Name: "Shown", Colour: figure.Vermilion}, {Name: "Others", Colour: figure.Grey, Marker: figure.Ring}}
	for _, target := range singles {
		set := &sets[1]
		if _, ok := aimedAt(shown, target.modes...); ok {
			set = &sets[0]
		}
		set.X, set.Y = append(set.X, c.Wavelengths[target.modes[0]]), append(set.Y, c.SMSR[target.index])
	}
	sets[1].Quiet = len(sets[1].X) == 0
	return figure.Panel{
		Part: "smsr", Caption: "The SMSR of every single-mode target.", Aspect: 7, X: wavelengthAxis(c.Wavelengths, c.Origin), Y: figure.Axis{Label: "SMSR (dB)"},
		Layers: []figure.Layer{sets[0], sets[1], figure.Rule{Name: "10 dB", At: 10, Level: true}},
	}
}

type plotDualModeParams struct {
	Modes []float64 `min:"0" unit:"nm"` // The two modes, in nm. Without them, the pair with the highest SMSR.
	chipParams
}

func (p plotDualModeParams) Check() error {
	if n := len(p.Modes); n != 0 && n != 2 {
		return fmt.Errorf("modes needs two wavelengths, not %d", n)
	}
	return p.chipParams.Check()
}

func plotDualMode(ctx task.Context, in plotControlInputs, p plotDualModeParams) (steps.Figure, error) {
	c, singles, pairs := in.Control, targetsOfSize(in.Control, 1), targetsOfSize(in.Control, 2)
	view, err := p.view(in.Device, c.Shape(), c.Origin)
	if err != nil {
		return steps.Figure{}, err
	}
	var target aimed
	var which string
	switch {
	case len(p.Modes) > 0:
		modes, err := inputs.ModesAt(c.Wavelengths, c.Origin, slices.Sorted(slices.Values(p.Modes)))
		if err != nil {
			return steps.Figure{}, err
		}
		var ok bool
		if target, ok = aimedAt(pairs, modes...); !ok {
			return steps.Figure{}, fmt.Errorf("the design has no pattern for the pair %v nm: add it to the design's targets", p.Modes)
		}
		which = "A dual-mode target"
	case len(pairs) > 0:
		target, which = pairs[0], fmt.Sprintf("The best of %d dual-mode targets", len(pairs))
	case len(singles) > 0:
		ctx.Warn("the design aims at no pair of modes, so the figure shows its best single mode")
		target, which = singles[0], "The design has no pair of modes. Its best single mode"
	default:
		return steps.Figure{}, errors.New("the design aims at no pair of modes: give its step the targets pairs or all")
	}

	title := draw.Nanometres(c.Wavelengths, target.modes[0])
	if len(target.modes) == 2 {
		title += " and " + draw.Nanometres(c.Wavelengths, target.modes[1])
	}
	d := draw.Drawing{Width: figure.DoubleColumn, Simulated: c.Origin.Simulated, Caption: fmt.Sprintf("%s, at %s. %s", which, title, smsrInWords)}
	maps := []figure.Panel{view.picture("pattern", "Designed pattern", levelsOf(inputs.Pumps(c.Pumps)[target.index]), draw.PumpScale(inputs.Pumps(c.Pumps)...))}
	maps[0].Caption = "The pump pattern that was designed for it."
	sum, summed := make([]float64, view.rows*view.cols), 0
	for _, m := range target.modes {
		if single, ok := aimedAt(singles, m); ok {
			floats.Add(sum, levelsOf(inputs.Pumps(c.Pumps)[single.index]))
			summed++
		}
	}
	if summed == 2 {
		scale := &figure.Scale{Label: "Pumped in", Levels: []string{"none", "one", "both"}}
		if c.IsGrey() {
			scale = &figure.Scale{Label: "Summed pump", Max: 2}
		}
		maps = append(maps, view.picture("sum", "Sum of single patterns", sum, scale))
		maps[1].Caption = "The sum of the patterns for each mode alone."
	}
	spectrum := controlledSpectrum(c, target, "spectrum", title+", "+smsrText(c, target), 1.9*max(1, min(3, maps[0].Aspect)))
	spectrum.Caption = "Its spectrum, with the wanted light marked."
	d.Blocks = draw.SideBySide(slices.Insert(view.withScaleBar(maps...), 0, spectrum)...)
	return p.Render(ctx, d)
}
