package gain

import (
	"context"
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
func (l *learner) measureSpontaneous(ctx context.Context) error {
	var visible []float64
	for _, r := range l.modes {
		visible = append(visible, square(r.Limits[r.mode])/(max(r.loss, 0)+r.typical[r.mode]))
	}
	// With this little, a mode at its threshold is a quarter of its limit high, which no shot would show.
	least := statistic.Median(visible) / 16
	now := max(l.spontaneous, least)
	const probe = 0.2   // in the logarithm
	const longest = 1.5 // step in the logarithm
	probes := [3]float64{now * math.Exp(-probe), now, now * math.Exp(probe)}
	if err := l.each(ctx, func(r *regression) { r.weighSpontaneous(probes) }); err != nil {
		return err
	}
	var lower, middle, higher float64
	for _, r := range l.modes {
		lower += r.thresholdCosts[0]
		middle += r.thresholdCosts[1]
		higher += r.thresholdCosts[2]
	}
	step := math.Copysign(longest, lower-higher)
	if curvature := lower - 2*middle + higher; curvature > 0 {
		step = min(max(probe*(lower-higher)/(2*curvature), -longest), longest)
	}
	l.spontaneous = now * math.Exp(step)
	if l.spontaneous <= least || lower == higher {
		l.spontaneous = 0
	}
	return nil
}

// weighSpontaneous finds the negative log likelihood of the heights near threshold, under some amounts of spontaneous emission.
func (r *regression) weighSpontaneous(amounts [3]float64) {
	const near = 6      // standard deviations from threshold
	const stray = 0.001 // the likelihood that is left to a reading that the model cannot explain
	r.evaluate()
	r.thresholdCosts = [3]float64{}
	for i, net := range r.net {
		variance := r.noiseVariance(r.height[i]) + r.excessVariance[i]*square(r.gross[i])
		reach := near*math.Sqrt(variance) + 2*r.spontaneous*r.gross[i]/r.faintest[i]
		if math.Abs(net) > reach {
			continue
		}
		for k, amount := range amounts {
			r.thresholdCosts[k] -= math.Log(r.likelihood(i, amount*r.gross[i], variance) + stray)
		}
	}
}

// likelihood is that of one shot's reading, given its spontaneous source and the variance of its net gain.
func (r *regression) likelihood(i int, source, variance float64) float64 {
	const bin = 1.1 // the factor by which a height is widened into an interval
	// below is the probability that the mode is read as lower than some height.
	below := func(height float64) float64 {
		observed, slope := impliedNetGain(height, source)
		deviation := math.Sqrt(variance + square(r.scatter*slope*height) + r.faintVariance(i, slope))
		return 1 / (1 + math.Exp((r.net[i]-observed)/(logisticScale*deviation)))
	}
	if r.seen(i) {
		return max(below(r.height[i]*bin)-below(r.height[i]/bin), 0)
	}
	return below(r.faintest[i])
}
