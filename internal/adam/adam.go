// Package adam is the Adam optimiser (Kingma and Ba, 2015), applied on the host
// to gradients that GoMLX computed.
package adam

import "math"

const (
	beta1   = 0.9
	beta2   = 0.999
	epsilon = 1e-8
)

// State holds the running moments of one block of weights. The zero value is
// ready for the first step.
type State[T float32 | float64] struct {
	Steps        int
	Mean, Square []T
}

// Step moves weights against gradient: w ← w − rate·m̂/(√v̂ + ε).
func (s *State[T]) Step(weights, gradient []T, rate float64) {
	if s.Steps == 0 {
		s.Mean, s.Square = make([]T, len(weights)), make([]T, len(weights))
	}
	s.Steps++
	unbias := math.Sqrt(1 - math.Pow(beta2, float64(s.Steps)))
	stride := T(rate * unbias / (1 - math.Pow(beta1, float64(s.Steps))))
	floor := T(epsilon * unbias)
	for i, g := range gradient {
		s.Mean[i] = beta1*s.Mean[i] + (1-beta1)*g
		s.Square[i] = beta2*s.Square[i] + (1-beta2)*g*g
		weights[i] -= stride * s.Mean[i] / (T(math.Sqrt(float64(s.Square[i]))) + floor)
	}
}
