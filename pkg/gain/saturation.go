package gain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A bend is the pump's saturation. It turns x, the sum over a profile's pumped pixels,
// into the gain boost·x/(1 + saturation·f), where f is the share of the profile that x is.
// A negative saturation bends the heights upwards. That is how they go where the pump removes absorption and
// the light saturates the gain as G/(1 + I): the height is then G/loss − 1, and the loss falls as G rises.
type bend struct{ saturation, boost float64 }

// newBend leaves the gain under uniform pump at the profile's total.
func newBend(saturation float64) bend { return bend{saturation, 1 + saturation} }

// at returns the gain, and its slope against x.
func (b bend) at(x, total float64) (gain, slope float64) {
	if b.saturation == 0 || total == 0 {
		return b.boost * x, b.boost
	}
	left := total / (total + b.saturation*x)
	return b.boost * x * left, b.boost * left * left
}

func share(x, total float64) float64 {
	if total == 0 {
		return 0
	}
	return x / total
}

// rebend takes up the saturation that the modes have agreed on, and keeps the net gain and its slope at the
// mode's usual pump. It scales the pixels' terms to make that slope 1, so they mean the same at any saturation.
func (r *regression) rebend() {
	total, usual := floats.Sum(r.gain()), 0.0
	for _, p := range r.ofMode[r.mode] {
		usual += r.pumped[p.shot] / float64(len(r.ofMode[r.mode]))
	}
	before, slope := r.bend.at(usual, total)
	floats.Scale(slope, r.gain())
	floats.Scale(slope, r.pumped)
	r.usualShare = share(usual, total)
	r.bend = bend{r.saturation, square(1 + r.saturation*r.usualShare)}
	after, _ := r.bend.at(slope*usual, slope*total)
	r.loss += after - before
}

// stretch turns a regression's terms into a [Mode]'s gains.
func (r *regression) stretch() float64 { return r.bend.boost / (1 + r.saturation) }

// stretchError is the relative error of the stretch, for that of the saturation.
// A mode whose own heights clearly ask for another saturation is uncertain by as much.
func (r *regression) stretchError() float64 {
	const reach = 0.5 // the share of the way that one Newton step goes
	own := r.saturationEvidence
	dissent := max(math.Abs(own.pull)-significance*math.Sqrt(own.precision), 0) / (own.precision + 1) / reach
	slope := 2*r.usualShare/(1+r.saturation*r.usualShare) - 1/(1+r.saturation) // of the stretch's logarithm
	// The stretch is a factor, so its 90% interval reaches further up than down. The error is that of the longer side.
	const ninety = 1.645
	return math.Expm1(ninety*max(r.saturationError, dissent)*math.Abs(slope)) / ninety
}

// weighSaturation says what one mode's heights make of a change of saturation, if its other terms are free to follow.
// The dark shots and the prior's means have no say: more saturation would always let them make do with less gain.
func (r *regression) weighSaturation() {
	r.keepFirmEvidence()
	// Below threshold a mode is seen only where chance lifts it, which would pass for an upward bend.
	for i, net := range r.net {
		if net < 0 {
			r.weight[i], r.pull[i] = 0, 0
		}
	}
	r.totalWeight = floats.Sum(r.weight)
	r.sumRivals()
	copy(r.priorMean, r.terms)
	floats.Sub(r.priorPrecision[r.pixels:r.bleachingTerm()], r.anchors)
	var working []int
	for term, value := range r.terms {
		if value != 0 || term >= r.bleachingTerm() {
			working = append(working, term)
		}
	}
	q, last := r.expand(working), len(working)-1
	slopes, _ := r.centred(q, working, r.slopes())
	coupling := q.curvature[last][:last]
	follow := q.leading(last).minimise(coupling, slices.Repeat([]float64{math.Inf(-1)}, last))
	precision := max(q.curvature[last][last]-floats.Dot(coupling, follow), 0)
	r.saturationEvidence = evidence{precision * (1 - r.echo()), slopes[last] - floats.Dot(slopes[:last], follow)}
}

// echo is the share of a mode's misfit that passes for jitter, because modes of like profile have it too.
func (r *regression) echo() (sum float64) {
	const unlike = 1e-4
	for n, other := range r.modes {
		likeness := r.likeness(r.mode, n)
		if n == r.mode || likeness < unlike {
			continue
		}
		for _, p := range r.ofMode[n] {
			if weight := r.weight[p.shot]; weight != 0 {
				sum += likeness * weight * r.excessVariance[p.shot] * other.power[p.shot].full().precision
			}
		}
	}
	return share(sum, r.totalWeight)
}

// measureSaturation takes a Newton step in the saturation, on the evidence of all the modes.
// Their disagreement counts as error, and so does the step itself, for the steps that would follow.
func (l *learner) measureSaturation() {
	const expected = 1 // the size of a saturation of which nothing is known
	all := evidence{precision: 1 / square(expected)}
	for _, r := range l.modes {
		all.add(r.saturationEvidence)
	}
	step, variance := all.pull/all.precision, 1/all.precision
	for _, r := range l.modes {
		variance += square((r.saturationEvidence.pull - step*r.saturationEvidence.precision) / all.precision)
	}
	// At −1 the gain would have a pole at uniform pump, so a step keeps well away from that.
	const lowest = -0.7
	room := 1 + l.saturation
	l.saturation = max(l.saturation+min(max(step, -room/3), room), lowest)
	l.saturation /= 1 + variance/square(expected)
	// Faint peaks that go unseen, and bleaching, can pass for this much saturation, or for this share of it.
	const spurious, bias = 0.03, 0.02
	if math.Abs(l.saturation) < max(spurious, 2*math.Sqrt(variance)) {
		l.saturation = 0
	}
	l.saturationError = min(math.Sqrt(variance+square(step)+square(bias*l.saturation)), expected+l.saturation)
}
