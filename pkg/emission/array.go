package emission

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/vector"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// stepsPerSample keeps the fastest mode's phase under 0.4 radians a step.
const stepsPerSample = 6

// array integrates the equations by symmetric splitting, which is of second order.
// Each bond turns its two fields exactly, so the coupling conserves power. A
// Runge–Kutta method would damp the fast modes, and hand the race to the zero modes.
//
// The cavities lie in four blocks, by whether their row and column are odd. Bonds then
// join whole runs of places, which fill vectors. Places that hold no cavity stay dark.
type array struct {
	places   []int     // of each cavity
	re, im   []float64 // the field, by place
	groups   []group
	turns    []turn  // half a step of every bond
	returns  []turn  // the same, backwards
	interval float64 // between samples
	kick     float64 // the deviation of spontaneous emission over an interval, in each quadrature
}

// lanes has room for the widest vector. The first laneCount are used.
type lanes = [8]float64

// A run is the field at some places in a row.
type run struct{ re, im *lanes }

// A group is a run of cavities, with what one step does to each alone.
type group struct {
	run
	gain, loss lanes
	sin, cos   lanes // of −Δ·dt
}

// A turn multiplies each pair of fields from two runs by exp(−iκ·σₓ·dt/2).
type turn struct {
	p, q     run
	sin, cos lanes
}

func newArray(l lattice.Lattice, gain []float64, spontaneous float64) *array {
	dt, count := 0.4/fastestRate(l, gain), laneCount()
	width := (l.Cols + 1) / 2
	runs := (width*((l.Rows+1)/2)-1)/count + 1  // in a block
	size := 4*runs*count + width + len(lanes{}) // with room for a run that starts a row later
	a := &array{re: make([]float64, size), im: make([]float64, size), interval: stepsPerSample * dt}
	a.kick = math.Sqrt(spontaneous * a.interval / 2)
	runAt := func(place int) run { return run{(*lanes)(a.re[place:]), (*lanes)(a.im[place:])} }

	for g := range 4 * runs {
		a.groups = append(a.groups, group{run: runAt(g * count)})
	}
	for j := range gain {
		row, col := j/l.Cols, j%l.Cols
		place := (col%2*2+row%2)*runs*count + row/2*width + col/2
		a.places = append(a.places, place)
		g, lane := &a.groups[place/count], place%count
		g.gain[lane], g.loss[lane] = gain[j]*dt, l.Loss(j)*dt
		g.sin[lane], g.cos[lane] = math.Sincos(-l.Detuning(j) * dt)
	}

	// A group's bonds to the right share a turn, and so do those downwards.
	turns := make([]turn, 2*len(a.groups))
	for _, bond := range l.Bonds() {
		from, to := a.places[bond.From], a.places[bond.To]
		g, lane := from/count, from%count
		t := &turns[g]
		if block := g / runs; bond.To-bond.From == l.Cols {
			// Even rows go before odd ones, so that turns which share no cavity need not wait for each other.
			t = &turns[(4+block%2*2+block/2)*runs+g%runs]
		}
		if t.p.re == nil {
			*t = turn{p: a.groups[g].run, q: runAt(to - lane), cos: lanes{1, 1, 1, 1, 1, 1, 1, 1}}
		}
		t.sin[lane], t.cos[lane] = math.Sincos(bond.Kappa * dt / 2)
	}
	a.turns = slices.DeleteFunc(turns, func(t turn) bool { return t.p.re == nil })
	a.returns = slices.Clone(a.turns)
	slices.Reverse(a.returns)
	return a
}

// fastestRate bounds that of any mode, by the largest row sum of |H|.
func fastestRate(l lattice.Lattice, gain []float64) float64 {
	rates := make([]float64, len(gain))
	for j, g := range gain {
		rates[j] = math.Hypot(l.Detuning(j), max(l.Loss(j), g-l.Loss(j)))
	}
	for _, b := range l.Bonds() {
		rates[b.From] += math.Abs(b.Kappa)
		rates[b.To] += math.Abs(b.Kappa)
	}
	return slices.Max(rates)
}

// advance goes on to the next sample. Spontaneous emission comes as kicks of one size and random
// sign. They have the spectrum of normal ones, and a mode's field is the sum of many.
func (a *array) advance(rng *rand.Rand) {
	kicks := [2]float64{a.kick, -a.kick}
	for places := range slices.Chunk(a.places, 32) {
		signs := rng.Uint64()
		for _, place := range places {
			a.re[place] += kicks[signs&1]
			a.im[place] += kicks[signs>>1&1]
			signs >>= 2
		}
	}
	for range stepsPerSample {
		couple(a.turns)
		amplify(a.groups)
		couple(a.returns)
	}
	vector.Leave()
}

func (a *array) field(cavity int) complex128 {
	return complex(a.re[a.places[cavity]], a.im[a.places[cavity]])
}

func (a *array) power() float64 { return floats.Dot(a.re, a.re) + floats.Dot(a.im, a.im) }
