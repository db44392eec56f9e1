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
