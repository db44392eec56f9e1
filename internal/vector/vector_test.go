package vector

import (
	"slices"
	"testing"
)

func counting(n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = float64(i)
	}
	return x
}

func TestSumRowsTakesTheChosenRows(t *testing.T) {
	width := Padded(33)
	sum := counting(width)
	SumRows(sum, counting(3*width), []int{0, 2 * width})
	for i, got := range sum {
		if want := float64(2*i + 2*64); got != want {
			t.Fatalf("column %d is %g, want %g", i, got, want)
		}
	}
}

func TestAddScaledAtAnyLength(t *testing.T) {
	for n := range 70 {
		sum := counting(n)
		if AddScaled(sum, -1, counting(n)); !slices.Equal(sum, make([]float64, n)) {
			t.Fatalf("x − x is %g", sum)
		}
	}
}
