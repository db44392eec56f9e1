package flow_test

import (
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// bulky has arrays that are large enough to be mapped, and whose lengths would leave the next one unaligned.
type bulky struct {
	Bytes  []uint8
	Floats []float32
	Same   []float32
}

func makeBulky(task.Context, task.None, task.None) (bulky, error) {
	b := bulky{Bytes: make([]uint8, 17<<20+1), Floats: make([]float32, 5<<20+1)}
	b.Bytes[17<<20], b.Floats[5<<20] = 1, 10
	b.Same = b.Floats
	return b, nil
}

func passOn(_ task.Context, in struct {
	Of bulky `readonly:""`
}, _ task.None) (bulky, error) {
	return in.Of, nil
}

func addInPlace(_ task.Context, in struct{ Of bulky }, _ task.None) (bent, error) {
	in.Of.Floats[5<<20] += float32(in.Of.Bytes[17<<20])
	return bent{float64(in.Of.Floats[5<<20] + in.Of.Same[5<<20])}, nil
}

func TestAReadOnlyInputMayBePassedOnAndAnyOtherMayBeChanged(t *testing.T) {
	kinds := must(flow.NewKinds(task.Define("make", "", makeBulky), task.Define("pass", "", passOn), task.Define("add", "", addInPlace)))
	w := must(flow.Parse("w.yaml", []byte("steps:\n a: {use: make}\n b: {use: pass, in: {of: a}}\n c: {use: add, in: {of: b}}")))
	got := outcomes(must(newBench(t).engine.Run(t.Context(), must(kinds.Build(w)), "w")))
	if got.of("a").Result.Digest != got.of("b").Result.Digest || got.value("c") != 21 {
		t.Errorf("got %v", got)
	}
	if err := got.of("b").Result.Check(); err != nil {
		t.Error(err)
	}
}
