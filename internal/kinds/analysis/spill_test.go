package analysis

import (
	"fmt"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

func TestModesAreTheSameOnDiskAsInMemory(t *testing.T) {
	device := simulator.Device(kindtest.PaperMicrorings(t, 1))
	analyse := func(budget int) string {
		ctx := tasktest.Context(t)
		space, closeSpace := spill.Open(ctx.Context, t.TempDir(), budget)
		defer closeSpace()
		ctx.Context = space

		levels, err := pattern.Perlin{Rows: 26, Cols: 30, Scales: []float64{4}, Seed: 7}.Grey(ctx, 200, 256)
		if err != nil {
			t.Fatal(err)
		}
		grey := kindtest.Shoot(t, ctx, device, steps.ShotRequest{Grey: h5.Array[float32]{Shape: []int{200, 26, 30}, Data: levels}})
		binary := kindtest.Shoot(t, ctx, device, steps.ShotRequest{Patterns: kindtest.Patterns(t, 200, 26, 30)})
		joined, err := readings.Join(ctx, []steps.Shots{grey, binary}, true)
		if err != nil {
			t.Fatal(err)
		}
		clear(joined.Spectra.Row(5)) // a dropped frame, so that the patterns are copied
		modes, err := Preprocess(ctx, PreprocessInputs{joined}, defaultPreprocess())
		if err != nil || modes.Count() != 399 {
			t.Fatalf("there are %d patterns, %v", modes.Count(), err)
		}
		return fmt.Sprint(modes)
	}
	if analyse(0) != analyse(spill.UsualBudget) {
		t.Error("they differ")
	}
}
