package adam

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The length leaves a remainder after whole vectors of any width.
const length = 67

func TestStepsFollowThePublishedAlgorithm(t *testing.T) {
	t.Run("float32", func(t *testing.T) { followsAlgorithm[float32](t, 1e-5) })
	t.Run("float64", func(t *testing.T) { followsAlgorithm[float64](t, 1e-12) })
}

func followsAlgorithm[T float32 | float64](t *testing.T, tolerance float64) {
	const rate, l2 = 0.01, 0.05
	var (
		state             State[T]
		weights, gradient [length]T
		want, m, v        [length]float64
	)
	random := rand.New(rand.NewPCG(1, 2))
	for step := 1.0; step <= 50; step++ {
		for i := range gradient {
			gradient[i] = T(random.NormFloat64())
			g := float64(gradient[i]) + 2*l2*want[i]
			m[i], v[i] = 0.9*m[i]+0.1*g, 0.999*v[i]+0.001*g*g
			want[i] -= rate * m[i] / (1 - math.Pow(0.9, step)) / (math.Sqrt(v[i]/(1-math.Pow(0.999, step))) + 1e-8)
		}
		state.StepL2(weights[:], gradient[:], rate, l2)
	}
	for i, w := range weights {
		if !(math.Abs(float64(w)-want[i]) <= tolerance) {
			t.Errorf("weight %d is %g, want %g", i, w, want[i])
		}
	}
}

func TestEveryPieceOfALargeBlockMovesOnce(t *testing.T) {
	var state State[float32]
	weights := make([]float32, 2*pieceSize+length)
	state.Step(weights, slices.Repeat([]float32{-3}, len(weights)), 0.01)
	if low, high := slices.Min(weights), slices.Max(weights); low < 0.00999 || high > 0.01001 {
		t.Errorf("the first step moved weights by %g to %g, want the rate", low, high)
	}
}

func TestUnusedWeightsNeverTurnDenormal(t *testing.T) {
	var state State[float32]
	weights, gradient := make([]float32, length), make([]float32, length)
	for i := range weights {
		weights[i] = float32(i) / 1000
	}
	for step := range 5000 {
		state.StepL2(weights, gradient, 1e-3, 1e-3)
		for _, values := range [][]float32{weights, state.Mean, state.Square} {
			for _, x := range values {
				if x != 0 && math.Abs(float64(x)) < 0x1p-126 {
					t.Fatalf("step %d left %g", step, x)
				}
			}
		}
	}
	if last := weights[length-1]; math.Abs(float64(last)) > 1e-6 {
		t.Errorf("the penalty left a weight at %g", last)
	}
}

func BenchmarkMillionWeights(b *testing.B) {
	var state State[float32]
	weights, gradient := make([]float32, 1e6), make([]float32, 1e6)
	for i := range gradient {
		gradient[i] = 1
	}
	for b.Loop() {
		state.Step(weights, gradient, 1e-3)
	}
}
