package store

import (
	"math"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/h5"
)

func TestArraysThatDifferOnlyInShapeTypeNameOrUnitHaveDifferentDigests(t *testing.T) {
	type nanometres struct {
		X []float32 `unit:"nm"`
	}
	seen := map[Digest]any{}
	for _, value := range []any{ // the bytes of the first seven are the same
		struct{ X []float32 }{make([]float32, 4)},
		struct{ X []int32 }{make([]int32, 4)},
		struct{ X []float64 }{make([]float64, 2)},
		struct{ X h5.Array[float32] }{h5.NewArray[float32](2, 2)},
		struct{ X h5.Array[float32] }{h5.NewArray[float32](4, 1)},
		struct{ Y []float32 }{make([]float32, 4)},
		nanometres{make([]float32, 4)},
		struct{ X float64 }{},
		struct{ X float64 }{math.Copysign(0, -1)},
		struct{ X []float64 }{[]float64{0}},
		struct{ X []string }{[]string{"ab", "c"}},
		struct{ X []string }{[]string{"a", "bc"}},
	} {
		datasets, err := hdf5.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		digest := DigestOf(datasets)
		if other, ok := seen[digest]; ok {
			t.Errorf("%#v and %#v have one digest", value, other)
		}
		seen[digest] = value
	}
}

func TestTheOrderOfFieldsIsNoPartOfADigest(t *testing.T) {
	ab, _ := hdf5.Marshal(struct{ A, B int }{1, 2})
	ba, _ := hdf5.Marshal(struct{ B, A int }{2, 1})
	if DigestOf(ab) != DigestOf(ba) {
		t.Error("the digests differ")
	}
}
