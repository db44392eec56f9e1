package gain

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Goal is the SMSR, in dB, from which a target counts as reached.
const Goal = 10

// Unlisted is the obstacle of a design under which [Refine] has seen a line that is none of the model's modes.
const Unlisted = -1

// Design is a pattern for one target, and what the model expects of it.
type Design struct {
	Pattern pattern.Pump
	// SMSR is the side-mode suppression in dB: the weakest target over the strongest other mode, or over
	// [Setup.Floor] if that is higher. A target counts as no lower than one standard deviation of the background.
	SMSR float64
	// Obstacle is the mode that holds the SMSR down: another mode that lases or
	// would under more pump, or else a mode of the target that is too weak, or [Unlisted].
	Obstacle int
	// RatioError is as [Target.RatioError] has it.
	RatioError float64
}

// Design finds a pattern for each target.
func (m *Model) Design(ctx context.Context, targets []Target) ([]Design, error) {
	if err := m.checkTargets(targets); err != nil {
		return nil, err
	}
	designs := make([]Design, len(targets))
	err := parallel.For(ctx, len(targets), func(t int) error {
		s := m.newSearch(targets[t], pattern.Pump{})
		designs[t] = s.forecast(s.find(pattern.Pump{}))
		return nil
	})
	return designs, err
}

// A judge says what a model expects of patterns for one target. Each goroutine needs its own.
type judge struct {
	*balance
	target Target
	modes  []int // that are to lase for it
}

// newJudge takes a blend in the target to mean its part that the start drives hardest, so that
// refining does not change the mode that a design is for. A model without blends needs no start.
func (m *Model) newJudge(target Target, start pattern.Pump) judge {
	j := judge{balance: m.newBalance(), target: target}
	for entry, wanted := range target.Modes {
		if wanted == 0 {
			continue
		}
		drive := func(part int) float64 {
			return floats.Dot(m.Modes[part].Gain, levels(start)) - m.Modes[part].Loss
		}
		j.modes = append(j.modes, slices.MaxFunc(m.parts(entry), func(a, b int) int { return cmp.Compare(drive(a), drive(b)) }))
	}
	return j
}

// extremes returns the heights of the weakest target and of the strongest other mode.
func extremes[T float32 | float64](heights []T, target []uint8) (weakest, side float64) {
	weakest = math.Inf(1)
	for m, height := range heights {
		if target[m] != 0 {
			weakest = min(weakest, float64(height))
		} else {
			side = max(side, float64(height))
		}
	}
	return weakest, side
}

func decibels(ratio float64) float64 { return 10 * math.Log10(ratio) }

// merit ranks patterns, in dB. It is an SMSR with the highest floor of any pattern added to both heights, so
// that it prefers a strong target to one that is barely lasing over a dark background, which jitter would put out.
func (s Setup) merit(weakest, side float64) float64 {
	floor := s.highestFloor()
	return decibels((weakest + floor) / (side + floor))
}

// merit is that of a pattern.
func (j judge) merit(pixels pattern.Pump) float64 { return j.meritUnder(j.model.gains(pixels), 1) }

// meritUnder is that of a pattern's gains, at some share of the usual power.
func (j judge) meritUnder(gains []float64, power float64) float64 {
	scaled := floats.ScaleTo(make([]float64, len(gains)), power, gains)
	return j.target.capped(j.model.merit(j.extremes(scaled)))
}

// lines returns the height of each entry of the mode table under some gains, and that of the strongest other line.
func (j judge) lines(gains []float64) (lines []float64, unlisted float64) {
	lines = make([]float64, len(j.target.Modes))
	for m, height := range j.heights(gains) {
		if entry := j.model.entry(m); entry == Unlisted {
			unlisted = max(unlisted, height)
		} else {
			lines[entry] += height
		}
	}
	return lines, unlisted
}

// extremes returns the heights of the weakest target and of the strongest other line, under some gains.
func (j judge) extremes(gains []float64) (weakest, side float64) {
	lines, unlisted := j.lines(gains)
	weakest, side = extremes(lines, j.target.Modes)
	return weakest, max(side, unlisted)
}

// forecast gives the SMSR that a measurement should find, and what holds it down.
func (j judge) forecast(pixels pattern.Pump) Design {
	gains := j.model.gains(pixels)
	weakest, side := j.extremes(gains)
	floor := j.model.Floor(pixels)
	lines, _ := j.lines(gains)
	return Design{
		Pattern:    pixels,
		SMSR:       decibels(max(weakest, floor/floorDeviations) / max(side, floor)),
		Obstacle:   j.model.entry(j.obstacle(pixels, gains)),
		RatioError: j.target.RatioError(lines),
	}
}

// obstacle is the weakest target, if even alone it could not reach the goal, and otherwise the strongest side mode.
// A design may keep that mode dark by leaving the target weak. It then shows once the target is pumped in full.
func (j judge) obstacle(pixels pattern.Pump, gains []float64) int {
	floor := j.model.Floor(pixels)
	weakest, side := j.rivals(gains, floor)
	mode := j.model.Modes[weakest]
	if highest := floats.Sum(mode.Gain) - mode.Loss; decibels(max(highest, 0)/floor) < Goal {
		return weakest
	}
	if side >= 0 {
		return side
	}
	full := levels(pixels)
	for pixel, gain := range mode.Gain {
		if gain > 0 {
			full[pixel] = 1
		}
	}
	fuller := pumpOf(full)
	if _, side := j.rivals(j.model.gains(fuller), j.model.Floor(fuller)); side >= 0 {
		return side
	}
	return weakest
}

// rivals returns the weakest target under some gains, and the strongest side mode over a floor, or −1.
func (j judge) rivals(gains []float64, floor float64) (weakest, side int) {
	net, heights := j.netGains(gains), j.heights(gains)
	weakest = slices.MinFunc(j.modes, func(a, b int) int { return cmp.Compare(net[a], net[b]) })
	side, highest := -1, floor
	for m, height := range heights {
		if !j.model.wanted(m, j.target.Modes) && height > highest {
			side, highest = m, height
		}
	}
	return weakest, side
}
