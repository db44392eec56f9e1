//go:build goexperiment.simd

package lattice

import (
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"
)

func unevenPump(l Lattice) []float64 {
	rng := rand.New(rand.NewPCG(4, 4))
	pump := make([]float64, l.Cavities())
	for j := range pump {
		pump[j] = 1 + 0.5*l.Sublattice(j) + rng.Float64()
	}
	return pump
}

func TestTheStructuredSolverNeedsNoFallbackAndMatchesGonum(t *testing.T) {
	all := lattices()
	all["large"] = Rectangle{Rows: 12, Cols: 12, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice()
	var reused Solver
	for name, l := range all {
		pump := unevenPump(l)
		got, err := reused.Threshold(t.Context(), l, pump)
		if err != nil || got.Dense {
			t.Fatalf("%s: fell back: %v, error %v", name, got.Dense, err)
		}
		if !slices.Equal(got.Modes, threshold(t, l, pump).Modes) {
			t.Errorf("%s: the result depends on what the solver did before", name)
		}
		want, err := (&Solver{Dense: true}).Spectrum(t.Context(), l, pump, got.Scale)
		if err != nil {
			t.Fatal(err)
		}
		for _, e := range want.Modes {
			if miss := cmplx.Abs(nearest(got.Modes, e) - e); miss > 1e-9*l.Gamma() {
				t.Errorf("%s: mode %g is missed by %g", name, e, miss)
			}
		}
	}
}

// On 32×32 the determinants lie far outside the range of a float64.
func TestALargeLatticeNeedsNoFallback(t *testing.T) {
	l := Rectangle{Rows: 32, Cols: 32, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice()
	h, err := newHamiltonian(l, unevenPump(l))
	if err != nil {
		t.Fatal(err)
	}
	alpha, modes := new(structured).threshold(t.Context(), h, newSearch(h.bracket()))
	var trace, traceOfSquare complex128
	for j, m := range modes {
		d := h.onSite(j, alpha)
		trace += m.value - d
		traceOfSquare += m.value*m.value - d*d
	}
	traceOfSquare -= complex(2*float64(len(h.bonds)), 0)
	if len(modes) != 1024 || cmplx.Abs(trace) > 1e-9 || cmplx.Abs(traceOfSquare) > 1e-9 {
		t.Errorf("%d modes miss tr H by %g and tr H² by %g", len(modes), trace, traceOfSquare)
	}
}

func TestVerificationRefusesAWrongSpectrum(t *testing.T) {
	l := lattices()["detuned"]
	h, err := newHamiltonian(l, unevenPump(l))
	if err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(values []complex128){
		"a mode found twice":   func(values []complex128) { values[3] = values[7] + 1e-6 },
		"a value far from any": func(values []complex128) { values[3] = 50i },
	} {
		var s structured
		if s.spectrum(t.Context(), h, 0.3) == nil {
			t.Fatal("the right spectrum was refused")
		}
		spoil(s.roots.values)
		if s.verify(t.Context(), h, 0.3) != nil {
			t.Errorf("%s was accepted", name)
		}
	}
}

func TestRandomGraphsNeedNoFallback(t *testing.T) {
	eachRandomGraph(t, func(t *testing.T, l Lattice, pump []float64) {
		if threshold(t, l, pump).Dense {
			t.Errorf("it fell back on the bonds %v", l.Bonds())
		}
	})
}

func TestOnlyALatticeThatIsNotSparseIsLeftToGonum(t *testing.T) {
	largest := Rectangle{Rows: 64, Cols: 64, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice()
	if newElimination(largest.Cavities(), largest.bonds) == nil {
		t.Error("the largest square has no plan")
	}
	l := New(alike(64), allToAll(64))
	if s := spectrum(t, l, unevenPump(l), 0.1); !s.Dense || len(s.Modes) != 64 {
		t.Errorf("dense %v, with %d modes", s.Dense, len(s.Modes))
	}
}

func TestTheStructuredSolverServesNearlyEveryRandomGraph(t *testing.T) {
	solved, dense := 0, 0
	eachRandomGraph(t, func(t *testing.T, l Lattice, pump []float64) {
		solved++
		if threshold(t, l, pump).Dense {
			dense++
		}
	})
	if 20*dense > solved {
		t.Errorf("gonum solved %d of %d", dense, solved)
	}
}
