package nanolaser

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotEvaluationInputs struct{ Evaluation steps.ZeroModeEvaluation }

type plotExamplesParams struct {
	// Places in the test set, from 0. Without them, the image of each class with the median gap.
	Images []int `min:"0"`
	draw.Params
}

// lasingExample is a test image at its lasing threshold.
type lasingExample struct {
	title    string
	image    int
	pump     []float64
	spectrum lattice.Spectrum // has no modes under a blank pump
}

func (x lasingExample) caption() string { return imageCaption(x.title, x.image) }

// imageCaption tells an image's place from its class, since both may be small numbers.
func imageCaption(class string, index int) string {
	return fmt.Sprintf("%s, at index %d of the test set.", class, index)
}

// typicalImages are those of the yes and the no class with the median gap.
func typicalImages(e steps.ZeroModeEvaluation) []int {
	var typical []int
	for _, label := range []uint8{1, 0} {
		var class []int
		for i := range e.Labels {
			if e.Labels[i] == label {
				class = append(class, i)
			}
		}
		slices.SortStableFunc(class, func(i, j int) int { return cmp.Compare(e.Gaps[i], e.Gaps[j]) })
		if len(class) > 0 {
			typical = append(typical, class[len(class)/2])
		}
	}
	return typical
}

func lasingExamples(ctx task.Context, e steps.ZeroModeEvaluation, images []int) ([]lasingExample, error) {
	const most = 8
	if len(images) > most {
		return nil, fmt.Errorf("images lists %d: a figure has room for %d", len(images), most)
	} else if len(images) == 0 {
		images = typicalImages(e)
	}
	classifier := zeroModeClassifier(e.Nanolasers, e.Transform)
	var examples []lasingExample
	for _, i := range images {
		if i >= len(e.Labels) {
			return nil, fmt.Errorf("there is no test image %d: choose from 0 to %d", i, len(e.Labels)-1)
		}
		pump := classifier.Pump(e.Images.Row(i))
		spectrum, err := new(lattice.Solver).Threshold(ctx, classifier.Lattice, pump)
		if err != nil {
			return nil, fmt.Errorf("test image %d: %w", i, err)
		}
		examples = append(examples, lasingExample{className(e, e.Labels[i]), i, pump, spectrum})
	}
	if len(examples) == 0 {
		return nil, errors.New("there are no test images: raise test_fraction")
	}
	return examples, nil
}

func className(e steps.ZeroModeEvaluation, label uint8) string {
	if label == 1 {
		return "Class " + e.Positive
	} else if e.Negative == "rest" {
		return "Other classes"
	}
	return "Class " + e.Negative
}

func answerText(gap float64) string { return yesOrNo(gap > 0) }

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

// inLosses gives a rate's axis label. The loss γ is the one rate that every lattice has.
func inLosses(quantity string) string { return quantity + " / γ" }

func plotClassification(ctx task.Context, in plotEvaluationInputs, p plotExamplesParams) (steps.Figure, error) {
	e := in.Evaluation
	examples, err := lasingExamples(ctx, e, p.Images)
	if err != nil {
		return steps.Figure{}, err
	}
	var panels []figure.Panel
	array := latticeOf(e.Nanolasers)
	for _, x := range examples {
		pixels, gain := e.Images.Row(x.image), make([]float64, len(x.pump))
		if len(x.spectrum.Modes) > 0 {
			for j, pump := range x.pump {
				gain[j] = x.spectrum.Scale * array.Efficiencies[j] * pump / e.Gamma
			}
		}
		image := figure.Map{Rows: e.Images.Shape[1], Cols: e.Images.Shape[2], Values: pixels, Scale: &figure.Scale{Label: "Pixel value", Signed: slices.Min(pixels) < 0}}
		pump := cavityPicture(array, gain, &figure.Scale{Label: inLosses("Gain")})
		part := fmt.Sprint("image-", x.image)
		panels = append(panels, draw.Captioned(x.caption(), image.Picture(part, x.title), pump(part, "Pump"), eigenvaluePanel(e, x, part))...)
	}
	return p.Render(ctx, draw.Drawing{
		Width: figure.DoubleColumn, Simulated: true, Blocks: []figure.Block{{Columns: 3, Panels: panels}},
		Caption: fmt.Sprintf("Test images, and at the lasing threshold their pumps and the eigenvalues ε, in units of the loss γ. "+
			"The array answers whether the class is %s. It says yes where the lasing mode is one of the blue ones, which lie within δ = %.3g γ of zero frequency. "+
			"The gap is how much more gain the best blue mode has than the best grey one.", e.Positive, e.Delta/e.Gamma) + modelCaption(e),
	})
}

func eigenvaluePanel(e steps.ZeroModeEvaluation, x lasingExample, part string) figure.Panel {
	selected := figure.Points{Name: "selected", Quiet: true, Colour: figure.Blue}
	others := figure.Points{Name: "others", Quiet: true, Colour: figure.Grey, Size: 0.8}
	lasing := figure.Points{Name: "Lasing", Colour: figure.Vermilion, Marker: figure.Ring, Size: 2.2}
	for _, mode := range x.spectrum.Modes {
		sets := []*figure.Points{&others}
		if math.Abs(real(mode)) <= e.Delta {
			sets[0] = &selected
		}
		if imag(x.spectrum.Modes[0])-imag(mode) <= 1e-9*e.Gamma {
			sets = append(sets, &lasing)
		}
		for _, set := range sets {
			set.X, set.Y = append(set.X, real(mode)/e.Gamma), append(set.Y, imag(mode)/e.Gamma)
		}
	}
	gap := e.Gaps[x.image]
	title := fmt.Sprintf("Gap %s γ: answer %s", gapText(gap/e.Gamma), answerText(gap))
	if len(x.spectrum.Modes) == 0 {
		title = "Nothing lases: answer no"
	}
	panel := figure.Panel{
		Part: part, Title: title, Aspect: 1.9, X: figure.Axis{Label: inLosses("Re ε")}, Y: figure.Axis{Label: inLosses("Im ε"), Headroom: 0.05},
		Layers: []figure.Layer{
			figure.Band{Name: "|Re ε| ≤ δ", From: -e.Delta / e.Gamma, To: e.Delta / e.Gamma, Colour: figure.SkyBlue.Tint(0.6)},
			figure.Rule{Level: true}, others, selected, lasing,
		},
	}
	if len(e.Fired.Lasing) > 0 {
		frequency := e.Fired.Lasing[x.image]
		panel.Title = fmt.Sprintf("Model: %s; device: %s", answerText(gap), yesOrNo(e.DeviceSaysYes(x.image)))
		if !math.IsNaN(frequency) {
			panel.Layers = append(panel.Layers, figure.Rule{Name: "Device", At: frequency / e.Gamma, Colour: figure.Vermilion})
		}
	}
	return panel
}

// modelCaption tells what is computed from what was measured, where an evaluation ran on a device.
func modelCaption(e steps.ZeroModeEvaluation) string {
	if len(e.Fired.Lasing) == 0 {
		return ""
	}
	return " The modes are those of the model's lattice, and the device may answer otherwise."
}

func gapText(gap float64) string {
	text := fmt.Sprintf("%+.2g", gap)
	if math.IsInf(gap, 0) {
		text = text[:1] + "∞"
	}
	return figure.Minus(text)
}

func plotLasingMode(ctx task.Context, in plotEvaluationInputs, p plotExamplesParams) (steps.Figure, error) {
	e := in.Evaluation
	examples, err := lasingExamples(ctx, e, p.Images)
	if err != nil {
		return steps.Figure{}, err
	}
	var panels []figure.Panel
	array := solvable(latticeOf(e.Nanolasers))
	sublattices := []string{"A", "B"}
	if array.Sublattice(0) == 0 {
		sublattices = []string{""}
	}
	for _, x := range examples {
		field := make([]complex128, len(x.pump))
		if len(x.spectrum.Modes) > 0 {
			field = x.spectrum.Field(0)
		}
		scale := &figure.Scale{Label: "Power (%)"}
		for s, name := range sublattices {
			power, total := make([]float64, len(field)), 0.0
			for j, psi := range field {
				power[j] = math.NaN()
				if (array.Sublattice(j) >= 0) == (s == 0) {
					power[j] = 100 * math.Pow(cmplx.Abs(psi), 2)
					total += power[j]
				}
			}
			cells := cavityPicture(latticeOf(e.Nanolasers), power, scale)
			title := "Answer " + answerText(e.Gaps[x.image])
			if name != "" {
				title += fmt.Sprintf(": %.0f%% on %s", total, name)
			}
			panels = append(panels, draw.Captioned(x.caption(), cells(fmt.Sprint("image-", x.image), title))...)
		}
	}
	d := draw.Drawing{Width: figure.DoubleColumn, Simulated: true, Blocks: []figure.Block{{Columns: 2 * len(sublattices), Panels: panels}}}
	if len(examples) == 1 {
		d.Width = figure.SingleColumn
	}
	if panels[0].Aspect > 3 {
		d.Blocks[0].Columns = len(sublattices)
	}
	d.Caption = "The lasing mode's power in each cavity"
	if len(sublattices) == 2 {
		d.Caption += ", on the sublattices A and B, with the other one blanked out"
	}
	if reason := array.Asymmetry(); reason != "" {
		d.Caption += ". The lattice has no protected zero mode, since " + reason + "."
	} else {
		d.Caption += ". Only a zero mode can have more of its power on one of them."
	}
	d.Caption += modelCaption(e)
	return p.Render(ctx, d)
}
