package models

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/steps"
)

type snInputs struct {
	Data steps.Modes `readonly:""`
}

type snParams struct {
	// The widths of the hidden layers, from the pixels on. `[]` leaves none: a logistic regression.
	Layers []int `default:"[1024, 64]" min:"1" max:"50000"`
	trainingParams
}

func trainSN(ctx task.Context, in snInputs, p snParams) (steps.SN, error) {
	shots, err := shotsByRole(in.Data)
	if err != nil {
		return steps.SN{}, err
	}
	n, history, err := nets.TrainSpectral(ctx, shots[steps.RoleTraining], shots[steps.RoleValidation], p.options(ctx, p.Layers))
	if err != nil {
		return steps.SN{}, err
	}
	sn := steps.SN{Network: storedNetwork(n, history, in.Data)}
	sn.Validation, err = validate(ctx, n, shots[steps.RoleValidation])
	return sn, err
}
