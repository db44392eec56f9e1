package gain

import (
	"math"

	"github.com/laseflow/laseflow/internal/statistic"
)

// rounded is the height I of a mode with the net gain g, which spontaneous emission feeds: I·(I − g) = source.
// It is g far above threshold, √source at threshold, and source/|g| far below.
func rounded(net, source float64) float64 {
	root := math.Sqrt(net*net + 4*source)
	if net < 0 {
		return 2 * source / (root - net) // the same, without cancellation
	}
	return (net + root) / 2
}

// impliedNetGain is the inverse of rounded, with its slope against the height.
func impliedNetGain(height, source float64) (net, slope float64) {
	return height - source/height, 1 + source/(height*height)
}

// measureSpontaneous takes a Newton step in the logarithm of the spontaneous emission, by finite differences.
func (l *learner) measureSpontaneous() {
	var visible []float64
	for _, r := range l.modes {
		visible = append(visible, square(r.Limits[r.mode])/(max(r.loss, 0)+r.typical[r.mode]))
	}
	// With this little, a mode at its threshold is a quarter of its limit high, which no shot would show.
	least := statistic.Median(visible) / 16
	now := max(l.spontaneous, least)
	const probe = 0.2   // in the logarithm
	const longest = 1.5 // step in the logarithm
	var lower, middle, higher float64
	for _, r := range l.modes {
		lower += r.thresholdCost(now * math.Exp(-probe))
		middle += r.thresholdCost(now)
		higher += r.thresholdCost(now * math.Exp(probe))
	}
	step := math.Copysign(longest, lower-higher)
	if curvature := lower - 2*middle + higher; curvature > 0 {
		step = min(max(probe*(lower-higher)/(2*curvature), -longest), longest)
	}
	l.spontaneous = now * math.Exp(step)
	if l.spontaneous <= least || lower == higher {
		l.spontaneous = 0
	}
}

// thresholdCost is the negative log likelihood of the heights near threshold, under some spontaneous emission.
func (r *regression) thresholdCost(spontaneous float64) (cost float64) {
	const near = 6      // standard deviations from threshold
	const bin = 1.1     // the factor by which a height is widened into an interval
	const stray = 0.001 // the likelihood that is left to a reading that the model cannot explain
	for i, net := range r.net {
		_, powerVariance := r.jitterOf(i)
		variance := r.noiseVariance(i) + powerVariance*square(r.gross[i])
		source := spontaneous * r.gross[i]
		reach := near*math.Sqrt(variance) + 2*r.spontaneous*r.gross[i]/r.faintest(i)
		if math.Abs(net) > reach {
			continue
		}
		// below is the probability that the mode is read as lower than some height.
		below := func(height float64) float64 {
			observed, slope := impliedNetGain(height, source)
			deviation := math.Sqrt(variance + square(r.scatter*slope*height) + r.faintVariance(i, slope))
			return 1 / (1 + math.Exp((net-observed)/(logisticScale*deviation)))
		}
		var likelihood float64
		if r.seen(i) {
			likelihood = max(below(r.height(i)*bin)-below(r.height(i)/bin), 0)
		} else {
			likelihood = below(r.faintest(i))
		}
		cost -= math.Log(likelihood + stray)
	}
	return cost
}
