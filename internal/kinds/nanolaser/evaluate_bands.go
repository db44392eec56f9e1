package nanolaser

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type evaluateBandsInputs struct {
	Model  steps.BandModel
	Data   steps.ClassSplit
	Device steps.Device `optional:""` // a chip at which each test image is fired once
}

type evaluateBandsParams struct {
	testParams
	Baselines bool `default:"true"` // also train the three models without a laser, which takes about as long as the epochs did
}

func evaluateBands(ctx task.Context, in evaluateBandsInputs, p evaluateBandsParams) (steps.BandEvaluation, error) {
	if err := cmp.Or(p.checkDevice(in.Device), checkTrainedOn(in.Model.TrainedOn, in.Data.Fingerprint)); err != nil {
		return steps.BandEvaluation{}, err
	}
	classifier, test, none := bandClassifier(in.Model.Bands), in.Data.Test, math.NaN()
	e := steps.BandEvaluation{
		Bands: in.Model.Bands, ClassedImages: test, Imperfections: p.imperfections(), Simulated: true,
		PredictedAccuracy: none, LogisticAccuracy: none, ReadoutAccuracy: none, NetworkAccuracy: none,
	}
	var err error
	if in.Device != nil {
		err = p.onDevice(ctx, &e, classifier, in.Device)
	} else {
		err = p.onChips(ctx, &e, classifier)
	}
	if err != nil {
		return e, err
	}
	if !p.Baselines {
		return e, nil
	}

	training, _ := separate(in.Data.Training, in.Model.Schedule.HeldOut)
	schedule := bandSchedule(in.Model)
	schedule.Epochs = zeromode.BaselineEpochs(schedule.Epochs, in.Model.Schedule.ExactImages, len(training.Images))
	baselines, err := classifier.Baselines(ctx, ctx.Backend(), training, schedule, test.Images.Rows(), ctx.Progress)
	if err != nil {
		return e, err
	}
	classes := len(e.ClassNames)
	e.LogisticConfusion = newConfusion(classes)
	e.LogisticAccuracy = tally(e.LogisticConfusion, test.Classes, baselines.Logistic)
	e.ReadoutAccuracy = tally(newConfusion(classes), test.Classes, baselines.Readout)
	e.NetworkAccuracy = tally(newConfusion(classes), test.Classes, baselines.Network)
	return e, nil
}

func (p evaluateBandsParams) onChips(ctx task.Context, e *steps.BandEvaluation, c zeromode.BandClassifier) error {
	var lasing [][]float64
	err := p.eachChip(ctx, func(trial zeromode.Trial) error {
		frequencies, err := c.Lasing(ctx, trial, e.Images.Rows())
		lasing = append(lasing, frequencies)
		return err
	})
	if err == nil {
		scoreBands(ctx, e, c.Bands, lasing)
	}
	return err
}

// onDevice puts any noise of the images or the pump into the patterns that it fires.
func (p evaluateBandsParams) onDevice(ctx task.Context, e *steps.BandEvaluation, c zeromode.BandClassifier, device steps.Device) error {
	trial := p.trial(0)
	predicted, err := c.Lasing(ctx, trial, e.Images.Rows())
	if err != nil {
		return err
	}
	e.Fired, err = p.fire(ctx, device, e.Lattice, c.PumpsIn(trial, e.Images.Rows()))
	if err != nil {
		return err
	}
	e.Simulated = e.Fired.Simulated
	scoreBands(ctx, e, c.Bands, [][]float64{e.Fired.Lasing})
	e.PredictedAccuracy = tally(newConfusion(len(e.ClassNames)), e.Classes, c.Bands.Answers(predicted))
	warnOfShortfall(ctx, e.Accuracy, e.PredictedAccuracy)
	if pixel := pixelWidth(e.Fired.Axis); e.Margin < 2*pixel {
		ctx.Warn("the bands are %.2g nm apart, under two pixels of the spectrometer (%.2g nm each): train with a wider margin_nm", e.Margin, pixel)
	}
	return nil
}

// scoreBands fills in the answers that the lasing frequencies [chip, image] give.
func scoreBands(ctx task.Context, e *steps.BandEvaluation, bands zeromode.Bands, lasing [][]float64) {
	e.Confusion = newConfusion(len(e.ClassNames))
	var resolved, dark int
	for chip, frequencies := range lasing {
		answers := bands.Answers(frequencies)
		for i, frequency := range frequencies {
			if bands.Resolves(frequency, e.Classes[i]) {
				resolved++
			}
			if answers[i] == zeromode.Unanswered {
				dark++
			}
		}
		e.ChipAccuracy = append(e.ChipAccuracy, tally(e.Confusion, e.Classes, answers))
		if chip == 0 {
			e.Lasing, e.Answers = frequencies, answers
		}
	}
	shots := len(lasing) * len(e.Classes)
	e.Accuracy = stat.Mean(e.ChipAccuracy, nil)
	e.ResolvedAccuracy = float64(resolved) / float64(shots)
	if dark > 0 && len(e.Fired.Lasing) == 0 { // firing has its own warning
		ctx.Warn("nothing lased in %d of the %d shots, which count as wrong", dark, shots)
	}
}
