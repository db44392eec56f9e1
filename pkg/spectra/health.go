package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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
	h.Bleaching, h.BleachingError = a.bleaching(run)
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
