package models

import (
	"fmt"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

type roundsInputs struct{ Device steps.Device }

type roundsParams struct {
	// The most shots to take, with the references.
	Shots int `default:"1000" min:"100" max:"100000" unit:"shots"`
	// Stop once the median mode's profile is this certain, as a share of itself: the `profile_uncertainty`
	// of fit-gain-model. At 0 the whole budget is spent.
	Uncertainty float64 `default:"0.1" min:"0" max:"1"`
	Rows        int     `default:"26" min:"1" max:"4096" unit:"superpixels"` // The pump's superpixels, down.
	Cols        int     `default:"30" min:"1" max:"4096" unit:"superpixels"` // The pump's superpixels, across.
	// The instrument's settings, such as {power: 1.3, exposure: 2}.
	Settings inputs.Settings
	Seed     int `default:"1"` // Another seed gives other patterns.
	// Another take asks for fresh shots.
	Take int `default:"1" min:"1" max:"1000000"`
}

func (p roundsParams) Check() error {
	if _, err := p.Settings.Fixed(); err != nil {
		return err
	}
	return gain.CheckSize(p.Rows*p.Cols, p.Shots)
}

func acquireRounds(ctx task.Context, in roundsInputs, p roundsParams) (steps.Shots, error) {
	rounds := inputs.Rounds{Device: in.Device, Rows: p.Rows, Cols: p.Cols, Take: p.Take, Settings: p.Settings.Highest()}
	release := rounds.Hold(ctx)
	defer release()
	var (
		taken []steps.Shots
		all   steps.Shots
	)
	job := gain.Survey{Rows: p.Rows, Cols: p.Cols, Budget: p.Shots, Uncertainty: p.Uncertainty, Seed: p.Seed}
	job.Fire = func(round []pattern.Pump) (gain.Setup, []gain.Shot, error) {
		shots, err := rounds.Fire(ctx, round)
		if err != nil {
			return gain.Setup{}, nil, err
		}
		taken = append(taken, shots)
		all, err = readings.Join(ctx, taken, false)
		if err != nil {
			return gain.Setup{}, nil, err
		}
		s, err := analysed(ctx, all)
		return s.setup, s.shots, err
	}
	job.Report = func(spent int, uncertainty float64) {
		ctx.Notice(fmt.Sprintf("after %d shots the median profile is uncertain by %.1f%%", spent, 100*uncertainty))
		ctx.Progress(spent, p.Shots)
	}
	reached, err := job.Run(ctx)
	if err != nil {
		return steps.Shots{}, fmt.Errorf("with %d shots taken in %d rounds: %w", rounds.Fired, len(taken), err)
	}
	if p.Uncertainty > 0 && reached > p.Uncertainty {
		ctx.Warn("the budget of %d shots is spent, and the median profile is uncertain by %.1f%%, not %.1f%%: raise shots, or pump harder if many modes seldom lase",
			p.Shots, 100*reached, 100*p.Uncertainty)
	}
	return all, nil
}

// analysed finds the modes of some shots, as preprocess does by default.
func analysed(ctx task.Context, shots steps.Shots) (survey, error) {
	run := readings.RunOf(shots)
	dropped := run.Dropped()
	a, err := spectra.Analyse(ctx, run.Without(dropped), spectra.Edits{})
	if err != nil {
		return survey{}, err
	}
	var fired []gain.Shot
	var conditions []gain.Conditions
	for i, pump := range run.Patterns {
		fired = append(fired, gain.Shot{Pattern: pump, Age: i})
		conditions = append(conditions, conditionsAt(shots.Conditions, i))
	}
	fired, conditions = spectra.Omit(fired, dropped), spectra.Omit(conditions, dropped)
	for i, reading := range a.Shots {
		fired[i].Heights, fired[i].Clipped = reading.Heights, clippedOf(reading)
	}
	shape := shots.Shape()
	origin := steps.Origin{DarkNoise: a.DarkNoise, LitNoise: a.LitNoise, Settings: shots.Settings}
	return newSurvey(steps.DesignScope{Rows: shape[1], Cols: shape[2], Origin: origin}, a.Limits, fired, conditions), nil
}
