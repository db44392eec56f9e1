package laser

import (
	"errors"
	"math"
	"math/bits"
	"slices"
)

// ErrNoSteadyState reports a competition matrix under which the modes do not settle.
var ErrNoSteadyState = errors.New("mode competition has no single steady state")

// Competition finds which modes lase, and how strongly, where they share one gain.
// It solves the linear complementarity problem
//
//	Iₘ ≥ 0,   Σₙ Tₘₙ Iₙ ≥ driveₘ,   with equality wherever Iₘ > 0,
//
// whose solution is unique if every principal minor of T is positive.
// It holds scratch space, so each goroutine needs its own.
type Competition struct {
	t      [][]float64
	lasing []bool
	marked []bool    // an earlier guess, by which a cycle is known
	active []int     // the modes that are taken to lase
	wrong  []int     // the modes that contradict that
	system []float64 // [T | drive] over the active modes
}

// NewCompetition prepares to solve with the square matrix t, where t[m][n] is the
// drive that mode m loses to a unit of intensity in mode n.
func NewCompetition(t [][]float64) *Competition {
	n := len(t)
	return &Competition{t: t, lasing: make([]bool, n), marked: make([]bool, n)}
}

// Solve fills intensities with the steady state under drive, which is each mode's
// pump over its threshold, less one.
//
// The method is block principal pivoting (Júdice and Pires, 1994): guess which
// modes lase, and switch every one that contradicts the guess. Where that stops
// helping, switch the last alone (Murty's rule). That cannot cycle if T's minors
// are positive. Under a fitted T it can, and Brent's method then ends it early.
func (c *Competition) Solve(intensities, drive []float64) error {
	const patience = 3
	for m, d := range drive {
		c.lasing[m] = d > 0
	}
	fewest, stalled := len(drive)+1, 0
	alone := 0 // single switches in a row
	for range 100 * (len(drive) + 1) {
		if !c.clamp(intensities, drive) {
			break
		}
		wrong := c.contradictions(intensities, drive)
		switch {
		case len(wrong) == 0:
			return nil
		case len(wrong) < fewest:
			fewest, stalled, alone = len(wrong), 0, 0
		case stalled < patience:
			stalled++
		case alone > 0 && slices.Equal(c.lasing, c.marked):
			return ErrNoSteadyState
		default:
			alone++
			if bits.OnesCount(uint(alone)) == 1 {
				copy(c.marked, c.lasing)
			}
			wrong = wrong[len(wrong)-1:]
		}
		for _, m := range wrong {
			c.lasing[m] = !c.lasing[m]
		}
	}
	return ErrNoSteadyState
}

// clamp finds the intensities that hold each lasing mode at its threshold, and
// reports whether there are any. The systems are so small that LAPACK's set-up
// would outweigh them, and positive minors make row exchanges needless.
func (c *Competition) clamp(intensities, drive []float64) bool {
	c.active = c.active[:0]
	for m, lasing := range c.lasing {
		if lasing {
			c.active = append(c.active, m)
		}
	}
	n := len(c.active)
	c.system = slices.Grow(c.system[:0], n*(n+1))[:n*(n+1)]
	row := func(i int) []float64 { return c.system[i*(n+1):][:n+1] }
	for i, m := range c.active {
		equation := row(i)
		for j, other := range c.active {
			equation[j] = c.t[m][other]
		}
		equation[n] = drive[m]
		for k := range i {
			factor, pivot := equation[k], row(k)
			for j := k + 1; j <= n; j++ {
				equation[j] -= factor * pivot[j]
			}
		}
		scale := 1 / equation[i]
		if math.IsInf(scale, 0) || math.IsNaN(scale) {
			return false
		}
		for j := i + 1; j <= n; j++ {
			equation[j] *= scale
		}
	}
	clear(intensities)
	for i := n - 1; i >= 0; i-- {
		equation := row(i)
		value := equation[n]
		for j := i + 1; j < n; j++ {
			value -= equation[j] * intensities[c.active[j]]
		}
		intensities[c.active[i]] = value
	}
	return true
}

// contradictions lists the lasing modes of negative intensity, and the dark ones above threshold.
func (c *Competition) contradictions(intensities, drive []float64) []int {
	const rounding = 1e-12 // keeps a mode exactly at threshold from being switched for ever
	c.wrong = c.wrong[:0]
	for m, lasing := range c.lasing {
		if lasing {
			if intensities[m] < 0 {
				c.wrong = append(c.wrong, m)
			}
			continue
		}
		left := drive[m]
		for _, other := range c.active {
			left -= c.t[m][other] * intensities[other]
		}
		if left > rounding*(1+math.Abs(drive[m])) {
			c.wrong = append(c.wrong, m)
		}
	}
	return c.wrong
}
