package lab

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

type acquireInputs struct {
	Device   steps.Device
	Patterns steps.Patterned `optional:"" readonly:""` // without them, the pump is uniform
}

type acquireParams struct {
	// The instrument's settings, such as {power: 1.3, exposure: 2}. A list of values fires every
	// pattern at each, in that order, and the references at the highest.
	Settings inputs.Settings
	// How many of the patterns to fire, from the first; 0 for all. Without patterns, the
	// number of uniform shots at each value of a setting; 0 for five.
	Count int `min:"0" max:"10000000"`
	// Shots between the full-illumination references that track drift. There is
	// also one before the first shot and one after the last.
	ReferenceEvery int `default:"1000" min:"1" max:"100000000"`
	// Another take asks for fresh shots of the same patterns.
	Take int `default:"1" min:"1" max:"1000000"`
}

func acquire(ctx task.Context, in acquireInputs, p acquireParams) (steps.Shots, error) {
	const mostShots = 10_000_000
	pumps, rows, cols, err := p.pumps(in.Patterns)
	if err != nil {
		return steps.Shots{}, err
	}
	combinations := p.Settings.Combinations()
	if combinations > 1 && combinations > min(mostShots, inputs.MaxLargeValues/(rows*cols))/len(pumps) {
		return steps.Shots{}, fmt.Errorf("%d patterns at each of %d combinations of the settings are too many for one step: lower count, or list fewer values", len(pumps), combinations)
	}
	fired, err := inputs.LargePumps(ctx, slices.Repeat(pumps, combinations), rows, cols)
	if err != nil {
		return steps.Shots{}, err
	}
	return in.Device.Shoot(ctx, steps.ShotRequest{
		Pumps: fired, Settings: p.Settings.Highest(), Swept: p.Settings.Swept(len(pumps)),
		ReferenceEvery: p.ReferenceEvery, Take: p.Take,
	})
}

// pumps gives what to fire at each value of the settings, and its grid.
func (p acquireParams) pumps(source steps.Patterned) (pumps []pattern.Pump, rows, cols int, err error) {
	const usualRepeats = 5
	if source == nil {
		if p.Count == 0 && p.Settings.Combinations() == 1 {
			return nil, 0, 0, errors.New("there are no patterns to fire: name a step under `in: {patterns: ...}` or, for a uniform pump, give `count` or a list in `settings`")
		}
		return slices.Repeat([]pattern.Pump{pattern.Uniform(1).Pump()}, cmp.Or(p.Count, usualRepeats)), 1, 1, nil
	}
	given := source.AsPumps()
	if err := (steps.ShotRequest{Pumps: given}).Check(); err != nil {
		return nil, 0, 0, err
	}
	if p.Count > given.Count() {
		return nil, 0, 0, fmt.Errorf("count is %d, but there are only %d patterns: raise the count of the step that makes them", p.Count, given.Count())
	}
	return inputs.Pumps(given)[:cmp.Or(p.Count, given.Count())], given.Shape()[1], given.Shape()[2], nil
}
