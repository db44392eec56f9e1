package spectra

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// This file tells which steps of a sweep are below threshold.

// A kink is where the light of a sweep rises fastest against the pump, both on logarithmic scales. That is the
// threshold, however much spontaneous emission rounds it. Below it nothing lases, though lines may be plain to see.
type kink struct {
	below    []bool  // of each shot; nil where the sweep has no kink
	isPassed bool    // the light rises much less steeply at the end of the sweep than it did before
	growth   float64 // the greatest pump over that at the kink
}

// unseen is the multiple of the least visible area up to which a line may yet be missed, which is no step in its light.
const unseen = 3

// findKink takes the swept value and the readout of each shot, and the least area that is seen.
// A condition that is no pump, such as a temperature, shows none.
func findKink(swept []float64, readouts []readout, visible float64) kink {
	const window = 1.1 // the least ratio of two pumps between which a slope is taken, to outweigh scatter
	const steep = 2.5  // spontaneous emission has a slope of 1, or of 2 at most
	pumps, tops := topsByPump(swept, readouts, visible)
	var slopes, middles []float64
	for i, pump := range pumps {
		j, _ := slices.BinarySearch(pumps, window*pump)
		if j >= len(pumps)-1 {
			break
		}
		slopes = append(slopes, math.Log(tops[j]/tops[i])/math.Log(pumps[j]/pump))
		middles = append(middles, math.Sqrt(pump*pumps[j]))
	}
	if len(slopes) < 2 {
		return kink{}
	}
	// A later mode may set in more steeply than the first.
	bar := max(steep, slices.Max(slopes)/2)
	at := slices.IndexFunc(slopes, func(slope float64) bool { return slope >= bar })
	for at >= 0 && at+1 < len(slopes) && slopes[at+1] > slopes[at] {
		at++
	}
	// The rise to the first line that is seen is known only in part, and may have been the steepest.
	firstSeen := slices.IndexFunc(tops, func(top float64) bool { return top > tops[0] })
	if tops[0] > unseen*visible {
		firstSeen = 0
	}
	if at == firstSeen {
		at--
	}
	measured := slopes[min(max(firstSeen, len(slopes)/4), len(slopes)-1):]
	k := kink{isPassed: slopes[len(slopes)-1] < 0.6*slices.Max(measured)}
	last := len(pumps) - 1
	if at < 1 || tops[last]/tops[at] < max(5, 2*pumps[last]/pumps[at]) {
		return k
	}
	k.growth = pumps[last] / pumps[at]
	for _, value := range swept {
		k.below = append(k.below, math.Abs(value) <= middles[at])
	}
	return k
}

// topsByPump returns the sizes of the swept values in ascending order, and at each the area of the
// strongest line so far, so that a frame that is far off makes no step. It returns none if the values change sign.
func topsByPump(swept []float64, readouts []readout, visible float64) (pumps, tops []float64) {
	if len(swept) == 0 || slices.Min(swept) < 0 && slices.Max(swept) > 0 {
		return nil, nil
	}
	areas := map[float64][]float64{}
	for i, value := range swept {
		if value != 0 {
			areas[math.Abs(value)] = append(areas[math.Abs(value)], largestArea(readouts[i].lines))
		}
	}
	pumps = slices.Sorted(maps.Keys(areas))
	top := unseen * visible
	for _, pump := range pumps {
		top = max(top, quantile(areas[pump], 0.5))
		tops = append(tops, top)
	}
	return pumps, tops
}

// areasBelow returns the greatest area of each track below the kink. Of many, the very greatest may be a cosmic ray.
func (k kink) areasBelow(tracks int, readouts []readout) []float64 {
	areas := make([][]float64, tracks)
	for i, below := range k.below {
		for _, l := range readouts[i].lines {
			if below && l.track != stray {
				areas[l.track] = append(areas[l.track], l.area)
			}
		}
	}
	greatest := make([]float64, tracks)
	for t := range areas {
		greatest[t] = quantile(areas[t], 0.97)
	}
	return greatest
}

// proportional reports of each track whether its area stays in proportion to the pump over a wide range of it.
func proportional(tracks int, swept []float64, readouts []readout) []bool {
	const enough, wide, slack = 6, 1.5, 0.35 // sightings; a ratio of pumps; in the slope of logarithms
	logPumps, logAreas := make([][]float64, tracks), make([][]float64, tracks)
	for i, value := range swept {
		for _, l := range readouts[i].lines {
			if l.track != stray && value != 0 {
				logPumps[l.track] = append(logPumps[l.track], math.Log(math.Abs(value)))
				logAreas[l.track] = append(logAreas[l.track], math.Log(l.area))
			}
		}
	}
	is := make([]bool, tracks)
	for t, pumps := range logPumps {
		if len(pumps) >= enough && slices.Max(pumps)-slices.Min(pumps) > math.Log(wide) {
			_, slope := stat.LinearRegression(pumps, logAreas[t], nil, false)
			is[t] = math.Abs(slope-1) < slack && stat.Correlation(pumps, logAreas[t], nil) > 0.7
		}
	}
	return is
}

// unnarrowed returns the area up to which a series' strongest lines have yet to narrow, and so are below threshold.
// That matters where the series ends soon above threshold, and its brightest lines set no useful scale.
func (d *detector) unnarrowed(readouts []readout, strongest float64) float64 {
	const wide, faint = 1.3, 0.1 // of the line width; of the strongest line
	var ofWide, ofNarrow []float64
	for _, top := range strongestLines(readouts) {
		if top.width < wide*d.width {
			ofNarrow = append(ofNarrow, top.area)
		} else if top.area < faint*strongest {
			ofWide = append(ofWide, top.area)
		}
	}
	return min(1.2*quantile(ofWide, 0.9), 0.99*quantile(ofNarrow, 0.1))
}

// strongestLines returns the strongest line of each shot that has any.
func strongestLines(readouts []readout) (tops []line) {
	for _, out := range readouts {
		if len(out.lines) > 0 {
			tops = append(tops, slices.MaxFunc(out.lines, byArea))
		}
	}
	return tops
}

// narrowsToTheEnd reports whether the strongest lines of a series are all below threshold, and between which widths in nm.
// There a mode's width falls about as its power rises. Once it lases, its width stays or grows.
func narrowsToTheEnd(readouts []readout) (from, to float64, narrows bool) {
	const brightest, steep, enough = 0.25, -0.45, 3 // of the greatest area; a slope of logarithms; shots
	tops := strongestLines(readouts)
	slices.SortFunc(tops, byArea)
	var logAreas, logWidths []float64
	for _, l := range slices.Backward(tops) {
		if len(logAreas) >= enough && l.area < brightest*tops[len(tops)-1].area {
			break
		}
		logAreas = append(logAreas, math.Log(l.area))
		logWidths = append(logWidths, math.Log(l.width))
	}
	// A clipped line's area and width are uncertain in opposite ways, which looks alike.
	isClipped := slices.ContainsFunc(tops, func(l line) bool { return l.clipped })
	if len(logAreas) < enough || isClipped || logAreas[0]-logAreas[len(logAreas)-1] < math.Ln2 {
		return 0, 0, false
	}
	_, slope := stat.LinearRegression(logAreas, logWidths, nil, false)
	from, to = math.Exp(logWidths[len(logWidths)-1]), math.Exp(logWidths[0])
	return from, to, slope < steep && from > 1.3*to && stat.Correlation(logAreas, logWidths, nil) < -0.9
}
