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
// The field is held at places that are chosen so that bonds join whole runs of them, which
// fill vectors; see placeCavities. Places that hold no cavity stay dark.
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

// A turn multiplies each pair of fields from two runs by exp(−iκ·σₓ·dt/2). A lane without a bond has κ = 0.
type turn struct {
	p, q     run // p is a group's
	sin, cos lanes
	within   bool // a bond has both its ends in p, so that whole vectors would overwrite each other
}

func newArray(l lattice.Lattice, gain []float64, spontaneous float64) *array {
	dt := 0.4 / fastestRate(l, gain)
	layers := layerBonds(l.Bonds())
	places, size := placeCavities(l.Cavities(), layers)
	a := &array{places: places, re: make([]float64, size), im: make([]float64, size), interval: stepsPerSample * dt}
	a.kick = math.Sqrt(spontaneous * a.interval / 2)
	a.addGroups(l, gain, dt)
	for _, layer := range layers {
		a.addTurns(layer, dt)
	}
	a.returns = slices.Clone(a.turns)
	slices.Reverse(a.returns)
	return a
}

func (a *array) runAt(place int) run { return run{(*lanes)(a.re[place:]), (*lanes)(a.im[place:])} }

// addGroups makes a group of each vector of places that holds a cavity.
func (a *array) addGroups(l lattice.Lattice, gain []float64, dt float64) {
	groups := make([]group, len(a.re)/laneCount())
	for j, place := range a.places {
		g := &groups[place/laneCount()]
		lane := place % laneCount()
		g.run = a.runAt(place - lane)
		g.gain[lane] = gain[j] * dt
		g.loss[lane] = l.Loss(j) * dt
		g.sin[lane], g.cos[lane] = math.Sincos(-l.Detuning(j) * dt)
	}
	a.groups = slices.DeleteFunc(groups, func(g group) bool { return g.re == nil })
}

// addTurns lets the bonds of a layer share a turn where they start in one group and reach equally far.
func (a *array) addTurns(l layer, dt float64) {
	type starts struct{ p, q int }
	turnOf := map[starts]int{}
	for _, bond := range l.bonds {
		from, to := a.places[bond.From], a.places[bond.To]
		lane := from % laneCount()
		runs := starts{from - lane, to - lane}
		if _, ok := turnOf[runs]; !ok {
			turnOf[runs] = len(a.turns)
			a.turns = append(a.turns, turn{p: a.runAt(runs.p), q: a.runAt(runs.q), cos: lanes{1, 1, 1, 1, 1, 1, 1, 1}})
		}
		t := &a.turns[turnOf[runs]]
		t.sin[lane], t.cos[lane] = math.Sincos(bond.Kappa * dt / 2)
		t.within = t.within || from/laneCount() == to/laneCount()
	}
}

// applyByLane is the turn, one bond after another.
func (t *turn) applyByLane() {
	for k := range laneCount() {
		sin, cos := t.sin[k], t.cos[k]
		pr, pi := t.p.re[k], t.p.im[k]
		qr, qi := t.q.re[k], t.q.im[k]
		t.p.re[k], t.p.im[k] = cos*pr+sin*qi, cos*pi-sin*qr
		t.q.re[k], t.q.im[k] = cos*qr+sin*pi, cos*qi-sin*pr
	}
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
