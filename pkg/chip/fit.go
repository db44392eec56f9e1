package chip

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// MaxCavities is the size of the largest chip that a [Fit] takes. Its work grows as their fourth power.
const MaxCavities = 256

// MaxSteps ends a [Fit] that has not converged.
const MaxSteps = 60

// State is all that a [Fit] has learnt. A new one that is given a saved state goes on to the same bits.
type State struct {
	Point   Point
	Flicker Flicker
	Damping float64   // Marquardt's λ
	Shots   int       // that are fitted so far: a few find the chip roughly, and then all are taken
	Misfits []float64 // after each step, the typical residual over the detector's noise
	// Converged says that a further step would move the unknowns by a small part of their uncertainties.
	Converged bool
}

// Fit finds a chip's cavities and bonds from its spectra, a step at a time.
type Fit struct {
	State State

	model *model
	prior prior
	scale lattice.Scale
	designed []float64 // the design's detunings

	expected [][]float64 // the counts at the point of the last step
}

// CheckDesign refuses a design that so many shots cannot calibrate.
func CheckDesign(design lattice.Lattice, shots int) error {
	if err := design.Check(); err != nil {
		return err
	}
	n := design.Cavities()
	if n > MaxCavities {
		return fmt.Errorf("the lattice has %d cavities, and a calibration takes at most %d", n, MaxCavities)
	}
	if shots < n {
		return fmt.Errorf("%d shots are too few for %d cavities: it takes one for each, and six or more serve well", shots, n)
	}
	return nil
}

// NewFit starts from a chip's design. Close it after use.
func NewFit(ctx context.Context, backend string, design lattice.Lattice, scale lattice.Scale, shots Shots) (*Fit, error) {
	if err := cmp.Or(CheckDesign(design, len(shots.Pumps)), shots.check(design.Cavities())); err != nil {
		return nil, err
	}
	designed := make([]float64, design.Cavities())
	for j := range designed {
		designed[j] = design.Detuning(j)
	}
	design = roughened(design)
	gains, err := likelyGains(ctx, design, shots.Pumps, cmp.Or(shots.Fraction, 0.5))
	if err != nil {
		return nil, err
	}
	design, stretch, err := match(ctx, design, scale, shots, gains)
	if err != nil {
		return nil, err
	}
	floats.Scale(stretch, gains)
	m := &model{layout: layout{design.Cavities(), len(design.Bonds())}, design: design}
	low, high := Band(design)
	m.bins, err = shots.binned(scale, low, high, design.Gamma()/2)
	if err != nil {
		return nil, err
	}
	start := Point{Shared: make([]float64, m.size())}
	m.shots, start.Flickers = startShots(shots, gains)
	for _, s := range m.shots {
		m.mostLit = max(m.mostLit, len(s.lit))
	}
	for j := range m.cavities {
		m.detunings(start.Shared)[j] = design.Detuning(j)
	}
	if err := m.compile(backend); err != nil {
		return nil, err
	}
	few := min(len(m.shots), max(2*m.cavities, 64))
	count, err := m.startDetector(ctx, start, few)
	if err != nil {
		m.close()
		return nil, err
	}
	return &Fit{
		State: State{Point: start, Flicker: Flicker{Shared: 0.3, Own: 0.05}, Damping: 1, Shots: few},
		model: m, scale: scale, designed: designed, prior: m.newPrior(slices.Clone(start.Shared), typicalRate(design), design.Gamma(), count),
	}, nil
}

// Close frees the compiled graphs.
func (f *Fit) Close() { f.model.close() }

// Done reports whether the fit has converged, or run out of steps.
func (f *Fit) Done() bool { return f.State.Converged || len(f.State.Misfits) >= MaxSteps }

// Progress counts the steps that are done, and guesses how many there will be.
func (f *Fit) Progress() (done, total int) {
	const usual = 8
	done = len(f.State.Misfits)
	if f.Done() {
		return done, done
	}
	return done, max(usual, done+1)
}

// Costs lists the misfit after each step.
func (f *Fit) Costs() []float64 { return f.State.Misfits }

// residualsOf returns those of a shot's bins that are not clipped, in units of the detector's noise.
func (f *Fit) residualsOf(shot int, expected []float64) []float64 {
	var residuals []float64
	for i, precision := range f.model.bins.precisions[shot] {
		if precision > 0 {
			residuals = append(residuals, (expected[i]-f.model.bins.counts[shot][i])*precision)
		}
	}
	return residuals
}

func (f *Fit) residuals(expected [][]float64) []float64 {
	var residuals []float64
	for shot, counts := range expected {
		residuals = append(residuals, f.residualsOf(shot, counts)...)
	}
	return residuals
}

// misfitOf is the standard deviation of normal residuals with the same median size.
func misfitOf(residuals []float64) float64 {
	const medianSize = 0.6745 // of a standard normal number
	sizes := make([]float64, len(residuals))
	for i, r := range residuals {
		sizes[i] = math.Abs(r)
	}
	return statistic.Median(sizes) / medianSize
}

// cost is the negative logarithm of the posterior, where the residuals scatter by misfit.
func (f *Fit) cost(p Point, residuals []float64, misfit float64) float64 {
	cost, _ := f.prior.at(p.Shared)
	for _, s := range f.model.shots[:f.State.Shots] {
		cost += f.State.Flicker.cost(s.flickers(p))
	}
	for _, r := range residuals {
		cost += degreesOfFreedom / 2.0 * math.Log1p(r*r/(misfit*misfit*degreesOfFreedom))
	}
	return cost
}

// about is the fit's present point, with what a step needs to know of it.
type about struct {
	*equations
	expected [][]float64
	misfit   float64
	cost     float64
}

func (f *Fit) linearise(ctx context.Context) (a about, err error) {
	s := f.State
	point := Point{Shared: s.Point.Shared, Flickers: slices.Clone(s.Point.Flickers)} // which the model may lower
	a.expected = f.expected
	if len(a.expected) != s.Shots {
		a.expected, err = f.model.expected(ctx, point, s.Shots)
		if err != nil {
			return a, err
		}
	}
	residuals := f.residuals(a.expected)
	a.misfit = max(misfitOf(residuals), 1)
	a.cost = f.cost(point, residuals, a.misfit)
	a.equations, err = f.model.linearise(ctx, point, s.Shots, a.misfit)
	return a, err
}

// Step takes one of Levenberg and Marquardt's steps. After an error, as from an interrupt, the state is as it was.
func (f *Fit) Step(ctx context.Context) error {
	const (
		maxTries     = 8
		leastDamping = 1e-6
	)
	here, err := f.linearise(ctx)
	if err != nil {
		return err
	}
	next := f.State
	next.Point = here.point
	misfit, fall := here.misfit, 0.0
	for range maxTries {
		trial, _, err := here.solve(f.prior, next.Flicker, next.Damping)
		if err != nil {
			return err
		}
		expected, err := f.model.expected(ctx, trial, next.Shots)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		residuals := f.residuals(expected)
		// A step so wild that its lattice cannot be solved fails as any other does.
		if cost := f.cost(trial, residuals, here.misfit); err == nil && cost < here.cost {
			misfit, fall = misfitOf(residuals), here.cost-cost
			next.Point = trial
			next.Flicker, err = here.learnFlicker(trial.Shared, next.Flicker)
			if err != nil {
				return err
			}
			f.expected = expected
			next.Damping = max(next.Damping/5, leastDamping)
			break
		}
		next.Damping *= 8
	}
	next.Misfits = append(slices.Clip(next.Misfits), misfit)

	// The cost falls by a half for each unknown that moves by its uncertainty.
	unknowns := float64(f.model.size())
	if next.Shots < len(f.model.shots) {
		if fall < unknowns/4 || len(next.Misfits) >= MaxSteps/2 {
			next.Shots = len(f.model.shots)
		}
	} else {
		next.Converged = fall < unknowns/50
	}
	f.State = next
	return nil
}
