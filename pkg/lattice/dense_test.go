package lattice

import (
	"math"
	"slices"
	"testing"
)

// On amd64, gonum 0.18 panics on this matrix, whose seven zero modes share one eigenvalue.
func TestTheDenseSolverSurvivesARepeatedEigenvalue(t *testing.T) {
	const alpha = 1.886
	h, err := newHamiltonian(Rectangle{Rows: 7, Cols: 7, KappaX: 1, KappaY: 1, Gamma: 12}.Lattice(), slices.Repeat([]float64{1}, 49))
	if err != nil {
		t.Fatal(err)
	}
	modes, err := denseModes(t.Context(), h, alpha)
	if err != nil || len(modes) != 49 {
		t.Fatalf("%d modes, %v", len(modes), err)
	}
	for _, m := range modes {
		if math.Abs(imag(m.value)-(alpha-1)) > 1e-12 {
			t.Errorf("mode %g has not the net gain of the uniform pump, %g", m.value, alpha-1)
		}
	}
}
