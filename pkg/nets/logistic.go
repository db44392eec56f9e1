package nets

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// TrainLinear fits a regularised logistic regression for each mode: the baseline
// that shows what the SN's hidden layers are worth.
func TrainLinear(ctx context.Context, training Shots, backendName string) (Network, error) {
	pixels, modes, err := checkShots(training, Shots{})
	if err != nil {
		return nil, err
	}
	n, _, err := train(ctx, linearPlan(pixels, modes, training.forward(), labelLoss), Options{Backend: backendName})
	return n, err
}

// linearPlan is a logistic regression with a standard normal prior on each weight,
// for a loss that is averaged over all outputs of all examples.
func linearPlan(inputs, outputs int, training examples, loss lossFunc) plan {
	p := plan{
		sizes: []int{inputs, outputs}, training: training, loss: loss,
		batch: paperBatch, rate: 0.3, schedule: oneCycle, centre: 0.5, patience: NeverStopEarly,
		l2: 0.5 / float64(outputs*len(training.inputs)),
	}
	p.epochs = ceilDiv(600, p.batchesPerEpoch())
	return p
}

// Logistic is a multinomial logistic regression on grey images.
type Logistic struct {
	layer        Layer
	black, white float64 // the training images' range, which counts as 0 to 1
}

// TrainLogistic fits images of one size to their classes, which count from 0. It
// sees them in 256 greys.
func TrainLogistic(ctx context.Context, images [][]float64, classes []int, backendName string) (Logistic, error) {
	if len(images) == 0 || len(images) != len(classes) || slices.Min(classes) < 0 {
		return Logistic{}, fmt.Errorf("there are %d images and %d classes: it takes some images, each with a class from 0", len(images), len(classes))
	}
	pixels, count := len(images[0]), slices.Max(classes)+1
	l := Logistic{black: math.Inf(1), white: math.Inf(-1)}
	for i, image := range images {
		if len(image) != pixels || pixels == 0 {
			return Logistic{}, fmt.Errorf("image %d has %d pixels, and the first has %d: they need the same, and at least one", i, len(image), pixels)
		}
		l.black, l.white = min(l.black, slices.Min(image)), max(l.white, slices.Max(image))
	}
	var training examples
	for i, image := range images {
		greys, wanted := make(pattern.Grey, pixels), make(pattern.Binary, count)
		for j, share := range l.shares(image) {
			greys[j] = float32(math.Round(math.MaxUint8*share)) / math.MaxUint8
		}
		wanted[classes[i]] = 1
		training.inputs, training.wanted = append(training.inputs, greys.Pump()), append(training.wanted, wanted.Pump())
	}
	n, _, err := train(ctx, linearPlan(pixels, count, training, classLoss), Options{Backend: backendName})
	if err != nil {
		return Logistic{}, err
	}
	l.layer = n[0]
	return l, nil
}

func (l Logistic) shares(image []float64) []float64 {
	shares := make([]float64, len(image))
	if l.white > l.black {
		for j, pixel := range image {
			shares[j] = (pixel - l.black) / (l.white - l.black)
		}
	}
	return shares
}

// Classify returns the likeliest class of each image, which must be of the training images' size.
func (l Logistic) Classify(images [][]float64) []int {
	kernel, classes := l.layer.matrix(), make([]int, len(images))
	var logits mat.VecDense
	for i, image := range images {
		logits.MulVec(kernel, mat.NewVecDense(len(image), l.shares(image)))
		for class, bias := range l.layer.Bias {
			logits.SetVec(class, logits.AtVec(class)+float64(bias))
		}
		classes[i] = floats.MaxIdx(logits.RawVector().Data)
	}
	return classes
}

// classLoss is the cross-entropy of the softmax, averaged over images and classes.
func classLoss(_, wanted, logits *graph.Node) *graph.Node {
	return graph.Neg(backend.Mean(graph.Mul(wanted, graph.LogSoftmax(logits, 1))))
}
