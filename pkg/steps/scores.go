package steps

// Matching pairs the modes of a table with a simulated device's own.
type Matching struct {
	TrueWavelengths []float64 `unit:"nm"` // each line's mean centre over the shots in which it lases, on the fresh sample
	Match           []int     // for each true mode that is resolvable, its place in the table; otherwise −1

	// True modes that lase (modes): the simulator's modes that lase in at least 1% of the shots.
	Live int `metric:""`
	// Resolvable true modes (modes): those that lase, and have no other lasing mode within a line width.
	Resolvable int `metric:""`
	// True modes found (modes): the resolvable ones that the analysis has, within half a line width.
	Found int `metric:"test"`
	// Modes invented (modes): those of the analysis with no true mode of their own within a line width.
	Invented int `metric:"test"`
}

// ModeScore says how right preprocessing was. Only clear labels are scored. A mode is clearly on where its true height
// is over a tenth of its mean when it lases. It is clearly off where it is below threshold, however visible, and would
// stay so if the pump were two standard deviations of its jitter stronger.
type ModeScore struct {
	Matching
	// Right on/off labels (share): the labels of the modes found that agree with the simulator, leaving out those at the threshold.
	LabelAgreement float64 `metric:"test"`
	ClearShare     float64 // the share of those modes' labels that are clear
	// LabelAgreement without the allowance for jitter, so that a mode which the jitter lit counts as wrong.
	NominalAgreement float64
}

// ProfileScore says how close gain profiles are to the true ones.
type ProfileScore struct {
	Matching
	Cosines []float64 // for each true mode, to its profile; 0 where Match is −1

	// Likeness to the true profile, median (dimensionless): a cosine, where 1 is exactly the simulator's gain profile, and a resolvable mode that was
	// missed counts as 0.
	Median float64 `metric:"test" name:"profile_cosine_median"`
	// Likeness to the true profile, worst mode (dimensionless): the lowest cosine among the resolvable modes, which is 0 if one was missed.
	Least float64 `metric:"test" name:"profile_cosine_min"`

	// Pairs of related modes (pairs): modes found that are one supermode, a whole number of free spectral ranges apart.
	FSRPairs int `metric:"" name:"fsr_pairs"`
	// Related pairs recognised (share): those whose gain profiles are more alike than 95% of the unrelated pairs' are.
	FSRSeen float64 `metric:"test" name:"fsr_pairs_share"`
}
