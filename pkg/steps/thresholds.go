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

	// Lasing threshold (in the swept unit): the value of the swept condition at which the laser first lases.
	Threshold float64 `metric:""`
	// Uncertainty of the threshold (in the swept unit): one standard deviation.
	ThresholdError float64 `metric:""`
	// Slope above threshold (counts per swept unit): how fast the light of all the modes together rises.
	Slope float64 `metric:""`
	// Uncertainty of the slope (counts per swept unit): one standard deviation.
	SlopeError float64 `metric:""`

	// Suggested pump (in the swept unit): the lowest value at which nine in ten of the modes lase under random patterns.
	SuggestedPump float64 `metric:"" added:"NaN"`
	// Suggested exposure (in the exposure's unit): at which the tallest peak then takes 80% of the detector's range; a factor where the shots
	// have no exposure.
	SuggestedExposure float64 `metric:"" added:"NaN"`
	// Modes to expect (modes): how many should lase in a full run of random patterns at the suggested pump.
	ExpectedModes float64 `metric:"" added:"NaN"`
	Outlook       Outlook `added:""`
	Figure
}

// Outlook is what a full run of random patterns can expect at each value of a swept condition.
type Outlook struct {
	Values     []float64 // [v], of the condition
	Modes      []float64 // [v], that will lase
	PeakShares []float64 // [v], the tallest peak over the detector's range, at the sweep's exposure; above 1 it clips
}
