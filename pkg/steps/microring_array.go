package steps

import "github.com/laseflow/laseflow/pkg/h5"

// MicroringArray is a simulated laser, and goes wherever a [Device] does. Its fields are its truth, which
// is there for scoring and for figures: a step that learns about the laser only calls Shoot.
type MicroringArray struct {
	Wavelengths    []float64   `unit:"nm"` // [m], ascending, on a fresh sample under no pump
	Overlap        [][]float64 // [m, pixels], the share of a mode that a pixel's light reaches
	Gain           []float64   // [m], where pumped, over the mode's cavity loss
	Absorption     []float64   // [m], where dark, over the mode's cavity loss
	Competition    [][]float64 // [m, m], the drive that a row's mode loses to a unit of intensity in a column's
	PumpSaturation float64     // s in f → f·(1 + s)/(1 + s·f). At 0, gain is linear in the pump.

	Spectrometer Spectrometer
	Seed         int
	Brightness   float64 `unit:"counts"` // the height of a peak of unit intensity
	Background   float64 `unit:"counts"` // the dots' broad luminescence under uniform pump, at its top
	Jitter       float64 // the pump's relative standard deviation from shot to shot
	Drift        float64 `unit:"nm"` // of every mode, per thousand shots on a fresh sample
	Bleaching    float64 // the share of the gain lost, per thousand shots on a fresh sample

	CarrierShift   float64    `unit:"nm" added:""` // of a mode that the nominal pump covers whole
	ThermalShift   float64    `unit:"nm" added:""` // of every mode under the nominal uniform pump
	Chirp          float64    `unit:"nm" added:""` // the mean length of the tail of a line that takes all of its mode's gain
	Spontaneous    float64    `added:""`           // the spontaneous emission into a mode over its gain
	PartitionNoise float64    `added:""`           // the relative standard deviation of a lone mode's power
	CavityWidths   []float64  `unit:"nm" added:""` // [m], without gain or absorption
	Fields         ModeFields `added:""`

	X           []float64 `unit:"µm"` // [rings], each ring's centre along a row of pixels, from the outer corner of pixel [0, 0]
	Y           []float64 `unit:"µm"` // [rings], the same down the rows
	Diameters   []float64 `unit:"µm"` // [rings], to the middle of the waveguide
	RingWidth   float64   `unit:"µm"`
	Gaps        []float64 `unit:"nm"`
	Neighbours  [][]int   // [gaps, 2], the rings on either side of each gap
	PixelWidth  float64   `unit:"µm"`
	PixelHeight float64   `unit:"µm"`

	Profiles   h5.Array[float64] // [m, rows, cols], the share of each mode under each pixel
	RingShares [][]float64       // [m, rings], the share of each mode in each ring
	Simulated  bool              // always true

	Meter        bool         `added:""` // each shot has a reading of its pulse's energy
	GainSpectrum GainSpectrum `added:""`
}

// GainSpectrum is the net gain of a simulated device's quantum dots, over the median ring's loss.
type GainSpectrum struct {
	Axis   []float64   `unit:"nm"` // [points], across the gain band
	Levels []float64   // of the pump, from 0 to 1
	Gain   [][]float64 // [levels, points]
}

// AsMicroringArray gives the truth behind a [Device] that is simulated.
func (a MicroringArray) AsMicroringArray() MicroringArray { return a }

// ModeFields say how the pump mixes a simulated device's modes. They are empty where it does not.
type ModeFields struct {
	Amplitudes  [][]float64 // [m, resonances], signed; empty without reshaping
	Rings       []int       // [resonances], the ring that each belongs to
	RingOverlap [][]float64 // [rings, pixels], the share of a ring that a pixel's light reaches
}

// Spectrometer is a simulated device's grating and CCD.
type Spectrometer struct {
	First, Last float64 `unit:"nm"` // the wavelengths of the outermost points
	Points      int
	LineWidth   float64 `unit:"nm"`     // the full width at half maximum of its Gaussian line
	Saturation  float64 `unit:"counts"` // the most that a point can read
	Bias        float64 `unit:"counts"` // what a point reads in the dark
	ReadNoise   float64 `unit:"counts"` // a standard deviation
	CosmicRays  float64 // the share of frames that one strikes
}
