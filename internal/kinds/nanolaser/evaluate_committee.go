package nanolaser

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/steps"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

type evaluateCommitteeInputs struct {
	Model steps.Committee
	Data  steps.ClassSplit
}

func evaluateCommittee(ctx task.Context, in evaluateCommitteeInputs, p trialParams) (steps.CommitteeEvaluation, error) {
	if err := checkTrainedOn(in.Model.TrainedOn, in.Data.Fingerprint); err != nil {
		return steps.CommitteeEvaluation{}, err
	}
	committee, test, classes := zeroModeCommittee(in.Model), in.Data.Test, len(in.Data.ClassNames)
	e := steps.CommitteeEvaluation{
		ClassedImages: test, Imperfections: p.imperfections(), ClassNames: in.Data.ClassNames,
		Confusion: newConfusion(classes), LogisticConfusion: newConfusion(classes),
	}
	clearlyRight := 0
	err := p.eachChip(ctx, func(trial zeromode.Trial) error {
		gaps, err := committee.GapsIn(ctx, trial, test.Images.Rows())
		if err != nil {
			return err
		}
		answers := make([]int, len(gaps))
		for i := range gaps {
			var outright bool
			if answers[i], outright = committee.Decide(gaps[i]); outright && answers[i] == test.Classes[i] {
				clearlyRight++
			}
		}
		if e.ChipAccuracy = append(e.ChipAccuracy, tally(e.Confusion, test.Classes, answers)); trial.Number == 0 {
			e.Gaps, e.Answers = gaps, answers
		}
		return nil
	})
	if err != nil {
		return e, err
	}
	e.Accuracy, e.YesNoAccuracy = stat.Mean(e.ChipAccuracy, nil), float64(clearlyRight)/float64(len(e.ChipAccuracy)*len(test.Classes))
	if e.Imperfections == (steps.Imperfections{}) {
		warnOfChance(ctx, e.Confusion)
	}
	logistic, err := nets.TrainLogistic(ctx, in.Data.Training.Images.Rows(), in.Data.Training.Classes, ctx.Backend())
	if err != nil {
		return e, err
	}
	e.LogisticAccuracy = tally(e.LogisticConfusion, test.Classes, logistic.Classify(test.Images.Rows()))
	return e, nil
}

func newConfusion(classes int) [][]int {
	return slices.Collect(slices.Chunk(make([]int, classes*classes), classes))
}

// tally adds answers to a confusion matrix, and returns the share of them that are right.
func tally(confusion [][]int, classes, answers []int) float64 {
	right := 0
	for i, class := range classes {
		if answers[i] != zeromode.Unanswered {
			confusion[class][answers[i]]++
		}
		if answers[i] == class {
			right++
		}
	}
	return float64(right) / float64(len(classes))
}
