package nanolaser

import (
	"cmp"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type optimiseTransformInputs struct {
	Data    steps.ImageSplit
	Lattice steps.AnyLattice `optional:""`
}

type optimiseTransformParams struct {
	nanolaserParams
	Epochs    int     `default:"30" min:"1" max:"100000"`      // passes over the training images
	Batch     int     `default:"30" min:"1" max:"1000000"`     // images a step
	Rate      float64 `default:"0.015" above:"0" max:"1000"`   // Adam's rate, which falls to 0 along a cosine
	Sharpness float64 `default:"20" min:"0.001" max:"1000000"` // β of the softmax over the modes, times gamma
	Steepness float64 `default:"40" min:"0.001" max:"1000000"` // η of the cost log(1 + exp(∓η·gap)), times gamma
	Jitter    float64 `default:"0.4" min:"0" max:"100"`        // noise added to the training images against overfitting, over their root mean square
	Warp      float64 `min:"0" max:"1"`                        // their random shift, turn and stretch, as a share of half an image
	// Which images of the rest to learn from: the split's balanced draw, as the paper does, or all, with its spare ones.
	// auto takes all where the lattice has no protected zero mode.
	Rest               string  `default:"auto" oneof:"auto balanced all"`
	Patience           int     `default:"0" min:"0" max:"100000"` // stop after this many epochs without a lower validation cost; 0 never stops early
	Validate           bool    // hold training images out, and report the accuracy on them; patience does so too
	ValidationFraction float64 `default:"0.15" above:"0" below:"1"` // the share of the training images that are held out
	Seed               int     `default:"1"`                        // chooses the first transform, the batches and the noise
	imperfectionParams
}

func (p optimiseTransformParams) Check() error {
	return cmp.Or(p.checkRectangle(), checkImperfections(p.imperfections()))
}

func zeroModeClassifier(n steps.Nanolasers, transform *mat.Dense) zeromode.Classifier {
	return zeromode.Classifier{Lattice: solvable(latticeOf(n)), Delta: n.Delta, Transform: transform}
}

const maxTransformEntries = 1 << 25

// restPerYes is how many images of all the rest an epoch draws for each yes.
const restPerYes = 2

func optimiseTransform(ctx task.Context, in optimiseTransformInputs, p optimiseTransformParams) (steps.ZeroModeModel, error) {
	array, err := p.nanolasers(in.Lattice)
	if err != nil {
		return steps.ZeroModeModel{}, err
	}
	training, validation := imageExamples(in.Data.Training), zeromode.Examples{}
	cavities, pixels := array.Lattice.Cavities(), len(training.Images[0])
	if cavities*pixels > maxTransformEntries {
		return steps.ZeroModeModel{}, fmt.Errorf("a transform of %d cavities by %d pixels has over %d entries: use a smaller lattice or smaller images", cavities, pixels, maxTransformEntries)
	}
	if p.Validate || p.Patience > 0 {
		if training, validation, err = training.HoldOut(p.ValidationFraction, p.Seed); err != nil {
			return steps.ZeroModeModel{}, fmt.Errorf("`validate` and `patience` need images to hold out: %w", err)
		}
	}
	if err := warnOfEmptyFilter(ctx, array); err != nil {
		return steps.ZeroModeModel{}, err
	}
	negatives := 0
	if spare := imageExamples(in.Data.Spare); len(spare.Images) > 0 && p.takesAllTheRest(array) {
		training = zeromode.Examples{Images: slices.Concat(training.Images, spare.Images), Labels: slices.Concat(training.Labels, spare.Labels)}
		negatives = restPerYes
	}
	start := zeroModeClassifier(array, training.FirstTransform(cavities, p.Seed))
	trainer, err := zeromode.NewTrainer(ctx.Backend(), start, training, validation, zeromode.Recipe{
		Cost:   zeromode.Cost{Sharpness: p.Sharpness, Steepness: p.Steepness},
		Epochs: p.Epochs, Batch: p.Batch, Rate: p.Rate, Jitter: p.Jitter, Patience: p.Patience, Seed: p.Seed,
		Warp: zeromode.Warp{Cols: in.Data.Training.Images.Shape[2], Strength: p.Warp}, Negatives: negatives, Noise: zeroModeNoise(p.imperfections()),
	})
	if err != nil {
		return steps.ZeroModeModel{}, err
	}
	defer trainer.Close()
	if err := optimise(ctx, trainer, &trainer.State); err != nil {
		return steps.ZeroModeModel{}, err
	}
	history := trainer.State.History
	kept := unvalidated()
	if len(validation.Images) > 0 {
		epoch := len(history.Cost)
		if p.Patience > 0 {
			epoch = trainer.State.BestEpoch
		}
		kept = steps.Validation{Accuracy: history.ValidationAccuracy[epoch-1], Cost: history.ValidationCost[epoch-1]}
	}
	return steps.ZeroModeModel{
		Nanolasers: array, Positive: in.Data.Positive, Negative: in.Data.Negative, ImageShape: in.Data.Training.Images.Shape[1:],
		Transform: trainer.Classifier().Transform, InitialTransform: start.Transform,
		Cost: history.Cost, ValidationCost: history.ValidationCost, ValidationAccuracy: history.ValidationAccuracy, Validation: kept,
		Epochs: len(history.Cost), Black: in.Data.Black, TrainedOn: in.Data.Fingerprint, Simulated: true,
	}, nil
}

func (p optimiseTransformParams) takesAllTheRest(array steps.Nanolasers) bool {
	return p.Rest == "all" || p.Rest == "auto" && !solvable(array.Lattice).Mirrored()
}
