package steps

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Lattice is an array of nanolasers: any cavities, joined by any bonds. Its rates share one unit.
// A mode of frequency f has the wavelength Wavelength − f·Unit.
type Lattice struct {
	Shape string // rectangle, chain, ring, honeycomb or file

	Detunings    []float64 // [cavities]: each one's own frequency
	Losses       []float64 // [cavities]: the rate at which its field decays
	Efficiencies []float64 // [cavities]: the gain that it takes from a unit of pump
	From, To     []int     // [bonds]: the two cavities, counted from 0
	Couplings    []float64 // [bonds]
	Numbers      []int     `added:""` // [cavities]: what the user's tables call each; empty where there were none

	X, Y       []float64 // [cavities]: where figures draw each, with y downwards
	Rows, Cols int       // of a pump pattern
	Pixels     []int     // [cavities]: the pixel of a pattern that pumps each, counted row by row from 0

	Wavelength  float64   `unit:"nm"` // of zero frequency
	Unit        float64   `unit:"nm"` // the span of wavelengths that a rate of 1 stands for
	TimeUnit    float64   `unit:"ps"` // the time that the inverse of that rate stands for
	Wavelengths []float64 `unit:"nm"` // [cavities]: the detunings again, as each cavity's own wavelength
	Q           []float64 // [cavities]: the losses again, as quality factors

	Symmetric bool // it has two sublattices and no detuning, so its zero modes are protected
}

// Cavities is the number of cavities.
func (l Lattice) Cavities() int { return len(l.Detunings) }

// Number is what the user's tables call a cavity, or else its place from 0.
func (l Lattice) Number(cavity int) int {
	if len(l.Numbers) != l.Cavities() {
		return cavity
	}
	return l.Numbers[cavity]
}

// Pattern places a value for each cavity on its pixel. A pixel that pumps no cavity is 0.
func (l Lattice) Pattern(values []float64) []float64 {
	pattern := make([]float64, l.Rows*l.Cols)
	for j, pixel := range l.Pixels {
		pattern[pixel] = values[j]
	}
	return pattern
}

// AsLattice gives the lattice itself.
func (l Lattice) AsLattice() Lattice { return l }

// AnyLattice is a [Lattice] as it was designed, as a [Calibration] found it, or as a [NanolaserChip] truly is.
type AnyLattice interface{ AsLattice() Lattice }

// Calibration is a lattice as one chip was made, by a fit to that chip's spectra.
type Calibration struct {
	Lattice

	DetuningErrors   []float64 // [cavities], standard uncertainties
	LossErrors       []float64 // [cavities]
	EfficiencyErrors []float64 // [cavities], of each over their geometric mean, which is the design's
	CouplingErrors   []float64 // [bonds]

	// Shots used (shots): how many the calibration fired, references included.
	Shots int `metric:""`
	// Scatter of the detunings (lattice units): the root mean square of the cavities' departures from their designed frequencies.
	DetuningScatter float64 `metric:""`
	// Uncertainty of the detunings (lattice units): the root mean square of their standard uncertainties.
	DetuningUncertainty float64 `metric:""`
	// Misfit (dimensionless): the typical residual over the detector's noise, which is near 1 where the model holds.
	Misfit float64 `metric:""`

	Settings   map[string]float64 // of the instrument, as given or chosen
	UsedGain   bool               // the instrument gave the reading `gain`
	PumpNoise  float64            // the relative standard deviation of a cavity's own pump, from shot to shot
	Resolution float64            `unit:"nm"` // the width of the spectrometer's Lorentzian at half its height
	Misfits    []float64          // after each step of the fit

	Probes   [][]float64 // [n, cavities]: the levels that were shown
	Axis     []float64   `unit:"nm"`     // [bins], each of a few pixels
	Measured [][]float64 `unit:"counts"` // [n, bins]
	Fitted   [][]float64 `unit:"counts"` // [n, bins]
	Noise    [][]float64 `unit:"counts"` // [n, bins]: the standard deviation of what was measured; infinite where it was clipped

	Simulated bool
	Outputs   []task.Output // "/cavities.csv" and "/bonds.csv", which the kind lattice reads
}

// Observed makes a calibration a [task.Observation].
func (c Calibration) Observed() bool { return !c.Simulated }

// NanolaserChip is a simulated chip under a pump and a spectrometer, and goes wherever a [Device] does.
// Its lattice is the truth.
type NanolaserChip struct {
	Lattice
	Seed       int
	Levels     int       // of the modulator
	PumpNoise  float64   // the relative standard deviation of each cavity's pump
	ReadsGain  bool      // the shots have the reading `gain`
	GainNoise  float64   // the relative standard deviation of that reading
	Axis       []float64 `unit:"nm"`
	Resolution float64   `unit:"nm"`     // full width at half maximum
	Brightness float64   `unit:"counts"` // for a spectral density of 1/γ, at an exposure of 1
	Bias       float64   `unit:"counts"`
	ReadNoise  float64   `unit:"counts"`
	Saturation float64   `unit:"counts"`
	Simulated  bool      // always
}

// Fired are pumps that a chip was shown, with the line that lased for each.
type Fired struct {
	Lasing    []float64         // [n]: that line's frequency, in the lattice's unit; NaN where the spectrum is dark
	Axis      []float64         `unit:"nm"`
	Spectra   h5.Array[float32] `unit:"counts"` // [n, points], raw
	Simulated bool              // the device is
}
