package lattice

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// On amd64, gonum 0.18 panics on this matrix, whose seven zero modes share one eigenvalue.
func TestTheDenseSolverSurvivesARepeatedEigenvalue(t *testing.T) {
	const alpha = 1.886
	h, err := newHamiltonian(Rectangle{Rows: 7, Cols: 7, KappaX: 1, KappaY: 1, Gamma: 12}.Lattice(), slices.Repeat([]float64{1}, 49))
	if err != nil {
		t.Fatal(err)
	}
	modes, err := eigenpairs(t.Context(), realForm(h, alpha, 0))
	if err != nil || len(modes) != 49 {
		t.Fatalf("%d modes, %v", len(modes), err)
	}
	for _, m := range modes {
		if math.Abs(real(m.value)-(alpha-1)) > 1e-12 {
			t.Errorf("mode %g has not the net gain of the uniform pump, %g", m.value, alpha-1)
		}
	}
}

// At threshold these eigenvalues are 0, where LAPACK's guard against dividing by their difference is too fine.
func TestDegenerateZeroModesAtThresholdHaveIndependentFields(t *testing.T) {
	for _, gamma := range []float64{0.01, 0.1, 0.2, 0.3, 1} {
		for side := 2; side <= 6; side++ {
			square := Rectangle{Rows: side, Cols: side, KappaX: 1, KappaY: 1, Gamma: gamma}
			loop := Chain{Cavities: 4 * (side - 1), First: 1, Second: 1, Gamma: gamma, Closed: true}
			for _, l := range []Lattice{square.Lattice(), loop.Lattice()} {
				even := slices.Repeat([]float64{1}, l.Cavities())
				s := threshold(t, l, even)
				total, slopes := make([]float64, len(even)), make([]float64, len(even))
				for k := range s.Modes {
					s.GainSlopes(slopes, k)
					floats.Add(total, slopes)
				}
				if !floats.EqualApprox(total, even, 1e-6) {
					t.Errorf("at γ = %g, the slopes of %d cavities add up to %.3g", gamma, len(even), total)
				}
			}
		}
	}
}
