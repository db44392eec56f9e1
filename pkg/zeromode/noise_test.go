package zeromode

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

func TestEachNoiseHasItsStatedSize(t *testing.T) {
	const n = 20000
	twos, rng := slices.Repeat([]float64{2}, n), stream(1, 0, 0)
	pump := Noise{Pump: 0.3}.shoot(Classifier{Transform: mat.NewDense(n, 1, twos)}, lattice.Lattice{}, []float64{1}, rng).pump
	image := Noise{Image: 0.3}.shoot(Classifier{Transform: mat.NewDense(1, n, twos)}, lattice.Lattice{}, twos, rng).image
	for name, values := range map[string][]float64{"pump": pump, "image": image} {
		if mean, deviation := stat.MeanStdDev(values, nil); math.Abs(mean-2) > 0.02 || math.Abs(deviation-0.6) > 0.02 {
			t.Errorf("%s: 30%% of noise on 2 gives %g ± %g", name, mean, deviation)
		}
	}
	if slices.Min(pump) != 0 {
		t.Errorf("the dimmest pump is %g, want it cut off at 0", slices.Min(pump))
	}
}

func TestAModulatorRoundsToItsLevels(t *testing.T) {
	c := Classifier{Transform: mat.NewDense(4, 1, []float64{0.9, -1.1, 2.9, 4})}
	for pixel, want := range map[float64][]float64{1: {0, 2, 2, 4}, 0: {0, 0, 0, 0}} {
		if got := (Noise{Levels: 3}).shoot(c, lattice.Lattice{}, []float64{pixel}, stream(1, 0, 0)).pump; !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAChipKeepsItsDisorderAndAShotDoesNotKeepItsNoise(t *testing.T) {
	c, image := Classifier{square(4), 0.2, blobs(2, 1).FirstTransform(16, 1)}, blobs(1, 1).Images[0]
	twice := func(trial Trial) []float64 {
		gaps, err := c.GapsIn(t.Context(), trial, [][]float64{image, image})
		if err != nil {
			t.Fatal(err)
		}
		return gaps
	}
	perfect, err := c.Gaps(t.Context(), [][]float64{image, image})
	if err != nil || !slices.Equal(twice(Trial{Seed: 5}), perfect) {
		t.Errorf("without noise the gaps are not %v; error %v", perfect, err)
	}
	for _, noise := range []Noise{{Pump: 0.1}, {Image: 0.1}, {Chip: lattice.Spread{Detuning: 0.01}}, {Chip: lattice.Spread{Loss: 0.1}}, {Chip: lattice.Spread{Coupling: 0.01}}} {
		gaps := twice(Trial{noise, 1, 0})
		if (gaps[0] == gaps[1]) != (noise.Chip != lattice.Spread{}) || gaps[0] == perfect[0] || gaps[0] == twice(Trial{noise, 1, 1})[0] || gaps[0] == twice(Trial{noise, 2, 0})[0] {
			t.Errorf("%+v: the gaps are %v, and without it %v", noise, gaps, perfect)
		}
		threads := runtime.GOMAXPROCS(1)
		if again := twice(Trial{noise, 1, 0}); !slices.Equal(again, gaps) {
			t.Errorf("%+v: one thread gives %v, and several %v", noise, again, gaps)
		}
		runtime.GOMAXPROCS(threads)
	}
}

// Pump noise scales the transform's rows, so the gradient under it follows from the one without.
func TestTheGradientUnderNoiseIsThatOfTheShotAsFired(t *testing.T) {
	c, examples, cost := Classifier{square(4), 0.2, blobs(2, 1).FirstTransform(16, 1)}, blobs(1, 1), Cost{20, 8}
	noise := Noise{Image: 0.2, Pump: 0.3, Chip: lattice.Spread{Detuning: 0.1, Loss: 0.1}}
	loss, err := NewLoss("", cost)
	if err != nil {
		t.Fatal(err)
	}
	defer loss.Close()
	value, gradient, err := loss.gradientUnder(t.Context(), c, examples, noise, stream(1, 0, 0))
	if err != nil {
		t.Fatal(err)
	}
	rng := stream(1, 0, 0)
	s := noise.shoot(c, noise.fabricate(c.Lattice, rng), examples.Images[0], rng)
	flicker, fired := mat.NewDiagDense(16, s.flicker), Classifier{s.chip, c.Delta, new(mat.Dense)}
	fired.Transform.Mul(flicker, c.Transform)
	wantValue, want := lossGradient(t, cost, fired, Examples{[][]float64{s.image}, examples.Labels})
	want.Mul(flicker, want)
	if math.Abs(value-wantValue) > 1e-8 || mat.Norm(want, 2) < 1e-3 || !mat.EqualApprox(gradient, want, 1e-6) {
		t.Errorf("the loss is %g with a gradient of size %g, want %g and %g", value, mat.Norm(gradient, 2), wantValue, mat.Norm(want, 2))
	}
}

func TestAWarpMovesASpotByItsStrength(t *testing.T) {
	const rows, cols = 11, 21
	spot, rng := make([]float64, rows*cols), stream(1, 0, 0)
	spot[rows/2*cols+cols/2] = 1
	var across, down []float64
	for range 1000 {
		warped := make([]float64, len(spot))
		Warp{Cols: cols, Strength: 0.1}.apply(warped, spot, rng)
		var x, y float64
		for i, pixel := range warped {
			x, y = x+pixel*float64(i%cols), y+pixel*float64(i/cols)
		}
		across, down = append(across, x/floats.Sum(warped)), append(down, y/floats.Sum(warped))
	}
	if x, y := stat.StdDev(across, nil), stat.StdDev(down, nil); math.Abs(x/(0.1*cols/2)-1) > 0.12 || math.Abs(y/(0.1*rows/2)-1) > 0.12 {
		t.Errorf("the spot moves by %g across and %g down", x, y)
	}
}
