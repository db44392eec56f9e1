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

// Fit finds a chip's cavities and bonds from its spectra, a step at a time.
type Fit struct {
	State State

	design lattice.Lattice // as it was given
	scale  lattice.Scale
	model  *model
	start  Point
	prior  prior
	sharp  bins // before any broadening

	expected [][]float64 // the counts after the last step, if that was of the present stage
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
	given := design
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
	m.bins, err = shots.binned(scale, low, high, binWidth(design, scale, shots.Spectra))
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
	count, err := m.startDetector(ctx, start)
	if err != nil {
		m.close()
		return nil, err
	}
	f := &Fit{design: given, scale: scale, model: m, start: start, sharp: m.bins}
	f.prior = m.newPrior(start.Shared, typicalRate(design), design.Gamma(), count)
	f.State = f.restarted(State{})
	return f, nil
}

// binWidth is half the typical width of the tallest lines, which narrow as the pump nears threshold.
func binWidth(design lattice.Lattice, scale lattice.Scale, s Spectra) float64 {
	finest, coarsest := design.Gamma()/5, design.Gamma()/2
	half := TypicalWidth(ReadLasing(s)) / scale.Unit / 2
	return min(max(half, finest), coarsest)
}

// Close frees the compiled graphs.
func (f *Fit) Close() { f.model.close() }

// Done reports whether the fit has converged, or run out of steps.
func (f *Fit) Done() bool { return f.State.Done }

// Progress counts the steps that are done, and guesses how many there will be.
func (f *Fit) Progress() (done, total int) {
	const usual = 14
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
	for _, s := range f.model.shots[:f.shotsIn(f.State)] {
		cost += f.State.Flicker.cost(s.flickers(p))
	}
	return cost + residualCost(residuals, misfit)
}

func residualCost(residuals []float64, misfit float64) (cost float64) {
	for _, r := range residuals {
		cost += degreesOfFreedom / 2.0 * math.Log1p(r*r/(misfit*misfit*degreesOfFreedom))
	}
	return cost
}

// linearisation is the fit's present point, with what a step needs to know of it.
type linearisation struct {
	*equations
	expected [][]float64
	misfit   float64
	cost     float64
}

func (f *Fit) linearise(ctx context.Context) (a linearisation, err error) {
	s := f.State
	point := Point{Shared: s.Point.Shared, Flickers: slices.Clone(s.Point.Flickers)} // which the model may lower
	if f.model.bins.broadening != s.Broadening {
		f.model.bins = f.sharp.broadened(s.Broadening, f.model.detector(f.start.Shared)[bias])
	}
	a.expected = f.expected
	if a.expected == nil {
		a.expected, err = f.model.expected(ctx, point, f.shotsIn(s))
		if err != nil {
			return a, err
		}
	}
	residuals := f.residuals(a.expected)
	a.misfit = max(misfitOf(residuals), 1)
	a.cost = f.cost(point, residuals, a.misfit)
	a.equations, err = f.model.linearise(ctx, point, f.shotsIn(s), a.misfit)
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
	expected, fall := here.expected, 0.0
	for range maxTries {
		trial, _, err := here.solve(f.prior, next.Flicker, next.Damping)
		if err != nil {
			return err
		}
		counts, err := f.model.expected(ctx, trial, f.shotsIn(next))
		if ctx.Err() != nil {
			return ctx.Err()
		}
		solved := err == nil // a step so wild that its lattice cannot be solved fails as any other does
		cost := f.cost(trial, f.residuals(counts), here.misfit)
		if solved && cost < here.cost {
			expected = counts
			fall = here.cost - cost
			next.Point = trial
			next.Damping = max(next.Damping/5, leastDamping)
			break
		}
		next.Damping *= 8
	}
	next.Flicker, err = here.learnFlicker(next.Point.Shared, next.Flicker)
	if err != nil {
		return err
	}
	residuals := f.residuals(expected)
	misfit := misfitOf(residuals)
	next.Misfits = append(slices.Clip(next.Misfits), misfit)
	f.State = f.advanced(next, outcome{fall: fall, misfitRatio: misfit / here.misfit, residuals: residuals})
	f.expected = nil
	if f.State.StageSteps > 0 {
		f.expected = expected
	}
	return nil
}
