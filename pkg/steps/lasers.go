package steps

import (
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Patterns are pump patterns, binary or grey.
type Patterns struct{ Pumps }

// Shots are raw spectra with the patterns that pumped them and the conditions under which they were taken.
type Shots struct {
	Pumps
	Settings       map[string]float64   `added:""`      // what the instrument was asked to set for the references, and for the shots but for what was swept
	Ranges         map[string]Range     `added:""`      // of each setting that the instrument has; the other conditions are its readings
	Conditions     map[string][]float64 `added:""`      // [n] each: what was set or read in each shot, such as a current
	Spectra        h5.Array[float32]    `unit:"counts"` // [n, points]
	Axis           []float64            `unit:"nm"`
	References     h5.Array[float32]    `unit:"counts"` // [r, points], under full illumination
	ReferenceShots []int                // how many of the n shots came before each reference
	Saturation     float64              `unit:"counts"` // 0 where unknown
	Simulated      bool
	Parts          Parts `added:""` // empty but for joined shots
}

// Parts are the runs that some shots were joined from.
type Parts struct {
	Starts []int     // [parts], how many shots came before each
	Shifts []float64 `unit:"nm"` // [parts], by which its lines were moved back
}

// Evidence makes shots [task.Evidence].
func (Shots) Evidence() {}

// Origin travels with everything that is derived from shots, so that a later
// measurement can align to the first, and a simulated device can be as old as it should be.
type Origin struct {
	Axis      []float64 `unit:"nm"`     // ascending
	Reference []float32 `unit:"counts"` // the first reference spectrum, raw; empty if the run had none
	LineWidth float64   `unit:"nm"`     // full width at half maximum
	Shots     int       // fired so far
	Drift     float64   `unit:"nm"` // of the lines since the first reference, when they were last seen
	Simulated bool

	Settings   map[string]float64 `added:""`               // of the instrument, as the references were taken; later shots ask for the same
	Ranges     map[string]Range   `added:""`               // of each setting that the instrument has
	Saturation float64            `unit:"counts" added:""` // the level at which the detector clips; 0 where unknown

	// The background's variance is linear in the lit share of a pattern, between these two.

	DarkNoise float64 `unit:"counts" added:""` // the standard deviation of the background under no pump; 0 where unknown
	LitNoise  float64 `unit:"counts" added:""` // the standard deviation of the background under uniform pump; 0 where unknown

	Lines LineMotion `added:""` // empty where the lines are known only by their wavelengths
}

// LineMotion is how a laser's lines look and move with the pump. Its first row is the usual line, and each other row a tracked one.
//
// With x a line's area over AreaScale, a trend [a, b, c, s, g] has the mean a + b·x + c·x/(1 + x), and scatters by s + g·x.
type LineMotion struct {
	Centre     [][5]float64 `unit:"nm"` // [lines, 5], a trend each
	LogWidth   [][5]float64 // [lines, 5], of the width in nm
	Skew       [][5]float64 // [lines, 5]
	Rate       []float64    // [lines], the share of the shots in which it is seen
	Area       []float64    // [lines], its mean height times width in those
	Wavelength []float64    `unit:"nm"` // [lines], its mean centre in those
	AreaScale  float64
	// [2, 3]: the shift that all lines share follows the lit share of the pattern, and their total x.
	// Each row is that value's mean, the slope in nm, and the slope's standard deviation.
	Responses [][3]float64
	Lorentz   float64 // the Lorentzian share of the line shape
	Misfit    float64 // the share of a line's height by which that shape misses it
}

// The roles of a shot.
const (
	RoleTraining uint8 = iota
	RoleValidation
	RoleTest
)

// Modes say which modes lased in each shot, and how strongly.
type Modes struct {
	Wavelengths []float64 `unit:"nm"` // [m], ascending: where each line usually stands when it lases, less the drift since the first reference
	Pumps
	Conditions  map[string][]float64 `added:""` // [n] each, as in the shots
	Labels      h5.Array[uint8]      // [n, m] of 0 and 1
	Intensities h5.Array[float32]    `unit:"counts"`      // [n, m], the mode's power: its line's area, as the height of a line of the usual width; 0 where it is not seen
	Centres     h5.Array[float32]    `unit:"nm" added:""` // [n, m], where each line stood in that shot; NaN where it is not seen
	Widths      h5.Array[float32]    `unit:"nm" added:""` // [n, m], each line's full width at half maximum; NaN where it is not seen
	Saturated   h5.Array[uint8]      // [n, m]; 1 where the detector clipped the peak
	Limit       []float64            `unit:"counts"` // [m], the power from which a mode is labelled 1
	Role        []uint8              // [n]: 0 training, 1 validation, 2 test
	Age         []int                `added:""` // [n], how many shots were fired before each, dropped frames included
	Origin      Origin

	Drift          []float64         `unit:"nm"`     // [n], of each shot's lines since the first reference, apart from what the pump does
	References     h5.Array[float32] `unit:"counts"` // [r, points], raw, along Origin.Axis
	ReferenceShots []int             // [r], how many shots came before each
	ReferenceDrift []float64         `unit:"nm"` // [r]; Origin.Axis less this is the corrected axis
	Health
	// Every shot's spectrum as a row of an image, with the lines that belong to a mode tinted.
	Outputs []task.Output `added:"" preview:""`
}

// AgeOf is how many shots were fired before a row's. A file without ages had them in its rows' numbers.
func (m Modes) AgeOf(row int) int {
	if len(m.Age) == 0 {
		return row
	}
	return m.Age[row]
}

// Health is what a user should know about shots before training on them.
type Health struct {
	// Modes found (modes): the distinct lasing lines in all the spectra.
	ModeCount int `metric:"" name:"modes"`
	// Rare modes (modes): those that lase in under 1% of the shots, and so are hard to learn.
	RareModes int `metric:""`
	// Constant modes (modes): those that lase in over 99% of the shots, and so are hard to switch off.
	ConstantModes int `metric:""`
	// Largest drift: the furthest that the spectrum moved during the run, with its sign.
	LargestDrift float64 `metric:"" name:"drift_nm" unit:"nm"`
	// Bleaching (share): the light that the sample lost over the run.
	Bleaching float64 `metric:""`
	// Error of the bleaching (share): one standard deviation, which is 100% where the run cannot show any.
	BleachingError float64 `metric:"" added:"NaN"`
	// Saturated shots (share): those in which the detector clipped a peak.
	SaturatedShare float64 `metric:""`
	// Light explained (share): the part of all the lines' light that belongs to the modes found.
	Explained float64 `metric:"" added:"NaN"`
}

// Profiles are the modes' spatial gain profiles.
type Profiles struct {
	Wavelengths []float64         `unit:"nm"`
	Profiles    h5.Array[float64] // [m, rows, cols]
	Similarity  h5.Array[float64] // [m, m], the cosine between profiles
	Origin      Origin
}

// Profiled is a result with gain profiles: [Profiles] or a [GainModel].
type Profiled interface{ AsProfiles() Profiles }

// AsProfiles gives the profiles, also of a result that embeds them.
func (p Profiles) AsProfiles() Profiles { return p }

// AsPumps gives a pattern for each mode, which lights its profile wherever that is over a tenth of its peak.
func (p Profiles) AsPumps() Pumps {
	patterns := h5.NewArray[uint8](p.Profiles.Shape...)
	for m, profile := range p.Profiles.Rows() {
		edge := max(slices.Max(profile), 0) / 10
		for j, gain := range profile {
			if gain > edge {
				patterns.Row(m)[j] = 1
			}
		}
	}
	return Pumps{Patterns: patterns}
}
