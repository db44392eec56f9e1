package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// A level is the shots of a sweep that follow one another under the same conditions.
type level struct {
	first  int       // shot
	swept  float64   // the value of the condition
	total  float64   // the median power of the lines
	powers []float64 // of each mode, summed over the shots
	lases  bool
}

// findSweepBreak returns a leap in the light of a sweep that was taken in the order of some condition, or nil.
func (a *Analysis) findSweepBreak(run Run) *Break {
	conditions := varying(run.Conditions)
	for _, swept := range conditions {
		if found := findLeap(a.levels(swept, conditions)); found != nil {
			return found
		}
	}
	return nil
}

// findLeap fits a line to the few levels on each side of a place, and continues both to it. A laser's light
// also leaps at threshold and where it hops to another mode. So it must lase on both sides, and in the same modes.
// At a kink the two lines meet, so they must stand apart over the whole step.
func findLeap(levels []level) *Break {
	const (
		fewest, most = 3, 5 // levels to a side
		certain      = 6    // standard errors
	)
	scatter := relativeScatter(levels)
	var clearest *Break
	best := float64(certain)
	for split := fewest; split <= len(levels)-fewest; split++ {
		before, after := levels[max(split-most, 0):split], levels[split:min(split+most, len(levels))]
		for slices.ContainsFunc(before, isDark) {
			before = before[1:]
		}
		for slices.ContainsFunc(after, isDark) {
			after = after[:len(after)-1]
		}
		if min(len(before), len(after)) < fewest || !isMonotonic(slices.Concat(before, after)) {
			continue
		}
		last, next := levels[split-1], levels[split]
		middle := (last.swept + next.swept) / 2
		from, fromError := continued(before, middle, scatter)
		to, toError := continued(after, middle, scatter)
		if min(from, to) <= 0 {
			continue
		}
		ratio := to / from
		significance := math.Abs(math.Log(ratio)) / math.Hypot(fromError/from, toError/to)
		meetAt := func(l level) bool {
			from, _ := continued(before, l.swept, scatter)
			to, _ := continued(after, l.swept, scatter)
			return math.Log(to/from)/math.Log(ratio) < 0.5 || min(from, to) <= 0
		}
		isKink := meetAt(last) || meetAt(next)
		if max(ratio, 1/ratio) > leastBreak && significance > best && !isKink && haveSameModes(last, next) {
			clearest, best = &Break{Shot: next.first, Light: ratio}, significance
		}
	}
	return clearest
}

// haveSameModes reports whether two levels share their light out alike, as they do if only the exposure differs.
func haveSameModes(first, second level) bool {
	const (
		alike       = 0.95 // the cosine between the modes' powers
		notable     = 0.05 // a mode's share of the light
		switchRatio = 5    // by which such a share changes where the mode is switched on or off
	)
	firstSum, secondSum := floats.Sum(first.powers), floats.Sum(second.powers)
	for m := range first.powers {
		was, is := first.powers[m]/firstSum, second.powers[m]/secondSum
		if max(was, is) > max(notable, switchRatio*min(was, is)) {
			return false
		}
	}
	return floats.Dot(first.powers, second.powers) > alike*floats.Norm(first.powers, 2)*floats.Norm(second.powers, 2)
}

func isDark(l level) bool { return !l.lases }

// levels divides a sweep by one of its conditions. Where another changes that seldom does, such as an
// exposure or a temperature, it may explain a leap. A dark level stands there, so that no line is continued across.
func (a *Analysis) levels(swept []float64, conditions [][]float64) (levels []level) {
	changes := func(values []float64) int { return len(slices.Compact(slices.Clone(values))) }
	settings := slices.DeleteFunc(slices.Clone(conditions), func(values []float64) bool { return 2*changes(values) > changes(swept) })
	for first := 0; first < len(a.Shots); {
		end := first + 1
		for end < len(a.Shots) && swept[end] == swept[first] {
			end++
		}
		if first > 0 && slices.ContainsFunc(settings, func(values []float64) bool { return values[first] != values[first-1] }) {
			levels = append(levels, level{})
		}
		levels = append(levels, a.levelOf(first, end, swept[first]))
		first = end
	}
	return levels
}

func (a *Analysis) levelOf(first, end int, swept float64) level {
	l := level{first: first, swept: swept, powers: make([]float64, len(a.Wavelengths))}
	var totals []float64
	for i := first; i < end; i++ {
		totals = append(totals, a.Shots[i].Total)
		for m, power := range a.Shots[i].Heights {
			l.powers[m] += float64(power)
			l.lases = l.lases || a.Lases(i, m)
		}
	}
	l.total = statistic.Median(totals)
	l.lases = l.lases && l.total > 0
	return l
}

func isMonotonic(levels []level) bool {
	direction := levels[1].swept - levels[0].swept
	for i := 1; i < len(levels); i++ {
		if (levels[i].swept-levels[i-1].swept)*direction <= 0 {
			return false
		}
	}
	return true
}

// relativeScatter is the standard deviation of a level's light over that light, from how far each lies off the line between its neighbours.
func relativeScatter(levels []level) float64 {
	const least = 0.02        // which stands for the bend of a curve without noise
	const medianOfMiss = 0.83 // in standard deviations, for even steps
	var misses []float64
	for i := 1; i+1 < len(levels); i++ {
		three := levels[i-1 : i+2]
		if slices.ContainsFunc(three, isDark) || !isMonotonic(three) {
			continue
		}
		along := (three[1].swept - three[0].swept) / (three[2].swept - three[0].swept)
		expected := (1-along)*three[0].total + along*three[2].total
		misses = append(misses, math.Abs(three[1].total/expected-1))
	}
	return max(quantile(misses, 0.5)/medianOfMiss, least)
}

// continued fits a line to the light of some levels, and returns its value at a place with the
// standard error. A bend or a stray level among them makes that larger than their relative scatter would.
func continued(levels []level, at, scatter float64) (light, standardError float64) {
	var x, y, weights []float64
	for _, l := range levels {
		x = append(x, l.swept-at)
		y = append(y, l.total)
		weights = append(weights, 1/square(scatter*l.total))
	}
	fit := fitLine(x, y, weights)
	return fit.intercept, math.Sqrt(fit.variance * max(fit.misfit, 1))
}
