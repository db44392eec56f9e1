package spectra

import (
	"cmp"
	"math"
	"slices"
)

// A chain is one line, followed through a series.
type chain struct {
	links      []chainLink // in the order of the shots
	wavelength float64     // nm, as it is quoted
	lasing     int         // shots

	trail  []chainLink // while it grows, its last few links towards the end that it grows from
	recent float64     // how many of the last few shots it was seen in
	light  float64     // the sum of its areas in those
}

// trailLength is the number of links over which a chain's own pace is measured.
const trailLength = 3

func (c *chain) latest() chainLink { return c.trail[len(c.trail)-1] }

// A chainLink is a chain's line in one shot.
type chainLink struct {
	shot         int
	place, width float64 // nm; its centre less the shot's shift
	area         float64
}

// expect returns the place and width of the chain's line in a shot: as it was seen there, or else
// its place in the nearest shot and the given width.
func (c chain) expect(shot int, usualWidth float64) (place, width float64) {
	nearest := slices.MinFunc(c.links, func(a, b chainLink) int {
		return cmp.Compare(max(a.shot-shot, shot-a.shot), max(b.shot-shot, shot-b.shot))
	})
	if nearest.shot == shot {
		return nearest.place, nearest.width
	}
	return nearest.place, usualWidth
}

// link follows the lines of a series, from its brightest shot outwards. From one shot to the next,
// it finds the shift that they share, and then joins each line to the nearest chain.
// It sets each shot's pumpShift, and makes each line's track its chain.
func link(s series, readouts []readout, width float64) ([]chain, error) {
	l := linker{series: s, readouts: readouts, width: width}
	start := 0
	for i, out := range readouts {
		l.clear = append(l.clear, clearLines(out))
		if totalArea(out.lines) > totalArea(readouts[start].lines) {
			start = i
		}
	}
	l.measureSteps()
	l.join(start, 1)
	for _, direction := range []int{1, -1} {
		for c := range l.chains {
			links := l.chains[c].links
			l.chains[c].trail = slices.Clone(links[:min(len(links), trailLength)])
			slices.Reverse(l.chains[c].trail)
		}
		for i := start + direction; i >= 0 && i < len(s.shots); i += direction {
			step, spread := l.expectStep(i-direction, i)
			s.shots[i].pumpShift = l.align(i, s.shots[i-direction].pumpShift+step, spread)
			l.join(i, direction)
			if len(l.chains) > 10*maxTracks {
				return nil, errTooManyLines
			}
		}
	}
	for _, c := range l.chains {
		slices.SortFunc(c.links, func(a, b chainLink) int { return cmp.Compare(a.shot, b.shot) })
	}
	return l.chains, nil
}

type linker struct {
	series
	readouts []readout
	width    float64
	clear    [][]int   // of each shot, the lines that take part
	steps    []float64 // nm, from each shot to the next, as those two alone show it; NaN if they share no line
	chains   []chain
}

// clearLines leaves out ripples, which do not last from shot to shot.
func clearLines(out readout) (indices []int) {
	for i := range out.lines {
		if !out.isRipple(i) {
			indices = append(indices, i)
		}
	}
	return indices
}

// seen returns the clear lines of a shot, less its drift.
func (l *linker) seen(shot int) []chainLink {
	links := make([]chainLink, len(l.clear[shot]))
	for j, i := range l.clear[shot] {
		seen := l.readouts[shot].lines[i]
		links[j] = chainLink{shot, seen.centre - l.shots[shot].drift, seen.width, seen.area}
	}
	return links
}

// A match is a line that a chain could take.
type match struct {
	line, chain int
	cost        float64
}

// join gives each clear line of a shot to a chain, the best matches first, and starts a chain for each of the rest.
// The shots are being taken in the given direction.
func (l *linker) join(shot, direction int) {
	const memory = 0.8 // the share of a chain's past that lasts from one shot to the next
	lines := l.seen(shot)
	for i := range lines {
		lines[i].place -= l.shots[shot].pumpShift
	}
	chainOf, joined := slices.Repeat([]int{stray}, len(lines)), make([]bool, len(l.chains))
	accept := func(matches []match) {
		slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.cost, b.cost) })
		for _, m := range matches {
			if chainOf[m.line] == stray && !joined[m.chain] {
				chainOf[m.line], joined[m.chain] = m.chain, true
			}
		}
	}
	accept(l.nearMatches(shot, lines))
	accept(l.leaps(shot, direction, lines, chainOf, joined))

	for c := range l.chains {
		if chain := &l.chains[c]; len(lines) > 0 {
			chain.recent = max(memory*chain.recent, 0.01)
			chain.light = max(memory*chain.light, chain.latest().area/100)
		}
	}
	for i, c := range chainOf {
		if c == stray {
			c = len(l.chains)
			l.chains = append(l.chains, chain{})
		}
		chain := &l.chains[c]
		chain.links = append(chain.links, lines[i])
		chain.trail = append(chain.trail[max(len(chain.trail)+1-trailLength, 0):], lines[i])
		chain.recent++
		chain.light += lines[i].area
		l.readouts[shot].lines[l.clear[shot][i]].track = c
	}
}

// nearMatches lists the lines that stand where a chain does, or where it has got to at a pace of its own.
func (l *linker) nearMatches(shot int, lines []chainLink) (matches []match) {
	const lostAfter = 8 // shots, for which a chain that is not seen runs on
	gates := make([]float64, len(lines))
	for i := range lines {
		gates[i] = l.gate(lines, i)
	}
	for c := range l.chains {
		candidate := &l.chains[c]
		latest := candidate.latest()
		ahead, slack := latest.place, 0.0
		if max(shot-latest.shot, latest.shot-shot) <= lostAfter {
			ahead, slack = l.extrapolate(candidate.trail[0], latest, shot)
		}
		stopping := min(math.Abs(ahead-latest.place)/latest.width, 1) / 2 // a chain that runs on is less likely to
		for i, seen := range lines {
			reach := max(gates[i], (seen.width+latest.width)/2)
			z := min(math.Abs(seen.place-latest.place)/reach+stopping*stopping, math.Abs(seen.place-ahead)/(reach+slack))
			if z < 1 {
				// Strong lines and strong chains come first, so that no ripple beside them takes their place.
				strength := math.Log(candidate.recent*candidate.light*seen.area) / 2
				// Where lines cross, each keeps its power.
				change := min(3*math.Abs(math.Log(seen.area/latest.area)), 3)
				matches = append(matches, match{i, c, square(3*z) + change - strength})
			}
		}
	}
	return matches
}

// extrapolate returns the place in a shot of a line that goes on as it did between two links, and how far that may be off.
func (l *linker) extrapolate(earlier, later chainLink, shot int) (place, slack float64) {
	interval := l.swept[later.shot] - l.swept[earlier.shot]
	if interval == 0 {
		return later.place, 0
	}
	from, to := earlier.place+l.shots[earlier.shot].pumpShift, later.place+l.shots[later.shot].pumpShift
	onwards := (to - from) / interval * (l.swept[shot] - l.swept[later.shot])
	return to + onwards - l.shots[shot].pumpShift, math.Abs(onwards) / 5
}

// leaps lists the strong lines that are left over, and that a chain from the shot before would have had to leap to.
// The next shot must show that the line goes on so. A mode that has hopped to another stays there.
func (l *linker) leaps(shot, direction int, lines []chainLink, chainOf []int, joined []bool) (matches []match) {
	const strong = 0.01 // of the shot's strongest line
	// A comb's modes may hop in step too, and lie tens of widths apart. Only where
	// no two shots share a line at all is so long a leap as likely to be motion.
	farthest := 10.0 // widths
	if !slices.ContainsFunc(l.steps, func(step float64) bool { return !math.IsNaN(step) }) {
		farthest = 40
	}
	next := shot + direction
	if next < 0 || next >= len(l.shots) {
		return nil
	}
	ahead, least := l.seen(next), strong*largestArea(l.readouts[shot].lines)
	slices.SortFunc(ahead, byPlace)
	for i, seen := range lines {
		if chainOf[i] != stray || seen.area < least || len(ahead) == 0 || l.swept[next] == l.swept[shot] {
			continue
		}
		for c := range l.chains {
			latest := l.chains[c].latest()
			leap := math.Abs(seen.place - latest.place)
			if joined[c] || latest.shot != shot-direction || latest.area < least || leap > farthest*seen.width {
				continue
			}
			place, slack := l.extrapolate(latest, seen, next)
			place += l.shots[next].pumpShift
			if miss := math.Abs(nearest(ahead, place).place - place); slack > 0 && miss < seen.width/2+slack {
				matches = append(matches, match{i, c, miss + leap/10})
			}
		}
	}
	return matches
}

// gate is how far a line may be from its chain for want of any other: a quarter of the way to its neighbours, up to two widths.
func (l *linker) gate(lines []chainLink, i int) float64 {
	if len(lines) == 1 {
		return 0
	}
	gate := 2 * l.width
	if i > 0 {
		gate = min(gate, (lines[i].place-lines[i-1].place)/4)
	}
	if i+1 < len(lines) {
		gate = min(gate, (lines[i+1].place-lines[i].place)/4)
	}
	return gate
}
