// Package threshold finds where a laser and each of its modes start to lase, in a sweep of
// the pump or of another condition.
//
// The threshold is where the straight part of the curve of light against pump, continued
// downwards, meets the spontaneous light. With x the pump and t the threshold, the light
// above the spontaneous light is modelled as
//
//	L = s·bend(kink(x − t)),
//
// where s is the slope, kink(u) is max(u, 0) with its corner rounded, and bend lets the curve
// saturate or steepen further up. The light scatters with a standard deviation of ρ·√(L² + F²):
// in proportion to itself, over a floor F. The rounding, the bend, ρ and F are all unknown. The
// estimates are posterior means over them, so each uncertainty includes that of the curve's
// shape. A point that is far likelier to be an outlier than part of the scatter is left out.
//
// Labels say where lasing sets in, and so which points to fit. Where the light follows no such
// curve, as for a mode that hops in and out, the labels alone bracket the threshold.
//
// No result depends on the order of the shots.
package threshold

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
)

// Sweep is shots at several values of one condition, in any order and with any repeats.
type Sweep struct {
	Pump    []float64   // of each shot; any condition will do. A shot is left out where it is not finite
	Powers  [][]float32 // [shot][mode], in any linear unit; 0 or less where the mode is not seen
	Lasing  [][]uint8   // [shot][mode]; 1 where the mode lases
	Clipped [][]uint8   // [shot][mode]; 1 where the detector clipped its peak. Nil where it never did
}

// Basis says what an estimate rests on, or why there is none.
type Basis int

// The bases. Only the first two give a threshold.
const (
	Fitted    Basis = iota // the light follows a curve with a threshold
	Bracketed              // it does not, so the threshold is midway between a dark point and a lasing one
	Never                  // there is no value of the pump at which most shots lase
	Always                 // it lases from the start of the sweep
	Erratic                // lasing comes and goes, whatever the pump
)

func (b Basis) String() string {
	return [...]string{"fitted", "bracketed", "never lases", "always lases", "erratic"}[b]
}

// Estimate is a threshold and the slope above it. What the sweep does not show is NaN.
type Estimate struct {
	Basis                     Basis
	Threshold, ThresholdError float64 // in the unit of the pump; each error is one standard deviation
	Slope, SlopeError         float64 // of power against pump: the mean from the threshold to halfway up Curve
	Points                    []Point // the light at each value of the pump, ascending
	Curve                     []Point // the fit, over the range that it covers; nil unless Fitted
	Outliers                  []Point // the points that the fit leaves out as far off
	Clipped                   bool    // the fit had to use clipped peaks
}

// Point is a power at one value of the pump.
type Point struct{ Pump, Power float64 }

// Result holds the thresholds of a sweep.
type Result struct {
	Whole Estimate // where the laser first lases, and the slope of all its modes together
	Modes []Estimate
	// Lasing stops as the condition rises, as it does with temperature. Slopes are then negative.
	Falling bool
}

// Fit finds the thresholds. A sweep that shows none is no error: the estimates' Basis says why.
func Fit(ctx context.Context, sweep Sweep) (Result, error) {
	if err := sweep.check(); err != nil {
		return Result{}, err
	}
	groups := sweep.groups()
	if len(groups) < 2 {
		return Result{}, errors.New("all the shots have one value of it, so there is no sweep")
	}
	whole := sweep.levels(groups, sweep.lasingModes())
	onset, basis := whole.onset()
	falling := basis == Always && whole.endsDark()
	if falling {
		mirroredOnset, mirroredBasis := whole.mirrored().onset()
		falling = mirroredBasis != Always
		onset, basis = mirroredOnset, mirroredBasis
	}
	oriented := whole
	if falling {
		oriented = whole.mirrored()
	}
	// estimate works on levels in the order in which lasing sets in.
	estimate := func(given levels, find func(levels) Estimate) Estimate {
		var e Estimate
		if falling {
			e = find(given.mirrored()).mirrored()
		} else {
			e = find(given)
		}
		e.Points = given.points()
		return e
	}

	result := Result{Falling: falling, Modes: make([]Estimate, len(sweep.Powers[0]))}
	result.Whole = estimate(whole, func(l levels) Estimate {
		if basis != Fitted {
			return without(basis)
		}
		return l.estimate(onset, true)
	})
	err := parallel.For(ctx, len(result.Modes), func(m int) error {
		result.Modes[m] = estimate(sweep.levels(groups, []int{m}), func(l levels) Estimate { return l.estimateMode(oriented, onset, basis) })
		return nil
	})
	result.takeFirstMode()
	return result, err
}

func (s Sweep) check() error {
	n := len(s.Pump)
	if n == 0 {
		return errors.New("there are no shots")
	}
	if len(s.Powers) != n || len(s.Lasing) != n || s.Clipped != nil && len(s.Clipped) != n {
		return fmt.Errorf("there are %d values of it, but %d shots with powers and %d with labels", n, len(s.Powers), len(s.Lasing))
	}
	modes := len(s.Powers[0])
	for i, powers := range s.Powers {
		if len(powers) != modes || len(s.Lasing[i]) != modes || s.Clipped != nil && len(s.Clipped[i]) != modes {
			return fmt.Errorf("shot %d does not have a power and a label for each of %d modes", i+1, modes)
		}
		if m := slices.IndexFunc(powers, func(p float32) bool { return !isFinite(float64(p)) }); m >= 0 {
			return fmt.Errorf("mode %d has the power %g in shot %d; give 0 where it is not seen", m+1, powers[m], i+1)
		}
	}
	return nil
}

func isFinite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

// takeFirstMode gives the whole laser the threshold of a mode that lases alone at first, or clearly
// earlier than the sum suggests. Where modes join one by one, their sum has no one straight part.
func (r *Result) takeFirstMode() {
	direction := 1.0
	if r.Falling {
		direction = -1
	}
	// Of several early modes, that counts which is surest to have started.
	sum := r.Whole
	latest := direction * sum.Threshold
	for _, mode := range r.Modes {
		if mode.Basis != Fitted && mode.Basis != Bracketed {
			continue
		}
		bound := direction*mode.Threshold + 1.5*mode.ThresholdError
		isBetter := mode.Basis == Fitted && mode.ThresholdError < r.Whole.ThresholdError && mode.carriesFirstLight(sum, direction)
		if bound < latest || isBetter {
			latest = min(latest, bound)
			r.Whole.Threshold, r.Whole.ThresholdError = mode.Threshold, mode.ThresholdError
		}
	}
}

// carriesFirstLight reports whether a mode has nearly all the light at the first points past the threshold of the sum.
func (e Estimate) carriesFirstLight(sum Estimate, direction float64) bool {
	const points, share = 3, 0.9
	var past []int
	for i, p := range sum.Points {
		if direction*(p.Pump-sum.Threshold) > sum.ThresholdError {
			past = append(past, i)
		}
	}
	if direction < 0 {
		slices.Reverse(past)
	}
	var own, all float64
	for _, i := range past[:min(points, len(past))] {
		own += e.Points[i].Power
		all += sum.Points[i].Power
	}
	return own > share*all
}

// without is the estimate that has no threshold.
func without(basis Basis) Estimate {
	nan := math.NaN()
	return Estimate{Basis: basis, Threshold: nan, ThresholdError: nan, Slope: nan, SlopeError: nan}
}

// mirrored is the estimate for the opposite sign of the pump.
func (e Estimate) mirrored() Estimate {
	e.Threshold, e.Slope = -e.Threshold, -e.Slope
	for _, points := range [][]Point{e.Curve, e.Outliers} {
		slices.Reverse(points)
		for i := range points {
			points[i].Pump = -points[i].Pump
		}
	}
	return e
}
