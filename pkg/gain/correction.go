package gain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// netGainBeside gives one mode's net gain beside the heights that the other modes had in a shot.
func (m *Model) netGainBeside(heights []float32, mode int, gain float64) float64 {
	net := gain - m.Modes[mode].Loss
	for n, height := range heights {
		if n != mode {
			net -= m.Modes[mode].Competition[n] * float64(height)
		}
	}
	return net
}

// excesses says by how much each mode's net gain in a shot exceeded the model's, given the other modes' heights.
// An unseen mode may lie any way below its bound, so it has an excess only where the model expects to see it.
func (m *Model) excesses(shot Shot) []float64 {
	floor := m.Floor(shot.Pattern)
	excesses := make([]float64, len(m.Modes))
	for k, gain := range m.gainsIn(shot) {
		net := m.netGainBeside(shot.Heights, k, gain)
		height, faintest := float64(shot.Heights[k]), m.faintestOver(floor, k)
		observed, _ := impliedNetGain(max(height, faintest), m.Spontaneous*gain)
		excesses[k] = observed - net
		if height < faintest {
			excesses[k] = min(excesses[k], 0)
		}
	}
	return excesses
}

// correctedBy returns the model with its losses changed to agree with some shots
// of like patterns. Near those patterns, that mends what the model's form cannot hold.
func (m *Model) correctedBy(shots []Measured) *Model {
	return m.corrected(shots, func(int) float64 { return modelWeight })
}

// modelWeight is how many shots the model counts for against them.
const modelWeight = 0.3

func (m *Model) corrected(shots []Measured, weightOf func(mode int) float64) *Model {
	corrected := *m
	corrected.Modes = slices.Clone(m.Modes)
	for _, shot := range shots {
		for k, excess := range m.excesses(m.shareOut(shot.Shot)) {
			corrected.Modes[k].Loss -= excess / (float64(len(shots)) + weightOf(k))
		}
	}
	return &corrected
}

// unlisted is the height of a line that is none of the model's modes, if it was the strongest side mode, and otherwise 0.
func (m Measured) unlisted(setup Setup, target []uint8) float64 {
	const clearly = 1.5 // higher than every listed side mode
	_, side := m.extremes(setup, target)
	if _, listed := extremes(m.Heights, target); side > clearly*listed {
		return side
	}
	return 0
}

// hiddenMode returns a mode that would explain a shot's strongest side mode, if the model cannot. That line is either
// missing from the mode table, or shares an entry with another mode, whose profile is then a blend of the two.
func (m *Model) hiddenMode(shot Measured, target []uint8) (hidden Mode, found bool) {
	if height := shot.unlisted(m.Setup, target); height > 0 {
		return m.unlistedMode(shot.Pattern, height), true
	}
	shared, k, side := m.shareOut(shot.Shot), 0, 0.0
	for n, height := range shared.Heights {
		if !m.wanted(n, target) && float64(height) > side {
			k, side = n, float64(height)
		}
	}
	const harmless = 30 // times lower than the weakest target
	if weakest, _ := extremes(shot.Heights, target); side < max(m.Limits[k], weakest/harmless) {
		return Mode{}, false
	}
	excess, mode := m.excesses(shared)[k], m.Modes[k]
	if excess < significance*math.Hypot(m.Jitter*mode.Loss, m.Scatter*side) {
		return Mode{}, false
	}
	// It has the entry's loss, and the part of its profile that the pattern pumps, scaled up to the excess.
	lit := floats.MulTo(make([]float64, len(mode.Gain)), levels(shot.Pattern), mode.Gain)
	if floats.Sum(lit) == 0 {
		return m.unlistedMode(shot.Pattern, side), true
	}
	floats.Scale((m.gainsIn(shot.Shot)[k]+excess)/floats.Sum(lit), lit)
	mode.Gain = lit
	mode.Competition = slices.Clone(mode.Competition)
	mode.Competition[k] = 0
	return mode, true
}

// unlistedMode is a mode of which nothing is known but its height under one pattern. It is
// given the usual loss, and on that pattern's pixels a profile like those that the pattern pumps best.
func (m *Model) unlistedMode(pixels pattern.Pump, height float64) Mode {
	var losses, margins []float64
	pump := levels(pixels)
	gain := make([]float64, len(pump))
	for _, mode := range m.Modes {
		losses = append(losses, mode.Loss)
		margins = append(margins, mode.Margin)
		lit := floats.MulTo(make([]float64, len(pump)), pump, mode.Gain)
		pumpedShare := share(floats.Sum(lit), floats.Sum(mode.Gain))
		floats.AddScaled(gain, math.Pow(pumpedShare, 4), lit)
	}
	loss := max(statistic.Median(losses), height)
	floats.Scale(share(loss+height, floats.Sum(gain)), gain)
	return Mode{Gain: gain, Loss: loss, Margin: statistic.Median(margins), Competition: make([]float64, len(m.Modes))}
}
