package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

type refineInputs struct {
	Device steps.Device
	Model  steps.GainModel
	Design steps.Designed
}

type refineParams struct {
	// The most shots to take, with the references. A small design takes fewer.
	Shots int `default:"1000" min:"4" max:"100000"`
	// Another take asks for fresh shots.
	Take int `default:"1" min:"1" max:"1000000"`
}

func refinePatterns(ctx task.Context, in refineInputs, p refineParams) (steps.RefinedDesign, error) {
	start, scope := in.Design.AsDesign(), gainScope(in.Model)
	if !slices.Equal(start.Wavelengths, scope.Wavelengths) {
		return steps.RefinedDesign{}, errors.New("design and model have different modes: make both from the same preprocess step")
	}
	loop := closedLoop{ctx: ctx, device: in.Device, scope: scope, params: p}
	loop.scope.Origin = start.Origin
	job := gain.Refinement{Model: gainModelOf(in.Model), Shots: gainShotsOf(in.Model.Shots), Budget: p.Shots, Fire: loop.fire}
	for t, target := range start.Targets.Rows() {
		job.Starts = append(job.Starts, gain.Trial{Target: target, Pattern: start.Patterns.Row(t)})
	}
	outcomes, err := gain.Refine(ctx, job)
	if err != nil {
		return steps.RefinedDesign{}, err
	}
	refined := steps.RefinedDesign{Shots: loop.spent}
	var found []gain.Design
	for _, outcome := range outcomes {
		found, refined.Before, refined.After = append(found, outcome.Design), append(refined.Before, outcome.Before), append(refined.After, outcome.After)
		if outcome.Replaced {
			refined.Replaced++
		}
	}
	refined.Design, err = forecastDesign(ctx, loop.scope, start.Targets, found)
	return refined, err
}

// A closedLoop fires rounds of shots, and follows the sample's age and drift from one to the next.
type closedLoop struct {
	ctx           task.Context
	device        steps.Device
	scope         steps.DesignScope
	params        refineParams
	rounds, spent int
}

func (l *closedLoop) fire(round []gain.Trial) ([]gain.Measured, error) {
	origin := &l.scope.Origin
	patterns := h5.NewArray[uint8](len(round), l.scope.Rows, l.scope.Cols)
	for i, trial := range round {
		copy(patterns.Row(i), trial.Pattern)
	}
	l.rounds++
	shots, err := l.device.Shoot(l.ctx, steps.ShotRequest{Patterns: patterns, Settings: origin.Settings, Take: l.params.Take, Fired: origin.Shots, TiedToAge: true})
	if err != nil {
		return nil, fmt.Errorf("round %d, with %d of at most %d shots taken: %w", l.rounds, l.spent, l.params.Shots, err)
	}
	run := readings.RunOf(shots)
	a, err := spectra.Remeasure(l.ctx, run, readings.KnownLaser(l.scope.Wavelengths, *origin))
	if err != nil {
		return nil, fmt.Errorf("round %d: %w", l.rounds, err)
	}
	measured := make([]gain.Measured, len(round))
	for i, reading := range a.Shots {
		shot := gain.Shot{Pattern: round[i].Pattern, Heights: reading.Heights, Clipped: make([]uint8, len(reading.Clipped)), Age: origin.Shots + i}
		for m, clipped := range reading.Clipped {
			if clipped {
				shot.Clipped[m] = 1
			}
		}
		measured[i] = gain.Measured{Shot: shot, SMSR: reading.SMSR(round[i].Target)}
	}
	if dropped := run.Dropped(); len(dropped) > 0 {
		l.ctx.Warn("in round %d, %s. Those shots are left out", l.rounds, run.DescribeDropped(dropped))
		for _, i := range dropped {
			measured[i].SMSR = math.NaN()
		}
	}
	origin.Shots += len(round)
	origin.Drift, origin.Simulated = a.Shots[len(round)-1].Drift, origin.Simulated || shots.Simulated
	// A resumed round has a further reference. It is left out here, so that the result does not depend on interruptions.
	l.spent += len(round) + gain.References
	l.ctx.Progress(l.spent, l.params.Shots)
	return measured, nil
}
