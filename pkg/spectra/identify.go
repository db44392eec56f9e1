package spectra

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// What a hypothesis pays for its parts, on the scale of χ².
const (
	lineCost  = 18 // for a line where a track expects it
	strayCost = 14 // on top of that, for a line where none does
	rayCost   = 24 // for a cosmic ray
)

// resolution is the least distance, in line widths, at which two lines are told apart without a track for each.
const resolution = 0.7

// farthestMove is the most line widths by which a line is followed as its own power moves it.
const farthestMove = 20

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
	taken  []bool // the tracks that have a line in this frame
	effort effort

	near                []int // the free tracks whose lines could fall in the window
	best, trial, leader hypothesis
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
	id.findNear(slices.MaxFunc(append(lines, line{}), byArea).area)
	h := &id.best
	h.copyFrom(&hypothesis{lines: lines})
	id.assign(h)
	for i, l := range h.lines {
		if lines[i].track == stray && l.track != stray { // its track knows its shape better than its peak does
			expected := id.lineOf(l.track, l.area)
			if math.Abs(l.width/expected.width-1) < 0.2 {
				h.lines[i].area = l.height() * expected.width
				h.lines[i].width, h.lines[i].skew = expected.width, expected.skew
			}
		}
	}
	id.improve(h)
	id.claim(h.lines)
	return h
}

// search settles some lines, and then adds lines and rays for as long as that lowers the cost.
func (id *identifier) search(lines []line) *hypothesis {
	const rounds = 3
	best := id.settle(lines)
	id.release(best.lines)
	for range rounds {
		id.leader.cost = best.cost
		id.tryMerging()
		if best.misfit > 0.6*float64(len(id.y))+lineCost {
			id.tryRay()
			id.tryTracks()
			id.trySplitting()
			id.tryStray()
		}
		if id.leader.cost >= best.cost {
			break
		}
		id.best, id.leader = id.leader, id.best
	}
	id.claim(best.lines)
	return best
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

// findNear lists the free tracks that come near the window at any area up to the given one.
func (id *identifier) findNear(area float64) {
	id.near = id.near[:0]
	x := id.x(area)
	low, high := id.bounds()
	for t := range id.Tracks {
		track, shift := id.expected(line{track: t})
		weak := track.Centre.Base + shift
		if id.taken[t] || weak < low-farthestMove*id.width || weak > high+farthestMove*id.width {
			continue
		}
		strong := weak + track.Centre.change(x)
		slack := 2 * track.Centre.scatter(x)
		if max(weak, strong)+slack > low && min(weak, strong)-slack < high {
			id.near = append(id.near, t)
		}
	}
}

// improve fits a hypothesis, lets its lines change tracks, drops those that are in doubt, and sets its cost.
func (id *identifier) improve(h *hypothesis) {
	for {
		id.fit(h)
		if id.assign(h) {
			id.fit(h)
		}
		doubtful := id.leastNeeded(h)
		if doubtful < 0 {
			break
		}
		h.lines = slices.Delete(h.lines, doubtful, doubtful+1)
	}
	h.cost = h.misfit + rayCost*float64(min(len(h.rays), 1)) + rayCost/4*float64(len(h.rays))
	for _, l := range h.lines {
		h.cost += id.presence(l)
	}
}

// leastNeeded returns the line that is furthest from paying for itself, or −1 if all do.
// A line without a track must also be resolved from the others.
func (id *identifier) leastNeeded(h *hypothesis) int {
	least, lowest := -1, 1.0
	for i, l := range h.lines {
		worth := h.certainty[i] / lineCost
		if l.track == stray {
			worth = h.certainty[i] / (significance * significance)
		}
		if l.width > 0.7*(id.axis[len(id.axis)-1]-id.axis[0]) && l.width > 2*id.width && !id.isClipped(l) {
			worth = 0 // it only stands in for the background
		}
		for j, other := range h.lines {
			yields := other.track != stray || other.area >= l.area
			if j != i && l.track == stray && yields && math.Abs(l.centre-other.centre) < resolution*max(l.width, other.width, id.width) {
				worth = 0
			}
		}
		if !(worth >= lowest) {
			least, lowest = i, worth
		}
	}
	return least
}

// presence is what a line costs by being there: more for a track that is seldom seen, or that
// seldom has such power, or whose line could stand anywhere.
func (id *identifier) presence(l line) float64 {
	if l.track == stray {
		return lineCost + strayCost
	}
	track, usual, x := &id.Tracks[l.track], &id.Usual, id.x(l.area)
	// Areas have Lomax's distribution, with a density of 1/(mean·(1 + area/(2·mean))³).
	tail := (1 + l.area/(2*track.Area)) / (1 + l.area/(2*usual.Area))
	rarity := usual.Rate / track.Rate * track.Area / usual.Area * tail * tail * tail
	vagueness := track.Centre.scatter(x) / usual.Centre.scatter(x)
	return lineCost + min(max(2*math.Log(rarity*vagueness), -2), strayCost/2)
}

// assign gives the lines the tracks that make their centres most probable, and reports whether any changed.
func (id *identifier) assign(h *hypothesis) (changed bool) {
	id.costs = id.costs[:0]
	for _, l := range h.lines {
		x := id.x(l.area)
		for _, t := range id.near {
			l.track = t
			track, shift := id.expected(l)
			z := (l.centre - shift - track.Centre.mean(x)) / track.Centre.scatter(x)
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

// contend improves the trial, and makes it the leader if it costs less.
func (id *identifier) contend() {
	id.improve(&id.trial)
	if id.trial.cost < id.leader.cost {
		id.trial, id.leader = id.leader, id.trial
	}
}

// tryMerging puts one line in the place of each two that overlap.
func (id *identifier) tryMerging() {
	for i, a := range id.best.lines {
		for j, b := range id.best.lines[:i] {
			distance, area := math.Abs(a.centre-b.centre), a.area+b.area
			if distance > 0.45*(a.width+b.width) {
				continue
			}
			id.trial.copyFrom(&id.best)
			id.trial.lines[j] = line{
				area: area, centre: (a.area*a.centre + b.area*b.centre) / area,
				width: (a.area*a.width+b.area*b.width)/area + distance/3, track: stray,
			}
			id.trial.lines = slices.Delete(id.trial.lines, i, i+1)
			id.assign(&id.trial)
			id.contend()
		}
	}
}

// tryRay puts the largest excess down to a cosmic ray, if it stands out from the samples beside it.
func (id *identifier) tryRay() {
	residual := id.best.residual
	top := floats.MaxIdx(residual)
	if residual[top] < 3.5 || len(id.best.rays) > 0 {
		return
	}
	id.trial.copyFrom(&id.best)
	for i := max(top-2, 0); i < min(top+3, len(residual)); i++ {
		if residual[i] > residual[top]/3 {
			id.trial.rays = append(id.trial.rays, i)
		}
	}
	if len(id.trial.rays) <= 2 {
		id.contend()
	}
}

// tryTracks adds the line of each free track in turn. It starts with what is left
// over where it is expected, or with a share of a line that stands there.
func (id *identifier) tryTracks() {
	for _, t := range id.near {
		if id.effort < findTracks || slices.ContainsFunc(id.best.lines, func(l line) bool { return l.track == t }) {
			continue
		}
		id.trial.copyFrom(&id.best)
		faint := id.lineOf(t, 0)
		area := id.leftOver(faint.centre) * faint.width
		for i, l := range id.trial.lines {
			rival := id.lineOf(t, l.area/3)
			if math.Abs(rival.centre-l.centre) < l.width {
				area = max(area, rival.area)
				id.trial.lines[i].area -= rival.area
				id.trial.lines[i].width = min(l.width, 1.2*rival.width)
			}
		}
		added := id.lineOf(t, area)
		if area > 0 && added.centre > id.axis[0] && added.centre < id.axis[len(id.axis)-1] {
			id.trial.lines = append(id.trial.lines, added)
			id.contend()
		}
	}
}

// trySplitting puts the lines of the two nearest tracks in the place of a clipped line, whose flat top may hide their valley.
func (id *identifier) trySplitting() {
	for i, l := range id.best.lines {
		if id.effort < findTracks || !id.isClipped(l) {
			continue
		}
		distance := func(half line) float64 { return math.Abs(half.centre - l.centre) }
		var halves []line
		for _, t := range id.near {
			isOthers := t != l.track && slices.ContainsFunc(id.best.lines, func(other line) bool { return other.track == t })
			if half := id.lineOf(t, min(l.area, id.highest*l.width)); !isOthers && distance(half) < 1.5*l.width {
				halves = append(halves, half)
			}
		}
		if len(halves) < 2 {
			continue
		}
		slices.SortFunc(halves, func(a, b line) int { return cmp.Compare(distance(a), distance(b)) })
		id.trial.copyFrom(&id.best)
		id.trial.rays = id.trial.rays[:0]
		id.trial.lines = slices.Replace(id.trial.lines, i, i+1, halves[:2]...)
		id.contend()
	}
}

// leftOver returns the light that the best hypothesis leaves at a wavelength, if that stands out.
func (id *identifier) leftOver(nm float64) float64 {
	at, _ := slices.BinarySearch(id.axis, nm)
	light := 0.0
	for i := max(at-1, 0); i < min(at+1, len(id.axis)); i++ {
		if z := id.best.residual[i]; z > 1.5 {
			light = max(light, z/id.weights[i])
		}
	}
	return light
}

// tryStray adds a line at the largest excess, and lets the others shrink back from it.
func (id *identifier) tryStray() {
	top := floats.MaxIdx(id.best.residual)
	light := id.leftOver(id.axis[top])
	if id.effort < findStrays || light == 0 || id.best.misfit < id.leader.cost-id.best.cost+lineCost+strayCost {
		return
	}
	id.trial.copyFrom(&id.best)
	for i, l := range id.trial.lines {
		id.trial.lines[i].skew = 0
		id.trial.lines[i].centre = l.top()
	}
	id.trial.lines = append(id.trial.lines, line{area: 1.5 * light * id.width, centre: id.axis[top], width: id.width, track: stray})
	id.contend()
}
