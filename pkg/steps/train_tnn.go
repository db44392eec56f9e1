package steps

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/nets"
)

func init() {
	ship(task.Define("train-tnn", "Train the tandem network that turns wanted modes into a pump pattern.", trainTNN).WithAdapter(tandemDesigner))
}

// TNN is the control network of a tandem network, from wanted modes to the pixels
// of a pattern. It goes wherever a [Designer] does.
type TNN struct{ Network }

type tnnParams struct {
	trainingParams
	// The weight of staying near the measured patterns, against getting the modes right.
	Alpha float64 `default:"0.25" min:"0" max:"1000"`
}

func trainTNN(ctx task.Context, in snWithData, p tnnParams) (TNN, error) {
	if err := checkOwnData(in.Model.Network, in.Data); err != nil {
		return TNN{}, err
	}
	n, history, err := nets.TrainTandem(ctx, weightsOf(in.Model.Network), p.Alpha,
		shotsOf(in.Data, roleTraining), shotsOf(in.Data, roleValidation), p.options(ctx))
	if err != nil {
		return TNN{}, err
	}
	return TNN{storedNetwork(n, history, in.Data)}, nil
}

// tandem designs patterns with a control network.
type tandem struct{ TNN }

func tandemDesigner(network TNN) Designer { return tandem{network} }

// Scope says what the network can design for.
func (t tandem) Scope() DesignScope {
	return DesignScope{Wavelengths: t.Wavelengths, Rows: t.Rows, Cols: t.Cols, Origin: t.Origin}
}

// Design thresholds the network's answer to each target at one half.
func (t tandem) Design(ctx task.Context, targets h5.Array[uint8]) (Design, error) {
	patterns, err := weightsOf(t.Network).Predict(ctx, ctx.Backend(), targets.Rows())
	return Design{Wavelengths: t.Wavelengths, Targets: targets, Patterns: h5.Stack(patterns, t.Rows, t.Cols), Origin: t.Origin}, err
}
