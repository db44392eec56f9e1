package steps

// Matching pairs the modes of a table with a simulated device's own.
type Matching struct {
	TrueWavelengths []float64 `unit:"nm"` // each line's mean centre over the shots in which it lases, on the fresh sample
	Match           []int     // for each true mode that is resolvable, its place in the table; otherwise −1

	Live       int `metric:""`     // true modes that lase in at least 1% of shots
	Resolvable int `metric:""`     // those of them with no other lasing mode within a line width
	Found      int `metric:"test"` // those of them that the table has, within half a line width
	Invented   int `metric:"test"` // modes of the table with no true mode of their own within a line width
}

// ModeScore says how right preprocessing was.
type ModeScore struct {
	Matching
	// The share of clear labels that are right, over the modes found. A mode is clearly on
	// where its true height is over a tenth of its mean when it lases. It is clearly off where
	// it is below threshold, however visible, and would stay so if the pump were two standard deviations of its jitter
	// stronger. The labels in between, at the threshold, are not scored.
	LabelAgreement float64 `metric:"test"`
	ClearShare     float64 // the share of those modes' labels that are clear
	// LabelAgreement without the allowance for jitter, so that a mode which the jitter lit counts as wrong.
	NominalAgreement float64
}

// ProfileScore says how close gain profiles are to the true ones.
type ProfileScore struct {
	Matching
	Cosines []float64 // for each true mode, to its profile; 0 where Match is −1

	// Over the resolvable modes. One that the table lacks counts as 0.
	Median float64 `metric:"test" name:"profile_cosine_median"`
	Least  float64 `metric:"test" name:"profile_cosine_min"`

	// Pairs of modes found that are one supermode, a whole number of free spectral ranges
	// apart, and the share of them that are more alike in the similarity map than 95% of the other pairs.
	FSRPairs int     `metric:"" name:"fsr_pairs"`
	FSRSeen  float64 `metric:"test" name:"fsr_pairs_share"`
}
