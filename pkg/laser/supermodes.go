package laser

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"
)

// The guided mode of the SiN/quantum dot/SiN stack, at the middle of the gain band.
// The group index gives a 10 µm ring a free spectral range of 6.5 nm at 628 nm.
const (
	effectiveIndex = 1.70
	groupIndex     = 1.93
)

// maxResonances bounds the coupled-mode matrix, whose eigenvectors cost its size cubed.
const maxResonances = 2000

// resonance is one whispering-gallery mode of one ring alone.
type resonance struct {
	ring       int
	wavelength float64
}

// supermode is an eigenmode of the coupled rings.
type supermode struct {
	wavelength float64
	rings      []float64   // the share of its energy in each ring
	basis      []resonance // the same for every mode
	amplitudes []float64   // in each of those
}

// FreeSpectralRange is λ²/(n_g·πD) in nm, at a wavelength in nm and for a ring's diameter in µm.
func FreeSpectralRange(wavelength, diameter float64) float64 {
	return wavelength * wavelength / (groupIndex * math.Pi * 1000 * diameter)
}

// FreeSpectralRange is that of the mean ring in the middle of the gain band.
func (a Array) FreeSpectralRange() float64 { return FreeSpectralRange(a.centre(), a.Diameter) }

func (a Array) centre() float64 { return (a.BandStart + a.BandEnd) / 2 }

// coupling is the shift in nm that two rings in tune give each other. The field
// that crosses a gap falls off as the evanescent tail does, over λ/(2π√(n² − 1)).
func (a Array) coupling(gap float64) float64 {
	tail := a.centre() / (2 * math.Pi * math.Sqrt(effectiveIndex*effectiveIndex-1))
	return a.Coupling * math.Exp(-gap/tail) * a.FreeSpectralRange() / (2 * math.Pi)
}

// resonances solves order·λ = n(λ)·πD with n linear in λ, in the gain band and as
// far outside it as coupling reaches.
func (a Array) resonances(diameters []float64) ([]resonance, error) {
	margin := 4 * a.coupling(0)
	var found []resonance
	for ring, diameter := range diameters {
		length := math.Pi * 1000 * diameter
		dispersion := (groupIndex - effectiveIndex) * length / a.centre()
		for order := math.Ceil(groupIndex*length/(a.BandEnd+margin) - dispersion); ; order++ {
			wavelength := groupIndex * length / (order + dispersion)
			if wavelength < a.BandStart-margin {
				break
			}
			if len(found) == maxResonances {
				return nil, fmt.Errorf("the rings have more than %d resonances in the gain band: use fewer or smaller rings, or a narrower band", maxResonances)
			}
			found = append(found, resonance{ring, wavelength})
		}
	}
	if len(found) == 0 {
		return nil, errors.New("no ring has a resonance in the gain band: widen the band")
	}
	return found, nil
}

// supermodes diagonalises the coupled-mode matrix, which has the rings' resonances
// on its diagonal and the couplings between neighbours off it. They come by ascending wavelength.
func (a Array) supermodes(l Layout) ([]supermode, error) {
	basis, err := a.resonances(l.Diameters)
	if err != nil {
		return nil, err
	}
	matrix := mat.NewSymDense(len(basis), nil)
	ofRing := make([][]int, len(l.Diameters))
	for i, r := range basis {
		matrix.SetSym(i, i, r.wavelength-a.centre())
		ofRing[r.ring] = append(ofRing[r.ring], i)
	}
	for g, pair := range l.Neighbours {
		for _, i := range ofRing[pair[0]] {
			for _, j := range ofRing[pair[1]] {
				matrix.SetSym(i, j, a.coupling(l.Gaps[g]))
			}
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(matrix, true) {
		return nil, errors.New("the coupled-mode matrix could not be diagonalised: try another seed")
	}
	vectors := eigen.RawQ()
	modes := make([]supermode, len(basis))
	for m, detuning := range eigen.RawValues() {
		modes[m] = supermode{a.centre() + detuning, make([]float64, len(l.Diameters)), basis, mat.Col(nil, m, vectors)}
		for i, r := range basis {
			modes[m].rings[r.ring] += vectors.At(i, m) * vectors.At(i, m)
		}
	}
	return modes, nil
}
