package lab

import (
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type joinInputs struct {
	Shots []steps.Shots `readonly:""` // in the order in which they were taken
}

type joinParams struct {
	// Lay each part's lines on those of the part before, where they have moved by about their width or more.
	Align bool `default:"true"`
}

func joinShots(ctx task.Context, in joinInputs, p joinParams) (steps.Shots, error) {
	return readings.Join(ctx, in.Shots, p.Align)
}
