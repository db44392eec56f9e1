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
	pixels    []int       // that may be pumped
	byMode    [][]float64 // [modes, pixels], the gains
	byPixel   [][]float64 // their transpose
}

func (m *Model) newSearch(target []uint8, start pattern.Binary) *search {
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
func (s *search) find(rival pattern.Binary) pattern.Binary {
	const safety = 3 // dB
	// Within this many dB of the goal, the few patterns that reach it are worth a longer search.
	const marginal, usualTrials, marginalTrials = 5, 1000, 4000
	best, bestMerit := make(pattern.Binary, s.model.Rows*s.model.Cols), math.Inf(-1)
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
		if merit := s.merit(pixels, 1); merit > bestMerit {
			best, bestMerit = pixels, merit
		}
		if bestMerit >= Goal+safety {
			break
		}
	}
	return best
}

func (s *search) climb(rival pattern.Binary) pattern.Binary {
	pump, balances := s.relax()
	s.round(pump)
	value := s.anneal(pump, balances)
	if rival != nil {
		other := make([]float64, len(s.pixels))
		for k, j := range s.pixels {
			other[k] = float64(rival[j])
		}
		if s.objective.value(s.pumped(other)) >= value {
			pump = other
		}
	}
	pixels := make(pattern.Binary, s.model.Rows*s.model.Cols)
	for k, j := range s.pixels {
		pixels[j] = uint8(pump[k])
	}
	return pixels
}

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
// thresholds sharpen. A pixel moves by its balance of help and harm, from −1 to 1.
func (s *search) relax() (pump, balances []float64) {
	const steps, memory = 80, 0.7
	n := len(s.pixels)
	pump = slices.Repeat([]float64{0.5}, n)
	balances = make([]float64, n)
	help, stake := make([]float64, n), make([]float64, n) // help less harm, and help plus harm
	slopes := make([]float64, len(s.byMode))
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
		if s.objective.value(lit) > s.objective.value(pumped) {
			pump[k] = 1
			copy(pumped, lit)
		}
	}
}

// anneal flips the pixels whose help and harm are nearest to even, one or two at a time.
// It leaves the best pump that it met, and returns its value.
func (s *search) anneal(pump, balances []float64) float64 {
	const undecided, heat = 48, 0.1
	order := ranked(len(balances), func(k int) float64 { return math.Abs(balances[k]) })
	order = order[:min(len(order), undecided)]
	random := rand.New(rand.NewPCG(1, 0))
	current := slices.Clone(pump)
	pumped := s.pumped(current)
	trial := make([]float64, len(pumped))
	value := s.objective.value(pumped)
	best := value
	for step := range s.trials {
		flips := []int{order[random.IntN(len(order))], order[random.IntN(len(order))]}
		if current[flips[0]] == current[flips[1]] {
			flips = flips[:1] // two go together only as a swap
		}
		copy(trial, pumped)
		for _, k := range flips {
			floats.AddScaled(trial, 1-2*current[k], s.byPixel[k])
		}
		temperature := heat * square(1-float64(step)/float64(s.trials))
		next := s.objective.value(trial)
		if next <= value-temperature*random.ExpFloat64() {
			continue
		}
		for _, k := range flips {
			current[k] = 1 - current[k]
		}
		value = next
		copy(pumped, trial)
		if value > best {
			best = value
			copy(pump, current)
		}
	}
	return best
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
