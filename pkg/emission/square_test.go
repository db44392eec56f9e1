package emission

import (
	"math/rand/v2"
	"testing"
)

func TestAProductOfAnySizeIsThatOfThePlainLoop(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	whole := func(int, int) complex128 { return complex(float64(rng.IntN(19)-9), float64(rng.IntN(19)-9)) }
	var left, right, product square
	for _, n := range []int{33, 1, 7, 16} {
		left.fill(n, whole)
		right.fill(n, whole)
		multiply(&product, &left, &right)
		for at, got := range product.values {
			var want complex128
			for k := range n {
				want += left.at(at/n, k) * right.at(k, at%n)
			}
			if got != want {
				t.Fatalf("entry %d of %d×%d is %g, want %g", at, n, n, got, want)
			}
		}
	}
}
