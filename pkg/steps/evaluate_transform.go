package steps

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

func init() {
	ship(task.Define("evaluate-transform", "Classify the test images by which mode lases first.", evaluateTransform).Placed(task.Light))
}

// ZeroModeEvaluation is a zero-mode classifier's answers on its test images.
type ZeroModeEvaluation struct {
	Nanolasers
	LabelledImages
	Positive, Negative string
	Transform          *mat.Dense // [cavities, pixels]
	Gaps               []float64  // [n]; the answer is yes where the gap is positive; ±Inf where all modes or none are within delta
	InitialGaps        []float64  // [n], before training
	Confusion          [][]int    // [label, answer], with 0 for no and 1 for yes
	Accuracy           float64    `metric:""`
}

type evaluateTransformInputs struct {
	Model ZeroModeModel
	Data  ImageSplit
}

func evaluateTransform(ctx task.Context, in evaluateTransformInputs, _ task.None) (ZeroModeEvaluation, error) {
	model, test := in.Model, imageExamples(in.Data.Test)
	if model.TrainedOn != in.Data.Fingerprint {
		return ZeroModeEvaluation{}, errors.New("the model was trained on other data, and may have seen these test images: give it the data that it was trained on")
	}
	gaps, err := zeroModeClassifier(model.Nanolasers, model.Transform).Gaps(ctx, test.Images)
	if err != nil {
		return ZeroModeEvaluation{}, err
	}
	ctx.Progress(1, 2)
	initial, err := zeroModeClassifier(model.Nanolasers, model.InitialTransform).Gaps(ctx, test.Images)
	if err != nil {
		return ZeroModeEvaluation{}, err
	}
	counts := zeromode.Score(gaps, test.Labels)
	if counts[0][0]+counts[1][0] == 0 || counts[0][1]+counts[1][1] == 0 {
		ctx.Warn("every test image gets the same answer: train for longer, or choose a lattice and a delta for which some modes lie within delta and others outside")
	}
	return ZeroModeEvaluation{
		Nanolasers: model.Nanolasers, LabelledImages: in.Data.Test, Positive: in.Data.Positive, Negative: in.Data.Negative,
		Transform: model.Transform, Gaps: gaps, InitialGaps: initial,
		Confusion: [][]int{counts[0][:], counts[1][:]}, Accuracy: counts.Accuracy(),
	}, nil
}
