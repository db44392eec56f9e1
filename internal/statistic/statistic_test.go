package statistic

import (
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestMedianOfOddEvenAndNoValues(t *testing.T) {
	for want, x := range map[float64][]float64{0: nil, 2: {9, 1, 2}, 3: {9, 1, 4, 2}} {
		if got := Median(x); got != want {
			t.Errorf("the median of %g is %g, want %g", x, got, want)
		}
	}
}

func TestCosinesIgnoreScaleAndAreZeroForABlank(t *testing.T) {
	got := Cosines([][]float64{{3, 4}, {0, 0}, {-2, 0}})
	if want := []float64{1, 0, -0.6, 0, 0, 0, -0.6, 0, 1}; !floats.EqualApprox(got, want, 1e-15) {
		t.Errorf("got %g, want %g", got, want)
	}
}
