package inputs

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// Rounds fires a device again and again, for a step that chooses each round's pumps from the shots so far.
// Each round is a record of its own on a real instrument, so a step that is run again replays them.
type Rounds struct {
	Device     steps.Device
	Rows, Cols int
	Take       int
	Settings   map[string]float64 // of the instrument; a model's are in its Origin
	Fired      int                // the sample's age, in shots; each round adds its own
}

// A holder is a device that takes time to start, and can stay running between rounds.
type holder interface {
	Hold(ctx task.Context) (held steps.Device, release func())
}

// Hold keeps the device ready from one round to the next. The caller releases it after the last.
func (r *Rounds) Hold(ctx task.Context) (release func()) {
	device, ok := r.Device.(holder)
	if !ok {
		return func() {}
	}
	r.Device, release = device.Hold(ctx)
	return release
}

// Fire takes a shot with each pump, between two references.
func (r *Rounds) Fire(ctx task.Context, pumps []pattern.Pump) (steps.Shots, error) {
	shots, err := r.Device.Shoot(ctx, steps.ShotRequest{
		Pumps: StoredPumps(pumps, r.Rows, r.Cols), Settings: r.Settings, Take: r.Take, Fired: r.Fired, TiedToAge: true,
	})
	if err != nil {
		return steps.Shots{}, err
	}
	r.Fired += len(pumps)
	return shots, nil
}
