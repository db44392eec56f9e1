package models

import (
	"errors"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/steps"
)

type tnnParams struct {
	// The widths of the control network's hidden layers, from the modes on.
	Layers []int `default:"[64, 1024, 1024]" min:"1" max:"50000"`
	trainingParams
	// The weight of staying near the measured patterns, against getting the modes right.
	Alpha float64 `default:"0.25" min:"0" max:"1000"`
	// The grey levels of the modulator that the patterns are for. The `fast` recipe trains for them, so give design-patterns the same.
	Levels int `default:"2" min:"2" max:"65536"`
}

func trainTNN(ctx task.Context, in snWithData, p tnnParams) (steps.TNN, error) {
	if err := checkOwnData(in.Model.Network, in.Data); err != nil {
		return steps.TNN{}, err
	}
	shots, err := shotsByRole(in.Data)
	if err != nil {
		return steps.TNN{}, err
	}
	sn, validation := weightsOf(in.Model.Network), shots[steps.RoleValidation]
	n, history, err := nets.TrainTandem(ctx, sn, p.Alpha, p.Levels, shots[steps.RoleTraining], validation, p.options(ctx, p.Layers))
	if err != nil {
		return steps.TNN{}, err
	}
	tnn := steps.TNN{Network: storedNetwork(n, history, in.Data)}
	if nets.Recipe(p.Recipe) != nets.Paper {
		tnn.Levels = p.Levels
	}
	designed, err := n.Design(ctx, ctx.Backend(), validation.Labels, p.Levels)
	if err != nil {
		return steps.TNN{}, err
	}
	tnn.Validation, err = validate(ctx, sn, nets.Shots{Patterns: designed, Labels: validation.Labels})
	return tnn, err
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
	return t.designFor(ctx, targets, binaryAim())
}

// designFor rounds the network's answer to the nearest level. Between the levels that it was trained
// for, its answer means little, so it is rounded to those first.
func (t tandem) designFor(ctx task.Context, targets h5.Array[uint8], aim steps.Aim) (steps.Design, error) {
	if asksForHeights(aim) {
		return steps.Design{}, errors.New(needsHeights)
	}
	levels := aim.GreyLevels
	if t.Levels > 0 && t.Levels != levels {
		ctx.Warn("the network was trained for %d levels and not for %d, which costs suppression: give train-tnn the same `levels` as this step", t.Levels, levels)
		levels = min(levels, t.Levels)
	}
	pumps, err := weightsOf(t.Network).Design(ctx, ctx.Backend(), targets.Rows(), levels)
	for i, pump := range pumps {
		pumps[i] = pump.Rounded(aim.GreyLevels)
	}
	return newDesign(t.Scope(), targets, aim, pumps), err
}
