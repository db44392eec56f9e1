package nanolaser

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/draw/drawtest"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
)

func briefBands(detunings string) optimiseBandsParams {
	return optimiseBandsParams{
		Epochs: 30, ExactImages: 200, Detunings: detunings, MarginNM: 0.1, Batch: 16, Rate: 0.04, Decay: 0.1,
		Sharpness: 30, Jitter: 0.1, PumpNoise: 0.1, validationParams: validationParams{ValidationFraction: 0.2}, Seed: 1,
	}
}

func smallLattice() steps.Lattice {
	return storedRectangle(lattice.Rectangle{Rows: 3, Cols: 4, KappaX: 1, KappaY: 1, Gamma: 0.2})
}

func TestBandsNameEveryClassInOneShot(t *testing.T) {
	data, p := stripeSplit(t, 1), briefBands("auto")
	p.Validate = true
	model := succeeds(t, optimiseBands, optimiseBandsInputs{data, smallLattice()}, p)
	if !model.ChoseDetunings || len(model.Schedule.HeldOut) != 9 || model.Validation.Accuracy != 1 || !slices.IsSorted(model.Edges) {
		t.Errorf("the model holds out %v, validates as %v, and has the edges %v", model.Schedule.HeldOut, model.Validation, model.Edges)
	}
	clear(data.Test.Images.Row(0)) // under which nothing lases
	e := succeeds(t, evaluateBands, evaluateBandsInputs{Model: model, Data: data}, evaluateBandsParams{testParams: testParams{trialParams: trialParams{Chips: 1}}, Baselines: true})
	if want := 14.0 / 15; e.Accuracy != want || e.ResolvedAccuracy != want || e.Answers[0] != -1 || min(e.LogisticAccuracy, e.ReadoutAccuracy, e.NetworkAccuracy) < want {
		t.Errorf("the answers are %v for %v, beside the baselines %g, %g and %g", e.Answers, e.Classes, e.LogisticAccuracy, e.ReadoutAccuracy, e.NetworkAccuracy)
	}
	drawtest.Drawn(t, "bands", plotBands, plotBandsInputs{e}, plotBandsParams{Images: []int{0, 1}, Params: drawtest.DraftStyle()})
	drawtest.Drawn(t, "bands-confusion", plotConfusion, plotConfusionInputs{e}, drawtest.DraftStyle())

	c := succeeds(t, classifyImages, classifyImagesInputs{model, steps.Images{Images: data.Test.Images}}, task.None{})
	if !slices.Equal(c.Answers, e.Answers) || math.Abs(c.Wavelengths[1]-(1550-e.Lasing[1])) > 1e-9 {
		t.Errorf("classify-images answers %v at %v nm", c.Answers, c.Wavelengths)
	}

	again := succeeds(t, optimiseBands, optimiseBandsInputs{data, model}, briefBands("auto"))
	if again.ChoseDetunings || !slices.Equal(again.Lattice.Detunings, model.Lattice.Detunings) {
		t.Error("the detunings of a detuned lattice were replaced")
	}
}

func TestBaselinesGetThePassesOfBothStages(t *testing.T) {
	data, p := stripeSplit(t, 1), briefBands("auto")
	p.Epochs, p.ExactImages, p.Batch = 1, 20*len(data.Training.Classes), 4096
	model := succeeds(t, optimiseBands, optimiseBandsInputs{data, smallLattice()}, p)
	ctx := &lastProgress{Context: tasktest.Context(t)}
	_, err := evaluateBands(ctx, evaluateBandsInputs{Model: model, Data: data}, evaluateBandsParams{testParams{trialParams: trialParams{Chips: 1}}, true})
	if err != nil || ctx.total != 21 {
		t.Errorf("the baselines took %d passes, want 21; error %v", ctx.total, err)
	}
}

type lastProgress struct {
	task.Context
	total int
}

func (p *lastProgress) Progress(_, total int) { p.total = total }

func TestBandsWarnOfALatticeThatIsHardlyDetuned(t *testing.T) {
	p := briefBands("auto")
	p.Epochs, p.ExactImages = 1, 0
	for detuning, warnings := range map[float64]int{0.02: 1, 0.3: 0} {
		l := succeeds(t, describeLattice, task.None{}, plainLattice(func(p *latticeParams) { p.Rows, p.Cols, p.Detuning = 3, 4, detuning }))
		ctx := tasktest.Context(t)
		if _, err := optimiseBands(ctx, optimiseBandsInputs{stripeSplit(t, 1), l}, p); err != nil || len(ctx.Warnings) != warnings {
			t.Errorf("a detuning of %g gives the warnings %q, error %v", detuning, ctx.Warnings, err)
		}
	}
}

func TestBandsThatCannotWorkAreRefused(t *testing.T) {
	data := stripeSplit(t, 1)
	pair := storedRectangle(lattice.Rectangle{Rows: 1, Cols: 2, KappaX: 1, Gamma: 0.2})
	for want, c := range map[string]struct {
		lattice   steps.Lattice
		detunings string
	}{"mirror image": {smallLattice(), "keep"}, "a cavity for each": {pair, "auto"}} {
		_, err := optimiseBands(tasktest.Context(t), optimiseBandsInputs{data, c.lattice}, briefBands(c.detunings))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestBandsAreReadFromTheSpectraOfTheChipThatTheyWereTrainedFor(t *testing.T) {
	made := func(seed int) steps.NanolaserChip {
		return succeeds(t, makeChip, chipInputs{smallLattice()}, chipParams{
			Seed: seed, Detuning: 1, Levels: 256, Points: 512, Resolution: 0.25, Brightness: 25, ReadNoise: 4,
		})
	}
	data := stripeSplit(t, 1)
	model := succeeds(t, optimiseBands, optimiseBandsInputs{data, made(1)}, briefBands("auto"))
	p := evaluateBandsParams{testParams: testParams{firingParams: firingParams{Take: 1}}}
	p.PumpNoise = 0.05
	own := succeeds(t, evaluateBands, evaluateBandsInputs{model, data, chipDevice(made(1))}, p)
	other := succeeds(t, evaluateBands, evaluateBandsInputs{model, data, chipDevice(made(2))}, p)
	if own.Accuracy != 1 || other.Accuracy > 0.8 || other.PredictedAccuracy != 1 {
		t.Errorf("its own chip gets %g right, and another %g where %g is predicted", own.Accuracy, other.Accuracy, other.PredictedAccuracy)
	}
	computed := succeeds(t, evaluateBands, evaluateBandsInputs{Model: model, Data: data}, evaluateBandsParams{testParams: testParams{trialParams: trialParams{Chips: 1}}})
	onBench := succeeds(t, evaluateBands, evaluateBandsInputs{model, data, realChip{chipDevice(made(1))}}, p)
	if own.Observed() || computed.Observed() || !onBench.Observed() || onBench.Simulated {
		t.Errorf("the marks are %v on a simulated chip, %v on none and %v on a real one", own.Simulated, computed.Simulated, onBench.Simulated)
	}
	drawtest.Drawn(t, "bands-fired", plotBands, plotBandsInputs{own}, plotBandsParams{Params: drawtest.DraftStyle()})
}
