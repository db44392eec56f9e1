package models

import (
	"errors"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/nets"
	"github.com/laseflow/laseflow/pkg/steps"
)

// snWithData is an SN with the data that it was trained on.
type snWithData struct {
	Model steps.SN
	Data  steps.Modes `readonly:""`
}

func evaluateSN(ctx task.Context, in snWithData, _ task.None) (steps.SNEvaluation, error) {
	if err := checkOwnData(in.Model.Network, in.Data); err != nil {
		return steps.SNEvaluation{}, err
	}
	shots, err := shotsByRole(in.Data)
	if err != nil {
		return steps.SNEvaluation{}, err
	}
	test := shots[steps.RoleTest]
	if len(test.Labels) == 0 {
		return steps.SNEvaluation{}, errors.New("data has no test shots: raise test_fraction in its preprocess step")
	}
	linear, err := nets.TrainLinear(ctx, shots[steps.RoleTraining], ctx.Backend())
	if err != nil {
		return steps.SNEvaluation{}, err
	}
	var scores []nets.Score
	for _, n := range []nets.Network{weightsOf(in.Model.Network), linear} {
		predicted, err := n.Predict(ctx, ctx.Backend(), test.Patterns)
		if err != nil {
			return steps.SNEvaluation{}, err
		}
		scores = append(scores, nets.Compare(predicted, test.Labels))
	}
	sn, baseline := scores[0], scores[1]
	result := steps.SNEvaluation{
		Accuracy: sn.Accuracy(), MacroF1: sn.MacroF1(), AlwaysOffAccuracy: sn.AlwaysOff(),
		LinearAccuracy: baseline.Accuracy(), LinearMacroF1: baseline.MacroF1(),
		Wavelengths: in.Data.Wavelengths, TestShots: len(test.Labels), Simulated: in.Data.Origin.Simulated,
	}
	for _, mode := range sn {
		result.Precision = append(result.Precision, mode.Precision())
		result.Recall = append(result.Recall, mode.Recall())
		result.Lasing = append(result.Lasing, mode.TrueOn+mode.FalseOff)
	}
	if result.Accuracy <= result.AlwaysOffAccuracy {
		ctx.Warn("the network predicts no better than saying that nothing lases, so its profiles and patterns mean little: take more shots, or train for more epochs")
	}
	return result, nil
}
