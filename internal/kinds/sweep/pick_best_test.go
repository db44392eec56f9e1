package sweep

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
)

// tuned has two seeds at each of the rates 1, 2 and 3.
func tuned(metric task.Metric, values ...float64) []task.Point {
	var points []task.Point
	for i, value := range values {
		metric.Value = value
		at := []task.Coordinate{{Axis: "rate", Value: fmt.Sprint(i/2 + 1)}, {Axis: "seed", Value: fmt.Sprint(i%2 + 1)}}
		points = append(points, task.Point{At: at, Metrics: []task.Metric{metric}})
	}
	return points
}

func TestTheBestPointIsPicked(t *testing.T) {
	points := tuned(task.Metric{Name: "m"}, math.NaN(), 5, 9, 1, 6, 7)
	for want, p := range map[string]pickParams{
		"2: rate = 2, seed = 1 at 9":   {Highest: "m"},
		"3: rate = 2, seed = 2 at 1":   {Lowest: "m"},
		"5: rate = 3, seed = 2 at 6.5": {Highest: "m", Over: []string{"seed"}},
		"3: rate = 2, seed = 2 at 5":   {Lowest: "m", Over: []string{"seed"}},
	} {
		ctx := tasktest.Context(t)
		best, err := pickBest(ctx, pickInputs{Points: points}, p)
		if got := fmt.Sprintf("%d: %s at %v", best.Chosen(), best.Choice.Point, best.Choice.Value); err != nil || got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		if len(ctx.Warnings) != 1 || !strings.Contains(ctx.Warnings[0], "NaN at some points") {
			t.Errorf("it warned of %q", ctx.Warnings)
		}
	}
}

func TestAChoiceByATestMetricIsWarnedOf(t *testing.T) {
	for metric, warned := range map[task.Metric]bool{
		{Name: "accuracy", Test: true}: true, {Name: "test_r2"}: true, {Name: "validation_accuracy"}: false, {Name: "fastest"}: false,
	} {
		ctx := tasktest.Context(t)
		_, err := pickBest(ctx, pickInputs{Points: tuned(metric, 1, 2)}, pickParams{Highest: metric.Name})
		if err != nil || (len(ctx.Warnings) > 0) != warned {
			t.Errorf("%s gave %v, %q", metric.Name, err, ctx.Warnings)
		}
	}
}

func TestAChoiceThatCannotBeMadeSaysWhy(t *testing.T) {
	points := tuned(task.Metric{Name: "m"}, math.NaN(), math.NaN())
	for want, p := range map[string]pickParams{
		"NaN at every point": {Highest: "m"},
		`choose from ["m"]`:  {Highest: "n"},
		"which is not swept": {Highest: "m", Over: []string{"epochs"}},
	} {
		if _, err := pickBest(tasktest.Context(t), pickInputs{Points: points}, p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
