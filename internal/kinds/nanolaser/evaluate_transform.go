package nanolaser

import (
	"cmp"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type evaluateTransformInputs struct {
	Model  steps.ZeroModeModel
	Data   steps.ImageSplit
	Device steps.Device `optional:""`
}

func evaluateTransform(ctx task.Context, in evaluateTransformInputs, p testParams) (steps.ZeroModeEvaluation, error) {
	model, test := in.Model, imageExamples(in.Data.Test)
	if err := cmp.Or(p.checkDevice(in.Device), checkTrainedOn(model.TrainedOn, in.Data.Fingerprint)); err != nil {
		return steps.ZeroModeEvaluation{}, err
	}
	classifier := zeroModeClassifier(model.Nanolasers, model.Transform)
	gaps, err := classifier.Gaps(ctx, test.Images)
	if err != nil {
		return steps.ZeroModeEvaluation{}, err
	}
	initial, err := zeroModeClassifier(model.Nanolasers, model.InitialTransform).Gaps(ctx, test.Images)
	if err != nil {
		return steps.ZeroModeEvaluation{}, err
	}
	perfect := zeromode.Score(gaps, test.Labels)
	warnOfChance(ctx, [][]int{perfect[0][:], perfect[1][:]})
	e := steps.ZeroModeEvaluation{
		Nanolasers: model.Nanolasers, LabelledImages: in.Data.Test, Imperfections: p.imperfections(), Positive: in.Data.Positive, Negative: in.Data.Negative,
		Transform: model.Transform, Gaps: gaps, InitialGaps: initial, Simulated: true,
	}
	if in.Device != nil {
		return p.evaluateOnDevice(ctx, in.Device, classifier, e)
	}
	err = p.eachChip(ctx, func(trial zeromode.Trial) (err error) {
		onChip := gaps
		if trial.Noise != (zeromode.Noise{}) {
			onChip, err = classifier.GapsIn(ctx, trial, test.Images)
		}
		if err != nil {
			return err
		}
		e.ChipGaps = append(e.ChipGaps, onChip)
		e.ChipAccuracy = append(e.ChipAccuracy, zeromode.Score(onChip, test.Labels).Accuracy())
		return nil
	})
	counts := zeromode.Score(slices.Concat(e.ChipGaps...), slices.Repeat(test.Labels, len(e.ChipGaps)))
	e.Confusion = [][]int{counts[0][:], counts[1][:]}
	e.Accuracy = counts.Accuracy()
	return e, err
}

// evaluateOnDevice fires each test image once, with any noise of the images or the pump in its pattern.
// The answer is yes where the line that lases lies within δ.
func (p testParams) evaluateOnDevice(ctx task.Context, device steps.Device, c zeromode.Classifier, e steps.ZeroModeEvaluation) (steps.ZeroModeEvaluation, error) {
	test, array, trial := imageExamples(e.LabelledImages), latticeOf(e.Nanolasers), p.trial(0)
	predicted, err := c.GapsIn(ctx, trial, test.Images)
	if err != nil {
		return e, err
	}
	pumps := c.PumpsIn(trial, test.Images)
	e.Fired, err = p.fire(ctx, device, array, pumps)
	if err != nil {
		return e, err
	}
	e.Simulated = e.Fired.Simulated
	labels, answers := make([]int, len(pumps)), make([]int, len(pumps))
	for i := range pumps {
		labels[i] = int(e.Labels[i])
		if e.DeviceSaysYes(i) {
			answers[i] = 1
		}
	}
	e.Confusion = newConfusion(2)
	e.Accuracy = tally(e.Confusion, labels, answers)
	e.ChipAccuracy = []float64{e.Accuracy}
	warnOfShortfall(ctx, e.Accuracy, zeromode.Score(predicted, test.Labels).Accuracy())
	if delta, pixel := e.Delta*array.Unit, pixelWidth(e.Fired.Axis); delta < pixel {
		ctx.Warn("delta is %.2g nm, under a pixel of the spectrometer (%.2g nm): train with a wider one", delta, pixel)
	}
	return e, nil
}

// warnOfChance warns where the answers in a confusion matrix are hardly better than naming the commonest class.
func warnOfChance(ctx task.Context, confusion [][]int) {
	var all, right, commonest int
	for class, answers := range confusion {
		images := 0
		for _, count := range answers {
			images += count
		}
		all += images
		right += answers[class]
		commonest = max(commonest, images)
	}
	if 4*(all-right) > 3*(all-commonest) {
		ctx.Warn("%.0f%% of the answers are right, and the same answer to every image would give %.0f%%: train for longer, or choose a lattice and a delta for which some modes lie within delta and others outside",
			100*float64(right)/float64(all), 100*float64(commonest)/float64(all))
	}
}
