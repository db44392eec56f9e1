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

	MeanModes float64 `metric:""` // that lase under a pattern

	// These are NaN unless the patterns came with their shots. An SN has no error of the heights.
	Holds       float64           `metric:""`               // 1 if the model still describes the laser, and 0 if not
	Accuracy    float64           `metric:""`               // of the labels
	HeightError float64           `metric:""`               // the mean absolute error of the heights, over their mean
	Shift       float64           `metric:"" unit:"pixels"` // how far the sample has moved; 0 if it has not clearly done so
	Measured    h5.Array[float32] `unit:"counts"`           // [n, m], the powers in those shots
}

// AsShots gives the predicted spectra, marked as simulated.
func (p Prediction) AsShots() Shots {
	return Shots{Pumps: p.Pumps, Spectra: p.Spectra, Axis: p.Axis, Simulated: true}
}

// Comparison sets the modes of two days or chips side by side. Its datasets have a row for each mode
// of either, and are NaN where a mode or a number is missing.
type Comparison struct {
	FirstWavelengths  []float64 `unit:"nm"`
	SecondWavelengths []float64 `unit:"nm"`
	FirstThresholds   []float64 // the share of its gain under uniform pump at which a mode lases when alone
	SecondThresholds  []float64
	Cosines           []float64 // between the two profiles, once any move of the sample is taken out

	FirstModes      int     `metric:""`
	SecondModes     int     `metric:""`
	SharedModes     int     `metric:""`
	Drift           float64 `metric:"" name:"drift_nm" unit:"nm"` // the median shift of the shared modes
	Cosine          float64 `metric:"" name:"profile_cosine_median"`
	ThresholdChange float64 `metric:""` // the share by which the median threshold is higher in the second
	Placement
	Figure
}
