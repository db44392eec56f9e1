package spectra

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// search settles some lines, and then tries other hypotheses for as long as one costs less.
func (id *identifier) search(lines []line) *hypothesis {
	const rounds = 3
	best := id.settle(lines)
	id.release(best.lines)
	for range rounds {
		// Noise leaves a misfit of under 1 a sample, and no further line can gain more than the rest.
		fitsPoorly := best.misfit > 0.6*float64(len(id.y))+lineCost
		if !fitsPoorly && len(best.lines) < 2 {
			break
		}
		cost := id.cost(best)
		id.leaderCost = cost
		id.tryMerging()
		if fitsPoorly {
			id.tryRay()
		}
		if fitsPoorly && id.effort >= findTracks {
			id.tryTracks()
			id.trySplitting()
		}
		if id.effort >= findStrays && best.misfit > 0.6*float64(len(id.y))+lineCost+strayCost {
			id.tryStray()
		}
		if id.leaderCost >= cost {
			break
		}
		id.best, id.leader = id.leader, id.best
	}
	id.claim(best.lines)
	return best
}

// contend improves the trial, and makes it the leader if it costs less.
func (id *identifier) contend() {
	id.improve(&id.trial)
	if cost := id.cost(&id.trial); cost < id.leaderCost {
		id.trial, id.leader = id.leader, id.trial
		id.leaderCost = cost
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
		if slices.ContainsFunc(id.best.lines, func(l line) bool { return l.track == t }) {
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
		if !id.isClipped(l) {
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
	if light == 0 {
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
