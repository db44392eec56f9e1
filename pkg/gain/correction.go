package gain

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// correctedBy returns the model with its losses changed to agree with some shots
// of like patterns. Near those patterns, that mends what the model's form cannot hold.
func (m *Model) correctedBy(shots []Measured) *Model {
	const modelWeight = 0.3 // in shots
	corrected := *m
	corrected.Modes = slices.Clone(m.Modes)
	for _, shot := range shots {
		floor := m.Floor(shot.Pattern)
		for k, gain := range m.gains(shot.Pattern, shot.Age) {
			mode := m.Modes[k]
			net := gain - mode.Loss
			for n, height := range shot.Heights {
				if n != k {
					net -= mode.Competition[n] * float64(height)
				}
			}
			height, faintest := float64(shot.Heights[k]), m.faintestOver(floor, k)
			observed, _ := impliedNetGain(max(height, faintest), m.Spontaneous*gain)
			excess := observed - net
			if height < faintest {
				excess = min(excess, 0) // an unseen mode may lie any way below
			}
			corrected.Modes[k].Loss -= excess / (float64(len(shots)) + modelWeight)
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

// withUnlisted returns the model with a further mode, which has some height under a pattern. Nothing else is
// known of it. It is given the usual loss, and on that pattern's pixels a profile like those that the pattern pumps best.
func (m *Model) withUnlisted(pattern []uint8, height float64) *Model {
	var losses, margins []float64
	pump := levels(pattern)
	gain := make([]float64, len(pump))
	for _, mode := range m.Modes {
		losses = append(losses, mode.Loss)
		margins = append(margins, mode.Margin)
		lit := floats.MulTo(make([]float64, len(pump)), pump, mode.Gain)
		pumpedShare := share(floats.Sum(lit), floats.Sum(mode.Gain))
		floats.AddScaled(gain, math.Pow(pumpedShare, 4), lit)
	}
	unlisted := Mode{Gain: gain, Loss: max(statistic.Median(losses), height), Margin: statistic.Median(margins)}
	floats.Scale(share(unlisted.Loss+height, floats.Sum(gain)), gain)
	unlisted.Competition = make([]float64, len(m.Modes))

	wider := *m
	wider.Modes = append(slices.Clone(m.Modes), unlisted)
	for n := range wider.Modes {
		mode := &wider.Modes[n]
		mode.Competition = append(slices.Clone(mode.Competition), 0)
		mode.Competition[n] = 1
	}
	return &wider
}
