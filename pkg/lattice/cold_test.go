//go:build goexperiment.simd

package lattice

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func stronglyDetuned(side int, gamma float64) Lattice {
	l := Rectangle{Rows: side, Cols: side, KappaX: 1, KappaY: 1, Gamma: gamma}.Lattice()
	return l.WithCavities(l.Chip(Spread{Detuning: 5}, rand.New(rand.NewPCG(1, 1))).CavityList())
}

func TestColdModesGiveTheLasingModeOfALatticeWithLittleLoss(t *testing.T) {
	l := stronglyDetuned(4, 1e-3)
	cold, err := l.ColdModes()
	if err != nil {
		t.Fatal(err)
	}
	pump := unevenPump(l)
	var overlaps []float64
	for k := range cold.Frequencies {
		overlaps = append(overlaps, floats.Dot(cold.Intensities.RawRowView(k), pump))
	}
	lead, exact := floats.MaxIdx(overlaps), threshold(t, l, pump)
	if math.Abs(real(exact.Modes[0])-cold.Frequencies[lead]) > 1e-5 || math.Abs(exact.Scale*overlaps[lead]/1e-3-1) > 1e-5 {
		t.Errorf("%g lases at α = %g; first order gives %g at %g", exact.Modes[0], exact.Scale, cold.Frequencies[lead], 1e-3/overlaps[lead])
	}
}

func TestInverseIterationFindsTheColdModesUnlessTheyAreDegenerate(t *testing.T) {
	for _, c := range []struct {
		lattice    Lattice
		degenerate bool
	}{{stronglyDetuned(9, 0.2), false}, {Rectangle{Rows: 4, Cols: 5, KappaX: 1, KappaY: 0.7, Gamma: 3}.Lattice(), false}, {Paper(), true}} {
		l, n := c.lattice, c.lattice.Cavities()
		cold, err := l.ColdModes()
		if err != nil {
			t.Fatal(err)
		}
		if failed := sparseIntensities(l, cold.Frequencies) == nil; failed != c.degenerate {
			t.Errorf("%d cavities: inverse iteration failed: %v", n, failed)
		}
		// Completeness gives Σₖ φₖⱼ² = 1, and Σₖ fₖ·φₖⱼ² = Δⱼ.
		for j := range n {
			column := mat.Col(nil, j, cold.Intensities)
			if math.Abs(floats.Sum(column)-1) > 1e-9 || math.Abs(floats.Dot(column, cold.Frequencies)-l.Detuning(j)) > 1e-9 {
				t.Fatalf("%d cavities: cavity %d has the intensities %.3g", n, j, column)
			}
		}
	}
}

func TestAStronglyDetunedLatticeNeedsNoFallback(t *testing.T) {
	l := stronglyDetuned(16, 0.2)
	if threshold(t, l, unevenPump(l)).Dense {
		t.Error("it was left to gonum")
	}
}
