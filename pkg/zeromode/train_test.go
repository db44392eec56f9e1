package zeromode

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

func quickRecipe() Recipe {
	return Recipe{Cost: Cost{Sharpness: 20, Steepness: 8}, Epochs: 8, Batch: 7, Rate: 0.02, Seed: 1}
}

func newTrainer(t *testing.T, l lattice.Lattice, training, validation Examples, recipe Recipe) *Trainer {
	t.Helper()
	start := Classifier{Lattice: l, Delta: 0.01, Transform: training.FirstTransform(l.Cavities(), recipe.Seed)}
	trainer, err := NewTrainer("", start, training, validation, recipe)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(trainer.Close)
	return trainer
}

func finish(t *testing.T, trainer *Trainer) Classifier {
	t.Helper()
	for !trainer.Done() {
		if err := trainer.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return trainer.Classifier()
}

func TestTrainingSeparatesUnseenImages(t *testing.T) {
	for name, l := range map[string]lattice.Lattice{
		"ring":                      ring(8),
		"square":                    square(4),
		"row":                       lattice.Rectangle{Rows: 1, Cols: 7, KappaX: 1, Gamma: 0.2}.Lattice(),
		"in hertz":                  lattice.Rectangle{Rows: 3, Cols: 3, KappaX: 8e11, KappaY: 8e11, Gamma: 1.6e11}.Lattice(),
		"no zero mode until pumped": lattice.Rectangle{Rows: 4, Cols: 6, KappaX: 1, KappaY: 1, Gamma: 0.3}.Lattice(),
	} {
		test := blobs(40, 2)
		gaps, err := finish(t, newTrainer(t, l, blobs(40, 1), Examples{}, quickRecipe())).Gaps(t.Context(), test.Images)
		if counts := Score(gaps, test.Labels); err != nil || counts.Accuracy() < 1 {
			t.Errorf("%s: answers %v, error %v", name, counts, err)
		}
	}
}

func TestThePixelScaleMakesNoDifference(t *testing.T) {
	bright := blobs(20, 1)
	for _, image := range bright.Images {
		floats.Scale(256, image)
	}
	got := finish(t, newTrainer(t, square(3), bright, Examples{}, quickRecipe()))
	want := finish(t, newTrainer(t, square(3), blobs(20, 1), Examples{}, quickRecipe()))
	if !mat.Equal(got.Transform, want.Transform) {
		t.Error("the transform depends on the scale of the pixels")
	}
}

func TestABrightBackgroundDoesNoHarm(t *testing.T) {
	recipe := quickRecipe()
	recipe.Jitter = 0.4
	for _, bias := range []float64{10, -1000} {
		training, test := blobs(40, 1), blobs(40, 2)
		for _, image := range slices.Concat(training.Images, test.Images) {
			floats.AddConst(bias, image)
		}
		gaps, err := finish(t, newTrainer(t, square(4), training, Examples{}, recipe)).Gaps(t.Context(), test.Images)
		if counts := Score(gaps, test.Labels); err != nil || counts.Accuracy() < 1 {
			t.Errorf("on a bias of %g: answers %v, error %v", bias, counts, err)
		}
	}
}

func TestInterruptsAndThreadsChangeNoBit(t *testing.T) {
	recipe := quickRecipe()
	recipe.Epochs, recipe.Patience = 3, 2
	fresh := func() *Trainer { return newTrainer(t, square(4), blobs(20, 1), blobs(6, 2), recipe) }
	want := finish(t, fresh())

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	trainer := fresh()
	for !trainer.Done() {
		if err := trainer.Step(ended); !errors.Is(err, context.Canceled) {
			t.Fatalf("an interrupted step returned %v", err)
		}
		state := trainer.State
		trainer = fresh()
		trainer.State = state
		if err := trainer.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if !mat.Equal(trainer.Classifier().Transform, want.Transform) {
		t.Error("the transforms differ")
	}
}

func TestPatienceStopsAndKeepsTheBestTransform(t *testing.T) {
	contrary := blobs(10, 2) // so that training makes the validation cost rise
	for i := range contrary.Labels {
		contrary.Labels[i] = !contrary.Labels[i]
	}
	recipe := quickRecipe()
	recipe.Epochs, recipe.Patience = 50, 2
	trainer := newTrainer(t, square(3), blobs(20, 1), contrary, recipe)
	best := finish(t, trainer)
	costs := trainer.State.History.ValidationCost
	if lowest := floats.MinIdx(costs); len(costs) != lowest+3 {
		t.Errorf("validation costs %v do not end 2 epochs after their lowest", costs)
	}
	if cost, _ := lossGradient(t, recipe.Cost, best, contrary); !floats.EqualApprox([]float64{cost}, []float64{slices.Min(costs)}, 1e-9) {
		t.Errorf("the kept transform costs %g, among %v", cost, costs)
	}
}

func TestAnUnusableTrainingIsRefused(t *testing.T) {
	start := Classifier{Lattice: square(2), Transform: blobs(4, 1).FirstTransform(4, 1)}
	for want, spoil := range map[string]func(*Classifier, *Examples, *Recipe){
		"at least one image": func(_ *Classifier, e *Examples, _ *Recipe) { *e = Examples{} },
		"one label":          func(_ *Classifier, e *Examples, _ *Recipe) { e.Labels = nil },
		"image 1 has 1":      func(_ *Classifier, e *Examples, _ *Recipe) { e.Images[1] = []float64{1} },
		"validation images":  func(_ *Classifier, _ *Examples, r *Recipe) { r.Patience = 1 },
		"must be positive":   func(_ *Classifier, _ *Examples, r *Recipe) { r.Rate = 0 },
		"the 9 cavities":     func(c *Classifier, _ *Examples, _ *Recipe) { c.Lattice = square(3) },
	} {
		c, examples, recipe := start, blobs(4, 1), quickRecipe()
		spoil(&c, &examples, &recipe)
		if _, err := NewTrainer("", c, examples, Examples{}, recipe); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
