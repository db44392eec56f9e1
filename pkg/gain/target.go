package gain

import (
	"bytes"
	"fmt"
	"math"
	"slices"
)

// Target is what a pattern should do.
type Target struct {
	// Modes holds a 1 for every mode that should lase, and a 0 for every other.
	Modes []uint8
	// Ratios holds a number for each mode. The heights of those that lase should be
	// in proportion to theirs. Where it is nil, they may be whatever gives the best SMSR.
	Ratios []float64
	// Enough is an SMSR in dB, for which the least pump is wanted. At 0 the highest SMSR is wanted.
	Enough float64
	// Levels is how many even levels a pixel may take. At 0 it is 2.
	Levels int
}

// RatioTolerance is the [Target.RatioError] up to which the heights count as being in their ratios.
const RatioTolerance = 0.25

// RatioError is the largest share by which the ratio of two heights exceeds the asked one, in
// either order. It is infinite where a wanted mode is dark, and 0 where no ratio is asked.
func (t Target) RatioError(heights []float64) float64 {
	if t.Ratios == nil {
		return 0
	}
	lowest, highest := math.Inf(1), 0.0
	for m, wanted := range t.Modes {
		if wanted != 0 {
			lowest = min(lowest, heights[m]/t.Ratios[m])
			highest = max(highest, heights[m]/t.Ratios[m])
		}
	}
	if lowest == 0 {
		return math.Inf(1)
	}
	return highest/lowest - 1
}

// asksForHeights says whether the heights themselves matter, so that a pattern can overshoot.
func (t Target) asksForHeights() bool { return t.Ratios != nil || t.Enough > 0 }

// capped is what a merit counts for.
func (t Target) capped(merit float64) float64 {
	if t.Enough > 0 {
		return min(merit, t.Enough)
	}
	return merit
}

// steps is the number of steps from dark to fully lit.
func (t Target) steps() int { return max(t.Levels-1, 1) }

// quantise moves each pixel to the nearest level that the target allows.
func (t Target) quantise(pump []float64) {
	steps := float64(t.steps())
	for k, level := range pump {
		pump[k] = math.Round(level*steps) / steps
	}
}

// size is the number of modes that should lase.
func (t Target) size() int { return bytes.Count(t.Modes, []uint8{1}) }

func (m *Model) checkTargets(targets []Target) error {
	for t, target := range targets {
		if len(target.Modes) != len(m.Modes) || slices.Max(target.Modes) != 1 {
			return fmt.Errorf("target %d is %v, but a target has a 0 or 1 for each of the %d modes, and at least one 1", t+1, target.Modes, len(m.Modes))
		}
		if target.Ratios == nil {
			continue
		}
		for n, wanted := range target.Modes {
			if len(target.Ratios) != len(m.Modes) || wanted == 1 && !(target.Ratios[n] > 0) {
				return fmt.Errorf("target %d has the ratios %g, but needs one for each of the %d modes, and positive ones for those that lase", t+1, target.Ratios, len(m.Modes))
			}
		}
	}
	return nil
}
