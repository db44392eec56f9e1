package nanolaser

import (
	"cmp"
	"context"

	"github.com/laseflow/laseflow/pkg/flow/task"
)

// optimiser trains a classifier or fits a chip, a step at a time.
type optimiser interface {
	Step(context.Context) error
	Done() bool
	Progress() (done, total int)
	Costs() []float64
}

// optimise runs from the last checkpoint of the optimiser's state to the end.
func optimise[State any](ctx task.Context, o optimiser, state *State) error {
	ctx.Resume(state)
	for shown := 0; !o.Done(); {
		stepErr := o.Step(ctx) // leaves the state whole, so it is worth saving even after an interrupt
		if err := cmp.Or(ctx.Checkpoint(state), stepErr); err != nil {
			return err
		}
		ctx.Progress(o.Progress())
		for costs := o.Costs(); shown < len(costs); shown++ {
			ctx.Loss(costs[shown])
		}
	}
	return nil
}
