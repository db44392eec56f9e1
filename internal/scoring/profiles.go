package scoring

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Chip is the truth about a microring array.
type Chip struct {
	Bench      *laser.Bench
	Rows, Cols int         // of the pump
	Profiles   [][]float64 // the share of each mode under each pixel
	RingShares [][]float64 // the share of each mode in each ring
	Diameter   float64     // of a ring, in µm
}

// ProfileScore says how close gain profiles are to the true ones.
type ProfileScore struct {
	Matching
	Cosines       []float64 // for each true mode, to its profile; 0 where Match is −1
	Median, Least float64   // of the cosines of the resolvable modes, where one that was not found counts as 0

	FSRPairs int     // pairs of modes found that are one supermode, a whole number of free spectral ranges apart
	FSRSeen  float64 // the share of them that are more alike than 95% of the other pairs; NaN without both sorts
}

// Profiles scores the gain profiles of the modes at some wavelengths, and the similarity that is claimed for each two.
func Profiles(ctx context.Context, chip Chip, wavelengths []float64, profiles, similarity [][]float64) (ProfileScore, error) {
	matching, err := chip.match(ctx, wavelengths)
	if err != nil {
		return ProfileScore{}, err
	}
	if matching.Found == 0 {
		return ProfileScore{}, errors.New("the profiles have none of this device's modes: score them on the device that they came from")
	}
	score := ProfileScore{Matching: matching, Cosines: make([]float64, len(matching.Match))}
	resolvable := make([]float64, matching.Resolvable-matching.Found) // starts with the zeros of those not found
	var twins, strangers []float64
	for mode, place := range matching.Match {
		if place < 0 {
			continue
		}
		score.Cosines[mode] = statistic.Cosine(chip.Profiles[mode], profiles[place])
		resolvable = append(resolvable, score.Cosines[mode])
		for other, otherPlace := range matching.Match[:mode] {
			switch {
			case otherPlace < 0:
			case chip.sameSupermode(mode, other):
				twins = append(twins, similarity[place][otherPlace])
			default:
				strangers = append(strangers, similarity[place][otherPlace])
			}
		}
	}
	score.Median = statistic.Median(resolvable)
	score.Least = slices.Min(resolvable)
	score.FSRPairs = len(twins)
	score.FSRSeen = shareStandingOut(twins, strangers)
	return score, nil
}

// match judges which modes are live, and where their lines stand, on patterns of its own.
func (c Chip) match(ctx context.Context, wavelengths []float64) (Matching, error) {
	pumps, err := pattern.Perlin{Rows: c.Rows, Cols: c.Cols, Scales: []float64{2, 3, 4, 6}}.Pumps(ctx, 2000)
	if err != nil {
		return Matching{}, err
	}
	lines, err := c.Bench.Lines(ctx, pumps, func(shot int) int { return shot })
	if err != nil {
		return Matching{}, err
	}
	return Match(wavelengths, c.Bench.MeanCentres(lines), c.Bench.Spectrometer.LineWidth, laser.LasingPowers(lines)), nil
}

// sameSupermode reports whether two modes live in the same rings, at different orders. Those
// of one order that share rings are split only by the coupling, which is far less than
// a free spectral range.
func (c Chip) sameSupermode(a, b int) bool {
	wavelengths := c.Bench.Wavelengths
	fsr := laser.FreeSpectralRange(wavelengths[a], c.Diameter)
	return math.Abs(wavelengths[a]-wavelengths[b]) > fsr/2 && statistic.Cosine(c.RingShares[a], c.RingShares[b]) > 0.9
}

// shareStandingOut is the share of the twins' similarities that lie above 95% of the strangers'.
func shareStandingOut(twins, strangers []float64) float64 {
	if len(twins) == 0 || len(strangers) == 0 {
		return math.NaN()
	}
	bar := slices.Sorted(slices.Values(strangers))[len(strangers)*95/100]
	above := 0
	for _, similarity := range twins {
		if similarity > bar {
			above++
		}
	}
	return float64(above) / float64(len(twins))
}
