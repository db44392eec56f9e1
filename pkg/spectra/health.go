package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/statistic"
)

// Health is what would spoil a model that is trained on a run.
type Health struct {
	Rates     []float64 // the share of the shots in which each mode lases
	Saturated float64   // the share of the shots in which a mode is clipped
	Unlisted  float64   // the share of the shots whose strongest line lases, and is no mode of the table
	Drift     float64   // nm, the farthest from the first reference, with its sign
	Bleaching float64   // the share of its light that the laser lost
	// BleachingError is its standard error, which comes of the patterns' variety.
	BleachingError float64
}

// Health sums up the run that was analysed.
func (a *Analysis) Health(run Run) Health {
	h := Health{Rates: make([]float64, len(a.Wavelengths))}
	h.Bleaching, h.BleachingError = a.bleaching(run.ReferenceShots)
	faintest := slices.Min(a.Limits)
	for i, r := range a.Shots {
		for m := range h.Rates {
			if a.Lases(i, m) {
				h.Rates[m]++
			}
		}
		if slices.Contains(r.Clipped, true) {
			h.Saturated++
		}
		if r.Other > faintest && r.Other > float64(slices.Max(r.Heights)) {
			h.Unlisted++
		}
	}
	n := float64(len(a.Shots))
	floats.Scale(1/n, h.Rates)
	h.Saturated, h.Unlisted = h.Saturated/n, h.Unlisted/n

	// The median of a stretch leaves out the jitter of single shots.
	var drifts []float64
	for stretch := range slices.Chunk(a.Shots, stretchLength) {
		drifts = drifts[:0]
		for _, r := range stretch {
			drifts = append(drifts, r.Drift)
		}
		if drift := statistic.Median(drifts); math.Abs(drift) > math.Abs(h.Drift) {
			h.Drift = drift
		}
	}
	return h
}

// bleaching comes from the trend in the shots' total power. That is precise, but
// follows any trend in the patterns too. The references are free of that, but few and
// subject to the pump's jitter. So where they span half of the run, they bound it.
// In a sweep the trend is the condition's, so only references can show a loss.
func (a *Analysis) bleaching(referenceShots []int) (loss, stdErr float64) {
	const jitter = 0.15
	stdErr = 1
	if !a.isSweep {
		loss, stdErr = a.loss(a.Shots, func(i int) int { return i })
	}
	if n := len(referenceShots); n >= 2 && 2*(referenceShots[n-1]-referenceShots[0]) >= len(a.Shots) {
		bound, _ := a.loss(a.References, func(i int) int { return referenceShots[i] })
		loss, stdErr = min(max(loss, bound-jitter), bound+jitter), min(stdErr, jitter/2)
	}
	return loss, stdErr
}

// loss is the share by which a straight line through the readings' total power falls over the run.
func (a *Analysis) loss(readings []Reading, shotsBefore func(i int) int) (loss, stdErr float64) {
	times, totals := make([]float64, len(readings)), make([]float64, len(readings))
	for i, r := range readings {
		times[i] = float64(shotsBefore(i)) / float64(len(a.Shots))
		totals[i] = r.Total
	}
	start, slope := stat.LinearRegression(times, totals, nil, false)
	if !(start > 0) {
		return 0, 0
	}
	scatter := max(stat.Variance(totals, nil)-slope*slope*stat.Variance(times, nil), 0)
	return min(-slope/start, 1), math.Sqrt(12*scatter/float64(len(totals))) / start
}
