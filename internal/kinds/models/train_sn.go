package models

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/steps"
)

type snInputs struct{ Data steps.Modes }

func trainSN(ctx task.Context, in snInputs, p trainingParams) (steps.SN, error) {
	shots, err := shotsByRole(in.Data)
	if err != nil {
		return steps.SN{}, err
	}
	n, history, err := nets.TrainSpectral(ctx, shots[steps.RoleTraining], shots[steps.RoleValidation], p.options(ctx))
	if err != nil {
		return steps.SN{}, err
	}
	return steps.SN{Network: storedNetwork(n, history, in.Data)}, nil
}
