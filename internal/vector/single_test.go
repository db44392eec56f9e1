package vector

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// smallIntegers have exact sums and products in single precision.
func smallIntegers(n int) []float32 {
	random, values := rand.New(rand.NewPCG(1, uint64(n))), make([]float32, n)
	for i := range values {
		values[i] = float32(random.IntN(19) - 9)
	}
	return values
}

func TestGramHasTheLowerTriangleOfThePlainOne(t *testing.T) {
	for _, c := range []struct{ shots, rows, width int }{{0, 32, 32}, {1, 1, 32}, {37, 70, 96}} {
		x := smallIntegers(c.shots * c.width)
		got, want := smallIntegers(c.width*c.width), make([]float32, c.width*c.width)
		Gram(got, x, c.rows, c.width)
		plainGram(want, x, c.rows, c.width)
		for k := range c.rows {
			if !slices.Equal(got[k*c.width:][:k+1], want[k*c.width:][:k+1]) {
				t.Fatalf("%+v: row %d differs", c, k)
			}
		}
	}
}

func TestHalvesAddLikeTheirValues(t *testing.T) {
	for n := range 70 {
		words, values := make([]uint32, n), make([]float32, 2*n)
		for i := range words {
			words[i] = uint32(65535-i)<<16 | uint32(900*i)
			values[i], values[n+i] = float32(900*i), float32(65535-i)
		}
		halves, whole := smallIntegers(2*n), smallIntegers(2*n)
		AddScaledHalves(halves, 3, words)
		AddRows(whole, []float32{1, 5, -2, -4, 3}, slices.Repeat([][]float32{values}, 5))
		for i, start := range smallIntegers(2 * n) {
			if want := start + 3*values[i]; halves[i] != want || whole[i] != want {
				t.Fatalf("%d words: sum %d is %g and %g, want %g", n, i, halves[i], whole[i], want)
			}
		}
	}
}
