package steps

import (
	"errors"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/nets"
)

func init() {
	ship(task.Define("evaluate-sn", "Score a spectral network on the test shots, beside always-off and a linear model.", evaluateSN))
}

// SNEvaluation says how well an SN predicts the labels of the test shots.
type SNEvaluation struct {
	Accuracy          float64   `metric:""`
	MacroF1           float64   `metric:"" name:"macro_f1"`
	AlwaysOffAccuracy float64   `metric:""`
	LinearAccuracy    float64   `metric:""` // of a logistic regression on the training shots
	LinearMacroF1     float64   `name:"linear_macro_f1"`
	Wavelengths       []float64 `unit:"nm"`
	Precision, Recall []float64 // [m]
	Lasing            []int     // [m], the test shots in which each mode lased
	TestShots         int
	Simulated         bool
}

// snWithData is an SN with the data that it was trained on.
type snWithData struct {
	Model SN
	Data  Modes
}

func evaluateSN(ctx task.Context, in snWithData, _ task.None) (SNEvaluation, error) {
	if err := checkOwnData(in.Model.Network, in.Data); err != nil {
		return SNEvaluation{}, err
	}
	test := shotsOf(in.Data, roleTest)
	if len(test.Labels) == 0 {
		return SNEvaluation{}, errors.New("data has no test shots: raise test_fraction in its preprocess step")
	}
	linear, err := nets.TrainLinear(ctx, shotsOf(in.Data, roleTraining), ctx.Backend())
	if err != nil {
		return SNEvaluation{}, err
	}
	var scores []nets.Score
	for _, n := range []nets.Network{weightsOf(in.Model.Network), linear} {
		predicted, err := n.Predict(ctx, ctx.Backend(), test.Patterns)
		if err != nil {
			return SNEvaluation{}, err
		}
		scores = append(scores, nets.Compare(predicted, test.Labels))
	}
	sn, baseline := scores[0], scores[1]
	result := SNEvaluation{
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
