package steps

import (
	"github.com/laseflow/laseflow/pkg/h5"
)

// GainModel gives each mode's height under a pattern p at the usual power, as the laser stood at shot Age:
//
//	Gₘ = Profilesₘ·p·(1 + s)/(1 + s·fₘ)
//	Iₘ = Gₘ − Lossₘ − Σₙ Competitionₘₙ Iₙ + β·Gₘ/Iₘ   (n ≠ m, Iₘ ≥ 0)
//
// where fₘ is the share of the profile that p pumps, s is PumpSaturation, and β is SpontaneousEmission.
// It goes wherever a [Designer] or [Profiles] do. Its profiles are in counts.
type GainModel struct {
	Profiles
	Uncertainty h5.Array[float64] `unit:"counts"` // [m, rows, cols], a standard deviation of Profiles
	Loss        []float64         `unit:"counts"` // [m]
	Thresholds  []float64         // [m], the share of its gain under uniform pump at which a mode lases when alone
	Competition h5.Array[float64] // [m, m], with 1 on the diagonal
	Bleaching   []float64         // [m]; with each shot, a profile falls by the factor exp(−Bleaching)
	Noise       []float64         `unit:"counts"` // [m], the error of the heights beside jitter and scatter
	Margin      []float64         `unit:"counts"` // [m], how far off a mode may be under a new pattern
	Limit       []float64         `unit:"counts"` // [m], the least height that counts as lasing
	Jitter      float64           // the pump's relative standard deviation from shot to shot, beside ReadJitter
	Age         int
	Shots       FittedShots

	// Scatter of a mode (share): each mode's own relative standard deviation from shot to shot.
	Scatter             float64 `metric:"" added:""`
	SpontaneousEmission float64 `unit:"counts" added:""` // β; at 0, thresholds are sharp

	// Pump saturation (dimensionless): the model's s, above 0 where peak heights bend down with the pump, and below 0 where they bend up.
	PumpSaturation            float64 `metric:""`
	PumpSaturationUncertainty float64 // a standard deviation

	Usual         UsualConditions `added:""`
	PowerResponse float64         `added:"1"` // κ: at P times the usual power, G is 1 + κ·(P − 1) times as high
	ReadJitter    float64         `added:""`  // the relative standard deviation of the pulse energy's readings

	NodeSpacing float64 `added:"1"` // pixels between the nodes at which the profiles were fitted

	// Uncertainty of the profiles (share): that of the median mode's gain profile, over the profile's own size.
	ProfileUncertainty float64 `metric:"" added:"NaN"`

	// Error of the peak heights (share): the mean absolute error over the mean height, in shots that the model never saw.
	HeightError float64 `metric:"test"`
	// Least possible error (share): what the laser's own jitter and scatter would leave of that error if the model were exact.
	LeastHeightError float64 `metric:"test" added:"NaN"`
	// Test accuracy (share): the modes' on/off labels that the gain model predicts, in shots that it never saw.
	Accuracy float64 `metric:"test"`
	// Test accuracy of the spectral network (share): the same measure for the network that was given to compare with; NaN without one.
	SNAccuracy float64 `metric:"test" name:"sn_accuracy"`
	MacroF1    float64 `name:"macro_f1"`
	SNMacroF1  float64 `name:"sn_macro_f1"`

	// On the validation shots, before the model learnt from them too. Errors are as HeightError.
	Regularisation   float64
	Regularisations  []float64 // that were tried
	ValidationErrors []float64 // under each of them
	// Validation error (share): the error of the peak heights on the validation shots, before the model learnt from those too.
	ValidationError float64 `metric:""`
	ErrorAtHalf     float64 // from half of the training shots
	// Gain from twice the shots (share): the part of the error that twice as many shots should remove.
	MoreShotsGain float64   `metric:""`
	Stability     []float64 `added:""` // [m], about the cosine between each profile and the truth, as other fits show it
}

// FittedShots are the training and validation shots, to which refine-patterns adds its own.
type FittedShots struct {
	Pumps
	Intensities h5.Array[float32] `unit:"counts"` // [n, m]
	Saturated   h5.Array[uint8]   // [n, m]
	Age         []int             // [n], the shots that came before each
	ExtraPower  []float64         `added:""` // [n], the share by which each pulse was stronger than usual
}

// UsualConditions are those for which a gain model holds, in the units of the shots' conditions. One that is unknown is 0.
type UsualConditions struct {
	Power, Exposure, PulseEnergy float64
	MeterBehind                  bool // the meter reads in proportion to the pattern's mean level
}

// RegisteredModel is a gain model for a sample that has moved, and goes wherever a [GainModel] does.
// Its terms hold where the sample now lies. Its shots are as the sample would have seen them where it first lay.
type RegisteredModel struct {
	GainModel
	Placement
	// Error after the move (share): the error of the peak heights on the shots that found the new placement.
	FreshHeightError float64   `metric:""`
	UnderPump        []float64 // [m], the share of each profile that the pump still reaches
	AddedShots       int       // how many of its shots, at the end, came from registering
	FirstFitted      GainTerms // where the sample first lay
}

// Placement is how a sample lies, against how it lay before.
type Placement struct {
	// Shift across the rows: how far the sample has moved towards the pump's later rows.
	ShiftRows float64 `metric:"" unit:"pixels"`
	// Shift across the columns: how far the sample has moved towards the pump's later columns.
	ShiftCols float64 `metric:"" unit:"pixels"`
	// Turn of the sample: anticlockwise, about the middle of the grid.
	Turn       float64 `metric:"" unit:"degrees"`
	ExtraPower float64 // the share by which the pump seems stronger
	ExtraLight float64 // the share by which more light is collected
}

// GainTerms are those datasets of a [GainModel] that a placement changes.
type GainTerms struct {
	Profiles, Uncertainty h5.Array[float64] `unit:"counts"`
	Loss, Noise, Margin   []float64         `unit:"counts"`
	SpontaneousEmission   float64           `unit:"counts"`
}

// AnyGainModel is a [GainModel] or a [RegisteredModel].
type AnyGainModel interface {
	Predictor
	AsRegistered() RegisteredModel
}

// AsRegistered gives the model for a sample that has not moved.
func (g GainModel) AsRegistered() RegisteredModel {
	return RegisteredModel{GainModel: g, FirstFitted: GainTerms{
		Profiles: g.Profiles.Profiles, Uncertainty: g.Uncertainty,
		Loss: g.Loss, Noise: g.Noise, Margin: g.Margin, SpontaneousEmission: g.SpontaneousEmission,
	}}
}

// AsRegistered gives the model itself.
func (r RegisteredModel) AsRegistered() RegisteredModel { return r }

// Scope says what the model knows of its laser.
func (g GainModel) Scope() DesignScope {
	return DesignScope{Wavelengths: g.Wavelengths, Rows: g.Uncertainty.Shape[1], Cols: g.Uncertainty.Shape[2], Origin: g.Origin}
}
