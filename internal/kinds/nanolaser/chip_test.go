package nanolaser

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/draw/drawtest"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/steps"
)

func plainLattice(change func(*latticeParams)) latticeParams {
	p := latticeParams{Shape: "rectangle", Rows: 8, Cols: 8, KappaX: 1, KappaY: 1, Gamma: 0.2, Wavelength: 1550, Seed: 1}
	change(&p)
	return p
}

func TestALatticeWithoutParametersTrainsAsThePapersDoes(t *testing.T) {
	data, p := digitSplit(t, "1", 1), briefTraining(8, 1)
	given := succeeds(t, describeLattice, task.None{}, plainLattice(func(*latticeParams) {}))
	want := succeeds(t, optimiseTransform, optimiseTransformInputs{Data: data}, p)
	got := succeeds(t, optimiseTransform, optimiseTransformInputs{Data: data, Lattice: given}, p)
	if !reflect.DeepEqual(got.Transform, want.Transform) || !reflect.DeepEqual(got.Nanolasers, want.Nanolasers) {
		t.Errorf("the two models differ")
	}
	if _, err := briefTraining(6, 1).nanolasers(given); err == nil {
		t.Errorf("rows and cols were dropped without a word")
	}
}

func TestALatticeSaysWhenItHasNoProtectedZeroMode(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*latticeParams)
		bonds  int
		reason string
	}{
		"chain":     {func(p *latticeParams) { p.Shape, p.Length, p.KappaX = "chain", 9, 0.5 }, 8, ""},
		"even ring": {func(p *latticeParams) { p.Shape, p.Length = "ring", 8 }, 8, ""},
		"odd ring":  {func(p *latticeParams) { p.Shape, p.Length = "ring", 9 }, 9, "odd number"},
		"honeycomb": {func(p *latticeParams) { p.Shape, p.Rows, p.Cols = "honeycomb", 2, 5 }, 11, ""},
		"detuned":   {func(p *latticeParams) { p.Detuning = 0.1 }, 112, "detuned"},
	} {
		ctx := tasktest.Context(t)
		l, err := describeLattice(ctx, task.None{}, plainLattice(test.change))
		said := strings.Join(ctx.Warnings, "")
		if err != nil || len(l.Couplings) != test.bonds || l.Symmetric != (test.reason == "") || l.Symmetric != (said == "") || !strings.Contains(said, test.reason) {
			t.Errorf("%s: %d bonds, symmetric %v, warnings %q, error %v", name, len(l.Couplings), l.Symmetric, said, err)
		}
		for b, from := range l.From {
			if length := math.Hypot(l.X[from]-l.X[l.To[b]], l.Y[from]-l.Y[l.To[b]]); math.Abs(length-1) > 1e-12 {
				t.Errorf("%s: bond %d is drawn %g long", name, b, length)
			}
		}
	}
}

func TestTrainingWarnsWhereNoModeLiesWithinDelta(t *testing.T) {
	ring := succeeds(t, describeLattice, task.None{}, plainLattice(func(p *latticeParams) { p.Shape, p.Length = "ring", 11 }))
	for delta, warns := range map[float64]bool{0.1: true, 0.3: false} { // the nearest mode lies at 2·cos(6π/11)
		ctx, p := tasktest.Context(t), briefTraining(8, 1)
		p.Delta = delta
		_, err := optimiseTransform(ctx, optimiseTransformInputs{Data: digitSplit(t, "1", 1), Lattice: ring}, p)
		if err != nil || strings.Contains(strings.Join(ctx.Warnings, ""), "lies 0.28 from zero") != warns {
			t.Errorf("a delta of %g gives the warnings %q, error %v", delta, ctx.Warnings, err)
		}
	}
}

func TestPhysicalUnitsFollowThePaper(t *testing.T) {
	const wavelength, q, lightSpeed = 1550.0, 5000.0, 299792.458 // nm and ps
	l := succeeds(t, describeLattice, task.None{}, plainLattice(func(p *latticeParams) { p.Q = q }))
	if want := 0.2 * wavelength * wavelength / (math.Pi * lightSpeed * wavelength / q); math.Abs(l.TimeUnit/want-1) > 1e-12 || math.Abs(l.Q[0]-q) > 1e-9 {
		t.Errorf("T is %g ps, want %g, and Q is %g", l.TimeUnit, want, l.Q[0])
	}
	p := briefTraining(8, 1).nanolaserParams
	p.DeltaNM = wavelength / q / 2 // half a line's width, which is γ
	if n, err := p.nanolasers(l); err != nil || math.Abs(n.Delta-0.2) > 1e-12 {
		t.Errorf("delta is %g, error %v", n.Delta, err)
	}
	inNM := succeeds(t, describeLattice, task.None{}, plainLattice(func(p *latticeParams) { p.Q, p.InNM = q, true }))
	if inNM.Unit != 1 || math.Abs(inNM.Losses[0]-0.155) > 1e-12 {
		t.Errorf("the unit is %g nm, and the loss %g", inNM.Unit, inNM.Losses[0])
	}
}

// countedChip adds up the frames that a device takes.
type countedChip struct {
	steps.Device
	frames *int
}

func (c countedChip) Shoot(ctx task.Context, request steps.ShotRequest) (steps.Shots, error) {
	shots, err := c.Device.Shoot(ctx, request)
	*c.frames += shots.Spectra.Len() + shots.References.Len()
	return shots, err
}

// realChip stands for an instrument, whose shots are not marked as simulated.
type realChip struct{ steps.Device }

func (c realChip) Shoot(ctx task.Context, request steps.ShotRequest) (steps.Shots, error) {
	shots, err := c.Device.Shoot(ctx, request)
	shots.Simulated = false
	return shots, err
}

func TestAChipIsCalibratedAndThenClassifiesWhatItIsFired(t *testing.T) {
	design := succeeds(t, describeLattice, task.None{}, plainLattice(func(p *latticeParams) { p.Shape, p.Rows, p.Cols, p.Q = "honeycomb", 3, 5, 8000 }))
	for j := range design.Cavities() {
		design.Numbers = append(design.Numbers, 100-j) // as a table of cavities may number them
	}
	truth := succeeds(t, makeChip, chipInputs{design}, chipParams{
		Seed: 1, Detuning: 0.3, CouplingDisorder: 0.1, LossDisorder: 0.1, EfficiencyDisorder: 0.1,
		Levels: 256, PumpNoise: 0.02, ReadsGain: true, Points: 512, Resolution: 0.25, Brightness: 25, ReadNoise: 4,
	})
	ctx, frames, firing := tasktest.Context(t), 0, firingParams{Take: 1}
	made, err := calibrateLattice(ctx, calibrateInputs{countedChip{chipDevice(truth), &frames}, design}, calibrateParams{Shots: 80, firingParams: firing, Seed: 1})
	if err != nil || len(ctx.Warnings) > 0 {
		t.Fatalf("error %v, warnings %q", err, ctx.Warnings)
	}
	if worst := floats.Distance(made.Detunings, truth.Detunings, math.Inf(1)); worst > 0.02 || frames != 80 || made.Settings["fraction"] != 0.5 || made.Settings["exposure"] <= 1 {
		t.Errorf("a detuning is off by %g after %d frames at %v", worst, frames, made.Settings)
	}

	t.Run("its tables read back", func(t *testing.T) {
		var paths []task.Path
		for _, output := range made.Outputs {
			path := filepath.Join(t.TempDir(), output.Suffix)
			if err := os.WriteFile(path, output.Data, 0o600); err != nil {
				t.Fatal(err)
			}
			paths = append(paths, task.Path{Written: path, Files: []string{path}})
		}
		read := succeeds(t, describeLattice, task.None{}, plainLattice(func(p *latticeParams) { p.Cavities, p.Bonds = paths[0], paths[1] }))
		numbers := func(l steps.Lattice) []float64 {
			return slices.Concat(l.Detunings, l.Losses, l.Efficiencies, l.Couplings, l.X, l.Y)
		}
		if !slices.Equal(read.Numbers, design.Numbers) {
			t.Errorf("the cavities are numbered %v, want %v", read.Numbers, design.Numbers)
		}
		if !floats.EqualApprox(numbers(read), numbers(made.Lattice), 1e-5) || read.Rows != 3 || !slices.Equal(read.Pixels, made.Pixels) {
			t.Errorf("got %+v", read)
		}
	})

	data, p := digitSplit(t, "1", 1), briefTraining(8, 6)
	p.Delta = 0.2
	model := succeeds(t, optimiseTransform, optimiseTransformInputs{Data: data, Lattice: made}, p)
	fired := succeeds(t, evaluateTransform, evaluateTransformInputs{Model: model, Data: data, Device: chipDevice(truth)}, testParams{firingParams: firing})
	if fired.Accuracy < 0.97 || fired.Fired.Spectra.Len() != 90 {
		t.Errorf("%d spectra give an accuracy of %g", fired.Fired.Spectra.Len(), fired.Accuracy)
	}

	t.Run("the answers come from the spectra", func(t *testing.T) {
		elsewhere := truth
		elsewhere.Wavelength += 0.6 * truth.Unit
		e := succeeds(t, evaluateTransform, evaluateTransformInputs{Model: model, Data: data, Device: chipDevice(elsewhere)}, testParams{firingParams: firing})
		if e.Confusion[1][1] > 0 || !slices.Equal(e.Gaps, fired.Gaps) {
			t.Errorf("a chip outside the filter has the confusion %v", e.Confusion)
		}
		examples, err := lasingExamples(tasktest.Context(t), e, nil)
		if title := eigenvaluePanel(e, examples[0], "").Title; err != nil || title != "Model: yes; device: no" {
			t.Errorf("its figure says %q, error %v", title, err)
		}
	})

	t.Run("only what a real chip answers is unmarked", func(t *testing.T) {
		onBench := succeeds(t, evaluateTransform, evaluateTransformInputs{Model: model, Data: data, Device: realChip{chipDevice(truth)}}, testParams{firingParams: firing})
		computed := succeeds(t, evaluateTransform, evaluateTransformInputs{Model: model, Data: data}, testParams{trialParams: trialParams{Chips: 1}})
		if !onBench.Observed() || computed.Observed() || fired.Observed() || made.Observed() {
			t.Errorf("the marks are %v, %v, %v and %v", onBench.Simulated, computed.Simulated, fired.Simulated, made.Simulated)
		}
	})

	t.Run("figures", func(t *testing.T) {
		fit := succeeds(t, plotLattice, plotLatticeInputs{made}, drawtest.DraftStyle())
		mode := succeeds(t, plotLasingMode, plotEvaluationInputs{fired}, plotExamplesParams{Params: drawtest.DraftStyle()})
		if !fit.Simulated || !strings.Contains(fit.Caption, "fitted to 67 spectra") || !strings.Contains(mode.Caption, "no protected zero mode") {
			t.Errorf("the captions are %q and %q", fit.Caption, mode.Caption)
		}
	})
}

func TestOnlyAnUnprotectedLatticeLearnsFromSpareImagesAndNoneIsATestImage(t *testing.T) {
	data := digitSplit(t, "rest", 1)
	used := slices.Concat(data.Training.Indices, data.Test.Indices)
	if len(data.Spare.Indices) < 1400 || slices.Contains(data.Spare.Labels, 1) || slices.ContainsFunc(data.Spare.Indices, func(at int) bool { return slices.Contains(used, at) }) {
		t.Errorf("the spare images are %v", data.Spare.Indices)
	}
	without, p := data, briefTraining(8, 1)
	without.Spare, p.Rest = steps.LabelledImages{}, "auto"
	for _, detuning := range []float64{0, 0.3} {
		l := succeeds(t, describeLattice, task.None{}, plainLattice(func(p *latticeParams) { p.Rows, p.Cols, p.Detuning = 3, 3, detuning }))
		first := succeeds(t, optimiseTransform, optimiseTransformInputs{Data: data, Lattice: l}, p)
		second := succeeds(t, optimiseTransform, optimiseTransformInputs{Data: without, Lattice: l}, p)
		if same := reflect.DeepEqual(first.Transform, second.Transform); same != (detuning == 0) {
			t.Errorf("at a detuning of %g, the spare images change nothing: %v", detuning, same)
		}
	}
}
