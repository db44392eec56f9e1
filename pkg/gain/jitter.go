package gain

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// mostJitter is the greatest that a fit allows for.
const mostJitter = 0.3

// powerEvidence is evidence in half of the memory, since each mode has some for each shot.
type powerEvidence struct{ precision, pull float32 }

func (e powerEvidence) full() evidence { return evidence{float64(e.precision), float64(e.pull)} }

// jitterOf is what the other modes say of a shot's relative excess of pump: its mean and its variance.
func (r *regression) jitterOf(i int) (excess, variance float64) {
	all, own := r.learner.power[i], r.power[i].full()
	variance = 1 / (max(all.precision-own.precision, 0) + 1/square(r.jitter))
	excess = (all.pull-own.pull)*variance - r.level - r.trend*r.times[i]
	return min(max(excess, -0.5), 0.5), variance
}

// measurePower says what each residual would mean for the pump's power.
func (r *regression) measurePower() {
	for i, net := range r.net {
		if r.pull[i] == 0 && !r.seen(i) {
			r.power[i] = powerEvidence{}
			continue
		}
		excess, powerVariance := r.excess[i], r.excessVariance[i]
		gain := r.gross[i] / (1 + excess)
		var pull, weight float64
		if r.seen(i) {
			// No mode is trusted much further than the rest, or two of one profile could pass
			// their common misfit off as jitter. An outlier says little.
			residual := r.observed[i] - net
			variance := max(r.noiseVariance(r.height[i])+r.readingVariance[i], square(r.leastRelativeNoise*gain))
			weight = 1 / (variance * max(1, square(residual/r.sigma[i])/4))
			pull = weight * residual
		} else {
			// A mode that stayed dark near its threshold says that the pump was weak. Without this, only the
			// strong shots would be known as such. The power's own variance is taken out of the threshold's blur.
			weight = -r.pull[i] * (1/(logisticScale*r.sigma[i]) + r.pull[i])
			sharpen := 1 / max(1-weight*powerVariance*gain*gain, 0.2) // the gain may have grown since the blur was set
			pull = sharpen * r.pull[i]
			weight *= sharpen
		}
		r.power[i] = powerEvidence{precision: float32(weight * gain * gain), pull: float32(gain * (pull + weight*excess*gain))}
	}
}

// poolPower gathers what all the modes say of each shot's power, and of the jitter.
func (l *learner) poolPower() {
	clear(l.power)
	for _, r := range l.modes {
		for i, e := range r.power {
			l.power[i].add(e.full())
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
	apart := matrix[float64](len(l.modes), len(l.modes))
	for m, row := range apart {
		for n := range m {
			row[n] = square(1 - l.likeness(m, n))
		}
	}
	type witness struct {
		mode int32
		evidence
	}
	var products, weight float64
	var earlier []witness
	for i, peaks := range l.inShot {
		earlier = earlier[:0]
		for _, p := range peaks {
			if p.height() < l.Limits[p.mode] {
				continue
			}
			var others evidence
			for _, other := range earlier {
				others.precision += apart[p.mode][other.mode] * other.precision
				others.pull += apart[p.mode][other.mode] * other.pull
			}
			own := l.modes[p.mode].power[i].full()
			products += square(variances[i]) * own.pull * others.pull
			weight += square(variances[i]) * own.precision * others.precision
			earlier = append(earlier, witness{p.mode, own})
		}
	}
	if weight > 0 {
		found := math.Sqrt(max(products/weight, 0))
		l.jitter = min(max(found, 0.8*l.jitter, 1e-3), 2*l.jitter, mostJitter)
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
			excess.add(r.power[i].full())
		}
		beyondJitter := 1 / (1 + excess.precision*square(l.jitter))
		all.add(evidence{precision: beyondJitter * excess.precision * slope * slope, pull: beyondJitter * excess.pull * slope})
	}
	step := min(max(l.powerResponse+all.pull/all.precision, 0), most) - l.powerResponse
	l.powerResponse += step
	for _, r := range l.modes {
		for i, slope := range slopes {
			r.power[i].pull -= r.power[i].precision * float32(slope*step)
		}
	}
}
