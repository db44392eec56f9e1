package steps

import "github.com/laseflow/laseflow/pkg/flow/task"

func init() {
	ship(task.Define("acquire", "Pump a device with each pattern, and take its spectrum.", acquire))
}

type acquireInputs struct {
	Device   Device
	Patterns Patterns
}

type acquireParams struct {
	// Shots between the full-illumination references that track drift. There is
	// also one before the first shot and one after the last.
	ReferenceEvery int `default:"1000" min:"1" max:"100000000"`
	// Another take asks for fresh shots of the same patterns.
	Take int `default:"1" min:"1" max:"1000000"`
}

func acquire(ctx task.Context, in acquireInputs, p acquireParams) (Shots, error) {
	return in.Device.Shoot(ctx, ShotRequest{Patterns: in.Patterns.Patterns, ReferenceEvery: p.ReferenceEvery, Take: p.Take})
}
