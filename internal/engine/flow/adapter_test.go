package flow_test

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

type (
	lens  struct{ Power float64 }
	optic interface{ bend() float64 }
	glass float64
	bent  struct {
		Angle float64 `metric:""`
	}
)

func (g glass) bend() float64 { return float64(g) }

func thinLens(l lens) optic  { return glass(l.Power) }
func thickLens(l lens) optic { return glass(2 * l.Power) }
func brokenLens(lens) optic  { panic("cracked") }

func grind(task.Context, task.None, task.None) (lens, error) { return lens{3}, nil }

func polish(_ task.Context, in struct{ Lens lens }, _ task.None) (lens, error) {
	return lens{in.Lens.Power + 1}, nil
}

func shine(_ task.Context, in struct{ Optic optic }, _ task.None) (bent, error) {
	return bent{in.Optic.bend()}, nil
}

func TestAnAdapterServesEveryKindOfItsTypeAndCountsInTheKey(t *testing.T) {
	b := newBench(t)
	build := func(ground task.Kind) (*flow.Graph, error) {
		kinds := must(flow.NewKinds(ground, task.Define("polish", "", polish), task.Define("shine", "", shine)))
		return kinds.Build(must(flow.Parse("w.yaml", []byte(`steps:
  ground: {use: grind}
  polished: {use: polish, in: {lens: ground}}
  beam: {use: shine, in: {optic: polished}}`))))
	}
	plain := task.Define("grind", "", grind)
	run := func(adapter func(lens) optic) outcomes {
		return must(b.engine.Run(t.Context(), must(build(plain.WithAdapter(adapter))), "w"))
	}
	if angle := run(thinLens).value("beam"); angle != 4 {
		t.Errorf("the thin lens bends by %g, want 4", angle)
	}
	if thick := run(thickLens); thick.value("beam") != 8 || thick.of("polished").Status != flow.Cached {
		t.Errorf("another adapter gives %v", thick)
	}
	if err := run(brokenLens).of("beam").Err; err == nil || !strings.Contains(err.Error(), "cracked") {
		t.Errorf("an adapter that panics gives %v", err)
	}
	_, err := build(plain)
	wantProblem(t, err, `"polished" (polish) gives the wrong type of result`)
}

func TestAWrongAdapterIsRefused(t *testing.T) {
	ground := task.Define("grind", "", grind)
	for _, adapter := range []any{3, grind, glass.bend} {
		_, err := flow.NewKinds(ground.WithAdapter(adapter))
		wantProblem(t, err, "use a function from flow_test.lens to an interface")
	}
	_, err := flow.NewKinds(ground.WithAdapter(thinLens), task.Define("polish", "", polish).WithAdapter(thickLens))
	wantProblem(t, err, "both have an adapter")
}
