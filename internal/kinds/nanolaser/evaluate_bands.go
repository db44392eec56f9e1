package nanolaser

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type evaluateBandsInputs struct {
	Model steps.BandModel
	Data  steps.ClassSplit
}

type evaluateBandsParams struct {
	trialParams
	Baselines bool `default:"true"` // also train the three models without a laser, which takes about as long as the epochs did
}

func evaluateBands(ctx task.Context, in evaluateBandsInputs, p evaluateBandsParams) (steps.BandEvaluation, error) {
	if err := checkTrainedOn(in.Model.TrainedOn, in.Data.Fingerprint); err != nil {
		return steps.BandEvaluation{}, err
	}
	classifier, test := bandClassifier(in.Model.Bands), in.Data.Test
	e := steps.BandEvaluation{
		Bands: in.Model.Bands, ClassedImages: test, Imperfections: p.imperfections(),
		LogisticAccuracy: math.NaN(), ReadoutAccuracy: math.NaN(), NetworkAccuracy: math.NaN(),
	}
	var lasing [][]float64 // [chip, image]
	err := p.eachChip(ctx, func(trial zeromode.Trial) error {
		frequencies, err := classifier.Lasing(ctx, trial, test.Images.Rows())
		lasing = append(lasing, frequencies)
		return err
	})
	if err != nil {
		return e, err
	}
	scoreBands(ctx, &e, classifier.Bands, lasing)
	if !p.Baselines {
		return e, nil
	}

	training, _ := separate(in.Data.Training, in.Model.Schedule.HeldOut)
	baselines, err := classifier.Baselines(ctx, ctx.Backend(), training, bandSchedule(in.Model), test.Images.Rows(), ctx.Progress)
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

// scoreBands fills in the answers that the lasing frequencies [chip, image] give.
func scoreBands(ctx task.Context, e *steps.BandEvaluation, bands zeromode.Bands, lasing [][]float64) {
	e.Confusion = newConfusion(len(e.ClassNames))
	var resolved, dark int
	for chip, frequencies := range lasing {
		answers := make([]int, len(frequencies))
		for i, frequency := range frequencies {
			answers[i] = bands.Class(frequency)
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
	if dark > 0 {
		ctx.Warn("nothing lased in %d of the %d shots, which count as wrong", dark, shots)
	}
}
