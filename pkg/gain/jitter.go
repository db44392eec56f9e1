package gain

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// jitterOf is what the other modes say of a shot's relative excess of pump: its mean and its variance.
func (r *regression) jitterOf(i int) (excess, variance float64) {
	all, own := r.learner.power[i], r.power[i]
	variance = 1 / (max(all.precision-own.precision, 0) + 1/square(r.jitter))
	excess = (all.pull-own.pull)*variance - r.level - r.trend*r.times[i]
	return min(max(excess, -0.5), 0.5), variance
}

// measurePower says what each residual would mean for the pump's power.
func (r *regression) measurePower() {
	for i, net := range r.net {
		excess, powerVariance := r.jitterOf(i)
		gain := r.gross[i] / (1 + excess)
		var pull, weight float64
		switch {
		case r.seen(i):
			// No mode is trusted much further than the rest, or two of one profile could pass
			// their common misfit off as jitter. An outlier says little.
			residual := r.observed[i] - net
			variance := max(r.noiseVariance(i)+r.readingVariance[i], square(r.leastRelativeNoise*gain))
			weight = 1 / (variance * max(1, square(residual/r.sigma[i])/4))
			pull = weight * residual
		case r.pull[i] != 0:
			// A mode that stayed dark near its threshold says that the pump was weak. Without this, only the
			// strong shots would be known as such. The power's own variance is taken out of the threshold's blur.
			weight = -r.pull[i] * (1/(logisticScale*r.sigma[i]) + r.pull[i])
			sharpen := 1 / max(1-weight*powerVariance*gain*gain, 0.2) // the gain may have grown since the blur was set
			pull = sharpen * r.pull[i]
			weight *= sharpen
		}
		r.power[i] = evidence{precision: weight * gain * gain, pull: gain * (pull + weight*excess*gain)}
	}
}

// poolPower gathers what all the modes say of each shot's power, and of the jitter.
func (l *learner) poolPower() {
	clear(l.power)
	for _, r := range l.modes {
		for i, e := range r.power {
			l.power[i].add(e)
		}
	}
	excess := make([]float64, len(l.power))
	variances := make([]float64, len(l.power))
	for i, e := range l.power {
		variances[i] = 1 / (e.precision + 1/square(l.jitter))
		excess[i] = e.pull * variances[i]
	}
	// Jitter has no mean and no trend: those belong to the gain and to bleaching.
	if l.span == 1 {
		l.level, l.trend = stat.Mean(excess, nil), 0
	} else {
		l.level, l.trend = stat.LinearRegression(l.times, excess, nil, false)
	}
	l.measureJitter(variances)
}

// measureJitter takes the jitter's variance to be the covariance of the residuals of modes in different
// places, which nothing else makes go together. Each shot is weighted by the variance of its power.
func (l *learner) measureJitter(variances []float64) {
	var products, weight float64
	pulls := matrix[float64](len(l.modes), len(variances))
	precisions := matrix[float64](len(l.modes), len(variances))
	for m, r := range l.modes {
		for _, i := range l.lit[m] {
			if r.lases(i) {
				pulls[m][i] = variances[i] * r.power[i].pull
				precisions[m][i] = variances[i] * r.power[i].precision
			}
		}
		for n := range m {
			apart := square(1 - l.likeness(m, n))
			products += apart * floats.Dot(pulls[m], pulls[n])
			weight += apart * floats.Dot(precisions[m], precisions[n])
		}
	}
	if weight > 0 {
		found := math.Sqrt(max(products/weight, 0))
		l.jitter = min(max(found, 0.8*l.jitter, 1e-3), 2*l.jitter, 0.3)
	}
}

// measurePowerResponse takes a Newton step in κ. The part of the shots' excess of gain that goes with their known power belongs to it.
func (l *learner) measurePowerResponse() {
	const expected, spread, most = 1, 0.5, 4
	all := evidence{precision: 1 / square(spread), pull: (expected - l.powerResponse) / square(spread)}
	slopes := make([]float64, len(l.shots)) // of each shot's excess against κ
	for i, shot := range l.shots {
		slopes[i] = shot.ExtraPower / max(response(l.powerResponse, shot.ExtraPower), 0.1)
	}
	if floats.Norm(slopes, 1) == 0 {
		return
	}
	for i, slope := range slopes {
		var excess evidence
		for _, r := range l.modes {
			excess.add(r.power[i])
		}
		beyondJitter := 1 / (1 + excess.precision*square(l.jitter))
		all.add(evidence{precision: beyondJitter * excess.precision * slope * slope, pull: beyondJitter * excess.pull * slope})
	}
	step := min(max(l.powerResponse+all.pull/all.precision, 0), most) - l.powerResponse
	l.powerResponse += step
	for _, r := range l.modes {
		for i, slope := range slopes {
			r.power[i].pull -= r.power[i].precision * slope * step
		}
	}
}
