package nets

import (
	"cmp"
	"context"
	"math"

	"github.com/gomlx/gomlx/core/graph"

	"github.com/laseflow/laseflow/internal/backend"
)

// TrainSpectral trains the SN, by default pixels-1024-64-modes, to predict which modes lase.
// The validation shots only decide when to stop, and there may be none.
func TrainSpectral(ctx context.Context, training, validation Shots, o Options) (Network, History, error) {
	pixels, modes, err := checkShots(training, validation)
	if err != nil {
		return nil, History{}, err
	}
	hidden := []int{1024, 64}
	p := plan{
		sizes:      o.sizes(pixels, hidden, modes),
		training:   training.forward(),
		validation: validation.forward(),
		loss:       labelLoss,
		epochs:     213, patience: 30, batch: paperBatch, rate: paperRate, schedule: constantRate, l2: 1e-3, gain: 1,
	}
	if o.Recipe != Paper {
		// Centred pixels take the common mode out of the gradient. Small first weights
		// leave less noise in the profiles for the penalty to remove.
		p.centre, p.gain, p.l2 = 0.5, gainAtDepth(0.3, hidden, p.sizes), 3.5e-4
		// The penalty of each further layer shrinks the signal again, and soon leaves none.
		if depth := len(p.sizes) - 2; depth > len(hidden) {
			p.l2 *= math.Pow(float64(len(hidden))/float64(depth), 3)
		}
		p.rate, p.schedule = 1e-2, oneCycle
		p.batch, p.patience = cmp.Or(max(o.Batch, 0), fastBatch), NeverStopEarly
		p.epochs = max(10, ceilDiv(400, p.batchesPerEpoch()))
	}
	return train(ctx, p, o)
}

// labelLoss is the cross-entropy, averaged over shots and modes.
func labelLoss(_, labels, logits *graph.Node) *graph.Node {
	return backend.Mean(crossEntropy(labels, logits))
}

// crossEntropy is −y·log σ(z) − (1−y)·log(1−σ(z)), in a form that cannot overflow.
func crossEntropy(y, z *graph.Node) *graph.Node {
	return graph.Sub(graph.Softplus(z), graph.Mul(y, z))
}
