package gain

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// A search finds the pattern for one target after another. It varies only the pixels
// that give a target mode gain: the rest could do little but wake modes unknown to the model.
type search struct {
	objective
	caution float64     // the share of each margin that is allowed for
	pixels  []int       // that may be pumped
	gains   [][]float64 // [modes, pixels]
	byPixel [][]float64 // [all pixels, modes]
}

func (m *Model) newSearch() *search {
	n := len(m.Modes)
	s := &search{gains: make([][]float64, n), objective: objective{
		Model: m, balance: m.newBalance(), floor: statistic.Median(slices.Clone(m.Limits)),
		dark: make([]float64, n), quenches: matrix[float64](n, n), yields: make([]float64, n),
		widths: make([]float64, n), net: make([]float64, n), slopes: make([]float64, n),
	}}
	s.byPixel = matrix[float64](m.Rows*m.Cols, n)
	for k, mode := range m.Modes {
		s.totals = append(s.totals, floats.Sum(mode.Gain))
		for rival, lost := range mode.Competition {
			if rival != k {
				s.quenches[rival][k] = lost
			}
		}
		for j, gain := range mode.Gain {
			s.byPixel[j][k] = gain
		}
	}
	return s
}

// aim sets the target. Corrections, if any, are added to the model's drives.
func (s *search) aim(target []uint8, corrections []float64) {
	s.target, s.pixels, s.caution = target, s.pixels[:0], 1
	for j, gains := range s.byPixel {
		for m, wanted := range target {
			if wanted != 0 && gains[m] > 0 {
				s.pixels = append(s.pixels, j)
				break
			}
		}
	}
	for m, mode := range s.Modes {
		s.gains[m] = s.gains[m][:0]
		for _, j := range s.pixels {
			s.gains[m] = append(s.gains[m], mode.Gain[j])
		}
		if s.dark[m] = -mode.Loss; corrections != nil {
			s.dark[m] += corrections[m]
		}
	}
	s.blur(0)
}

// blur sets each threshold's width to the mode's margin, or to a share of its loss if that is more.
// A margin counts only up to a point, past which the objective would no longer tell dark from lasing.
func (s *search) blur(share float64) {
	const widest = 0.04
	for m, mode := range s.Modes {
		s.widths[m] = max(s.caution*min(logisticScale*mode.Margin, widest*mode.Loss), share*mode.Loss, s.floor/10)
	}
}

// pumped sums each mode's gain over the pixels of a pattern.
func (s *search) pumped(pattern []uint8) []float64 {
	pumped := make([]float64, len(s.dark))
	for j, on := range pattern {
		if on != 0 {
			floats.Add(pumped, s.byPixel[j])
		}
	}
	return pumped
}

func (s *search) judge(pattern []uint8) Design {
	s.value(s.pumped(pattern))
	design := Design{Pattern: pattern}
	design.SMSR, design.Obstacle = s.forecast()
	return design
}

// find returns the best design that it comes to, or the rival pattern, if there is one and it is as good.
// Where caution cannot reach the goal there is little to lose, and it tries again with narrower margins.
func (s *search) find(rival []uint8) Design {
	best := s.judge(s.climb(rival))
	for _, caution := range []float64{0.3, 0.1} {
		if best.SMSR >= Goal {
			break
		}
		s.caution = caution
		if bolder := s.judge(s.climb(rival)); bolder.SMSR > best.SMSR {
			best = bolder
		}
	}
	return best
}

func (s *search) climb(rival []uint8) []uint8 {
	pattern := make([]uint8, len(s.byPixel))
	if len(s.pixels) > 0 {
		pump, doubt := s.relax()
		s.round(pattern, pump)
		s.anneal(pattern, doubt)
	}
	if rival != nil && s.value(s.pumped(rival)) >= s.value(s.pumped(pattern)) {
		return rival
	}
	return pattern
}

// relax lets each pixel take any pump from 0 to 1, and climbs the objective while its
// thresholds sharpen. A pixel moves by its balance of help and harm, from −1 to 1.
func (s *search) relax() (pump, balances []float64) {
	const steps, memory = 100, 0.7
	n := len(s.pixels)
	pump, balances = slices.Repeat([]float64{0.5}, n), make([]float64, n)
	pumped, help, stake := make([]float64, len(s.dark)), make([]float64, n), make([]float64, n)
	for step := range steps {
		left := 1 - float64(step)/steps
		s.blur(0.1 * left * left)
		for m, gains := range s.gains {
			pumped[m] = floats.Dot(gains, pump)
		}
		s.value(pumped)
		s.chain()
		floats.Scale(memory, help)
		floats.Scale(memory, stake)
		negligible := 1e-4 * floats.Norm(s.slopes, math.Inf(1))
		for m, slope := range s.slopes {
			if math.Abs(slope) > negligible {
				floats.AddScaled(help, slope, s.gains[m])
				floats.AddScaled(stake, math.Abs(slope), s.gains[m])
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
func (s *search) round(pattern []uint8, pump []float64) {
	pumped, trial := make([]float64, len(s.dark)), make([]float64, len(s.dark))
	for m, gains := range s.gains {
		pumped[m] = floats.Dot(gains, pump)
	}
	for _, k := range ranked(len(pump), func(k int) float64 { return -math.Abs(pump[k] - 0.5) }) {
		j := s.pixels[k]
		if pump[k] == 0 || pump[k] == 1 {
			pattern[j] = uint8(pump[k])
			continue
		}
		floats.AddScaled(pumped, -pump[k], s.byPixel[j])
		if s.value(floats.AddTo(trial, pumped, s.byPixel[j])) > s.value(pumped) {
			pattern[j] = 1
			copy(pumped, trial)
		}
	}
}

// anneal flips the pixels whose help and harm are nearest to even, one or two at a time.
func (s *search) anneal(pattern []uint8, balances []float64) {
	const doubtful, trials, heat = 48, 1500, 0.1
	order := ranked(len(balances), func(k int) float64 { return math.Abs(balances[k]) })
	order = order[:min(len(order), doubtful)]
	random := rand.New(rand.NewPCG(1, 0))
	current, pumped, trial := slices.Clone(pattern), s.pumped(pattern), make([]float64, len(s.dark))
	value := s.value(pumped)
	best := value
	flip := func(j int) {
		floats.AddScaled(trial, 1-2*float64(current[j]), s.byPixel[j])
		current[j] ^= 1
	}
	for step := range trials {
		copy(trial, pumped)
		a, b := s.pixels[order[random.IntN(len(order))]], s.pixels[order[random.IntN(len(order))]]
		both := current[a] != current[b]
		if flip(a); both {
			flip(b)
		}
		temperature := heat * square(1-float64(step)/trials)
		if next := s.value(trial); next > value-temperature*random.ExpFloat64() {
			value, pumped, trial = next, trial, pumped
			if value > best {
				best = value
				copy(pattern, current)
			}
		} else if current[a] ^= 1; both {
			current[b] ^= 1
		}
	}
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
