package spectra

import (
	"cmp"
	"math"
	"slices"
)

// This file finds the shift that all the lines of a series share from one step to the next.

// measureSteps finds the shift between each two neighbouring shots, with little more than their own lines to go by.
func (l *linker) measureSteps() {
	const loose = 6 // widths
	for i := 1; i < len(l.shots); i++ {
		before, after := l.seen(i-1), l.seen(i)
		step, matched := bestShift(after, before, 0, loose*l.width)
		if !matched {
			step = math.NaN()
		}
		l.steps = append(l.steps, step)
	}
}

// expectStep returns the likely shift from one shot to its neighbour, and by how much that may be off. Both come from the
// steps nearby, so a lone line may run on at any pace, while one that leaps out of step has hopped to another mode.
func (l *linker) expectStep(from, to int) (step, spread float64) {
	at, change := min(from, to), l.swept[to]-l.swept[from]
	// Shots at one value of the condition may differ too, as those of a sweep up and down again do.
	between, scatter := l.paceNear(at, true)
	spread = l.width/4 + math.Abs(between) + scatter
	if change == 0 {
		return 0, spread
	}
	pace, scatter := l.paceNear(at, false)
	step = pace * change
	return step, spread + scatter*math.Abs(change) + math.Abs(step)/4
}

// paceNear returns the median and the standard deviation of the shift for a unit of the
// condition, over the steps near one. For repeats, it returns those of the shift itself.
func (l *linker) paceNear(at int, repeats bool) (pace, scatter float64) {
	const neighbours, farthest = 4, 200 // steps, on each side
	var paces []float64
	for _, direction := range []int{-1, 1} {
		found := 0
		for i := at + max(direction, 0); i >= max(at-farthest, 0) && i < min(at+farthest, len(l.steps)) && found < neighbours; i += direction {
			interval := l.swept[i+1] - l.swept[i]
			if !math.IsNaN(l.steps[i]) && (interval == 0) == repeats {
				paces = append(paces, l.steps[i]/cmp.Or(interval, 1))
				found++
			}
		}
	}
	pace = quantile(paces, 0.5)
	for i := range paces {
		paces[i] = math.Abs(paces[i] - pace)
	}
	return pace, madScale * quantile(paces, 0.5)
}

// align returns the shift that lays a shot's lines on the chains.
func (l *linker) align(shot int, expected, spread float64) float64 {
	var known []chainLink
	for _, c := range l.chains {
		if c.recent > 0.05 {
			known = append(known, c.latest())
		}
	}
	slices.SortFunc(known, byPlace)
	shift, _ := bestShift(l.seen(shot), known, expected, spread)
	return shift
}

func byPlace(a, b chainLink) int { return cmp.Compare(a.place, b.place) }

// nearest returns the known line that is closest to a place. They must ascend, and there must be some.
func nearest(known []chainLink, place float64) chainLink {
	i, _ := slices.BinarySearchFunc(known, chainLink{place: place}, byPlace)
	if i == len(known) || i > 0 && place-known[i-1].place < known[i].place-place {
		i--
	}
	return known[i]
}

// bestShift returns the most probable shift of some lines from known ones, and whether any match under it.
//
// The evidence for a shift grows only as the logarithm of the lines that match, since a comb matches nearly as well
// one period off. Its prior has heavy tails. The two weigh so that one line outweighs a surprise of 2.4 spreads, and forty one of 150.
func bestShift(lines, known []chainLink, expected, spread float64) (best float64, matched bool) {
	if len(lines) == 0 || len(known) == 0 {
		return expected, false
	}
	const evidence, prior = 6, 2.2
	const tolerance = 0.4 // widths, the standard deviation of a line about its known place
	// match also returns the shift that the matching lines ask for.
	match := func(shift float64) (score, better float64) {
		var count, pull float64
		for _, seen := range lines {
			other := nearest(known, seen.place-shift)
			miss := seen.place - shift - other.place
			weight := closeness(miss / (tolerance * (seen.width + other.width) / 2))
			count += weight
			pull += weight * miss
		}
		z := (shift - expected) / spread
		return evidence*math.Log1p(count) - prior*math.Log1p(z*z), shift + pull/max(count, 1e-9)
	}
	best = expected
	most, _ := match(expected)
	for _, seen := range spreadOver(lines, 12) {
		at, _ := slices.BinarySearchFunc(known, chainLink{place: seen.place - expected}, byPlace)
		for _, other := range known[max(at-6, 0):min(at+6, len(known))] {
			_, shift := match(seen.place - other.place)
			if score, _ := match(shift); score > most {
				best, most = shift, score
			}
		}
	}
	_, best = match(best)
	return best, most > 0
}
