package gain

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
)

// Goal is the SMSR, in dB, from which a target counts as reached.
const Goal = 10

// Design is a pattern for one target, and what the model expects of it.
type Design struct {
	Pattern []uint8
	// SMSR is the side-mode suppression in dB: the weakest target over the strongest
	// other mode, or over the detection limit if that is higher.
	SMSR float64
	// Obstacle is the mode that holds the SMSR down: another mode that lases or is about
	// to, or else a mode of the target that is too weak.
	Obstacle int
}

// Design finds a pattern for each target, which holds a 1 for every mode that should lase.
func (m *Model) Design(ctx context.Context, targets [][]uint8) ([]Design, error) {
	if err := m.checkTargets(targets); err != nil {
		return nil, err
	}
	designs := make([]Design, len(targets))
	err := parallel.With(ctx, len(targets), m.newSearch, func(s *search, t int) error {
		s.aim(targets[t], nil)
		designs[t] = s.find(nil)
		return nil
	})
	return designs, err
}

func (m *Model) checkTargets(targets [][]uint8) error {
	for t, target := range targets {
		if len(target) != len(m.Modes) || slices.Max(target) != 1 {
			return fmt.Errorf("target %d is %v, but a target has a 0 or 1 for each of the %d modes, and at least one 1", t, target, len(m.Modes))
		}
	}
	return nil
}

// An objective is a smooth SMSR, as a function of the sums over the pumped pixels. It allows for each mode's
// margin of error, so it prefers side modes well below threshold to those just below.
type objective struct {
	*Model
	*balance
	target   []uint8
	totals   []float64   // of each mode's gain
	quenches [][]float64 // [n, m], what mode m loses to a count of another mode n
	dark     []float64   // the drives with no pump
	floor    float64     // counts, below which no side mode is seen
	widths   []float64   // counts, over which each mode's threshold is blurred

	// From the last evaluation.
	yields []float64 // the slope of each drive against its sum
	lasing []int
	net    []float64 // the net gains
	slopes []float64 // of the value against each net gain
}

// sharpness is the power in the means that stand in for the weakest target and the strongest side mode.
const sharpness = 8

// farBelow is the number of widths under its threshold from which a side mode does not count.
const farBelow = 8

func sharpen(x float64) float64 { return square(square(square(x))) }

// value is the natural logarithm of the ratio.
func (o *objective) value(pumped []float64) float64 {
	bend, drives := newBend(o.Saturation), o.net[:len(pumped)]
	totals, dark, yields := o.totals[:len(pumped)], o.dark[:len(pumped)], o.yields[:len(pumped)]
	for m, x := range pumped {
		gain, yield := bend.at(x, totals[m])
		drives[m], yields[m] = gain+dark[m], yield
	}
	o.settle(drives)
	o.lasing = o.lasing[:0]
	for n, height := range o.heights {
		if height > 0 {
			o.lasing = append(o.lasing, n)
			floats.AddScaled(o.net, -height, o.quenches[n])
		}
	}
	clear(o.slopes)
	var weak, side float64 // sums of powers of heights, in units of the floor
	for m, net := range o.net {
		if o.target[m] == 0 && net <= -farBelow*o.widths[m] {
			continue
		}
		z := net / o.widths[m]
		if o.target[m] != 0 {
			// Far below threshold this falls as 1/|z|, which keeps a slope to climb.
			root := math.Sqrt(square(z-1) + 1)
			power := sharpen(2 * o.floor / (o.widths[m] * (z - 1 + root)))
			weak, o.slopes[m] = weak+power, power/(root*o.widths[m])
		} else {
			height, slope := softplus(z)
			height = 1 + height*o.widths[m]/o.floor
			power := sharpen(height)
			side, o.slopes[m] = side+power-1, -power*slope/(height*o.floor)
		}
	}
	side++
	for m, wanted := range o.target {
		if wanted != 0 {
			o.slopes[m] /= weak
		} else {
			o.slopes[m] /= side
		}
	}
	return -math.Log(weak*side) / sharpness
}

// chain turns slopes into those against the sums. A lasing mode passes a change in its
// drive on to all that it competes with, so theirs solve Tᵀ·x = b over the lasing modes.
func (o *objective) chain() {
	const sweeps = 12 // of Gauss–Seidel, which is near enough for a direction of ascent
	direct := slices.Clone(o.slopes)
	for range min(sweeps, 4*len(o.lasing)-3) {
		for _, n := range o.lasing {
			slope := direct[n]
			for m, other := range o.slopes {
				if other != 0 {
					slope -= o.quenches[n][m] * other
				}
			}
			o.slopes[n] = slope
		}
	}
	floats.Mul(o.slopes, o.yields)
}

// forecast gives the sharp SMSR and the obstacle of the last evaluation.
func (o *objective) forecast() (smsr float64, obstacle int) {
	weakest, strongest, side := -1, -1, o.floor
	for m, wanted := range o.target {
		switch {
		case wanted == 0:
			side = max(side, o.heights[m])
			if o.slopes[m] < 0 && (strongest < 0 || o.net[m] > o.net[strongest]) {
				strongest = m
			}
		case weakest < 0 || o.net[m] < o.net[weakest]:
			weakest = m
		}
	}
	alone := o.totals[weakest] - o.Modes[weakest].Loss
	if obstacle = strongest; strongest < 0 || alone < o.floor*math.Pow(10, Goal/10) {
		obstacle = weakest
	}
	return 10 * math.Log10(max(o.heights[weakest], o.floor/3)/side), obstacle
}
