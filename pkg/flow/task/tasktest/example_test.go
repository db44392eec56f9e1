package tasktest_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
)

type pumpParams struct{ Pump, Threshold float64 }

type Emission struct{ Power float64 }

func emit(ctx task.Context, _ task.None, p pumpParams) (Emission, error) {
	if p.Pump < 0 {
		return Emission{}, errors.New("the pump is negative")
	}
	if p.Pump < p.Threshold {
		ctx.Warn("a pump of %v is below threshold", p.Pump)
	}
	return Emission{max(0, p.Pump-p.Threshold)}, nil
}

func ExampleRecorder() {
	ctx := &tasktest.Recorder{Context: context.Background()} // in a test, tasktest.Context(t)
	emission, err := emit(ctx, task.None{}, pumpParams{Pump: 0.8, Threshold: 1})
	fmt.Println(emission.Power, ctx.Warnings, err)
	// Output: 0 [a pump of 0.8 is below threshold] <nil>
}
