package steps

import (
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/scoring"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// These kinds alone read a simulated device's truth.
func init() {
	ship(task.Define("score-modes", "Compare a mode table and its labels with a simulated device's truth, leaving out the labels of modes at their threshold.", scoreModes).Placed(task.Light))
	ship(task.Define("score-profiles", "Compare gain profiles with a simulated device's truth.", scoreProfiles).Placed(task.Light))
}

// Matching pairs the modes of a table with a simulated device's own.
type Matching struct {
	TrueWavelengths []float64 `unit:"nm"` // each line's mean centre over the shots in which it lases, on the fresh sample
	Match           []int     // for each true mode that is resolvable, its place in the table; otherwise −1

	Live       int `metric:""` // true modes that lase in at least 1% of shots
	Resolvable int `metric:""` // those of them with no other lasing mode within a line width
	Found      int `metric:""` // those of them that the table has, within half a line width
	Invented   int `metric:""` // modes of the table with no true mode of their own within a line width
}

// ModeScore says how right preprocessing was.
type ModeScore struct {
	Matching
	// The share of clear labels that are right, over the modes found. A mode is clearly on
	// where its true height is over a tenth of its mean when it lases. It is clearly off where
	// it is below threshold, however visible, and would stay so if the pump were two standard deviations of its jitter
	// stronger. The labels in between, at the threshold, are not scored.
	LabelAgreement float64 `metric:""`
	ClearShare     float64 // the share of those modes' labels that are clear
	// LabelAgreement without the allowance for jitter, so that a mode which the jitter lit counts as wrong.
	NominalAgreement float64
}

type scoreModesInputs struct {
	Device MicroringArray
	Data   Modes
}

func scoreModes(ctx task.Context, in scoreModesInputs, _ task.None) (ModeScore, error) {
	if err := needPatterns(in.Data.Patterns); err != nil {
		return ModeScore{}, err
	}
	if !in.Data.Origin.Simulated {
		return ModeScore{}, errNoTruth()
	}
	score, err := scoring.Modes(ctx, benchOf(in.Device), scoring.Table{
		Wavelengths: in.Data.Wavelengths, Patterns: in.Data.Patterns.Rows(), Labels: in.Data.Labels.Rows(), Age: in.Data.age,
	})
	return ModeScore{
		Matching: storedMatching(score.Matching), LabelAgreement: score.LabelAgreement,
		ClearShare: score.ClearShare, NominalAgreement: score.NominalAgreement,
	}, err
}

func storedMatching(m scoring.Matching) Matching {
	return Matching{TrueWavelengths: m.TrueWavelengths, Match: m.Match, Live: m.Live, Resolvable: m.Resolvable, Found: m.Found, Invented: m.Invented}
}

func errNoTruth() error {
	return errors.New("these results come from a real laser, whose truth is unknown: score only what was measured on the simulated device")
}

// ProfileScore says how close gain profiles are to the true ones.
type ProfileScore struct {
	Matching
	Cosines []float64 // for each true mode, to its profile; 0 where Match is −1

	// Over the resolvable modes. One that the table lacks counts as 0.
	Median float64 `metric:"" name:"profile_cosine_median"`
	Least  float64 `metric:"" name:"profile_cosine_min"`

	// Pairs of modes found that are one supermode, a whole number of free spectral ranges
	// apart, and the share of them that are more alike in the similarity map than 95% of the other pairs.
	FSRPairs int     `metric:"" name:"fsr_pairs"`
	FSRSeen  float64 `metric:"" name:"fsr_pairs_share"`
}

type scoreProfilesInputs struct {
	Device   MicroringArray
	Profiles Profiled
}

func scoreProfiles(ctx task.Context, in scoreProfilesInputs, _ task.None) (ProfileScore, error) {
	device, profiles := in.Device, in.Profiles.profiles()
	if !profiles.Origin.Simulated {
		return ProfileScore{}, errNoTruth()
	}
	grid := device.Profiles.Shape[1:]
	if have := profiles.Profiles.Shape[1:]; !slices.Equal(have, grid) {
		return ProfileScore{}, fmt.Errorf("the profiles have %v pixels and the device %v: score them on the device that they came from", have, grid)
	}
	chip := scoring.Chip{
		Bench: benchOf(device), Rows: grid[0], Cols: grid[1],
		Profiles: device.Profiles.Rows(), RingShares: device.RingShares, Diameter: device.Diameters[0],
	}
	score, err := scoring.Profiles(ctx, chip, profiles.Wavelengths, profiles.Profiles.Rows(), profiles.Similarity.Rows())
	return ProfileScore{
		Matching: storedMatching(score.Matching), Cosines: score.Cosines,
		Median: score.Median, Least: score.Least, FSRPairs: score.FSRPairs, FSRSeen: score.FSRSeen,
	}, err
}
