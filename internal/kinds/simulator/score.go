package simulator

import (
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/scoring"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

// ScoreModesInputs are the inputs of score-modes.
type ScoreModesInputs struct {
	Device steps.MicroringArray
	Data   steps.Modes `readonly:""`
}

// ScoreModes is the kind score-modes.
func ScoreModes(ctx task.Context, in ScoreModesInputs, _ task.None) (steps.ModeScore, error) {
	if err := inputs.NeedPatterns(in.Data.Pumps); err != nil {
		return steps.ModeScore{}, err
	}
	if !in.Data.Origin.Simulated {
		return steps.ModeScore{}, errNoTruth()
	}
	score, err := scoring.Modes(ctx, BenchOf(in.Device), scoring.Table{
		Wavelengths: in.Data.Wavelengths, Patterns: inputs.Pumps(in.Data.Pumps), Labels: in.Data.Labels.Rows(), Age: in.Data.AgeOf,
	})
	return steps.ModeScore{
		Matching: storedMatching(score.Matching), LabelAgreement: score.LabelAgreement,
		ClearShare: score.ClearShare, NominalAgreement: score.NominalAgreement,
	}, err
}

func storedMatching(m scoring.Matching) steps.Matching {
	return steps.Matching{TrueWavelengths: m.TrueWavelengths, Match: m.Match, Live: m.Live, Resolvable: m.Resolvable, Found: m.Found, Invented: m.Invented}
}

func errNoTruth() error {
	return errors.New("these results come from a real laser, whose truth is unknown: score only what was measured on the simulated device")
}

// ScoreProfilesInputs are the inputs of score-profiles.
type ScoreProfilesInputs struct {
	Device   steps.MicroringArray
	Profiles steps.Profiled
}

// ScoreProfiles is the kind score-profiles.
func ScoreProfiles(ctx task.Context, in ScoreProfilesInputs, _ task.None) (steps.ProfileScore, error) {
	device, profiles := in.Device, in.Profiles.AsProfiles()
	if !profiles.Origin.Simulated {
		return steps.ProfileScore{}, errNoTruth()
	}
	grid := device.Profiles.Shape[1:]
	if have := profiles.Profiles.Shape[1:]; !slices.Equal(have, grid) {
		return steps.ProfileScore{}, fmt.Errorf("the profiles have %v pixels and the device %v: score them on the device that they came from", have, grid)
	}
	chip := scoring.Chip{
		Bench: BenchOf(device), Rows: grid[0], Cols: grid[1],
		Profiles: device.Profiles.Rows(), RingShares: device.RingShares, Diameter: device.Diameters[0],
	}
	score, err := scoring.Profiles(ctx, chip, profiles.Wavelengths, profiles.Profiles.Rows(), profiles.Similarity.Rows())
	return steps.ProfileScore{
		Matching: storedMatching(score.Matching), Cosines: score.Cosines,
		Median: score.Median, Least: score.Least, FSRPairs: score.FSRPairs, FSRSeen: score.FSRSeen,
	}, err
}
