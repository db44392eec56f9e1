package spectra

import (
	"bytes"
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// MedianTry picks, of the shots that tried for a target, the one with the median SMSR, so that a
// cosmic ray in one does not count. Of two middle ones it takes the lower. Dropped shots are left
// out; if all were dropped, it returns the first and NaN.
func (a *Analysis) MedianTry(target []uint8, tries, dropped []int) (shot int, smsr float64) {
	ranked := slices.DeleteFunc(slices.Clone(tries), func(i int) bool { return slices.Contains(dropped, i) })
	if len(ranked) == 0 {
		return tries[0], math.NaN()
	}
	slices.SortStableFunc(ranked, func(i, j int) int { return cmp.Compare(a.Shots[i].SMSR(target), a.Shots[j].SMSR(target)) })
	shot = ranked[(len(ranked)-1)/2]
	return shot, a.Shots[shot].SMSR(target)
}

// MeanHeights gives each mode's mean power over some shots, but for those that were dropped. It is NaN if all were.
func (a *Analysis) MeanHeights(tries, dropped []int) []float64 {
	mean, count := make([]float64, len(a.Wavelengths)), 0.0
	for _, i := range tries {
		if slices.Contains(dropped, i) {
			continue
		}
		count++
		for m, height := range a.Shots[i].Heights {
			mean[m] += float64(height)
		}
	}
	floats.Scale(1/count, mean)
	return mean
}

// SMSRSummary says how well some targets were reached. Its fields are NaN where there are none.
type SMSRSummary struct {
	Best, Median float64 // dB
	From10dB     float64 // the share of the targets with an SMSR of at least 10 dB
}

// SummariseSMSR covers the targets of so many modes, but for those whose SMSR is NaN.
func SummariseSMSR(targets [][]uint8, smsr []float64, modes int) SMSRSummary {
	var ratios []float64
	reached := 0
	for t, target := range targets {
		if bytes.Count(target, []byte{1}) != modes || math.IsNaN(smsr[t]) {
			continue
		}
		ratios = append(ratios, smsr[t])
		if smsr[t] >= 10 {
			reached++
		}
	}
	if len(ratios) == 0 {
		return SMSRSummary{Best: math.NaN(), Median: math.NaN(), From10dB: math.NaN()}
	}
	return SMSRSummary{Best: slices.Max(ratios), Median: statistic.Median(ratios), From10dB: float64(reached) / float64(len(ratios))}
}
