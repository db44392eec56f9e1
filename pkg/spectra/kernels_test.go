package spectra

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestKernelsAgreeWithPlainLoopsAtEveryLength(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for n := 7; n < 150; n++ {
		counts, y := make([]float32, n), make([]float64, n)
		var places []int
		for i := range counts {
			if counts[i] = float32(r.IntN(100) - 200); counts[i] >= -120 {
				places = append(places, i)
			}
		}
		widen(y, counts, -120)
		top, finite := highest(counts)
		if top != slices.Max(counts) || !finite || floats.Max(y) != float64(top)+120 || !slices.Equal(appendFrom(nil, y, 0), places) {
			t.Fatalf("%v: highest %g, widened %v, raised at %v", counts, top, y, appendFrom(nil, y, 0))
		}
		counts[r.IntN(n)] = float32(math.Inf(-1))
		if _, finite := highest(counts); finite {
			t.Fatalf("%v passes as finite", counts)
		}

		out := make([]float64, n-6)
		thirdDifference(out, y, 2)
		for i, got := range out {
			if want := y[i] - 3*y[i+2] + 3*y[i+4] - y[i+6]; got != want {
				t.Fatalf("length %d, difference %d: %g, want %g", n, i, got, want)
			}
		}
	}
}
