package flow_test

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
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

func passOn(_ task.Context, in readonlyBulky, _ task.None) (bulky, error) {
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

type readonlyBulky struct {
	Of bulky `readonly:""`
}

func overwrite(_ task.Context, in readonlyBulky, _ task.None) (bent, error) {
	in.Of.Floats[0] = 1
	return bent{}, nil
}

func overwriteInParallel(ctx task.Context, in readonlyBulky, _ task.None) (bent, error) {
	return bent{}, parallel.For(ctx, 1, func(int) error {
		_, err := overwrite(ctx, in, task.None{})
		return err
	})
}

func TestAFaultInAMappedInputFailsOnlyItsStep(t *testing.T) {
	kinds := must(flow.NewKinds(task.Define("make", "", makeBulky), task.Define("one", "", overwrite), task.Define("many", "", overwriteInParallel)))
	w := must(flow.Parse("w.yaml", []byte("steps:\n a: {use: make}\n b: {use: one, in: {of: a}}\n c: {use: many, in: {of: a}}")))
	ran, _ := newBench(t).engine.Run(t.Context(), must(kinds.Build(w)), "w")
	for _, step := range []string{"b", "c"} {
		if err := outcomes(ran).of(step).Err; err == nil || !strings.Contains(err.Error(), "wrote to a readonly input") {
			t.Errorf("step %s gave %v", step, err)
		}
	}
}

// keptArray outlasts the step that makes it.
var keptArray []byte

func keepArray(ctx task.Context, _, _ task.None) (_ bent, err error) {
	keptArray, err = spill.Make[byte](ctx, spill.UsualBudget+1)
	return bent{}, err
}

func TestAUsersKindMayKeepAnArrayOfAnySize(t *testing.T) {
	defer func() { keptArray = nil }()
	kinds := must(flow.NewKinds(task.Define("keep", "", keepArray)))
	w := must(flow.Parse("w.yaml", []byte("steps:\n a: {use: keep}")))
	must(newBench(t).engine.Run(t.Context(), must(kinds.Build(w)), "w"))
	if keptArray[spill.UsualBudget] != 0 { // which would be a fault if it had been mapped
		t.Error("its last value has changed")
	}
}
