package gain

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// step moves the terms towards the most probable ones. It returns how many are in effect free, and the rise of the log posterior.
func (r *regression) step() (freedom, rise float64) {
	slopes := r.slopes()
	working := r.workingSet(slopes)
	q := r.expand(working)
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
	rise = r.advance(change, offset)
	for k, term := range working {
		if r.terms[term] != 0 {
			freedom += 1 - r.priorPrecision[term]/q.curvature[k][k]
		}
	}
	return freedom + 1, rise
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
	slopes := r.overShots(floats.MulTo(r.spare[0], r.pull, r.dGainDPumped))
	floats.AddConst(floats.Dot(r.dGainDTotal, r.pull), slopes)
	for _, rival := range r.rivals {
		slopes = append(slopes, -rival.pulled)
	}
	slopes = append(slopes, -floats.Dot(r.dLossDBleaching, r.pull), -floats.Dot(r.dLossDSaturation, r.pull))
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
		case term == r.pixels+r.mode:
		case value > 0 || slopes[term] > 0 && term >= r.pixels:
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

// advance takes as much of a step as raises the log posterior, and returns by how much.
// Offset is the change in the net gain of every shot.
func (r *regression) advance(change []float64, offset float64) (rise float64) {
	pumped, net, start := r.spare[0], r.spare[1], r.spare[2] // the first two are changes
	r.overPixels(pumped, change[:r.pixels])
	r.compete(net, change[r.pixels:r.bleachingTerm()])
	total, bleaching := floats.Sum(change[:r.pixels]), change[r.bleachingTerm()]
	gross := func(i int) float64 { return r.dGainDPumped[i]*pumped[i] + r.dGainDTotal[i]*total }
	for i, lost := range net {
		net[i] = gross(i) - lost - bleaching*r.dLossDBleaching[i] + offset
	}
	copy(start, r.net)
	prior := func(length float64) (sum float64) {
		for term, value := range r.terms {
			sum += r.priorPrecision[term] * square(value+length*change[term]-r.priorMean[term]) / 2
		}
		return sum
	}
	for before, length := r.cost+prior(0), 1.0; length > 1e-3; length /= 2 {
		floats.AddScaledTo(r.net, start, length, net)
		r.differentiate()
		if rise := before - r.cost - prior(length); rise >= 0 {
			floats.AddScaled(r.terms, length, change)
			floats.AddScaled(r.pumped, length, pumped)
			r.loss -= length * offset
			for i := range r.gross {
				r.gross[i] += length * gross(i)
			}
			return rise
		}
	}
	copy(r.net, start)
	r.differentiate()
	return 0
}
