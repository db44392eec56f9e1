package gain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A regression fits the terms of one mode's net gain. It is a censored regression: where the
// mode is seen, the net gain should be that which its height implies, and where it is not, the
// net gain should lie below that of the faintest visible line.
type regression struct {
	*learner
	*workspace // nil outside a call from [learner.eachOf]

	mode int

	// terms holds the gain of each pixel, the competition from each mode, the bleaching over the whole
	// run, and a change of the shared saturation, which stays 0. Gain and competition are at least 0.
	terms []float64
	loss  float64

	// The prior of each term is a Gaussian with this mean and this inverse variance.
	priorMean, priorPrecision []float64
	// anchors holds the part of each competitor's prior precision that only offsets noise.
	anchors []float64

	bend bend
	// usualShare is the mean share of its profile that is pumped when the mode is seen.
	usualShare float64
	// noise is the standard deviation, in counts at the typical height, that is left beside jitter and scatter.
	noise float64
	// clippedError is the relative error of a clipped peak's height.
	clippedError float64

	// What this mode alone says of the terms that all the modes share.
	saturationEvidence evidence        // of a change in the saturation
	scatterEvidence    evidence        // of a change in the square of the scatter
	power              []powerEvidence // of each shot's relative excess of pump
	thresholdCosts     [3]float64      // under less, the same and more spontaneous emission

	// pumped holds the sum of the pumped pixels' terms in each shot, in counts.
	pumped []float64
	// settled says that the last step moved the terms by much less than their errors.
	settled bool
	// totalWeight is the sum of the shots' weights, as they last stood.
	totalWeight float64

	// These are found last, by assess, and mean the same as in a Mode.
	uncertainty []float64
	margin      float64
}

// A workspace holds what a regression works out for each shot. It serves
// one mode after another, so that the memory does not grow as modes times shots.
type workspace struct {
	// What was read in each shot.
	height   []float64 // counts
	faintest []float64 // counts, the least height at which the mode would be seen
	clipped  []bool

	// What the other modes say of each shot's relative excess of pump: its mean and its variance.
	excess, excessVariance []float64

	// These slices have a value for each shot, in counts.
	gross    []float64 // the gain G, after saturation, jitter and bleaching
	net      []float64 // G less the loss and the competition
	observed []float64 // the net gain that the height implies, or its upper bound where the mode is not seen
	sigma    []float64 // the standard deviation of observed about net

	// These are in counts², for each shot.
	readingVariance []float64 // the variance of observed, jitter and the mode's noise aside
	exposure        []float64 // its slope against the square of the scatter: I² + Σ (cₙIₙ)²

	// For each shot, the slopes of G = power·exp(−bleaching·time)·bend(pumped, total).
	// The last two are negated, so that they act like the height of a competitor.
	dGainDPumped     []float64
	dGainDTotal      []float64 // a profile saturates less as its total grows
	dLossDBleaching  []float64
	dLossDSaturation []float64

	// cost is the negative log likelihood of all the shots. For each shot, pull is the
	// slope of the log likelihood against the net gain, and weight is its curvature, negated.
	cost         float64
	pull, weight []float64

	rivals []rivalSums // of each mode

	spare [3][]float64 // a value for each shot, within one call

	// The memory of one quadratic after another.
	curvature, others []float64
	greySlopes, gram  []float32
}

// rivalSums are sums over the shots of a rival's height I, with a regression's pulls and weights.
type rivalSums struct {
	pulled  float64 // pull·I
	heights float64 // weight·I
	squares float64 // weight·I²
	clipped float64 // weight·I², over the clipped peaks alone
}

func newWorkspace(shots int) *workspace {
	w := &workspace{clipped: make([]bool, shots)}
	for _, perShot := range []*[]float64{
		&w.height, &w.faintest, &w.excess, &w.excessVariance, &w.gross, &w.net, &w.observed, &w.sigma, &w.readingVariance, &w.exposure,
		&w.dGainDPumped, &w.dGainDTotal, &w.dLossDBleaching, &w.dLossDSaturation, &w.pull, &w.weight, &w.spare[0], &w.spare[1], &w.spare[2],
	} {
		*perShot = make([]float64, shots)
	}
	return w
}

// take fills a workspace with the mode's readings.
func (r *regression) take(w *workspace) {
	r.workspace = w
	clear(r.height)
	clear(r.clipped)
	for _, p := range r.ofMode[r.mode] {
		r.height[p.shot] = p.height()
		r.clipped[p.shot] = p.clipped
	}
	for i, floor := range r.floors {
		r.faintest[i] = r.faintestOver(floor, r.mode)
	}
}

func (l *learner) newRegression(m int, from Mode) *regression {
	r := &regression{
		learner:      l,
		mode:         m,
		terms:        slices.Concat(from.Gain, from.Competition, []float64{from.Bleaching * l.span, 0}),
		loss:         from.Loss,
		anchors:      make([]float64, len(from.Competition)),
		bend:         newBend(l.saturation),
		noise:        from.Noise,
		clippedError: 0.05,
		power:        make([]powerEvidence, len(l.shots)),
		pumped:       make([]float64, len(l.shots)),
	}
	r.priorMean = make([]float64, len(r.terms))
	r.priorPrecision = make([]float64, len(r.terms))
	r.competition()[m] = 0
	r.overPixels(r.pumped, r.gain())
	r.rebend()
	return r
}

func (r *regression) gain() []float64        { return r.terms[:r.pixels] }
func (r *regression) competition() []float64 { return r.terms[r.pixels:r.bleachingTerm()] }
func (r *regression) bleachingTerm() int     { return len(r.terms) - 2 }

func (r *regression) lases(i int) bool { return r.height[i] >= r.Limits[r.mode] }
func (r *regression) seen(i int) bool  { return r.height[i] >= r.faintest[i] }

// begin says what the starting model makes of the jitter.
func (r *regression) begin() {
	r.evaluate()
	r.differentiate()
	r.measurePower()
}

// improve takes one Newton step under the noise and the prior that the last one left.
func (r *regression) improve() {
	r.evaluate()
	r.differentiate()
	r.sumRivals()
	r.setPrior(1, 1)
	noise := r.noise
	freedom, rise := r.step()
	r.measureNoise(freedom)
	r.measurePower()
	r.settled = r.isSlight(rise, freedom) && math.Abs(r.noise/noise-1) < 0.1
}

// isSlight says whether the last step was small beside the fit's own error, or beside the profile.
// Chance alone puts a fit above the truth in log posterior, by half of its freedom.
func (r *regression) isSlight(rise, freedom float64) bool {
	const ofChance, ofProfile = 0.1, 0.01
	moved := floats.Distance(r.gain(), r.sketches[r.mode].gain, 2)
	return rise < ofChance*freedom/2 || moved < ofProfile*floats.Norm(r.gain(), 2)
}

// compete sets what some competition takes from the net gain in each shot.
func (r *regression) compete(lost, competition []float64) {
	clear(lost)
	for n, c := range competition {
		if c != 0 {
			for _, p := range r.ofMode[n] {
				lost[p.shot] += c * p.height()
			}
		}
	}
}

// sumRivals must follow a change of the pulls or the weights, before the prior or the slopes are found.
func (r *regression) sumRivals() {
	rivals := zeros(&r.rivals, len(r.modes))
	for i, weight := range r.weight {
		if weight == 0 {
			continue
		}
		pull := r.pull[i]
		for _, p := range r.inShot[i] {
			of, height := &rivals[p.mode], p.height()
			of.pulled += pull * height
			of.heights += weight * height
			of.squares += weight * height * height
			if p.clipped {
				of.clipped += weight * height * height
			}
		}
	}
}

// evaluate finds each shot's net gain, its slopes, and what the shot says of it. The pump's power is
// taken from the other modes alone, so that a mode cannot explain its own errors away as jitter.
func (r *regression) evaluate() {
	lost := r.spare[0]
	r.compete(lost, r.competition())
	r.rebend()
	total := floats.Sum(r.gain())
	bleached := newDecay(-r.terms[r.bleachingTerm()] / r.span)
	for i, time := range r.times {
		r.excess[i], r.excessVariance[i] = r.jitterOf(i)
		power := (1 + r.excess[i]) * bleached.after(r.age-r.shots[i].Age) * response(r.powerResponse, r.shots[i].ExtraPower)
		gain, slope := r.bend.at(r.pumped[i], total)
		f := share(r.pumped[i], total)

		r.gross[i] = power * gain
		r.net[i] = r.gross[i] - r.loss - lost[i]
		r.dGainDPumped[i] = power * slope
		r.dGainDTotal[i] = power * slope * r.saturation * f * f
		r.dLossDBleaching[i] = time * r.gross[i]
		r.dLossDSaturation[i] = power * slope * total * square(f-r.usualShare) / r.bend.boost
	}
	r.observe()
}

// A decay gives exp(−rate·n). It needs a new exponential only where n leaves a block, which the ages of a run of shots seldom do.
type decay struct {
	rate    float64
	within  [32]float64 // its values in the first block
	block   int
	atBlock float64 // its value at that block's start
}

func newDecay(rate float64) *decay {
	d := &decay{rate: rate, atBlock: 1}
	for n := range d.within {
		d.within[n] = math.Exp(-rate * float64(n))
	}
	return d
}

func (d *decay) after(n int) float64 {
	const length = len(d.within)
	if block := n / length; block != d.block {
		d.block, d.atBlock = block, math.Exp(-d.rate*float64(block*length))
	}
	return d.atBlock * d.within[n%length]
}

// logisticScale turns a standard deviation into the scale of the logistic distribution
// that fits Gaussian noise best. Its tails are exponential, so a cosmic ray or a
// missed peak pulls no harder than a mild outlier, and each Newton step is convex.
const logisticScale = 1 / 1.75

// differentiate finds the cost, and each shot's pull and weight. Let z be the net gain's excess over the observed
// one, in logistic scales. A shot costs log(1 + eᶻ), and where the mode is seen it costs log(1 + e⁻ᶻ) too.
func (r *regression) differentiate() {
	const silent = -8 // the z below which an unseen mode says nothing
	// log(1 + eᶻ) = max(z, 0) + log(1 + e^−|z|). Multiplying the second parts saves a logarithm a shot.
	cost, product := 0.0, 1.0
	r.totalWeight = 0
	for i, net := range r.net {
		sharpness := 1 / (logisticScale * r.sigma[i])
		z := (net - r.observed[i]) * sharpness
		seen := r.seen(i)
		if z < silent && !seen {
			r.pull[i], r.weight[i] = 0, 0
			continue
		}
		tail := math.Exp(-math.Abs(z))
		slope := 1 / (1 + tail)
		weight := tail * slope * slope
		if z < 0 {
			slope *= tail
		}
		cost += max(z, 0)
		product *= 1 + tail
		if seen {
			cost += max(-z, 0)
			product *= 1 + tail
			slope = 2*slope - 1
			weight *= 2
		}
		if product > 1e300 {
			cost += math.Log(product)
			product = 1
		}
		// In the straight tails, the curvature alone would send a step far past the mark.
		if math.Abs(z) > 1 {
			weight = max(weight, 0.7*slope/z)
		}
		r.pull[i] = -slope * sharpness
		r.weight[i] = weight * sharpness * sharpness
		r.totalWeight += r.weight[i]
	}
	r.cost = cost + math.Log(product)
}
