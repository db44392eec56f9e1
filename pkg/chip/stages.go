package chip

import (
	"math"
	"math/rand/v2"
	"slices"
)

// The cost has false minima, so a fit goes through stages.
//
//  1. It takes a few shots, with every line broadened. Broad lines overlap their measured places from afar.
//     The added width is halved, stage by stage, down to 0.
//  2. Where the residuals then still run smoothly from bin to bin, it starts again from another point.
//  3. It takes all the shots, from the best of its starts.
const (
	maxStarts     = 6
	maxStageSteps = 30
)

// State is all that a [Fit] has learnt. A new one that is given a saved state goes on to the same bits.
type State struct {
	Point   Point
	Flicker Flicker
	Damping float64 // Marquardt's λ

	Starts     int     // that have been made
	Broadening float64 // the width that is added to every line
	Polishing  bool    // all shots are fitted, and not only the first few
	StageSteps int     // that this stage has taken

	Best        Point // the end of the best start so far
	BestFlicker Flicker
	BestCost    float64

	Misfits   []float64 // after each step, the typical residual over the detector's noise
	Done      bool
	Converged bool // a further step would move the unknowns by a small part of their uncertainties
}

// restarted begins a start: the first at the design, and the others at random about it.
func (f *Fit) restarted(s State) State {
	const scatter = 0.2 // of the typical rate in a detuning, and of its own in a coupling
	m, rate := f.model, typicalRate(f.model.design)
	s.Point = Point{Shared: slices.Clone(f.start.Shared), Flickers: f.start.Flickers}
	if s.Starts > 0 {
		rng := rand.New(rand.NewPCG(uint64(s.Starts), restartStream))
		for j := range m.cavities {
			m.detunings(s.Point.Shared)[j] += scatter * rate * rng.NormFloat64()
		}
		for b := range m.bonds {
			m.couplings(s.Point.Shared)[b] += scatter * rng.NormFloat64()
		}
	}
	s.Starts++
	s.Flicker, s.Damping = Flicker{Shared: 0.3, Own: 0.05}, 1
	s.Broadening = 2 * rate
	return s
}

// shotsIn is the number of shots that a stage fits.
func (f *Fit) shotsIn(s State) int {
	if s.Polishing {
		return len(f.model.shots)
	}
	return f.model.fewShots()
}

// fewShots are enough to find a chip roughly.
func (m *model) fewShots() int { return min(len(m.shots), max(2*m.cavities, 64)) }

// outcome is what a step achieved.
type outcome struct {
	fall        float64   // of the cost, which is a half for each unknown that moves by its uncertainty
	misfitRatio float64   // after the step over before it
	residuals   []float64 // after it
}

// advanced moves on to the next stage once a step has gained little.
func (f *Fit) advanced(s State, step outcome) State {
	const slight = 0.85 // a ratio of misfits
	unknowns := float64(f.model.size())
	var settled bool
	switch {
	case s.Polishing:
		settled = step.fall < unknowns/20
	case s.Broadening > 0:
		settled = step.fall < unknowns/4 || step.misfitRatio > slight
	default:
		settled = step.fall < unknowns/2
	}
	s.StageSteps++
	if !settled && s.StageSteps < maxStageSteps {
		return s
	}
	s.StageSteps = 0
	switch {
	case s.Polishing:
		s.Done, s.Converged = true, settled
	case s.Broadening >= 4*f.model.design.Gamma():
		s.Broadening /= 2
	case s.Broadening > 0:
		s.Broadening = 0
	default:
		return f.afterStart(s, step.residuals)
	}
	return s
}

// afterStart keeps the best start, and either makes another or begins to polish.
func (f *Fit) afterStart(s State, residuals []float64) State {
	if cost := residualCost(residuals, 1); s.Starts == 1 || cost < s.BestCost {
		s.Best = s.Point
		s.BestFlicker = s.Flicker
		s.BestCost = cost
	}
	if smoothness(residuals) > 0 && s.Starts < maxStarts {
		return f.restarted(s)
	}
	s.Point = s.Best
	s.Flicker = s.BestFlicker
	s.Polishing = true
	s.Damping = min(s.Damping, 0.01)
	return s
}

// smoothness is the correlation between the residuals of neighbouring bins, or 0 where chance explains it.
// Noise has none, so it shows a fault in the fit long before the residuals' size does.
func smoothness(residuals []float64) float64 {
	const significant = 4 // standard errors
	limit := 3 * misfitOf(residuals)
	var products, squares, before float64
	for _, r := range residuals {
		r = min(max(r, -limit), limit) // or a cosmic ray would outweigh the rest
		products += r * before
		squares += r * r
		before = r
	}
	if correlation := products / squares; correlation > significant/math.Sqrt(float64(len(residuals))) {
		return correlation
	}
	return 0
}
