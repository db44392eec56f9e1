package spectra

import (
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
)

// leastLines is how many lines must have jumped together for shots alone to show it. Fewer match somewhere by chance.
const leastLines = 6

// A tracker follows the drift through a run, once the pump's effect on the lines is taken out.
// It lays each small group of shots on all that came before, so it sees what happens between
// references, and needs none. Uniform pump moves every line in its own way, so a reference
// is laid only on other references.
type tracker struct {
	*detector
	lines             *Lines
	shots, references *atlas
	hasReference      bool

	drift    float64 // nm, of the last shots
	reported float64 // nm, by the last reference
	// steady says that the patterns favour some modes, so that a change in the peaks of the shots is no sign of a jump.
	// They are then laid on the known tracks alone, since a line that is fired often would draw its neighbours to it.
	steady bool
}

func (d *detector) newTracker(lines *Lines) *tracker {
	return &tracker{detector: d, lines: lines, shots: d.newAtlas(lines.Usual.Centre.Scatter), references: d.newAtlas(0)}
}

// places returns where the peaks of some shots would stand but for the pump.
func (t *tracker) places(shots ...frame) (all []float64) {
	for _, f := range shots {
		f.drift = 0
		for p := range t.moving(f) {
			all = append(all, t.lines.atRest(p, f))
		}
	}
	return all
}

// centres returns where the peaks of a reference stand.
func (d *detector) centres(reference frame) (all []float64) {
	for p := range d.moving(reference) {
		all = append(all, p.centre)
	}
	return all
}

// follow sets every frame's drift.
func (t *tracker) follow(frames []frame) {
	var groups [][]frame
	first, peaks := 0, 0
	for i, f := range frames {
		peaks += len(f.peaks)
		group := frames[first : i+1]
		// The fewer the peaks, the more frames it takes, but the lines must not move far in those.
		enough := peaks >= 32 && len(group) >= 4 || peaks*len(group) >= 96 || len(group) >= stretchLength
		switch {
		case f.reference:
			frames[i].drift = t.placeReference(f)
		case enough || i+1 == len(frames) || frames[i+1].reference:
			t.placeShots(group, frames[i+1:])
			groups = append(groups, group)
		default:
			continue
		}
		first, peaks = i+1, 0
	}
	// The first groups had little to be laid on.
	drifts := make([]float64, len(groups))
	for g, group := range groups {
		drifts[g] = t.shots.settle(t.places(group...), group[0].drift)
	}
	jumps := func(g int) bool { return math.Abs(drifts[g]-drifts[g-1]) > t.shots.width()/2 } // into the group
	for g, group := range groups {
		from, to := g, g
		if g > 0 && !jumps(g) {
			from--
		}
		if g+1 < len(groups) && !jumps(g+1) {
			to++
		}
		pace := (drifts[to] - drifts[from]) / max(middle(groups[to])-middle(groups[from]), 1)
		for i, f := range group {
			group[i].drift = drifts[g] + pace*(float64(f.number)-middle(group))
		}
		if g > 0 && jumps(g) {
			t.placeJump(groups[g-1], group)
		}
	}
}

func middle(shots []frame) float64 { return float64(shots[0].number+shots[len(shots)-1].number) / 2 }

func setDrift(frames []frame, drift float64) {
	for i := range frames {
		frames[i].drift = drift
	}
}

func (t *tracker) placeReference(f frame) float64 {
	peaks := t.centres(f)
	if len(peaks) == 0 {
		return t.reported
	}
	t.reported = t.drift
	if t.hasReference {
		t.reported = t.references.locate(peaks, t.drift, 0.6)
	}
	for _, nm := range peaks {
		t.references.add(nm-t.reported, landmark)
	}
	t.hasReference = true
	return t.reported
}

func (t *tracker) placeShots(group, ahead []frame) {
	peaks := t.places(group...)
	if len(peaks) > 0 {
		t.drift = t.driftOf(peaks, ahead)
		t.reported = t.drift
	}
	setDrift(group, t.drift)
	if t.steady {
		return
	}
	for _, nm := range peaks {
		t.shots.add(nm-t.drift, 1)
	}
	t.shots.frames += float64(len(group))
}

// driftOf aligns the peaks of a group of shots. They stay near the last shots, unless they side
// with a reference before or after them that saw a jump, or many lines have jumped together.
func (t *tracker) driftOf(peaks []float64, ahead []frame) float64 {
	const poor, good = 0.5, 0.75 // shares of the peaks that match
	drift := t.shots.settle(peaks, t.drift)
	share := t.shots.matched(peaks, drift)
	if t.reported != t.drift {
		if other := t.shots.settle(peaks, t.reported); t.shots.matched(peaks, other) > share {
			return other
		}
	}
	if share >= poor {
		return drift
	}
	next := slices.IndexFunc(ahead, func(f frame) bool { return f.reference })
	if next >= 0 && t.hasReference {
		other := t.shots.settle(peaks, t.references.locate(t.centres(ahead[next]), drift, 0.6))
		if t.shots.matched(peaks, other) >= good {
			return other
		}
	}
	if next < 0 {
		next = len(ahead)
	}
	soon := slices.Concat(peaks, t.places(ahead[:min(next, stretchLength)]...))
	if lines := t.shots.distinct(soon); !t.steady && len(lines) >= leastLines {
		other := t.shots.settle(peaks, t.shots.locate(spreadOver(soon, 64), drift, poor))
		if t.shots.matched(soon, other) >= 0.6 && t.shots.matched(peaks, other) > share {
			return other
		}
	}
	return drift
}

// placeJump finds the very shot at which the drift jumped, in one of two neighbouring groups.
func (t *tracker) placeJump(earlier, later []frame) {
	before, after := earlier[len(earlier)-1].drift, later[0].drift
	both := slices.Concat(earlier, later)
	jump, lead, greatest := 0, 0.0, 0.0
	for i, f := range both {
		peaks := t.places(f)
		lead += float64(len(peaks)) * (t.shots.matched(peaks, before) - t.shots.matched(peaks, after))
		if lead > greatest {
			jump, greatest = i+1, lead
		}
	}
	setDrift(earlier[min(jump, len(earlier)):], after)
	setDrift(later[:max(jump-len(earlier), 0)], before)
}

// anchor counts the drift from the first reference, or from the first shot where there is none.
func anchor(frames []frame) {
	// The references agree among themselves more closely than any one does with the shots beside it.
	var biases []float64
	for i, f := range frames {
		if !f.reference {
			continue
		}
		bias := math.Inf(1)
		for _, beside := range frames[max(i-1, 0):min(i+2, len(frames))] {
			if !beside.reference && math.Abs(beside.drift-f.drift) < math.Abs(bias) {
				bias = beside.drift - f.drift
			}
		}
		if !math.IsInf(bias, 1) {
			biases = append(biases, bias)
		}
	}
	bias := statistic.Median(biases)
	start := frames[max(slices.IndexFunc(frames, func(f frame) bool { return f.reference }), 0)].drift
	for i, f := range frames {
		frames[i].drift -= start
		if !f.reference {
			frames[i].drift -= bias
		}
	}
}

// setAsideFixed finds the peaks that many frames have in one place while the modes drift, as
// room light or a filter's edge does. It reports whether there were any.
func (d *detector) setAsideFixed(lines *Lines, shots []frame) bool {
	low, high := math.Inf(1), math.Inf(-1)
	for _, f := range shots {
		low, high = min(low, f.drift), max(high, f.drift)
	}
	if high-low < d.width { // that much may be the tracker's own error
		return false
	}
	shots = spreadOver(shots, 1024)
	raw, corrected := d.newAtlas(0), d.newAtlas(0)
	for _, f := range shots {
		for p := range d.moving(f) {
			raw.add(p.centre, 1)
			corrected.add(lines.atRest(p, f), 1)
		}
	}
	var found []float64
	for _, bin := range raw.tops() {
		if raw.density[bin] < float64(len(shots))/5 {
			continue
		}
		// The correction gathers the sightings of a mode, and smears those of anything else.
		nm, sightings, gathered := raw.summit(bin), 0.0, 0.0
		for _, f := range shots {
			for p := range d.moving(f) {
				if math.Abs(p.centre-nm) < d.width/4 {
					sightings++
					gathered += corrected.at(lines.atRest(p, f))
				}
			}
		}
		if raw.density[bin]*sightings > 1.25*gathered {
			found = append(found, nm)
		}
	}
	d.fixed = append(d.fixed, found...)
	return len(found) > 0
}
