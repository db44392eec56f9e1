package emission

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

func flawedRing() (lattice.Lattice, []float64) {
	ring := lattice.Chain{Cavities: 7, First: 1, Second: -0.6, Gamma: 0.2, Closed: true}.Lattice()
	spread := lattice.Spread{Detuning: 0.3, Loss: 0.2, Coupling: 0.2, Efficiency: 0.2}
	return ring.Chip(spread, rand.New(rand.NewPCG(1, 2))), []float64{0.3, 0, 0, 0.1, 0.2, 0, 0}
}

func linesOf(t *testing.T, l lattice.Lattice, pump []float64) Lines {
	t.Helper()
	lines, err := new(Spontaneous).Solve(t.Context(), l, pump)
	if err != nil {
		t.Fatal(err)
	}
	return lines
}

// The noise of cavity j reaches cavity i through entry (i, j) of (f − H)⁻¹, which takes no eigenvalue.
func TestLinesAddUpToTheNoiseThatTheResolventPasses(t *testing.T) {
	l, pump := flawedRing()
	n, lines := l.Cavities(), linesOf(t, l, pump)
	for _, frequency := range []float64{-2, -0.7, 0, 0.4, 1.5} {
		doubled := mat.NewDense(2*n, 2*n, nil)
		set := func(i, j int, z complex128) {
			doubled.Set(i, j, real(z))
			doubled.Set(n+i, n+j, real(z))
			doubled.Set(i, n+j, -imag(z))
			doubled.Set(n+i, j, imag(z))
		}
		for j := range n {
			set(j, j, complex(frequency-l.Detuning(j), l.Loss(j)-l.Efficiency(j)*pump[j]))
		}
		for _, bond := range l.Bonds() {
			set(bond.From, bond.To, complex(-bond.Kappa, 0))
			set(bond.To, bond.From, complex(-bond.Kappa, 0))
		}
		var resolvent mat.Dense
		if err := resolvent.Inverse(doubled); err != nil {
			t.Fatal(err)
		}
		want := 0.0
		for j := range n {
			want += l.Efficiency(j) * pump[j] * mat.Dot(resolvent.ColView(j), resolvent.ColView(j)) / 2
		}
		if got := lines.At(frequency, 0); math.Abs(got/want-1) > 1e-8 {
			t.Errorf("the light at %g is %g, want %g", frequency, got, want)
		}
	}
}

func TestSlopesOfTheLinesMatchFiniteDifferences(t *testing.T) {
	const step = 1e-5
	l, pump := flawedRing()
	n := l.Cavities()
	changed := func(r int, by float64) Lines {
		cavities, bonds := l.CavityList(), l.Bonds()
		switch {
		case r < n:
			cavities[r].Detuning += by
		case r < 2*n:
			cavities[r-n].Loss *= math.Exp(by)
		case r < 3*n:
			cavities[r-2*n].Efficiency *= math.Exp(by)
		default:
			bonds[r-3*n].Kappa *= math.Exp(by)
		}
		return linesOf(t, lattice.New(cavities, bonds), pump)
	}
	var s Spontaneous
	if _, err := s.Solve(t.Context(), l, pump); err != nil {
		t.Fatal(err)
	}
	visits := 0
	s.Slopes(func(a, r int, mode, weight complex128) {
		visits++
		up, down := changed(r, step), changed(r, -step)
		wantMode, wantWeight := (up.Modes[a]-down.Modes[a])/(2*step), (up.Weights[a]-down.Weights[a])/(2*step)
		if cmplx.Abs(mode-wantMode) > 1e-5 || cmplx.Abs(weight-wantWeight) > 1e-4 {
			t.Errorf("mode %d by rate %d: got %g and %g, want %g and %g", a, r, mode, weight, wantMode, wantWeight)
		}
	})
	if visits != n*4*n {
		t.Errorf("%d slopes were visited", visits)
	}
}

func TestThereAreNoLinesAboveThreshold(t *testing.T) {
	l, _ := flawedRing()
	if _, err := new(Spontaneous).Solve(t.Context(), l, slices.Repeat([]float64{1}, 7)); !errors.Is(err, ErrLasing) {
		t.Errorf("got the error %v", err)
	}
}
