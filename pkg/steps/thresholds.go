package steps

// Thresholds are where a laser and its modes start to lase. Each error is one standard
// deviation, and what the sweep does not show is NaN.
type Thresholds struct {
	Against     string    // the condition, in whose unit the thresholds are
	Wavelengths []float64 `unit:"nm"` // [m]

	Thresholds      []float64 // [m]
	ThresholdErrors []float64 // [m]
	Slopes          []float64 // [m], of the mode's power against the condition, above threshold
	SlopeErrors     []float64 // [m]
	Basis           []string  // [m]: fitted, bracketed, never lases, always lases or erratic

	Threshold      float64 `metric:""` // at which the laser first lases
	ThresholdError float64 `metric:""`
	Slope          float64 `metric:""` // of all the modes together
	SlopeError     float64 `metric:""`
	Figure
}
