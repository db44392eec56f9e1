package gain

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// A search finds the pattern for one target, in a bounded number of steps. It varies only the pixels that give
// a target mode gain: the rest could do little but wake modes unknown to the model. A pump is a level for each of those.
type search struct {
	judge
	objective objective
	caution   float64     // the share of each margin that is allowed for
	trials    int         // of annealing
	price     float64     // of lighting one pixel in full, in the objective's units; 0 unless the least pump is wanted
	pixels    []int       // that may be pumped
	byMode    [][]float64 // [modes, pixels], the gains
	byPixel   [][]float64 // their transpose
}

func (m *Model) newSearch(target Target, start pattern.Pump) *search {
	s := &search{judge: m.newJudge(target, start)}
	s.objective = m.newObjective(target, s.modes)
	for j := range m.Rows * m.Cols {
		if slices.ContainsFunc(s.modes, func(t int) bool { return m.Modes[t].Gain[j] > 0 }) {
			s.pixels = append(s.pixels, j)
		}
	}
	if len(s.pixels) == 0 {
		return s
	}
	s.byMode = matrix[float64](len(m.Modes), len(s.pixels))
	s.byPixel = matrix[float64](len(s.pixels), len(m.Modes))
	for n, mode := range m.Modes {
		for k, j := range s.pixels {
			s.byMode[n][k] = mode.Gain[j]
			s.byPixel[k][n] = mode.Gain[j]
		}
	}
	return s
}

// find returns the best pattern that it comes to. It also climbs from the rival pattern, if there is one.
// Where caution cannot safely reach the goal there is little to lose, and it tries again with narrower margins.
func (s *search) find(rival pattern.Pump) pattern.Pump {
	const safety = 3 // dB
	// Within this many dB of the goal, the few patterns that reach it are worth a longer search.
	const marginal, usualTrials, marginalTrials = 5, 1000, 4000
	best, bestMerit := s.patternOf(nil), math.Inf(-1)
	if len(s.pixels) == 0 {
		return best
	}
	for _, caution := range []float64{1, 0.3, 0.1} {
		s.caution = caution
		s.trials = usualTrials
		if math.Abs(bestMerit-Goal) < marginal {
			s.trials = marginalTrials
		}
		pixels := s.climb(rival)
		if merit := s.merit(pixels); merit > bestMerit {
			best, bestMerit = pixels, merit
		}
		if bestMerit >= s.target.capped(Goal+safety) {
			break
		}
	}
	return best
}

func (s *search) climb(rival pattern.Pump) pattern.Pump {
	relaxed, balances := s.relax()
	pump := slices.Clone(relaxed)
	s.round(pump)
	s.anneal(pump, balances)
	if s.target.steps() > 1 || s.target.asksForHeights() {
		s.target.quantise(relaxed)
		for _, strictness := range s.strictnesses() {
			s.objective.strictness = strictness
			s.polish(relaxed, 0)
			s.polish(pump, 0)
		}
		if s.valueOf(relaxed) > s.valueOf(pump) {
			pump = relaxed
		}
	}
	if rival.Len() > 0 {
		if other := s.ownLevels(rival); s.valueOf(other) >= s.valueOf(pump) {
			pump = other
		}
	}
	return s.patternOf(pump)
}

// The weight of the ratios. While all the pixels move at once it must be so low that
// no target is ever wanted weaker, or they would swing. It then rises, for single moves.
const lenient, strict = 0.3, 4

func (s *search) strictnesses() []float64 {
	if s.target.Ratios == nil {
		return []float64{strict}
	}
	return []float64{lenient, 1, strict}
}

// ownLevels is a pattern's levels at the search's pixels.
func (s *search) ownLevels(pixels pattern.Pump) []float64 {
	all, pump := levels(pixels), make([]float64, len(s.pixels))
	for k, j := range s.pixels {
		pump[k] = all[j]
	}
	return pump
}

// patternOf leaves every other pixel dark.
func (s *search) patternOf(pump []float64) pattern.Pump {
	all := make([]float64, s.model.Rows*s.model.Cols)
	for k, level := range pump {
		all[s.pixels[k]] = level
	}
	return pumpOf(all)
}

// value is the objective, given each mode's sum and that of the levels. Where the least pump is wanted, suppression
// beyond enough counts for nothing and a shortfall counts many times over, so the best pump has just enough.
func (s *search) value(pumped []float64, lit float64) float64 {
	value := s.objective.value(pumped)
	if s.target.Enough == 0 {
		return value
	}
	const shortfallWeight = 10
	surplus := s.surplus()
	return value - max(surplus, 0) + (shortfallWeight-1)*min(surplus, 0) - s.price*lit
}

func (s *search) valueOf(pump []float64) float64 { return s.value(s.pumped(pump), floats.Sum(pump)) }

// surplus is how far the last suppression was beyond enough, as a natural logarithm.
func (s *search) surplus() float64 { return s.objective.suppression - s.target.Enough*math.Ln10/10 }

// blur sets each threshold's width to the mode's margin, or to a share of its loss if that is more.
// A margin counts only up to a point, past which the objective would no longer tell dark from lasing.
func (s *search) blur(share float64) {
	const widest = 0.04 // of the loss
	for m, mode := range s.model.Modes {
		margin := s.caution * min(logisticScale*mode.Margin, widest*mode.Loss)
		s.objective.widths[m] = max(margin, share*mode.Loss, s.objective.floor/10)
	}
}

// pumped sums each mode's gain under a pump.
func (s *search) pumped(pump []float64) []float64 {
	pumped := make([]float64, len(s.byMode))
	for m, gains := range s.byMode {
		pumped[m] = floats.Dot(gains, pump)
	}
	return pumped
}

// relax lets each pixel take any level from 0 to 1, and climbs the objective while its
// thresholds sharpen. A pixel moves by its balance of help and harm, from −1 to 1. Where the least
// pump is wanted, its price is part of the harm, and rises for as long as the suppression is more than enough.
func (s *search) relax() (pump, balances []float64) {
	const steps, memory = 80, 0.7
	n := len(s.pixels)
	pump = slices.Repeat([]float64{0.5}, n)
	balances = make([]float64, n)
	help, stake := make([]float64, n), make([]float64, n) // help less harm, and help plus harm
	slopes := make([]float64, len(s.byMode))
	if s.target.Enough > 0 {
		s.price = 1 / float64(n)
	}
	s.objective.strictness = lenient
	for step := range steps {
		left := 1 - float64(step)/steps
		s.blur(0.1 * left * left)
		s.objective.value(s.pumped(pump))
		s.objective.gradient(slopes)
		floats.Scale(memory, help)
		floats.Scale(memory, stake)
		negligible := 1e-3 * floats.Norm(slopes, math.Inf(1))
		for m, slope := range slopes {
			if math.Abs(slope) > negligible {
				floats.AddScaled(help, slope, s.byMode[m])
				floats.AddScaled(stake, math.Abs(slope), s.byMode[m])
			}
		}
		if s.target.Enough > 0 {
			s.price *= math.Exp(0.2 * min(max(s.surplus(), -1), 1))
			floats.AddConst(-s.price, help)
			floats.AddConst(s.price, stake)
		}
		for k := range pump {
			if stake[k] > 0 {
				balances[k] = help[k] / stake[k]
				pump[k] = min(max(pump[k]+0.4*left*balances[k], 0), 1)
			}
		}
	}
	s.blur(0)
	return pump, balances
}

// round sets each pixel, from the most decided on, to whichever of 0 and 1 is better while the rest stand.
func (s *search) round(pump []float64) {
	pumped := s.pumped(pump)
	lit := make([]float64, len(pumped))
	for _, k := range ranked(len(pump), func(k int) float64 { return -math.Abs(pump[k] - 0.5) }) {
		if pump[k] == 0 || pump[k] == 1 {
			continue
		}
		floats.AddScaled(pumped, -pump[k], s.byPixel[k])
		floats.AddTo(lit, pumped, s.byPixel[k])
		pump[k] = 0
		if s.value(lit, 1) > s.value(pumped, 0) {
			pump[k] = 1
			copy(pumped, lit)
		}
	}
}

// anneal flips the pixels whose help and harm are nearest to even, one or two at a time.
// It leaves the best pump that it met.
func (s *search) anneal(pump, balances []float64) {
	const undecided, heat = 48, 0.1
	order := ranked(len(balances), func(k int) float64 { return math.Abs(balances[k]) })
	order = order[:min(len(order), undecided)]
	random := rand.New(rand.NewPCG(1, 0))
	current := slices.Clone(pump)
	pumped := s.pumped(current)
	trial := make([]float64, len(pumped))
	lit := floats.Sum(current)
	value := s.value(pumped, lit)
	best := value
	for step := range s.trials {
		flips := []int{order[random.IntN(len(order))], order[random.IntN(len(order))]}
		if current[flips[0]] == current[flips[1]] {
			flips = flips[:1] // two go together only as a swap
		}
		copy(trial, pumped)
		trialLit := lit
		for _, k := range flips {
			trialLit += 1 - 2*current[k]
			floats.AddScaled(trial, 1-2*current[k], s.byPixel[k])
		}
		temperature := heat * square(1-float64(step)/float64(s.trials))
		next := s.value(trial, trialLit)
		if next <= value-temperature*random.ExpFloat64() {
			continue
		}
		for _, k := range flips {
			current[k] = 1 - current[k]
		}
		value, lit = next, trialLit
		copy(pumped, trial)
		if value > best {
			best = value
			copy(pump, current)
		}
	}
}

// polish moves one pixel after another wherever that gains more than a toll for each
// whole pixel of change. Its moves are halved until they are as fine as the target's levels.
func (s *search) polish(pump []float64, toll float64) {
	const mostSweeps = 6
	steps := s.target.steps()
	for stride := steps; stride > 0; stride /= 2 {
		for range mostSweeps {
			if !s.sweep(pump, float64(stride)/float64(steps), toll) {
				break
			}
		}
	}
	s.target.quantise(pump)
}

// sweep tries each pixel one stride brighter and one darker, and reports whether any moved.
func (s *search) sweep(pump []float64, stride, toll float64) (moved bool) {
	const negligible = 1e-4
	pumped, lit := s.pumped(pump), floats.Sum(pump)
	value, trial := s.value(pumped, lit), make([]float64, len(pumped))
	for k := range pump {
		for _, direction := range []float64{1, -1} {
			change := min(max(pump[k]+direction*stride, 0), 1) - pump[k]
			if change == 0 {
				continue
			}
			floats.AddScaledTo(trial, pumped, change, s.byPixel[k])
			next := s.value(trial, lit+change)
			if next > value+toll*math.Abs(change)+negligible {
				copy(pumped, trial)
				pump[k] += change
				lit += change
				value, moved = next, true
				break
			}
		}
	}
	return moved
}

// ranked lists 0 to n−1 by ascending key.
func ranked(n int, key func(int) float64) []int {
	order, keys := make([]int, n), make([]float64, n)
	for i := range order {
		order[i], keys[i] = i, key(i)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(keys[a], keys[b]) })
	return order
}
