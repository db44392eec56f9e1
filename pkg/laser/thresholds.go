package laser

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// What the paper does not state of its material.
const (
	lossDisorder       = 1.0  // the standard deviation of the logarithm of a ring's scattering loss
	collectionDisorder = 0.3  // the same, of the share of a mode's light that reaches the spectrometer
	absorption         = 0.25 // of unpumped dots, over the median ring's loss
	holeWidth          = 10.0 // nm, the half width of the hole that a mode burns in the gain spectrum
)

// distinct is how far apart, in nm, the paper's spectrometer shows two peaks as two: twice its resolution.
const distinct = 0.1

// candidate is a supermode that the pump can drive. Rates are over the median ring's loss.
type candidate struct {
	supermode
	gain    float64 // at its wavelength, over that at the band's middle
	covered float64 // its share under the pump's grid
	loss    float64
}

// threshold is the uniform pump at which the mode would lase alone.
func (c candidate) threshold() float64 {
	return (c.loss + absorption*(1-c.covered)) / (c.gain * c.covered)
}

// gainShape is the gain at a wavelength over that at the band's middle. The band has a flat top.
func (a Array) gainShape(wavelength float64) float64 {
	return 1 - math.Pow(2*(wavelength-a.centre())/(a.BandEnd-a.BandStart), 6)
}

// candidates keeps the supermodes that lie under the pump and in the gain band.
func (a Array) candidates(modes []supermode, prints []footprint) []candidate {
	ringCovered := make([]float64, len(prints))
	for ring, footprint := range prints {
		ringCovered[ring] = floats.Sum(footprint.shares)
	}
	var found []candidate
	for _, mode := range modes {
		gain := a.gainShape(mode.wavelength)
		if covered := floats.Dot(mode.rings, ringCovered); gain > 0 && covered > 0.01 {
			found = append(found, candidate{supermode: mode, gain: gain, covered: covered})
		}
	}
	return found
}

// etch draws one chip's losses, and returns its modes of lowest threshold, all but their Overlap.
func (a Array) etch(candidates []candidate, random *rand.Rand) (Modes, []candidate) {
	losses, ranked := ringLosses(a.Rings*a.Rings, random), slices.Clone(candidates)
	for i := range ranked {
		ranked[i].loss = floats.Dot(ranked[i].rings, losses)
	}
	slices.SortStableFunc(ranked, func(p, q candidate) int { return cmp.Compare(p.threshold(), q.threshold()) })
	const wellAbove = 3 // times the lowest threshold, where no mode is left out
	pump, kept := a.Pump*wellAbove*ranked[0].threshold(), ranked
	if len(ranked) > a.Modes {
		pump, kept = a.Pump*ranked[a.Modes].threshold(), ranked[:a.Modes]
	}
	slices.SortStableFunc(kept, func(p, q candidate) int { return cmp.Compare(p.wavelength, q.wavelength) })

	modes := Modes{Competition: competition(kept, random), PumpSaturation: a.PumpSaturation}
	for _, mode := range kept {
		modes.Wavelengths = append(modes.Wavelengths, mode.wavelength)
		modes.Gain = append(modes.Gain, pump*mode.gain/mode.loss)
		modes.Absorption = append(modes.Absorption, absorption/mode.loss)
	}
	return modes, kept
}

// distinctPeaks counts the peaks under uniform pump.
func distinctPeaks(modes Modes, kept []candidate) (int, error) {
	drive, intensities := make([]float64, len(kept)), make([]float64, len(kept))
	for m, mode := range kept {
		drive[m] = modes.drive(m, mode.covered, 1)
	}
	err := NewCompetition(modes.Competition).Solve(intensities, drive)
	peaks, last := 0, math.Inf(-1)
	for m, wavelength := range modes.Wavelengths {
		if intensities[m] > 0 {
			if wavelength-last >= distinct {
				peaks++
			}
			last = wavelength
		}
	}
	return peaks, err
}

// ringLosses deals the quantiles of a log-normal distribution out to the rings,
// so that seeds differ in where the good rings lie and not in how good they are.
func ringLosses(rings int, random *rand.Rand) []float64 {
	losses := make([]float64, rings)
	for ring, rank := range random.Perm(rings) {
		losses[ring] = distuv.LogNormal{Sigma: lossDisorder}.Quantile((float64(rank) + 0.5) / float64(rings))
	}
	return losses
}

// competition is Tₘₙ = ∫|ψₘ|²|ψₙ|² over the light that mode n sends to the
// spectrometer per photon. Two standing waves in one ring saturate each other 2/3
// as much as themselves, and less again by the Lorentzian of their spectral distance.
// T is positive definite but for its columns' scale, so the steady state is unique.
func competition(modes []candidate, random *rand.Rand) [][]float64 {
	emission := make([]float64, len(modes))
	for n, mode := range modes {
		emission[n] = mode.loss * math.Exp(collectionDisorder*random.NormFloat64())
	}
	t := make([][]float64, len(modes))
	for m, mode := range modes {
		t[m] = make([]float64, len(modes))
		for n, other := range modes {
			t[m][n] = floats.Dot(mode.rings, other.rings) / emission[n]
			if m != n {
				t[m][n] *= crossSaturation(mode.wavelength - other.wavelength)
			}
		}
	}
	return t
}

// crossSaturation is how much two modes in one place saturate each other, over how much each saturates itself.
func crossSaturation(nmApart float64) float64 {
	distance := nmApart / holeWidth
	return 2.0 / 3 / (1 + distance*distance)
}
