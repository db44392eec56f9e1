package lattice

import (
	"math"
	"slices"
	"testing"
)

func TestTwoCavitiesMergeAtAGainOfTwiceTheirCoupling(t *testing.T) {
	const threshold = 0.4 // 2γ, with one cavity pumped
	paths, err := Trace(t.Context(), Rectangle{Rows: 1, Cols: 2, KappaX: 0.7, Gamma: 0.2}.Lattice(), []float64{1, 0}, threshold)
	if err != nil {
		t.Fatal(err)
	}
	if gain := paths.Pumps[paths.Merged] * threshold; len(paths.Pair) != 2 || math.Abs(gain-1.4) > 1e-4 {
		t.Errorf("the pair %v merges at a gain of %g", paths.Pair, gain)
	}
}

func TestAUniformPumpMergesNoModes(t *testing.T) {
	paths, err := Trace(t.Context(), Rectangle{Rows: 1, Cols: 2, KappaX: 0.7, Gamma: 0.2}.Lattice(), []float64{1, 1}, 0.2)
	if err != nil || len(paths.Pair) > 0 || slices.Max(paths.Pumps) != 1.5 {
		t.Errorf("the pair %v merges among the pumps %v: %v", paths.Pair, paths.Pumps, err)
	}
}
