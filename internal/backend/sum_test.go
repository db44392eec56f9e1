package backend

import (
	"reflect"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
)

// unshared is the processor's backend, which builds the graphs of a GPU.
type unshared struct{ compute.Backend }

func (unshared) HasSharedBuffers() bool { return false }

func TestSumsAreTheSameWithAndWithoutSharedMemory(t *testing.T) {
	shared, err := Open("")
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Finalize()
	for _, b := range []compute.Backend{shared, unshared{shared}} {
		exec := graph.MustNewExec(b, func(x *graph.Node) []*graph.Node { return []*graph.Node{SumRows(x), Sum(x), Mean(x)} })
		outputs := exec.MustCall([][]float32{{1, 2}, {3, 5}, {7, 6}})
		for i, want := range []any{[][]float32{{11, 13}}, float32(24), float32(4)} {
			if got := outputs[i].Value(); !reflect.DeepEqual(got, want) {
				t.Errorf("%T, output %d: got %v, want %v", b, i, got, want)
			}
		}
	}
}
