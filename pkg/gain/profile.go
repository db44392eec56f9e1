package gain

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// FromProfiles is the obvious pattern for some modes: it pumps their profiles, each scaled to a peak of 1, and knows
// nothing of the other modes that lie there. With two levels, it lights the pixels over a tenth of a peak.
func FromProfiles(profiles [][]float64, levels int) pattern.Pump {
	const lit = 0.1
	pump := make([]float64, len(profiles[0]))
	for _, profile := range profiles {
		peak := max(slices.Max(profile), 0)
		for j, gain := range profile {
			pump[j] = max(pump[j], share(gain, peak))
		}
	}
	if levels <= 2 {
		return pumpOf(pump).Above(lit).Pump()
	}
	return pumpOf(pump).Rounded(levels)
}

// RoughProfiles gives, for each mode, how much more each pixel was pumped when it lased than on average.
// Under random patterns that is a blurred profile, and needs no model.
func RoughProfiles(pumps []pattern.Pump, labels [][]uint8) [][]float64 {
	mean := make([]float64, pumps[0].Len())
	profiles, counts := matrix[float64](len(labels[0]), len(mean)), make([]float64, len(labels[0]))
	for i, pump := range pumps {
		pump.AddTo(mean)
		for m, lased := range labels[i] {
			if lased != 0 {
				pump.AddTo(profiles[m])
				counts[m]++
			}
		}
	}
	for m, profile := range profiles {
		floats.AddScaled(profile, -counts[m]/float64(len(pumps)), mean)
	}
	return profiles
}

// Size is about how many pixels a profile covers: the participation ratio (Σw)²/Σw² of its positive part.
func Size(profile []float64) float64 {
	var sum, squares float64
	for _, gain := range profile {
		sum += max(gain, 0)
		squares += square(max(gain, 0))
	}
	return share(sum*sum, squares)
}
