package steps

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

func init() {
	ship(task.Define("evaluate-transform", "Classify the test images by which mode lases first, on a perfect array or on imperfect chips.", evaluateTransform))
}

// ZeroModeEvaluation is a zero-mode classifier's answers on its test images.
type ZeroModeEvaluation struct {
	Nanolasers
	LabelledImages
	Imperfections
	Positive, Negative string
	Transform          *mat.Dense  // [cavities, pixels]
	Gaps               []float64   // [n], on a perfect array; the answer is yes where the gap is positive; ±Inf where all modes or none are within delta
	InitialGaps        []float64   // [n], before training
	ChipGaps           [][]float64 // [chips, n], with the imperfections
	ChipAccuracy       []float64   // [chips]
	Confusion          [][]int     // [label, answer], with 0 for no and 1 for yes, over all the chips
	Accuracy           float64     `metric:""` // the mean over the chips
}

type evaluateTransformInputs struct {
	Model ZeroModeModel
	Data  ImageSplit
}

func evaluateTransform(ctx task.Context, in evaluateTransformInputs, p trialParams) (ZeroModeEvaluation, error) {
	model, test := in.Model, imageExamples(in.Data.Test)
	if err := checkTrainedOn(model.TrainedOn, in.Data.Fingerprint); err != nil {
		return ZeroModeEvaluation{}, err
	}
	classifier := zeroModeClassifier(model.Nanolasers, model.Transform)
	gaps, err := classifier.Gaps(ctx, test.Images)
	if err != nil {
		return ZeroModeEvaluation{}, err
	}
	initial, err := zeroModeClassifier(model.Nanolasers, model.InitialTransform).Gaps(ctx, test.Images)
	if err != nil {
		return ZeroModeEvaluation{}, err
	}
	perfect := zeromode.Score(gaps, test.Labels)
	warnOfChance(ctx, [][]int{perfect[0][:], perfect[1][:]})
	e := ZeroModeEvaluation{
		Nanolasers: model.Nanolasers, LabelledImages: in.Data.Test, Imperfections: p.imperfections(), Positive: in.Data.Positive, Negative: in.Data.Negative,
		Transform: model.Transform, Gaps: gaps, InitialGaps: initial,
	}
	err = p.eachChip(ctx, func(trial zeromode.Trial) (err error) {
		if trial.Noise != (zeromode.Noise{}) {
			if gaps, err = classifier.GapsIn(ctx, trial, test.Images); err != nil {
				return err
			}
		}
		e.ChipGaps, e.ChipAccuracy = append(e.ChipGaps, gaps), append(e.ChipAccuracy, zeromode.Score(gaps, test.Labels).Accuracy())
		return nil
	})
	counts := zeromode.Score(slices.Concat(e.ChipGaps...), slices.Repeat(test.Labels, len(e.ChipGaps)))
	e.Confusion, e.Accuracy = [][]int{counts[0][:], counts[1][:]}, counts.Accuracy()
	return e, err
}

// warnOfChance warns where the answers in a confusion matrix are hardly better than naming the commonest class.
func warnOfChance(ctx task.Context, confusion [][]int) {
	var all, right, commonest int
	for class, answers := range confusion {
		images := 0
		for _, count := range answers {
			images += count
		}
		all, right, commonest = all+images, right+answers[class], max(commonest, images)
	}
	if 4*(all-right) > 3*(all-commonest) {
		ctx.Warn("%.0f%% of the answers are right, and the same answer to every image would give %.0f%%: train for longer, or choose a lattice and a delta for which some modes lie within delta and others outside",
			100*float64(right)/float64(all), 100*float64(commonest)/float64(all))
	}
}
