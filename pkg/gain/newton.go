package gain

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// step moves the terms towards the most probable ones, and returns how many are in effect free.
func (r *regression) step(w *workspace) (freedom float64) {
	slopes := r.slopes()
	working := r.workingSet(slopes)
	q := r.expand(w, working)
	residual, offset := r.centred(q, working, slopes)
	lowest := make([]float64, len(working))
	for k, term := range working {
		lowest[k] = -r.terms[term]
	}
	lowest[len(working)-1] = math.Inf(-1)
	moves := q.minimise(residual, lowest)
	offset -= floats.Dot(q.means, moves)

	change := make([]float64, len(r.terms))
	for k, term := range working {
		change[term] = moves[k]
	}
	r.advance(change, offset)
	for k, term := range working {
		if r.terms[term] != 0 {
			freedom += 1 - r.priorPrecision[term]/q.curvature[k][k]
		}
	}
	return freedom + 1
}

// centred returns the working terms' slopes once the net gain has taken its best offset, and that offset.
// The loss has no bound, so it follows the other terms in closed form.
func (r *regression) centred(q quadratic, working []int, slopes []float64) (residual []float64, offset float64) {
	offset = floats.Sum(r.pull) / q.total
	for k, term := range working {
		residual = append(residual, slopes[term]-q.total*q.means[k]*offset)
	}
	return residual, offset
}

// slopes is the gradient of the log posterior.
func (r *regression) slopes() []float64 {
	slopes := r.overShots(floats.MulTo(make([]float64, len(r.pull)), r.pull, r.dGainDPumped))
	floats.AddConst(floats.Dot(r.dGainDTotal, r.pull), slopes)
	for term := len(r.pixels); term < len(r.terms); term++ {
		slopes = append(slopes, -floats.Dot(r.column(term), r.pull))
	}
	for term, value := range r.terms {
		slopes[term] -= r.priorPrecision[term] * (value - r.priorMean[term])
	}
	return slopes
}

// workingSet lists, in order, the terms that are off their bound or most want to leave it. Bleaching is the last.
func (r *regression) workingSet(slopes []float64) []int {
	var free, entering []int
	for term, value := range r.terms[:r.bleachingTerm()] {
		switch {
		case term == len(r.pixels)+r.mode:
		case value > 0 || slopes[term] > 0 && term >= len(r.pixels):
			free = append(free, term)
		case slopes[term] > 0:
			entering = append(entering, term)
		}
	}
	slices.SortStableFunc(entering, func(a, b int) int { return cmp.Compare(slopes[b], slopes[a]) })
	free = append(free, entering[:min(len(entering), 40+len(free))]...)
	slices.Sort(free)
	return append(free, r.bleachingTerm())
}

// advance takes as much of a step as raises the posterior. Offset is the change in the net gain of every shot.
func (r *regression) advance(change []float64, offset float64) {
	pumped, lost := r.overPixels(change[:len(r.pixels)]), r.lost(change)
	start := slices.Clone(r.net)
	gross := floats.MulTo(make([]float64, len(pumped)), r.dGainDPumped, pumped)
	floats.AddScaled(gross, floats.Sum(change[:len(r.pixels)]), r.dGainDTotal)
	prior := func(length float64) (sum float64) {
		for term, value := range r.terms {
			sum += r.priorPrecision[term] * square(value+length*change[term]-r.priorMean[term]) / 2
		}
		return sum
	}
	for before, length := r.cost+prior(0), 1.0; length > 1e-3; length /= 2 {
		for i, net := range start {
			r.net[i] = net + length*(gross[i]-lost[i]+offset)
		}
		r.differentiate()
		if r.cost+prior(length) <= before {
			floats.AddScaled(r.terms, length, change)
			floats.AddScaled(r.pumped, length, pumped)
			r.loss -= length * offset
			floats.AddScaled(r.gross, length, gross)
			return
		}
	}
	r.net = start
	r.differentiate()
}
