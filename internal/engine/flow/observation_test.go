package flow_test

import (
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

type (
	guess   struct{ Simulated bool }
	verdict struct{ Real bool }
)

func (v verdict) Observed() bool { return v.Real }

func simulate(task.Context, task.None, task.None) (guess, error) { return guess{Simulated: true}, nil }

func try(_ task.Context, _ struct{ Guess guess }, p struct{ Real bool }) (verdict, error) {
	return verdict(p), nil
}

func TestOnlyAnObservationDropsTheMarkOfItsInputs(t *testing.T) {
	kinds := must(flow.NewKinds(task.Define("simulate", "", simulate), task.Define("try", "", try)))
	graph := must(kinds.Build(must(flow.Parse("w.yaml", []byte(`steps:
  guess: {use: simulate}
  computed: {use: try, in: {guess: guess}}
  measured: {use: try, in: {guess: guess}, with: {real: true}}`)))))
	run := outcomes(must(newBench(t).engine.Run(t.Context(), graph, "w")))
	if computed, measured := run.of("computed").Result.Simulated, run.of("measured").Result.Simulated; !computed || measured {
		t.Errorf("the computed result's mark is %v, and the measured one's %v", computed, measured)
	}
}
