package zeromode

import (
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// brightRows are three classes of 4×4 images, each with its own bright row. The first image is blank.
func brightRows(count int) Classed {
	rng := rand.New(rand.NewPCG(1, 1))
	var set Classed
	for i := range count {
		image := make([]float64, 16)
		for j := range image {
			image[j] = rng.Float64()
			if j/4 == i%3 {
				image[j] += 2
			}
		}
		set.Images, set.Classes = append(set.Images, image), append(set.Classes, i%3)
	}
	clear(set.Images[0])
	return set
}

func flawedChip() lattice.Lattice {
	design := lattice.Rectangle{Rows: 4, Cols: 5, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice()
	return design.Chip(lattice.Spread{Detuning: 0.3, Loss: 0.1, Coupling: 0.1, Efficiency: 0.1}, rand.New(rand.NewPCG(2, 2)))
}

func bandTrainer(t *testing.T, l lattice.Lattice, set Classed, recipe BandRecipe) *BandTrainer {
	t.Helper()
	trainer, err := NewBandTrainer("", l, set, 3, recipe)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(trainer.Close)
	return trainer
}

func finishBands(t *testing.T, trainer *BandTrainer) BandClassifier {
	t.Helper()
	for !trainer.Done() {
		if err := trainer.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return trainer.Classifier()
}

func TestEdgesLieInWideGapsAndGuardTheirMargin(t *testing.T) {
	bands, err := ChooseBands([]float64{0, 1, 2, 3, 4, 8, 9, 10}, 2, 1)
	if err != nil || !slices.Equal(bands.Edges, []float64{6}) {
		t.Fatal(bands, err)
	}
	if bands.Class(6) != 0 || bands.Class(6.1) != 1 || bands.Class(math.NaN()) != Unanswered || bands.Resolves(6.4, 1) || !bands.Resolves(6.6, 1) {
		t.Error("a frequency is in the wrong band")
	}
	if _, err := ChooseBands([]float64{0, 1, 2}, 3, 1.5); err == nil {
		t.Error("a band without a usable mode is accepted")
	}
}

func TestChosenDetuningsGiveEachBandItsOwnRegion(t *testing.T) {
	const classes, cavities = 5, 42
	l, err := Detune(lattice.Rectangle{Rows: 6, Cols: 7, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice(), classes, 0.1, 1)
	if err != nil {
		t.Fatal(err)
	}
	cold, _ := l.ColdModes()
	bands, err := ChooseBands(cold.Frequencies, classes, 0.1)
	if err != nil {
		t.Fatal(err)
	}
	for k, frequency := range cold.Frequencies {
		r := regions(cavities, classes)[bands.Class(frequency)]
		if share := floats.Sum(cold.Intensities.RawRowView(k)[r.start:r.end]); share < 0.9 {
			t.Errorf("the mode at %.2f has only %.2f of its power in its band's region", frequency, share)
		}
	}
}

func TestBothGraphsHaveTheSlopeOfTheExactCost(t *testing.T) {
	const sharpness = 5
	set := brightRows(13)
	set.Images, set.Classes = set.Images[1:], set.Classes[1:]
	lossless := flawedChip().CavityList()
	for j := range lossless {
		lossless[j].Loss /= 1000 // where first-order theory is exact
	}
	for name, l := range map[string]lattice.Lattice{"exact": flawedChip(), "first order": lattice.New(lossless, flawedChip().Bonds())} {
		trainer := bandTrainer(t, l, set, BandRecipe{Schedule: Schedule{Epochs: 1, Batch: 12, Rate: 1}, Sharpness: sharpness})
		if err := trainer.deal(t.Context(), 0); err != nil {
			t.Fatal(err)
		}
		gradientOf := trainer.exactGradient
		if name == "first order" {
			gradientOf = trainer.firstOrderGradient
		}
		outputs, err := gradientOf(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		// Step along the gradient, which is that of the sum over the images.
		const step = 1e-6
		gradient := widened(outputs[1])
		costAt := func(distance float64) float64 {
			c := trainer.Classifier()
			rows, cols := c.Transform.Dims()
			move := mat.NewDense(rows, cols, trainer.batches.background.damp(slices.Clone(gradient)))
			move.Scale(distance, move)
			c.Transform.Add(c.Transform, move)
			_, cost, _ := c.Validate(t.Context(), set, sharpness)
			return cost
		}
		want := 12 * (costAt(step) - costAt(-step)) / (2 * step)
		if got := floats.Dot(gradient, gradient); math.Abs(got/want-1) > 0.002 || math.Abs(float64(outputs[0][0])/costAt(0)-1) > 0.002 {
			t.Errorf("%s: cost %g and slope %g, want %g and %g", name, outputs[0][0], got, costAt(0), want)
		}
	}
}

func TestBandsAreLearntToTheSameBitsWhenResumedOnOtherThreads(t *testing.T) {
	set := brightRows(61)
	recipe := BandRecipe{
		Schedule:    Schedule{Epochs: 10, Batch: 15, Rate: 0.04, Decay: 0.1, Jitter: 0.1, Warp: Warp{4, 0.02}, Seed: 1},
		ExactImages: 300, Sharpness: 30, PumpNoise: 0.1, Margin: 0.1,
	}
	want := finishBands(t, bandTrainer(t, flawedChip(), set, recipe))
	if accuracy, _, err := want.Validate(t.Context(), brightRows(120), 30); accuracy < 0.98 {
		t.Errorf("the accuracy is %g, with the error %v", accuracy, err)
	}

	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	first, second := bandTrainer(t, flawedChip(), set, recipe), bandTrainer(t, flawedChip(), set, recipe)
	for range 7 {
		if err := first.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	second.State = first.State
	if !mat.Equal(finishBands(t, second).Transform, want.Transform) {
		t.Error("the transforms differ")
	}
}

// A class that is bright in either of two places, and never in both or neither, is beyond a linear model.
func TestOnlyTheBaselinesWithAPumpLearnExclusiveOr(t *testing.T) {
	var set Classed
	for i := range 64 {
		a, b := i%2, i/2%2
		set.Images, set.Classes = append(set.Images, []float64{float64(a), float64(1 - a), float64(b), float64(1 - b)}), append(set.Classes, a^b)
	}
	schedule := Schedule{Epochs: 60, Batch: 24, Rate: 0.1, Seed: 1}
	c := finishBands(t, bandTrainer(t, flawedChip(), set, BandRecipe{Schedule: schedule, Sharpness: 30}))
	got, err := c.Baselines(t.Context(), "", set, schedule, set.Images, func(int, int) {})
	if err != nil || slices.Equal(got.Logistic, set.Classes) || !slices.Equal(got.Readout, set.Classes) || !slices.Equal(got.Network, set.Classes) {
		t.Error(got, err)
	}
}
