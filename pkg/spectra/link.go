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

	latest chainLink // while it grows, the end that it grows from
	recent float64   // how many of the last few shots it was seen in
	light  float64   // the sum of its areas in those
}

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
	l.join(start)
	for _, direction := range []int{1, -1} {
		for c := range l.chains {
			l.chains[c].latest = l.chains[c].links[0]
		}
		for i := start + direction; i >= 0 && i < len(s.shots); i += direction {
			step, spread := l.expectStep(i-direction, i)
			s.shots[i].pumpShift = l.align(i, s.shots[i-direction].pumpShift+step, spread)
			l.join(i)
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
func clearLines(out readout) (clear []int) {
	for i := range out.lines {
		if !out.isRipple(i) {
			clear = append(clear, i)
		}
	}
	return clear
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
	const neighbours = 4 // on each side
	at, change := min(from, to), l.swept[to]-l.swept[from]
	var paces []float64
	for _, direction := range []int{-1, 1} {
		found := 0
		for i := at + max(direction, 0); i >= 0 && i < len(l.steps) && found < neighbours; i += direction {
			interval := l.swept[i+1] - l.swept[i]
			if math.IsNaN(l.steps[i]) || (interval == 0) != (change == 0) {
				continue
			}
			paces = append(paces, l.steps[i]/cmp.Or(interval, 1))
			found++
		}
	}
	pace := quantile(paces, 0.5)
	for i := range paces {
		paces[i] = math.Abs(paces[i] - pace)
	}
	scatter := madScale * quantile(paces, 0.5)
	if change == 0 { // repeats have no direction
		return 0, l.width/4 + scatter + math.Abs(pace)
	}
	step = pace * change
	return step, l.width/4 + scatter*math.Abs(change) + math.Abs(step)/4
}

// align returns the shift that lays a shot's lines on the chains.
func (l *linker) align(shot int, expected, spread float64) float64 {
	var known []chainLink
	for _, c := range l.chains {
		if c.recent > 0.05 {
			known = append(known, c.latest)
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

// bestShift returns the most probable shift of some lines from known ones, and whether any match under it. Its evidence grows only as the
// logarithm of the lines that match, since a comb matches nearly as well one period off.
func bestShift(lines, known []chainLink, expected, spread float64) (best float64, matched bool) {
	if len(lines) == 0 || len(known) == 0 {
		return expected, false
	}
	// match also returns the shift that the matching lines ask for.
	match := func(shift float64) (score, better float64) {
		var count, pull float64
		for _, seen := range lines {
			other := nearest(known, seen.place-shift)
			miss := seen.place - shift - other.place
			weight := closeness(miss / (0.2 * (seen.width + other.width)))
			count += weight
			pull += weight * miss
		}
		z := (shift - expected) / spread
		return 6*math.Log1p(count) - 2.2*math.Log1p(z*z), shift + pull/max(count, 1e-9)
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

// join gives each clear line of a shot to a chain, the best matches first, and starts a chain for each of the rest.
func (l *linker) join(shot int) {
	const memory = 0.8 // the share of a chain's past that lasts from one shot to the next
	type match struct {
		line, chain int
		cost        float64
	}
	lines := l.seen(shot)
	var matches []match
	for i := range lines {
		lines[i].place -= l.shots[shot].pumpShift
	}
	for i, seen := range lines {
		gate := l.gate(lines, i)
		for c, candidate := range l.chains {
			z := (seen.place - candidate.latest.place) / max(gate, (seen.width+candidate.latest.width)/2)
			if math.Abs(z) < 1 {
				// Strong lines and strong chains come first, so that no ripple beside them takes their place.
				strength := math.Log(candidate.recent*candidate.light*seen.area) / 2
				matches = append(matches, match{i, c, 9*z*z - strength})
			}
		}
	}
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(a.cost, b.cost) })
	chainOf, joined := slices.Repeat([]int{stray}, len(lines)), make([]bool, len(l.chains))
	for _, m := range matches {
		if chainOf[m.line] == stray && !joined[m.chain] {
			chainOf[m.line], joined[m.chain] = m.chain, true
		}
	}
	if len(lines) > 0 {
		for c := range l.chains {
			l.chains[c].recent = max(memory*l.chains[c].recent, 0.01)
			l.chains[c].light = max(memory*l.chains[c].light, l.chains[c].latest.area/100)
		}
	}
	for i, c := range chainOf {
		if c == stray {
			c = len(l.chains)
			l.chains = append(l.chains, chain{})
		}
		chain := &l.chains[c]
		chain.links = append(chain.links, lines[i])
		chain.latest = lines[i]
		chain.recent++
		chain.light += lines[i].area
		l.readouts[shot].lines[l.clear[shot][i]].track = c
	}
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
