package lattice

import "math"

// Scale relates a lattice's rates to wavelengths. An array spans so little of its wavelength
// that the relation is taken as linear: the frequency f lies at Wavelength − f·Unit.
type Scale struct {
	Wavelength float64 // λ, that of zero frequency, in nm
	Unit       float64 // the span of wavelengths that a rate of 1 stands for, in nm
}

// ScaleOf returns the scale on which a cavity of loss γ has the quality factor Q. Its line is then
// Δλ = λ/Q wide at half its height, and that is 2γ.
func ScaleOf(wavelength, q, gamma float64) Scale {
	return Scale{Wavelength: wavelength, Unit: wavelength / (2 * q * gamma)}
}

// WavelengthOf is the wavelength of a frequency, in nm.
func (s Scale) WavelengthOf(frequency float64) float64 { return s.Wavelength - frequency*s.Unit }

// FrequencyOf is the frequency of a wavelength in nm.
func (s Scale) FrequencyOf(wavelength float64) float64 { return (s.Wavelength - wavelength) / s.Unit }

// QualityOf is the quality factor of a cavity with the given loss.
func (s Scale) QualityOf(loss float64) float64 { return s.Wavelength / (2 * loss * s.Unit) }

// LossOf is the loss of a cavity with the given quality factor.
func (s Scale) LossOf(q float64) float64 { return s.Wavelength / (2 * q * s.Unit) }

// Time is the model's unit of time in ps, λ²/(2πc·Unit). For γ = 0.2 it is the paper's T = 0.2λ²/(πcΔλ).
func (s Scale) Time() float64 {
	const lightSpeed = 299792.458 // nm/ps
	return s.Wavelength * s.Wavelength / (2 * math.Pi * lightSpeed * s.Unit)
}
