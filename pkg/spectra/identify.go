package spectra

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// What a hypothesis pays for its parts, on the scale of χ².
const (
	lineCost  = 18 // for a line where a track expects it
	strayCost = 14 // on top of that, for a line where none does
	rayCost   = 24 // for a cosmic ray
)

// resolution is the least distance, in line widths, at which two lines are told apart without a track for each.
const resolution = 0.7

// An effort says which lines are looked for that make no peak of their own.
// The less is known of the lines' shapes, the less can be made of what they leave over.
type effort int

const (
	peaksOnly effort = iota
	findTracks
	findStrays
)

// An identifier finds the best hypothesis for a window: how many lines it holds, and whose they are.
type identifier struct {
	fitter
	effort effort

	// The tracks that shift are kept in ascending order of their bases.
	ascending, fixed []int
	bases            []float64
	reach            float64 // nm, the furthest that any line strays from its track's base

	targets []int  // the tracks that this frame's pattern was designed for
	taken   []bool // the tracks that have a line in this frame
	near    []int  // the free tracks whose lines could fall in the window

	best, trial, leader hypothesis
	leaderCost          float64
	costs               []float64 // [lines, near]
	choice, bestChoice  []int
}

// lineOf returns the line that a track is expected to have at an area.
func (id *identifier) lineOf(t int, area float64) line {
	l := line{area: area, track: t}
	track, shift := id.expected(l)
	x := id.x(area)
	l.centre = track.Centre.mean(x) + shift
	l.width = math.Exp(track.Width.mean(x))
	l.skew = min(max(track.Skew.mean(x), -0.7), 0.7)
	return l
}

// settle identifies and fits some lines, and takes away those that the window does not need.
func (id *identifier) settle(lines []line) *hypothesis {
	id.release(lines)
	id.findNear(largestArea(lines))
	h := &id.best
	h.copyFrom(&hypothesis{lines: lines})
	id.assign(h)
	for i, l := range h.lines {
		if lines[i].track == stray && l.track != stray {
			h.lines[i] = id.shapedByTrack(l)
		}
	}
	id.improve(h)
	id.claim(h.lines)
	return h
}

// shapedByTrack gives a peak the width and skew of its track, which are a better start, unless it is clearly wider or narrower.
func (id *identifier) shapedByTrack(peak line) line {
	expected := id.lineOf(peak.track, peak.area)
	if math.Abs(peak.width/expected.width-1) > 0.2 {
		return peak
	}
	expected.centre = peak.centre
	expected.area = peak.height() * expected.width
	return expected
}

func (id *identifier) claim(lines []line) {
	for _, l := range lines {
		if l.track != stray {
			id.taken[l.track] = true
		}
	}
}

func (id *identifier) release(lines []line) {
	for _, l := range lines {
		if l.track != stray {
			id.taken[l.track] = false
		}
	}
}

// use sets the tracks that lines are given to.
func (id *identifier) use(lines *Lines) {
	id.Lines = lines
	id.taken = make([]bool, len(lines.Tracks))
	for t, track := range lines.Tracks {
		id.reach = max(id.reach, math.Abs(track.Centre.change(farthestTrend))+2*track.Centre.scatter(farthestTrend))
		if track.fixed {
			id.fixed = append(id.fixed, t)
		} else {
			id.ascending = append(id.ascending, t)
		}
	}
	slices.SortStableFunc(id.ascending, func(s, t int) int { return cmp.Compare(lines.Tracks[s].Centre.Base, lines.Tracks[t].Centre.Base) })
	for _, t := range id.ascending {
		id.bases = append(id.bases, lines.Tracks[t].Centre.Base)
	}
}

// findNear lists the free tracks that come near the window at any area up to the given one.
func (id *identifier) findNear(area float64) {
	id.near = id.near[:0]
	x := id.x(area)
	low, high := id.bounds()
	consider := func(t int, shift float64) {
		centre := &id.Tracks[t].Centre
		weak := centre.Base + shift
		strong := weak + centre.change(x)
		slack := 2 * centre.scatter(x)
		if !id.taken[t] && max(weak, strong)+slack > low && min(weak, strong)-slack < high {
			id.near = append(id.near, t)
		}
	}
	for _, t := range id.fixed {
		consider(t, 0)
	}
	first := sort.SearchFloat64s(id.bases, low-id.shift-id.reach)
	for i := first; i < len(id.bases) && id.bases[i] < high-id.shift+id.reach; i++ {
		consider(id.ascending[i], id.shift)
	}
}

// improve fits a hypothesis, lets its lines change tracks, and drops those that it does not need.
func (id *identifier) improve(h *hypothesis) {
	for {
		id.fit(h)
		if id.assign(h) {
			id.fit(h)
		}
		needless := id.leastNeeded(h)
		if needless < 0 {
			return
		}
		h.lines = slices.Delete(h.lines, needless, needless+1)
	}
}

// leastNeeded returns the line that is furthest from paying for itself, or −1 if all do.
func (id *identifier) leastNeeded(h *hypothesis) int {
	least, lowest := -1, 1.0
	for i, l := range h.lines {
		worth := h.certainty[i] / lineCost
		if l.track == stray {
			worth = h.certainty[i] / (significance * significance)
		}
		if id.standsForBackground(l) || id.isUnresolved(h.lines, i) {
			worth = 0
		}
		if !(worth >= lowest) {
			least, lowest = i, worth
		}
	}
	return least
}

// standsForBackground reports whether a line has grown to fill the window.
func (id *identifier) standsForBackground(l line) bool {
	extent := id.axis[len(id.axis)-1] - id.axis[0]
	return l.width > 0.7*extent && l.width > 2*id.width && !id.isClipped(l)
}

// isUnresolved reports whether a line without a track lies within another that has a better claim to the light.
func (id *identifier) isUnresolved(lines []line, index int) bool {
	own := lines[index]
	if own.track != stray {
		return false
	}
	for j, other := range lines {
		hasBetterClaim := other.track != stray || other.area >= own.area
		if j != index && hasBetterClaim && math.Abs(own.centre-other.centre) < resolution*max(own.width, other.width, id.width) {
			return true
		}
	}
	return false
}

// cost is a hypothesis's misfit, with what its lines and rays cost by being there at all.
func (id *identifier) cost(h *hypothesis) float64 {
	cost := h.misfit
	if len(h.rays) > 0 {
		cost += rayCost * (1 + float64(len(h.rays))/4)
	}
	for _, l := range h.lines {
		cost += id.presence(l)
	}
	return cost
}

// presence is what a line costs by being there: more for a track that is seldom seen, or that
// seldom has such power, or whose line could stand anywhere. That a mode is seldom strong under random
// patterns says nothing of a pattern that was designed for it, so a target counts as the commonest mode would.
func (id *identifier) presence(l line) float64 {
	if l.track == stray {
		return lineCost + strayCost
	}
	const commonest = -2
	if slices.Contains(id.targets, l.track) {
		return lineCost + commonest
	}
	track, usual, x := &id.Tracks[l.track], &id.Usual, id.x(l.area)
	// Areas have Lomax's distribution, with a density of 1/(mean·(1 + area/(2·mean))³).
	tail := (1 + l.area/(2*track.Area)) / (1 + l.area/(2*usual.Area))
	rarity := usual.Rate / track.Rate * track.Area / usual.Area * tail * tail * tail
	vagueness := track.Centre.scatter(x) / usual.Centre.scatter(x)
	return lineCost + min(max(2*math.Log(rarity*vagueness), commonest), strayCost/2)
}

// assign gives the lines the tracks that make their centres most probable, and reports whether any changed.
func (id *identifier) assign(h *hypothesis) (changed bool) {
	if len(h.lines) == 1 && len(id.near) == 1 && math.Abs(id.departure(h.lines[0], id.near[0])) < 3 {
		changed = h.lines[0].track != id.near[0]
		h.lines[0].track = id.near[0]
		return changed // as it mostly is, with no doubt
	}
	id.costs = id.costs[:0]
	for _, l := range h.lines {
		for _, t := range id.near {
			l.track = t
			z := id.departure(l, t)
			cost := math.Inf(1)
			if z*z < 100 {
				cost = surprise(oddsAgainst(z)) + id.presence(l)
			}
			id.costs = append(id.costs, cost)
		}
	}
	id.choice = resized(id.choice, len(h.lines))
	id.bestChoice = resized(id.bestChoice, len(h.lines))
	id.choose(0, 0, math.Inf(1))
	for i, choice := range id.bestChoice {
		track := stray
		if choice != stray {
			track = id.near[choice]
		}
		changed = changed || h.lines[i].track != track
		h.lines[i].track = track
	}
	return changed
}

// departure is how far a line stands from where a track expects it, in standard deviations.
func (id *identifier) departure(l line, t int) float64 {
	l.track = t
	track, shift := id.expected(l)
	x := id.x(l.area)
	return (l.centre - shift - track.Centre.mean(x)) / track.Centre.scatter(x)
}

// choose tries every choice of tracks for the lines from one on, given what the earlier
// ones cost. It keeps any that beats the lowest total so far, and returns the new lowest.
func (id *identifier) choose(from int, spent, lowest float64) float64 {
	if spent >= lowest {
		return lowest
	}
	if from == len(id.choice) {
		copy(id.bestChoice, id.choice)
		return spent
	}
	for n, cost := range id.costs[from*len(id.near):][:len(id.near)] {
		if cost < lineCost+strayCost && !slices.Contains(id.choice[:from], n) {
			id.choice[from] = n
			lowest = id.choose(from+1, spent+cost, lowest)
		}
	}
	id.choice[from] = stray
	return id.choose(from+1, spent+lineCost+strayCost, lowest)
}
