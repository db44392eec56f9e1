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
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type plotBandsInputs struct{ Evaluation steps.BandEvaluation }

type plotBandsParams struct {
	// Places in the test set, from 0. Without them, the first image of three classes.
	Images []int `min:"0"`
	draw.Params
}

func plotBands(ctx task.Context, in plotBandsInputs, p plotBandsParams) (steps.Figure, error) {
	const most = 8
	e, images := in.Evaluation, p.Images
	if len(images) > most {
		return steps.Figure{}, fmt.Errorf("images lists %d: a figure has room for %d", len(images), most)
	}
	if len(images) == 0 {
		images = firstOfThreeClasses(e.Classes)
	}
	classifier := bandClassifier(e.Bands)
	var panels []figure.Panel
	for _, i := range images {
		if i >= len(e.Classes) {
			return steps.Figure{}, fmt.Errorf("there is no test image %d: choose from 0 to %d", i, len(e.Classes)-1)
		}
		pixels := e.Images.Row(i)
		pump := classifier.Pump(pixels)
		part := fmt.Sprint("image-", i)
		spectrum, err := spectrumPanel(ctx, e, classifier.Lattice, i, pump, part)
		if err != nil {
			return steps.Figure{}, fmt.Errorf("test image %d: %w", i, err)
		}
		image := figure.Map{Rows: e.Images.Shape[1], Cols: e.Images.Shape[2], Values: pixels, Scale: &figure.Scale{Label: "Pixel value"}}
		peak := cmp.Or(slices.Max(pump), 1)
		for j := range pump {
			pump[j] /= peak
		}
		pumpPicture := cavityPicture(e.Lattice, pump, &figure.Scale{Label: "Grey level"})
		class := "Class " + e.ClassNames[e.Classes[i]]
		panels = append(panels, draw.Captioned(imageCaption(class, i), image.Picture(part, class), pumpPicture(part, "Pump"), spectrum)...)
	}
	shown := "the lattice's modes at threshold, without noise and with the lasing one ringed"
	if len(e.Fired.Lasing) > 0 {
		shown = "the spectra that the device gave"
	}
	return p.Render(ctx, draw.Drawing{
		Width: figure.DoubleColumn, Simulated: e.Simulated, Blocks: []figure.Block{{Columns: 3, Panels: panels}},
		Caption: fmt.Sprintf("Test images, their pumps, and %s. Each shaded band of wavelengths names a class, and the bands lie %g nm apart.", shown, e.Margin),
	})
}

// firstOfThreeClasses picks an image of the lowest, the middle and the highest class that a set has.
func firstOfThreeClasses(classes []int) []int {
	present := slices.Compact(slices.Sorted(slices.Values(classes)))
	var images []int
	for _, class := range slices.Compact([]int{present[0], present[len(present)/2], present[len(present)-1]}) {
		images = append(images, slices.Index(classes, class))
	}
	return images
}

// spectrumPanel shows the light that a device gave for a test image, or else the modes under its pump.
func spectrumPanel(ctx task.Context, e steps.BandEvaluation, l lattice.Lattice, image int, pump []float64, part string) (figure.Panel, error) {
	if len(e.Fired.Lasing) > 0 {
		light := figure.Line{Name: "Spectrum", Quiet: true, X: e.Fired.Axis, Y: draw.Plotted(e.Fired.Spectra.Row(image)), Colour: figure.Black, Thin: true}
		return bandPanel(e, part, e.Fired.Lasing[image], "Counts", light.X, light.Y, light), nil
	}
	spectrum, err := new(lattice.Solver).Threshold(ctx, l, pump)
	if len(spectrum.Modes) == 0 {
		return bandPanel(e, part, math.NaN(), inLosses("Net gain"), e.Lattice.Wavelengths, []float64{-1, 0}), err
	}
	modes := figure.Points{Name: "Modes", Quiet: true, Colour: figure.Grey, Size: 0.7}
	for _, mode := range spectrum.Modes {
		modes.X = append(modes.X, scaleOf(e.Lattice).WavelengthOf(real(mode)))
		modes.Y = append(modes.Y, imag(mode)/l.Gamma())
	}
	lasing := figure.Points{Name: "Lasing", Quiet: true, X: modes.X[:1], Y: modes.Y[:1], Colour: figure.Vermilion, Marker: figure.Ring, Size: 2.2}
	return bandPanel(e, part, real(spectrum.Modes[0]), inLosses("Net gain"), modes.X, modes.Y, figure.Rule{Level: true}, modes, lasing), err
}

// bandPanel draws layers, which cover the given wavelengths and heights, over the bands. Each band has its class's name above them.
func bandPanel(e steps.BandEvaluation, part string, lasing float64, quantity string, wavelengths, heights []float64, layers ...figure.Layer) figure.Panel {
	const room = 0.02 // of the wavelengths' range, beyond each end
	answer, title := zeromode.Bands{Edges: e.Edges}.Class(lasing), "Nothing lases"
	if answer != zeromode.Unanswered {
		title = fmt.Sprintf("Lases at %.2f nm: class %s", scaleOf(e.Lattice).WavelengthOf(lasing), e.ClassNames[answer])
	}
	all := slices.Concat(wavelengths, e.EdgeWavelengths)
	beyond := room*(slices.Max(all)-slices.Min(all)) + e.Margin
	longest, shortest := slices.Max(all)+beyond, slices.Min(all)-beyond
	bounds := slices.Concat([]float64{longest + e.Margin/2}, e.EdgeWavelengths, []float64{shortest - e.Margin/2})
	top := slices.Max(heights) + 0.08*(slices.Max(heights)-slices.Min(heights))
	names := figure.Points{Name: "Bands", Quiet: true, Labels: e.ClassNames, Colour: figure.Blue, Marker: figure.Pointer, Size: 0.01}
	var bands []figure.Layer
	for class := range e.ClassNames {
		band := figure.Band{From: bounds[class+1] + e.Margin/2, To: bounds[class] - e.Margin/2, Colour: figure.SkyBlue.Tint(0.15 + 0.2*float64(class%2))}
		if class == answer {
			band.Colour = figure.Orange.Tint(0.4)
		}
		bands = append(bands, band)
		names.X = append(names.X, (band.From+band.To)/2)
		names.Y = append(names.Y, top)
	}
	return figure.Panel{
		Part: part, Title: title, Aspect: 2.8, X: figure.Axis{Label: "Wavelength (nm)", Min: shortest, Max: longest}, Y: figure.Axis{Label: quantity, Headroom: 0.15},
		Layers: slices.Concat(bands, layers, []figure.Layer{names}),
	}
}
