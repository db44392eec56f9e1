package flow_test

import (
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

type sketched struct {
	Value  float64
	Sketch []task.Output `preview:""`
}

type sketchParams struct {
	Value float64
	Ink   string
}

func sketch(_ task.Context, _ task.None, p sketchParams) (sketched, error) {
	return sketched{p.Value, []task.Output{{Suffix: ".txt", Data: []byte(p.Ink)}}}, nil
}

func countSketches(_ task.Context, in struct{ Of sketched }, _ task.None) (bent, error) {
	return bent{in.Of.Value + float64(len(in.Of.Sketch))}, nil
}

func TestAPreviewReachesNoOtherStep(t *testing.T) {
	b := newBench(t)
	kinds := must(flow.NewKinds(task.Define("sketch", "", sketch), task.Define("count", "", countSketches)))
	run := func(with string) outcomes {
		w := must(flow.Parse("w.yaml", []byte("steps:\n a: {use: sketch, with: "+with+"}\n b: {use: count, in: {of: a}}")))
		return must(b.engine.Run(t.Context(), must(kinds.Build(w)), "w"))
	}
	first := run("{value: 10, ink: red}")
	if first.value("b") != 10 || len(first.of("a").Result.Outputs) != 1 {
		t.Errorf("the preview should be an output, and no input: %v", first)
	}
	if redrawn := run("{value: 10, ink: blue}"); redrawn.of("b").Status != flow.Cached || redrawn.of("a").Result.Digest == first.of("a").Result.Digest {
		t.Errorf("another preview gives %v", redrawn)
	}
	if changed := run("{value: 20, ink: blue}"); changed.value("b") != 20 {
		t.Errorf("another value gives %v", changed)
	}
}
