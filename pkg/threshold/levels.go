package threshold

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// A level sums up the shots at one value of the pump.
type level struct {
	Point
	lasing, clipped float64 // shares of its shots
}

func (l level) lases() bool { return l.lasing >= 0.5 }

// levels ascend in pump.
type levels []level

// groups lists the shots at each value of the pump, in ascending order of that.
func (s Sweep) groups() [][]int {
	var shots []int
	for i, pump := range s.Pump {
		if isFinite(pump) {
			shots = append(shots, i)
		}
	}
	slices.SortFunc(shots, func(a, b int) int { return cmp.Compare(s.Pump[a], s.Pump[b]) })
	var groups [][]int
	for k, shot := range shots {
		if k == 0 || s.Pump[shot] != s.Pump[shots[k-1]] {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], shot)
	}
	return groups
}

// lasingModes lists the modes that lase in any shot or, if none does, all of them.
func (s Sweep) lasingModes() []int {
	var all, lasing []int
	for m := range s.Lasing[0] {
		all = append(all, m)
		if slices.ContainsFunc(s.Lasing, func(labels []uint8) bool { return labels[m] != 0 }) {
			lasing = append(lasing, m)
		}
	}
	if lasing == nil {
		return all
	}
	return lasing
}

// levels returns those of the summed light of some modes.
func (s Sweep) levels(groups [][]int, modes []int) levels {
	all := make(levels, len(groups))
	var powers []float64
	for g, shots := range groups {
		powers = powers[:0]
		var lasing, clipped int
		for _, i := range shots {
			power := 0.0
			for _, m := range modes {
				power += max(float64(s.Powers[i][m]), 0)
			}
			powers = append(powers, power)
			if anyOf(s.Lasing[i], modes) {
				lasing++
			}
			if s.Clipped != nil && anyOf(s.Clipped[i], modes) {
				clipped++
			}
		}
		count := float64(len(shots))
		all[g] = level{Point{s.Pump[shots[0]], trimmedMean(powers)}, float64(lasing) / count, float64(clipped) / count}
	}
	return all
}

func anyOf(flags []uint8, modes []int) bool {
	return slices.ContainsFunc(modes, func(m int) bool { return flags[m] != 0 })
}

// trimmedMean sorts the values, and returns their mean without the highest and the lowest fifth.
func trimmedMean(values []float64) float64 {
	slices.Sort(values)
	trim := (len(values) + 2) / 5
	return stat.Mean(values[trim:len(values)-trim], nil)
}

func (l levels) points() []Point {
	points := make([]Point, len(l))
	for i := range l {
		points[i] = l[i].Point
	}
	return points
}

// mirrored returns the levels for the opposite sign of the pump.
func (l levels) mirrored() levels {
	mirrored := slices.Clone(l)
	slices.Reverse(mirrored)
	for i := range mirrored {
		mirrored[i].Pump = -mirrored[i].Pump
	}
	return mirrored
}

// lasingShare is the share of the levels that lase.
func (l levels) lasingShare() float64 {
	count := 0
	for _, level := range l {
		if level.lases() {
			count++
		}
	}
	return float64(count) / float64(len(l))
}

// endsDark reports whether lasing has stopped by the last level. One dark level is a bad
// frame, unless the light was falling towards it.
func (l levels) endsDark() bool {
	last, before := l[len(l)-1], l[len(l)-2]
	if last.lases() {
		return false
	}
	if len(l) <= 3 || !before.lases() {
		return true
	}
	trend := (before.Power - l[0].Power) / (before.Pump - l[0].Pump)
	return before.Power+trend*(last.Pump-before.Pump) < l[0].Power/3
}

// onset returns the first level of the stretch in which lasing levels most outnumber dark ones,
// so that a stray label on either side does not move it. The basis is Fitted where that is a threshold.
func (l levels) onset() (first int, basis Basis) {
	var end, from, lead, best int
	for i, level := range l {
		if lead <= 0 {
			from, lead = i, 0
		}
		if level.lases() {
			lead++
		} else {
			lead--
		}
		if lead > best {
			first, end, best = from, i+1, lead
		}
	}
	switch {
	case best == 0:
		return 0, Never
	case l[first:end].lasingShare() < 0.7:
		return first, Erratic
	case end-first == 1 && first > 0 && end < len(l):
		return first, Erratic // a stray label
	case first == 0:
		return 0, Always
	case l[0].lases() && l.lasingShare() > 0.8:
		return 0, Always // but for a dark frame near the start
	case first > 4 && l[:first].lasingShare() > 0.25:
		return first, Erratic
	}
	return first, Fitted
}
