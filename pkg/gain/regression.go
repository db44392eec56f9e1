package gain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/vector"
)

// logisticScale turns a standard deviation into the scale of the logistic distribution
// that fits Gaussian noise best. Its tails are exponential, so a cosmic ray or a
// missed peak pulls no harder than a mild outlier, and the fit stays convex.
const logisticScale = 1 / 1.75

// A regression fits one mode's net gain: to its height where it lases, and to
// lie below the detection limit where it does not.
type regression struct {
	*learner
	mode int

	// terms are the gain of each pixel, the competition from each mode, the bleaching over the
	// whole run, and a change of the shared saturation, which stays 0. Gain and competition are at least 0.
	terms []float64
	loss  float64
	bend  bend
	usual float64  // the mean share of its profile that is pumped when the mode lases
	bent  evidence // for a change of saturation
	noise float64  // counts, at the typical height
	rough float64  // the relative error of a clipped peak's height

	// For each shot.
	pumped  []float64  // the sum of the pumped pixels' terms
	gross   []float64  // the gain, after saturation, jitter and bleaching
	scale   []float64  // its slope against pumped
	easing  []float64  // its slope against the profile's total, which saturates less as it grows
	fading  []float64  // against bleaching, negated
	sagging []float64  // against saturation, negated
	net     []float64  // the net gain
	sigma   []float64  // the standard deviation of the height about it
	power   []evidence // what this mode alone says of the jitter
	pull    []float64  // the slope of the log likelihood against the net gain
	weight  []float64  // its curvature
	cost    float64    // the negative log likelihood of all the shots

	expected []float64 // the prior mean of each term
	stiff    []float64 // its prior precision

	anchors []float64 // the part of it, for each competitor, that only offsets noise

	uncertainty []float64
	margin      float64
}

func (l *learner) newRegression(m int, from Mode) *regression {
	n := len(l.shots)
	r := &regression{
		learner: l, mode: m, terms: slices.Concat(from.Gain, from.Competition, []float64{from.Bleaching * l.span, 0}),
		loss: from.Loss, noise: from.Noise, rough: 0.05,
		pumped: make([]float64, n), scale: make([]float64, n), fading: make([]float64, n), power: make([]evidence, n),
		gross: make([]float64, n), easing: make([]float64, n), sagging: make([]float64, n),
		net: make([]float64, n), sigma: make([]float64, n), pull: make([]float64, n), weight: make([]float64, n),
	}
	r.expected, r.stiff = make([]float64, len(r.terms)), make([]float64, len(r.terms))
	r.anchors = make([]float64, len(from.Competition))
	r.competition()[m] = 0
	r.pumped, r.bend = r.byShot.times(r.gain()), newBend(l.saturation)
	r.rebend()
	return r
}

func (r *regression) gain() []float64        { return r.terms[:len(r.pixels)] }
func (r *regression) competition() []float64 { return r.terms[len(r.pixels):r.bleachingTerm()] }
func (r *regression) bleachingTerm() int     { return len(r.terms) - 2 }

// column is the negated slope of the net gain against a term that is no pixel's.
func (r *regression) column(term int) []float64 {
	switch {
	case term < r.bleachingTerm():
		return r.heights[term-len(r.pixels)]
	case term == r.bleachingTerm():
		return r.fading
	}
	return r.sagging
}

func (r *regression) height(i int) float64 { return r.heights[r.mode][i] }
func (r *regression) lases(i int) bool     { return r.height(i) >= r.Limits[r.mode] }

// begin says what the starting model makes of the jitter.
func (r *regression) begin(*workspace) {
	r.evaluate()
	r.differentiate()
	r.measurePower()
}

// improve takes one Newton step under the noise and the prior that the last one left.
func (r *regression) improve(w *workspace) {
	r.evaluate()
	r.differentiate()
	r.setPrior(1, 1)
	r.measureNoise(r.step(w))
	r.measurePower()
}

// lost is what some terms that are no pixel's take from the net gain in each shot.
func (r *regression) lost(terms []float64) []float64 {
	lost := make([]float64, len(r.shots))
	for term := len(r.pixels); term < len(terms); term++ {
		if terms[term] != 0 {
			vector.AddScaled(lost, terms[term], r.column(term))
		}
	}
	return lost
}

// evaluate finds each shot's net gain and its noise. The pump's power is taken from
// the other modes alone, so that a mode cannot explain its own errors away as jitter.
func (r *regression) evaluate() {
	lost := r.lost(r.terms[:r.bleachingTerm()])
	r.rebend()
	total := floats.Sum(r.gain())
	for i, time := range r.times {
		excess, variance := r.jitterOf(i)
		power := (1 + excess) * math.Exp(-r.terms[r.bleachingTerm()]*time)
		gain, slope := r.bend.at(r.pumped[i], total)
		gain, slope = power*gain, power*slope
		r.gross[i], r.scale[i], r.fading[i] = gain, slope, time*gain
		f := share(r.pumped[i], total)
		r.easing[i], r.sagging[i] = slope*r.saturation*f*f, slope*total*square(f-r.usual)/r.bend.boost
		r.net[i] = gain - r.loss - lost[i]
		r.sigma[i] = math.Sqrt(r.ownVariance(i) + variance*gain*gain)
	}
}

func (r *regression) jitterOf(i int) (excess, variance float64) {
	all, own := r.learner.power[i], r.power[i]
	variance = 1 / (max(all.precision-own.precision, 0) + 1/square(r.jitter))
	return min(max((all.pull-own.pull)*variance-r.level-r.trend*r.times[i], -0.5), 0.5), variance
}

// ownVariance is a height's variance without jitter. Half of it grows with the light, as shot noise does.
func (r *regression) ownVariance(i int) float64 {
	variance := square(r.noise) * (1 + r.height(i)/r.typical[r.mode]) / 2
	if r.clipped[r.mode][i] {
		variance += square(r.rough * r.height(i))
	}
	return variance
}

// differentiate finds the cost, and each shot's pull and weight. With z the net gain's excess over the
// height in logistic scales, a dark shot costs log(1 + eᶻ), and a lasing one log(1 + eᶻ) + log(1 + e⁻ᶻ).
func (r *regression) differentiate() {
	const unseen = -12 // scales below the limit, from where a dark mode says nothing
	limit, heights := r.Limits[r.mode], r.heights[r.mode]
	cost, product := 0.0, 1.0 // which saves a logarithm a shot
	for i, net := range r.net {
		sharpness := 1 / (logisticScale * r.sigma[i])
		z, lases := (net-max(heights[i], limit))*sharpness, heights[i] >= limit
		if z < unseen && !lases {
			r.pull[i], r.weight[i] = 0, 0
			continue
		}
		tail := math.Exp(-math.Abs(z))
		slope := 1 / (1 + tail)
		weight := tail * slope * slope
		if z < 0 {
			slope *= tail
		}
		if cost, product = cost+max(z, 0), product*(1+tail); lases {
			cost, product, slope, weight = cost+max(-z, 0), product*(1+tail), 2*slope-1, 2*weight
		}
		if product > 1e300 {
			cost, product = cost+math.Log(product), 1
		}
		if math.Abs(z) > 1 { // in the straight tails, the curvature alone would send a step far past the mark
			weight = max(weight, 0.7*slope/z)
		}
		r.pull[i], r.weight[i] = -slope*sharpness, weight*sharpness*sharpness
	}
	r.cost = cost + math.Log(product)
}

// measureNoise scales the noise to the residuals, given how many terms were free to shrink them.
func (r *regression) measureNoise(freedom float64) {
	const outlier = 9 // the most that one squared residual counts for, in variances
	var whole, clipped struct{ squares, count float64 }
	for i, net := range r.net {
		class := &whole
		if r.clipped[r.mode][i] {
			class = &clipped
		}
		if r.lases(i) || net > r.Limits[r.mode] {
			class.squares += min(square((net-max(r.height(i), r.Limits[r.mode]))/r.sigma[i]), outlier)
			class.count++
		}
	}
	kept := max(1-freedom/(whole.count+clipped.count+1), 0.25)
	factor := func(squares, count float64) float64 {
		return min(max(math.Sqrt((squares+1)/(kept*count+1)), 0.5), 2)
	}
	limit, typical := r.Limits[r.mode], r.typical[r.mode]
	r.noise = min(max(r.noise*factor(whole.squares, whole.count), limit/5), 2*typical)
	r.rough = min(max(r.rough*factor(clipped.squares, clipped.count), 0.005), 1)
}

// measurePower says what each residual would mean for the pump's power.
func (r *regression) measurePower() {
	for i, net := range r.net {
		excess, doubt := r.jitterOf(i)
		gain := r.gross[i] / (1 + excess)
		var pull, weight float64
		if r.lases(i) {
			residual := r.height(i) - net
			// No mode is trusted much further than the rest, or two of one profile could pass
			// their common misfit off as jitter. An outlier says little.
			weight = 1 / (max(r.ownVariance(i), square(r.scatter*gain)) * max(1, square(residual/r.sigma[i])/4))
			pull = weight * residual
		} else if blurred := r.pull[i]; blurred != 0 {
			// A mode that stayed dark near its threshold says that the pump was weak. Without this, only
			// the strong shots would be known as such. The doubt about the power is taken out of its blur.
			weight = -blurred * (1/(logisticScale*r.sigma[i]) + blurred)
			sharpen := 1 / max(1-weight*doubt*gain*gain, 0.2) // the gain may have grown since the blur was set
			pull, weight = sharpen*blurred, sharpen*weight
		}
		r.power[i] = evidence{weight * gain * gain, gain * (pull + weight*excess*gain)}
	}
}
