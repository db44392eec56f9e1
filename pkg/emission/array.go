package emission

import (
	"cmp"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// stepsPerSample keeps the fastest mode's phase under 0.4 radians a step.
const stepsPerSample = 6

// array integrates the equations by symmetric splitting, which is of second order.
// Each bond turns its two fields exactly, so the coupling conserves power. A
// Runge–Kutta method would damp the fast modes, and hand the race to the zero modes.
type array struct {
	field      []complex128
	gain, loss []float64    // over a step
	phase      []complex128 // exp(−iΔ·dt)
	turns      []turn       // half a step of each bond
	interval   float64      // between samples
	kick       float64      // the deviation of spontaneous emission over an interval, in each quadrature
}

type turn struct {
	from, to int
	sin, cos float64
}

func newArray(l lattice.Lattice, gain []float64, spontaneous float64) *array {
	bonds := l.Bonds()
	// No mode changes faster than the largest row sum of |H|.
	rates := make([]float64, len(gain))
	for j, g := range gain {
		rates[j] = math.Hypot(l.Detuning(j), max(l.Loss(j), g-l.Loss(j)))
	}
	for _, b := range bonds {
		rates[b.From] += math.Abs(b.Kappa)
		rates[b.To] += math.Abs(b.Kappa)
	}
	dt := 0.4 / slices.Max(rates)
	a := &array{field: make([]complex128, len(gain)), interval: stepsPerSample * dt}
	a.kick = math.Sqrt(spontaneous * a.interval / 2)
	for j, g := range gain {
		a.gain, a.loss = append(a.gain, g*dt), append(a.loss, l.Loss(j)*dt)
		a.phase = append(a.phase, cmplx.Rect(1, -l.Detuning(j)*dt))
	}
	// Bonds that share no cavity go together, so that one need not wait for the last.
	layer := func(b lattice.Bond) int {
		if b.To-b.From == l.Cols {
			return 2 + b.From/l.Cols%2
		}
		return b.From % l.Cols % 2
	}
	slices.SortStableFunc(bonds, func(p, q lattice.Bond) int { return cmp.Compare(layer(p), layer(q)) })
	for _, b := range bonds {
		sin, cos := math.Sincos(b.Kappa * dt / 2)
		a.turns = append(a.turns, turn{b.From, b.To, sin, cos})
	}
	return a
}

// advance goes on to the next sample.
func (a *array) advance(rng *rand.Rand) {
	for j := range a.field {
		a.field[j] += complex(a.kick*rng.NormFloat64(), a.kick*rng.NormFloat64())
	}
	for range stepsPerSample {
		for _, t := range a.turns {
			t.apply(a.field)
		}
		a.amplify()
		for _, t := range slices.Backward(a.turns) {
			t.apply(a.field)
		}
	}
}

// apply multiplies two fields by exp(−iκ·σₓ·dt/2).
func (t turn) apply(field []complex128) {
	p, q := field[t.from], field[t.to]
	field[t.from] = complex(t.cos*real(p)+t.sin*imag(q), t.cos*imag(p)-t.sin*real(q))
	field[t.to] = complex(t.cos*real(q)+t.sin*imag(p), t.cos*imag(q)-t.sin*real(p))
}

// amplify takes a step in each cavity alone, with the gain saturated as at the step's middle.
func (a *array) amplify() {
	for j, field := range a.field {
		now := intensity(field)
		x := a.gain[j]/(1+now) - a.loss[j]
		x = a.gain[j]/(1+now*(1+x)) - a.loss[j]
		growth := (12 + x*(6+x)) / (12 - x*(6-x)) // exp x, to x⁵/720
		a.field[j] = a.phase[j] * complex(growth*real(field), growth*imag(field))
	}
}

func (a *array) power() (sum float64) {
	for _, field := range a.field {
		sum += intensity(field)
	}
	return sum
}

func intensity(a complex128) float64 { return real(a)*real(a) + imag(a)*imag(a) }
