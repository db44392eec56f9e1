package models

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/steps"
)

type tnnParams struct {
	trainingParams
	// The weight of staying near the measured patterns, against getting the modes right.
	Alpha float64 `default:"0.25" min:"0" max:"1000"`
}

func trainTNN(ctx task.Context, in snWithData, p tnnParams) (steps.TNN, error) {
	if err := checkOwnData(in.Model.Network, in.Data); err != nil {
		return steps.TNN{}, err
	}
	shots, err := shotsByRole(in.Data)
	if err != nil {
		return steps.TNN{}, err
	}
	n, history, err := nets.TrainTandem(ctx, weightsOf(in.Model.Network), p.Alpha, shots[steps.RoleTraining], shots[steps.RoleValidation], p.options(ctx))
	if err != nil {
		return steps.TNN{}, err
	}
	return steps.TNN{Network: storedNetwork(n, history, in.Data)}, nil
}

// tandem designs patterns with a control network.
type tandem struct{ steps.TNN }

func tandemDesigner(network steps.TNN) steps.Designer { return tandem{network} }

// Scope says what the network can design for.
func (t tandem) Scope() steps.DesignScope {
	return steps.DesignScope{Wavelengths: t.Wavelengths, Rows: t.Rows, Cols: t.Cols, Origin: t.Origin}
}

// Design thresholds the network's answer to each target at one half.
func (t tandem) Design(ctx task.Context, targets h5.Array[uint8]) (steps.Design, error) {
	patterns, err := weightsOf(t.Network).Predict(ctx, ctx.Backend(), targets.Rows())
	return steps.Design{Wavelengths: t.Wavelengths, Targets: targets, Patterns: h5.Stack(patterns, t.Rows, t.Cols), Origin: t.Origin}, err
}
