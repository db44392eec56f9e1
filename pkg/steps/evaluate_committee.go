package steps

import (
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

func init() {
	ship(task.Define("evaluate-committee", "Name each test image's class from the array's spectra, beside logistic regression.", evaluateCommittee))
}

// CommitteeEvaluation is a committee's answers on its test images.
type CommitteeEvaluation struct {
	ClassedImages
	Imperfections
	ClassNames   []string
	Gaps         [][]float64 // [n, contests], on the first chip
	Answers      []int       // [n], on the first chip
	Confusion    [][]int     // [class, answer], over all the chips
	ChipAccuracy []float64   // [chips]
	Accuracy     float64     `metric:""` // the mean over the chips
	// Where only yes and no are read, and not the gaps' sizes: the share of images whose class alone won all its contests.
	YesNoAccuracy     float64 `metric:""`
	LogisticAccuracy  float64 `metric:""` // of a logistic regression on the same training images, without imperfections
	LogisticConfusion [][]int
}

// Answered is a [ZeroModeEvaluation] or a [CommitteeEvaluation].
type Answered interface{ chips() int }

func (e ZeroModeEvaluation) chips() int  { return len(e.ChipAccuracy) }
func (e CommitteeEvaluation) chips() int { return len(e.ChipAccuracy) }

type evaluateCommitteeInputs struct {
	Model Committee
	Data  ClassSplit
}

func evaluateCommittee(ctx task.Context, in evaluateCommitteeInputs, p trialParams) (CommitteeEvaluation, error) {
	if err := checkTrainedOn(in.Model.TrainedOn, in.Data.Fingerprint); err != nil {
		return CommitteeEvaluation{}, err
	}
	committee, test, classes := zeroModeCommittee(in.Model), in.Data.Test, len(in.Data.ClassNames)
	e := CommitteeEvaluation{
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
	if e.Imperfections == (Imperfections{}) {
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
		if confusion[class][answers[i]]++; answers[i] == class {
			right++
		}
	}
	return float64(right) / float64(len(classes))
}
