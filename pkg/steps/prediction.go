package steps

import "github.com/laseflow/laseflow/pkg/h5"

// Predictor is a model that says which modes lase under a pattern: a [GainModel], a [RegisteredModel] or an [SN].
type Predictor interface{ Scope() DesignScope }

// Scope says what the network knows of its laser.
func (n SN) Scope() DesignScope {
	return DesignScope{Wavelengths: n.Wavelengths, Rows: n.Rows, Cols: n.Cols, Origin: n.Origin}
}

// Prediction is what a model expects of some patterns.
type Prediction struct {
	Wavelengths []float64 `unit:"nm"` // [m]
	Pumps
	Intensities h5.Array[float32] // [n, m]: from a gain model each mode's power in counts, and from an SN the probability that it lases
	Labels      h5.Array[uint8]   // [n, m]; 1 where the mode should lase
	Axis        []float64         `unit:"nm"`
	Spectra     h5.Array[float32] // [n, points], the lines at those intensities, with no background, noise or drift
	Origin      Origin

	// Modes predicted to lase (modes): the mean over the patterns.
	MeanModes float64 `metric:""`

	// The model holds (dimensionless): 1 if it still describes the laser, and 0 if not; NaN unless the patterns came with their shots.
	Holds float64 `metric:""`
	// Accuracy on these shots (share): the modes' on/off labels that the model predicts.
	Accuracy float64 `metric:""`
	// Error of the peak heights (share): the mean absolute error over the mean height, on these shots; NaN for an SN.
	HeightError float64 `metric:""`
	// Movement of the sample: how far it has moved under the pump; 0 if it has not clearly done so.
	Shift    float64           `metric:"" unit:"pixels"`
	Measured h5.Array[float32] `unit:"counts"` // [n, m], the powers in those shots
}

// Comparison sets the modes of two days or chips side by side. Its datasets have a row for each mode
// of either, and are NaN where a mode or a number is missing.
type Comparison struct {
	FirstWavelengths  []float64 `unit:"nm"`
	SecondWavelengths []float64 `unit:"nm"`
	FirstThresholds   []float64 // the share of its gain under uniform pump at which a mode lases when alone
	SecondThresholds  []float64
	Cosines           []float64 // between the two profiles, once any move of the sample is taken out

	// Modes of the first (modes): how many the first model has.
	FirstModes int `metric:""`
	// Modes of the second (modes): how many the second model has.
	SecondModes int `metric:""`
	// Shared modes (modes): those that both models have.
	SharedModes int `metric:""`
	// Drift between the two: the median shift in wavelength of the shared modes.
	Drift float64 `metric:"" name:"drift_nm" unit:"nm"`
	// Likeness of the profiles (dimensionless): the median cosine over the shared modes, where 1 is the same shape in both models.
	Cosine float64 `metric:"" name:"profile_cosine_median"`
	// Rise of the thresholds (share): by how much the median threshold is higher in the second model.
	ThresholdChange float64 `metric:""`
	Placement
	Figure
}
