// Package adam is the Adam optimiser (Kingma and Ba, 2015), for gradients that GoMLX
// computed. GoMLX's own Adam is a chain of graph operations, each of which passes over all
// the weights. One vector loop on the host is quicker (see BenchmarkStep in package nets), and
// keeps the weights clear of denormal numbers.
package adam

import (
	"context"
	"math"

	"github.com/laseflow/laseflow/internal/parallel"
)

const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8

	// A gradient or moment below negligible, far under epsilon, counts as zero. An
	// unused weight would otherwise decay into the denormal numbers, on which many
	// processors are a hundred times slower.
	negligible = 1e-14

	// pieceSize is how many weights a core takes at a time.
	pieceSize = 1 << 16
)

// State holds the running moments of one block of weights. The zero value is
// ready for the first step.
type State[T float32 | float64] struct {
	Steps        int
	Mean, Square []T
}

// Prepare makes room for the moments of so many weights, unless there is some.
func (s *State[T]) Prepare(weights int) {
	if len(s.Mean) == 0 {
		s.Mean, s.Square = make([]T, weights), make([]T, weights)
	}
}

// Step moves weights against gradient: w ← w − rate·m̂/(√v̂ + ε).
func (s *State[T]) Step(weights, gradient []T, rate float64) {
	s.StepL2(weights, gradient, rate, 0)
}

// StepL2 is Step for a loss with the further term l2·Σw², whose slope it adds to gradient.
func (s *State[T]) StepL2(weights, gradient []T, rate, l2 float64) {
	s.Prepare(len(weights))
	s.Steps++
	stride, floor := Corrections[T](s.Steps, rate)
	apply := func(piece int) error {
		from, to := piece*pieceSize, min((piece+1)*pieceSize, len(weights))
		u := update[T]{
			weights: weights[from:to], gradient: gradient[from:to], mean: s.Mean[from:to], square: s.Square[from:to],
			stride: stride, floor: floor, decay: T(2 * l2),
		}
		u.apply()
		return nil
	}
	if len(weights) <= pieceSize {
		_ = apply(0)
	} else if err := parallel.For(context.Background(), (len(weights)+pieceSize-1)/pieceSize, apply); err != nil {
		panic(err) // only a panic in apply can fail it
	}
}

// Corrections folds the moments' bias at a step, counted from 1, into the rate and ε.
func Corrections[T float32 | float64](step int, rate float64) (stride, floor T) {
	unbias := math.Sqrt(1 - math.Pow(beta2, float64(step)))
	return T(rate * unbias / (1 - math.Pow(beta1, float64(step)))), T(epsilon * unbias)
}

// update is one step on a run of weights.
type update[T float32 | float64] struct {
	weights, gradient, mean, square []T
	stride, floor, decay            T
}

func (u *update[T]) apply() {
	first := 0
	if single, ok := any(u).(*update[float32]); ok {
		first = applyVectors(single)
	}
	for i := first; i < len(u.weights); i++ {
		g := flush(u.gradient[i]+u.decay*u.weights[i], negligible)
		u.mean[i] = flush(beta1*u.mean[i]+(1-beta1)*g, negligible)
		u.square[i] = flush(beta2*u.square[i]+(1-beta2)*g*g, negligible*negligible)
		u.weights[i] -= u.stride * u.mean[i] / (T(math.Sqrt(float64(u.square[i]))) + u.floor)
	}
}

func flush[T float32 | float64](x, limit T) T {
	if math.Abs(float64(x)) < float64(limit) {
		return 0
	}
	return x
}
