package models

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func TestKindsThatNeedPatternsSaySo(t *testing.T) {
	ctx := tasktest.Context(t)
	data := steps.Modes{Wavelengths: []float64{630}, Labels: h5.NewArray[uint8](3, 1), Role: []uint8{0, 1, 2}}
	data.Patterns.Shape = []int{0}
	failure := func(_ any, err error) error { return err }
	for kind, err := range map[string]error{
		"train-sn":    failure(trainSN(ctx, snInputs{data}, snParams{})),
		"train-tnn":   failure(trainTNN(ctx, snWithData{Data: data}, tnnParams{})),
		"evaluate-sn": failure(evaluateSN(ctx, snWithData{Data: data}, task.None{})),
		"score-modes": failure(simulator.ScoreModes(ctx, simulator.ScoreModesInputs{Data: data}, task.None{})),
	} {
		if err == nil || !strings.Contains(err.Error(), "no pump patterns") {
			t.Errorf("%s: %v", kind, err)
		}
	}
}
