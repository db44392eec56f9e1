package zeromode

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

func lossGradient(t *testing.T, cost Cost, c Classifier, examples Examples) (float64, *mat.Dense) {
	t.Helper()
	loss, err := NewLoss("", cost)
	if err != nil {
		t.Fatal(err)
	}
	defer loss.Close()
	value, gradient, err := loss.Gradient(t.Context(), c, examples)
	if err != nil {
		t.Fatal(err)
	}
	return value, gradient
}

// blobs are noisy images of six pixels, brighter on the left for yes and on the right for no.
func blobs(count int, seed uint64) Examples {
	rng := rand.New(rand.NewPCG(seed, 0))
	var e Examples
	for i := range count {
		image := make([]float64, 6)
		for j := range image {
			image[j] = 0.3 * rng.Float64()
			if (j < 3) == (i%2 == 0) {
				image[j] += 0.7
			}
		}
		e.Images, e.Labels = append(e.Images, image), append(e.Labels, i%2 == 0)
	}
	return e
}

func ring(n int) lattice.Lattice {
	cavities, bonds := make([]lattice.Cavity, n), make([]lattice.Bond, n)
	for j := range n {
		cavities[j] = lattice.Cavity{Loss: 0.2}
		bonds[j] = lattice.Bond{From: j, To: (j + 1) % n, Kappa: 1}
	}
	return lattice.New(cavities, bonds)
}

func square(side int) lattice.Lattice {
	return lattice.Rectangle{Rows: side, Cols: side, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice()
}

// softGap is the gap with each maximum replaced by the softmax, at the image's own threshold.
func softGap(t *testing.T, c Classifier, image []float64, beta float64) (soft, exact float64) {
	t.Helper()
	spectrum, err := new(lattice.Solver).Threshold(t.Context(), c.Lattice, c.Pump(image))
	if err != nil {
		t.Fatal(err)
	}
	var selected, others []float64
	for _, e := range spectrum.Modes {
		if math.Abs(real(e)) <= c.Delta {
			selected = append(selected, beta*imag(e))
		} else {
			others = append(others, beta*imag(e))
		}
	}
	return (floats.LogSumExp(selected) - floats.LogSumExp(others)) / beta, Gap(spectrum.Modes, c.Delta)
}

func TestTheGradientMatchesFiniteDifferences(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for name, c := range map[string]Classifier{
		"paper":    {Lattice: lattice.Paper(), Delta: 0.01},
		"oblong":   {Lattice: lattice.Rectangle{Rows: 3, Cols: 5, KappaX: 0.8, KappaY: 1.2, Gamma: 0.3}.Lattice(), Delta: 0.01},
		"odd ring": {Lattice: ring(9), Delta: 0.5},
		"detuned":  {Lattice: square(4).Chip(lattice.Spread{Detuning: 0.1, Loss: 0.1, Coupling: 0.1}, rng), Delta: 0.2},
	} {
		t.Run(name, func(t *testing.T) {
			const step = 1e-6
			cost, examples := Cost{Sharpness: 20, Steepness: 8}, blobs(3, 1)
			beta, eta := cost.Sharpness/c.Lattice.Gamma(), cost.Steepness/c.Lattice.Gamma()
			random := func() *mat.Dense { // with both signs, to cross the absolute value
				m := mat.NewDense(c.Lattice.Cavities(), 6, nil)
				m.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, m)
				return m
			}
			c.Transform = random()
			direction := random()
			moved := func(by float64) Classifier {
				moved := c
				moved.Transform = mat.DenseCopyOf(c.Transform)
				floats.AddScaled(moved.Transform.RawMatrix().Data, by, direction.RawMatrix().Data)
				return moved
			}
			var wantValue, wantSlope float64
			for i, image := range examples.Images {
				_, gap := softGap(t, c, image, beta)
				up, _ := softGap(t, moved(step), image, beta)
				down, _ := softGap(t, moved(-step), image, beta)
				y := sign(examples.Labels[i])
				wantValue += cost.of(gap, c.Lattice.Gamma(), examples.Labels[i]) / 3
				wantSlope += -eta * y / (1 + math.Exp(eta*y*gap)) * (up - down) / (2 * step) / 3
			}
			value, gradient := lossGradient(t, cost, c, examples)
			slope := floats.Dot(gradient.RawMatrix().Data, direction.RawMatrix().Data)
			if !(math.Abs(value-wantValue) < 1e-9 && math.Abs(slope/wantSlope-1) < 1e-4) {
				t.Errorf("loss %g with slope %g, want %g and %g", value, slope, wantValue, wantSlope)
			}
		})
	}
}

func TestHardCasesHaveAFiniteLossAndGradient(t *testing.T) {
	dot := Examples{Images: [][]float64{{1}}}
	pair := lattice.Rectangle{Rows: 1, Cols: 2, KappaX: 1, Gamma: 1}.Lattice()
	uniform := mat.NewDense(16, 1, nil)
	uniform.Apply(func(int, int, float64) float64 { return 1 }, uniform)
	for name, c := range map[string]struct {
		Classifier
		gap float64
	}{
		"blank pump":        {Classifier{square(4), 0.01, mat.NewDense(16, 1, nil)}, math.Inf(-1)},
		"uniform pump":      {Classifier{square(4), 0.01, uniform}, 0},
		"nothing selected":  {Classifier{lattice.Rectangle{Rows: 1, Cols: 4, KappaX: 1, Gamma: 0.1}.Lattice(), 0.01, dot.FirstTransform(4, 1)}, math.Inf(-1)},
		"all selected":      {Classifier{square(4), 10, dot.FirstTransform(16, 1)}, math.Inf(1)},
		"exceptional point": {Classifier{pair, 0.01, mat.NewDense(2, 1, []float64{1, 0})}, math.Inf(1)},
	} {
		examples := Examples{Images: [][]float64{{1}}, Labels: []bool{true}}
		value, gradient := lossGradient(t, Cost{20, 8}, c.Classifier, examples)
		gaps, err := c.Gaps(t.Context(), examples.Images)
		if err != nil || gaps[0] != c.gap || !(value+mat.Norm(gradient, 1) < 1e3) {
			t.Errorf("%s: gap %v, loss %g, gradient %g, error %v", name, gaps, value, mat.Norm(gradient, 1), err)
		}
	}
}

func TestGapComparesTheBestModeOfEachSet(t *testing.T) {
	modes := []complex128{0.5 + 0i, -0.5 + 0i, -0.25i, -0.5i, 2 - 0.125i, -2 - 0.125i}
	for delta, want := range map[float64]float64{0: -0.25, 0.5: 0.125, 2: math.Inf(1)} {
		if got := Gap(modes, delta); got != want {
			t.Errorf("δ = %g: gap %g, want %g", delta, got, want)
		}
	}
}
