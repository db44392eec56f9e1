package threshold

import (
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
)

// estimateMode finds the threshold of one mode, given the levels, the onset and the basis of the whole laser.
func (l levels) estimateMode(whole levels, wholeOnset int, wholeBasis Basis) Estimate {
	if l.lasingShare() == 0 {
		return without(Never)
	}
	// Where the laser has no threshold, a mode that sets in has only taken over from another.
	// But where its light rises, the sweep is one of the pump that began above the first threshold.
	rises := whole[len(whole)-1].Power > 2*whole[0].Power
	if wholeBasis == Always && rises && !l[0].lases() {
		wholeOnset = 1
	} else if wholeBasis != Fitted {
		return without(wholeBasis)
	}
	// In a sweep of very many levels, one alone is no onset.
	width := 1 + len(l)/50
	for onset := wholeOnset; onset < len(l); onset++ {
		if l[onset].lases() && l[onset:min(onset+width, len(l))].lasingShare() >= 0.5 {
			return l.untilHop(whole, onset).estimate(onset, false)
		}
	}
	return without(Erratic)
}

// untilHop marks a mode as dark from where it has lost most of its power to the others. In a dense
// sweep, scatter alone would look like that, and the labels are left as they are.
func (l levels) untilHop(whole levels, onset int) levels {
	const dense = 60 // lasing levels
	if len(l)-onset >= dense {
		return l
	}
	peak := onset
	for i := onset; i < len(l); i++ {
		if l[i].Power > l[peak].Power {
			peak = i
		}
		lost := l[i].Power < l[peak].Power/3
		lostShare := l[i].Power*whole[peak].Power < l[peak].Power*whole[i].Power/3
		if lost && lostShare {
			cut := slices.Clone(l)
			for later := range cut[i:] {
				cut[i+later].lasing = 0
			}
			return cut
		}
	}
	return l
}

// estimate fits the light around the first lasing level, or else brackets the threshold there.
func (l levels) estimate(onset int, whole bool) Estimate {
	dark, lasing := l[onset-1].Pump, l[onset].Pump
	bracket := without(Bracketed)
	bracket.Threshold = (dark + lasing) / 2
	bracket.ThresholdError = (lasing - dark) / math.Sqrt(12) // of a uniform distribution

	above, clipped := l.straightPart(onset)
	// Two points make a line, but only more can show that a mode did not hop.
	endsWithSweep := onset+len(above) == len(l)
	if len(above) < 2 || len(above) == 2 && !whole && !endsWithSweep {
		return bracket
	}
	if above.jumpsIn() {
		return bracket
	}
	spontaneous, measuredOver := l[:onset].spontaneous()
	reach := above[len(above)-1].Pump - dark
	nearby := slices.IndexFunc(l, func(below level) bool { return below.Pump >= dark-reach })
	points := slices.Concat(coarsen(l[nearby:onset].points()), coarsen(above.points()))
	for i := range points {
		points[i].Power -= spontaneous.at(points[i].Pump)
	}
	fit, ok := fitKink(points, lasing, measuredOver)
	if !ok || !fit.isCredible(dark, lasing, reach, whole) {
		return bracket
	}
	// A mode's few points may be a hop that happens to rise, so they must at least improve on the labels.
	const convincing = 5 // levels
	if !whole && len(above) < convincing && fit.threshold.deviation > lasing-dark {
		return bracket
	}

	e := Estimate{
		Basis: Fitted, Clipped: clipped,
		Threshold: fit.threshold.mean, ThresholdError: fit.threshold.deviation,
		Slope: fit.slope.mean + spontaneous.slope, SlopeError: fit.slope.deviation,
	}
	const samples = 120
	from, to := points[0].Pump, points[len(points)-1].Pump
	for k := range samples + 1 {
		pump := from + (to-from)*float64(k)/samples
		e.Curve = append(e.Curve, Point{pump, fit.best.at(pump) + spontaneous.at(pump)})
	}
	for _, outlier := range fit.outliers {
		e.Outliers = append(e.Outliers, Point{outlier.Pump, outlier.Power + spontaneous.at(outlier.Pump)})
	}
	return e
}

// jumpsIn reports whether the light is nearly all there at the first lasing level, as after a hop.
func (l levels) jumpsIn() bool {
	brightest := slices.Max(runningMedian(l.points(), 1))
	return len(l) > 2 && l[0].Power > 0.6*brightest
}

// isCredible reports whether the light follows the curve, and its threshold is near where the labels change.
func (f kinkFit) isCredible(dark, lasing, reach float64, whole bool) bool {
	mostScatter := 0.25
	if whole {
		mostScatter = 0.5 // no other mode can have taken its power, so scatter is only noise
	}
	slack := reach/3 + 2*f.threshold.deviation
	nearLabels := dark-slack < f.threshold.mean && f.threshold.mean < lasing+slack
	return nearLabels && f.scatter < mostScatter && f.slope.mean > f.slope.deviation
}

// straightPart returns the levels from the onset up that a line with a gentle bend can describe,
// and whether it had to keep clipped ones.
func (l levels) straightPart(onset int) (part levels, clipped bool) {
	part = l[onset:]
	// It ends where lasing stops. One dark level among many is a bad frame or a brief hop.
	width := 2 + len(l)/50
	for i := range part {
		if !part[i].lases() && part[i:min(i+width, len(part))].lasingShare() < 0.5 {
			part = part[:i]
			break
		}
	}

	const enough = 3 // levels
	unclipped := slices.DeleteFunc(slices.Clone(part), func(l level) bool { return l.clipped > 0.2 })
	if len(unclipped) >= enough {
		part = unclipped
	}
	part = part[:part.rollOver()]

	// Levels far above threshold say more about the bend than about the threshold.
	const least = 8 // levels
	farthest := part[0].Pump + (part[0].Pump - l[0].Pump)
	count := min(max(least, len(part)/3), len(part))
	for count < len(part) && part[count].Pump <= farthest {
		count++
	}
	part = part[:count]
	return part, slices.ContainsFunc(part, func(l level) bool { return l.clipped > 0.2 })
}

// rollOver returns how many levels come before the light flattens off or falls, or all of them if it does neither.
func (l levels) rollOver() int {
	smooth := runningMedian(l.points(), 1+len(l)/20)
	nearPeak := 0.8 * slices.Max(smooth)
	first := slices.IndexFunc(smooth, func(power float64) bool { return power >= nearPeak })
	// A straight line gets that far at 80% of the way.
	early := l[first].Pump-l[0].Pump < 0.55*(l[len(l)-1].Pump-l[0].Pump)
	if !early {
		return len(l)
	}
	return min(max(first+1, 3), len(l))
}

// runningMedian returns the median power of each point and up to so many on both sides. It
// leaves a curve that only rises as it is.
func runningMedian(points []Point, side int) []float64 {
	smooth := make([]float64, len(points))
	var near []float64
	for i := range points {
		reach := min(side, i, len(points)-1-i)
		stride := 1 + reach/16 // bounds the work for very many points
		near = near[:0]
		for k := -(reach / stride); k <= reach/stride; k++ {
			near = append(near, points[i+k*stride].Power)
		}
		smooth[i] = statistic.Median(near)
	}
	return smooth
}

// coarsen averages neighbours, where there are more points than a fit gains from.
func coarsen(points []Point) []Point {
	const most = 24
	if len(points) <= most {
		return points
	}
	means := make([]Point, most)
	for k := range means {
		bin := points[k*len(points)/most : (k+1)*len(points)/most]
		for _, p := range bin {
			means[k].Pump += p.Pump / float64(len(bin))
			means[k].Power += p.Power / float64(len(bin))
		}
	}
	return means
}

// A line is a power that is linear in the pump.
type line struct{ intercept, slope float64 }

func (l line) at(pump float64) float64 { return l.intercept + l.slope*pump }

// spontaneous returns the line through the lower half of some dark levels, and two pumps at
// which it stands for them. Its slope is the median of all pairs' (Theil and Sen).
func (l levels) spontaneous() (line, span) {
	middle := (l[0].Pump + l[len(l)-1].Pump) / 2
	lower := coarsen(slices.DeleteFunc(l.points(), func(p Point) bool { return p.Pump > middle }))
	if len(lower) < 2 {
		return line{}, span{}
	}
	var slopes, intercepts []float64
	for i, a := range lower {
		for _, b := range lower[:i] {
			slopes = append(slopes, (a.Power-b.Power)/(a.Pump-b.Pump))
		}
	}
	slope := max(statistic.Median(slopes), 0)
	for _, p := range lower {
		intercepts = append(intercepts, p.Power-slope*p.Pump)
	}
	inset := len(lower) / 5
	return line{statistic.Median(intercepts), slope}, span{lower[inset].Pump, lower[len(lower)-1-inset].Pump}
}
