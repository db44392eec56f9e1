package nets

import (
	"context"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Predict gives the modes that an SN expects to lase under each pattern: those whose output exceeds one half.
func (n Network) Predict(ctx context.Context, backendName string, patterns []pattern.Pump) ([][]uint8, error) {
	var labels [][]uint8
	err := n.answer(ctx, backendName, patterns, func(logits []float32) { labels = append(labels, positive(logits)) })
	return labels, err
}

// Probabilities gives an SN's probability that each mode lases under each pattern.
func (n Network) Probabilities(ctx context.Context, backendName string, patterns []pattern.Pump) ([][]float32, error) {
	var outputs [][]float32
	err := n.answer(ctx, backendName, patterns, func(logits []float32) { outputs = append(outputs, sigmoid(logits)) })
	return outputs, err
}

// Design gives a control network's pattern for each row of wanted modes, rounded to so many levels.
func (n Network) Design(ctx context.Context, backendName string, targets [][]uint8, levels int) ([]pattern.Pump, error) {
	var patterns []pattern.Pump
	err := n.answer(ctx, backendName, pattern.Pumps(targets), func(logits []float32) {
		if levels > 2 {
			patterns = append(patterns, pattern.Grey(sigmoid(logits)).Pump().Rounded(levels))
		} else {
			patterns = append(patterns, pattern.Binary(positive(logits)).Pump())
		}
	})
	return patterns, err
}

// Judge gives the share of some shots' labels that an SN predicts rightly, and its mean cross-entropy
// over them. Neither holds a penalty, so they compare networks of any recipe. Without shots they are NaN.
func (n Network) Judge(ctx context.Context, backendName string, shots Shots) (accuracy, crossEntropy float64, err error) {
	shot, right, sum := 0, 0.0, 0.0
	err = n.answer(ctx, backendName, shots.Patterns, func(logits []float32) {
		for m, label := range shots.Labels[shot] {
			z := float64(logits[m])
			sum += max(z, 0) + math.Log1p(math.Exp(-math.Abs(z))) - float64(label)*z
			if (z > 0) == (label == 1) {
				right++
			}
		}
		shot++
	})
	labels := float64(shot * n.outputs())
	return right / labels, sum / labels, err
}

// answer passes the logits for each input to use, in order.
func (n Network) answer(ctx context.Context, backendName string, inputs []pattern.Pump, use func(logits []float32)) error {
	if err := checkRows("input", inputs, n.inputs()); err != nil {
		return err
	}
	b, err := backend.Open(backendName)
	if err != nil {
		return err
	}
	defer b.Finalize()
	exec, err := graph.NewExec(b, n.logits)
	if err != nil {
		return err
	}
	defer exec.Finalize()

	for rows := range slices.Chunk(inputs, paperBatch) {
		if err := ctx.Err(); err != nil {
			return err
		}
		x := make([]float32, len(rows)*n.inputs())
		flatten(x, rows)
		output, err := exec.Call1(tensors.FromFlatDataAndDimensions(x, len(rows), n.inputs()))
		if err != nil {
			return err
		}
		for logits := range slices.Chunk(tensors.MustCopyFlatData[float32](output), n.outputs()) {
			use(logits)
		}
		output.MustFinalizeAll()
	}
	return nil
}

func positive(logits []float32) []uint8 {
	on := make([]uint8, len(logits))
	for i, logit := range logits {
		if logit > 0 {
			on[i] = 1
		}
	}
	return on
}

func sigmoid(logits []float32) []float32 {
	outputs := make([]float32, len(logits))
	for i, logit := range logits {
		outputs[i] = float32(1 / (1 + math.Exp(-float64(logit))))
	}
	return outputs
}
