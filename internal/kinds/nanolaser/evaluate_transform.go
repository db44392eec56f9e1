package nanolaser

import (
	"cmp"
	"errors"
	"math"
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

type evaluateTransformParams struct {
	trialParams
	firingParams
}

func (p evaluateTransformParams) Check() error {
	return cmp.Or(p.trialParams.Check(), p.firingParams.Check())
}

func evaluateTransform(ctx task.Context, in evaluateTransformInputs, p evaluateTransformParams) (steps.ZeroModeEvaluation, error) {
	switch {
	case in.Device != nil && p.imperfections() != (steps.Imperfections{}):
		return steps.ZeroModeEvaluation{}, errors.New("a device has imperfections of its own: leave out the simulated ones, or the input `device`")
	case in.Device == nil && len(p.Settings) > 0:
		return steps.ZeroModeEvaluation{}, errNoDevice
	}
	model, test := in.Model, imageExamples(in.Data.Test)
	if err := checkTrainedOn(model.TrainedOn, in.Data.Fingerprint); err != nil {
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

// evaluateOnDevice fires each test image once. The answer is yes where the line that lases lies within δ.
func (p firingParams) evaluateOnDevice(ctx task.Context, device steps.Device, c zeromode.Classifier, e steps.ZeroModeEvaluation) (steps.ZeroModeEvaluation, error) {
	var pumps [][]float64
	for _, image := range e.Images.Rows() {
		pumps = append(pumps, c.Pump(image))
	}
	var err error
	e.Fired, err = p.fire(ctx, device, latticeOf(e.Nanolasers), pumps)
	if err != nil {
		return e, err
	}
	e.Simulated = e.Fired.Simulated
	labels, answers := make([]int, len(pumps)), make([]int, len(pumps))
	for i, frequency := range e.Fired.Lasing {
		labels[i] = int(e.Labels[i])
		if math.Abs(frequency) <= e.Delta {
			answers[i] = 1
		}
	}
	e.Confusion = newConfusion(2)
	e.Accuracy = tally(e.Confusion, labels, answers)
	e.ChipAccuracy = []float64{e.Accuracy}
	if pixel := pixelWidth(e.Fired.Axis); e.Delta*latticeOf(e.Nanolasers).Unit < pixel {
		ctx.Warn("delta is %.2g nm, under a pixel of the spectrometer (%.2g nm): train with a wider one", e.Delta*latticeOf(e.Nanolasers).Unit, pixel)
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
		all, right, commonest = all+images, right+answers[class], max(commonest, images)
	}
	if 4*(all-right) > 3*(all-commonest) {
		ctx.Warn("%.0f%% of the answers are right, and the same answer to every image would give %.0f%%: train for longer, or choose a lattice and a delta for which some modes lie within delta and others outside",
			100*float64(right)/float64(all), 100*float64(commonest)/float64(all))
	}
}
