package models

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type refineInputs struct {
	Device steps.Device
	Model  steps.AnyGainModel
	Design steps.Designed
}

type refineParams struct {
	// The most shots to take, with the references. A small design takes fewer.
	Shots int `default:"1000" min:"4" max:"100000" unit:"shots"`
	// Another take asks for fresh shots.
	Take int `default:"1" min:"1" max:"1000000"`
}

func refinePatterns(ctx task.Context, in refineInputs, p refineParams) (steps.RefinedDesign, error) {
	start := in.Design.AsDesign()
	stored := in.Model.AsRegistered()
	scope := in.Model.Scope()
	if !slices.Equal(start.Wavelengths, scope.Wavelengths) {
		return steps.RefinedDesign{}, errors.New("design and model have different modes: make both from the same preprocess step")
	}
	scope.Origin = start.Origin
	loop := refiningLoop{closedLoop: newClosedLoop(in.Device, scope, stored.Usual, p.Take), ctx: ctx, budget: p.Shots}
	release := loop.rounds.Hold(ctx)
	defer release()
	job := gain.Refinement{Shots: gainShotsOf(stored.Shots), Budget: p.Shots, Fire: loop.round}
	job.Model, job.Placement = gainModelOf(stored)
	pumps := inputs.Pumps(start.Pumps)
	for t, target := range gainTargets(start.Targets, start.Aim) {
		job.Starts = append(job.Starts, gain.Trial{Target: target, Pattern: pumps[t]})
	}
	outcomes, err := gain.Refine(ctx, job)
	if moved, ok := errors.AsType[gain.MovedError](err); ok {
		return steps.RefinedDesign{}, fmt.Errorf("stopped after %d shots: %s", loop.spent, movedAdvice(moved.Placement))
	}
	if err != nil {
		return steps.RefinedDesign{}, err
	}
	refined := steps.RefinedDesign{Shots: loop.spent}
	var found []gain.Design
	for _, outcome := range outcomes {
		found = append(found, outcome.Design)
		refined.Before = append(refined.Before, outcome.Before)
		refined.After = append(refined.After, outcome.After)
		if outcome.Replaced {
			refined.Replaced++
		}
	}
	refined.Design, err = forecastDesign(ctx, loop.scope, start.Targets, start.Aim, found)
	return refined, err
}

// A refiningLoop fires the rounds of a refinement, and counts their shots.
type refiningLoop struct {
	*closedLoop
	ctx           task.Context
	budget, spent int
	number        int // of the latest round
}

func (l *refiningLoop) round(trials []gain.Trial) ([]gain.Measured, error) {
	var pumps []pattern.Pump
	var targets [][]uint8
	for _, trial := range trials {
		pumps = append(pumps, trial.Pattern)
		targets = append(targets, trial.Target.Modes)
	}
	l.number++
	r, err := l.fire(l.ctx, pumps, targets)
	if err != nil {
		return nil, fmt.Errorf("round %d, with %d of at most %d shots taken: %w", l.number, l.spent, l.budget, err)
	}
	measured := make([]gain.Measured, len(trials))
	for i, trial := range trials {
		measured[i] = gain.Measured{Shot: r.shots[i], SMSR: r.Shots[i].SMSR(trial.Target.Modes)}
	}
	for _, i := range r.dropped {
		measured[i].SMSR = math.NaN()
	}
	// A resumed round has a further reference. It is left out here, so that the result does not depend on interruptions.
	l.spent += len(trials) + gain.References
	l.ctx.Progress(l.spent, l.budget)
	return measured, nil
}
