package lab

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type acquireInputs struct {
	Device   steps.Device
	Patterns steps.Patterns
}

type acquireParams struct {
	// Shots between the full-illumination references that track drift. There is
	// also one before the first shot and one after the last.
	ReferenceEvery int `default:"1000" min:"1" max:"100000000"`
	// Another take asks for fresh shots of the same patterns.
	Take int `default:"1" min:"1" max:"1000000"`
}

func acquire(ctx task.Context, in acquireInputs, p acquireParams) (steps.Shots, error) {
	return in.Device.Shoot(ctx, steps.ShotRequest{Pumps: in.Patterns.Pumps, ReferenceEvery: p.ReferenceEvery, Take: p.Take})
}
