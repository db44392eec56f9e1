package steps

import (
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/nets"
)

func init() {
	ship(task.Define("train-sn", "Train the spectral network that predicts which modes lase.", trainSN))
}

// SN is a spectral network, from the pixels of a pattern to the modes that lase.
type SN struct{ Network }

type snInputs struct{ Data Modes }

func trainSN(ctx task.Context, in snInputs, p trainingParams) (SN, error) {
	if err := needPatterns(in.Data.Patterns); err != nil {
		return SN{}, err
	}
	n, history, err := nets.TrainSpectral(ctx, shotsOf(in.Data, roleTraining), shotsOf(in.Data, roleValidation), p.options(ctx))
	if err != nil {
		return SN{}, err
	}
	return SN{storedNetwork(n, history, in.Data)}, nil
}
