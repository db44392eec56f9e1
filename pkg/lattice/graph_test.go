package lattice

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func alike(n int) []Cavity { return slices.Repeat([]Cavity{{Loss: 0.2}}, n) }

// ring alternates two couplings. Without its last bond it is a chain.
func ring(n int, second float64) []Bond {
	return Chain{Cavities: n, First: 1, Second: second, Gamma: 1, Closed: true}.Lattice().Bonds()
}

func allToAll(n int) (bonds []Bond) {
	for i := range n {
		for j := range i {
			bonds = append(bonds, Bond{i, j, 1})
		}
	}
	return bonds
}

// graphFamilies each draw the bonds between n cavities, for an even n of at least 8.
var graphFamilies = map[string]struct {
	sublattices bool
	bonds       func(n int, rng *rand.Rand) []Bond
}{
	"chain":    {true, func(n int, rng *rand.Rand) []Bond { return ring(n, 2*rng.Float64())[:n-1] }},
	"ring":     {true, func(n int, _ *rand.Rand) []Bond { return ring(n, 1) }},
	"odd ring": {false, func(n int, _ *rand.Rand) []Bond { return ring(n-1, 1) }},
	"honeycomb": {true, func(n int, _ *rand.Rand) []Bond {
		return Honeycomb{Rows: n / 4, Cols: 4, KappaX: 1, KappaY: 1, Gamma: 1}.Lattice().Bonds()
	}},
	"forest": {true, func(n int, rng *rand.Rand) (bonds []Bond) {
		for j := 3; j < n; j++ {
			bonds = append(bonds, Bond{j, rng.IntN(j), rng.NormFloat64()})
		}
		return bonds
	}},
	"a triangle beside a chain": {false, func(n int, _ *rand.Rand) []Bond { return append(allToAll(3), ring(n, 1)[3:n-1]...) }},
	"tangle": {false, func(n int, rng *rand.Rand) []Bond {
		return slices.DeleteFunc(allToAll(n), func(b Bond) bool { return b.From > 2 && rng.Float64() < 0.7 })
	}},
	"all to all": {false, func(n int, _ *rand.Rand) []Bond { return allToAll(n) }},
}

// eachRandomGraph draws lattices of every family, with their cavities numbered at random, and a pump for each.
// A third are perfect, a third have uneven losses, couplings and efficiencies, and a third are detuned too.
func eachRandomGraph(t *testing.T, check func(t *testing.T, l Lattice, pump []float64)) {
	for name, family := range graphFamilies {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(18) {
				rng := rand.New(rand.NewPCG(seed, 5))
				n := 8 + 2*rng.IntN(10)
				bonds, number := family.bonds(n, rng), rng.Perm(n)
				for b, bond := range bonds {
					bonds[b] = Bond{number[bond.From], number[bond.To], bond.Kappa}
				}
				spread := []Spread{{}, {Loss: 0.3, Coupling: 0.2, Efficiency: 0.3}, {Detuning: 0.3, Loss: 0.3, Coupling: 0.2, Efficiency: 0.3}}[seed%3]
				l := New(alike(n), bonds).Chip(spread, rng)
				if want := family.sublattices && spread.Detuning == 0; l.Mirrored() != want {
					t.Fatalf("seed %d: Mirrored is %v", seed, !want)
				}
				pump := make([]float64, n)
				for j := range pump {
					pump[j] = rng.ExpFloat64()
				}
				check(t, l, pump)
			}
		})
	}
}

// withConjugates returns the eigenvalues of H = X + iY and their conjugates, as gonum finds them
// in [X −Y; Y X]. It shares no step with either solver.
func withConjugates(t *testing.T, l Lattice, pump []float64, scale float64) []complex128 {
	n := l.Cavities()
	m := mat.NewDense(2*n, 2*n, nil)
	for _, corner := range []int{0, n} {
		for j := range n {
			m.Set(corner+j, corner+j, l.Detuning(j))
		}
		for _, bond := range l.Bonds() {
			m.Set(corner+bond.From, corner+bond.To, bond.Kappa)
			m.Set(corner+bond.To, corner+bond.From, bond.Kappa)
		}
	}
	for j := range n {
		m.Set(n+j, j, scale*l.Efficiency(j)*pump[j]-l.Loss(j))
		m.Set(j, n+j, l.Loss(j)-scale*l.Efficiency(j)*pump[j])
	}
	var eigen mat.Eigen
	if !eigen.Factorize(m, mat.EigenNone) {
		t.Fatal("gonum did not converge")
	}
	return eigen.Values(nil)
}

func TestBothSolversMatchGonumOnRandomGraphs(t *testing.T) {
	fast, dense := new(Solver), &Solver{Dense: true} // each meets one graph after another
	eachRandomGraph(t, func(t *testing.T, l Lattice, pump []float64) {
		var thresholds []float64
		for _, solver := range []*Solver{fast, dense} {
			s, err := solver.Threshold(t.Context(), l, pump)
			if err != nil || len(s.Modes) != l.Cavities() {
				t.Fatalf("%d modes, error %v", len(s.Modes), err)
			}
			thresholds = append(thresholds, s.Scale)
			unmatched := withConjugates(t, l, pump, s.Scale)
			netGain := 0.0 // the trace tells the eigenvalues from their conjugates
			for k, mode := range s.Modes {
				netGain += imag(mode) - (s.Scale*l.Efficiency(k)*pump[k] - l.Loss(k))
				for _, e := range []complex128{mode, cmplx.Conj(mode)} {
					match := nearest(unmatched, e)
					if cmplx.Abs(match-e) > 1e-8 {
						t.Fatalf("dense %v: %g is no eigenvalue of the bonds %v", s.Dense, e, l.Bonds())
					}
					at := slices.Index(unmatched, match)
					unmatched = slices.Delete(unmatched, at, at+1)
				}
			}
			if math.Abs(netGain) > 1e-8 || math.Abs(imag(s.Modes[0])) > 1e-9 {
				t.Errorf("dense %v: the trace is missed by %g, and the first mode is %g", s.Dense, netGain, s.Modes[0])
			}
		}
		if math.Abs(thresholds[0]/thresholds[1]-1) > 1e-8 {
			t.Errorf("the thresholds are %v", thresholds)
		}
	})
}

func TestSlopesByThePumpCountTheEfficiencies(t *testing.T) {
	const step = 1e-6
	eachRandomGraph(t, func(t *testing.T, l Lattice, pump []float64) {
		solver, slopes := new(Solver), make([]float64, len(pump))
		at := func(change float64) Spectrum {
			changed := slices.Clone(pump)
			changed[0] += change
			s, err := solver.Spectrum(t.Context(), l, changed, 1)
			if err != nil {
				t.Fatal(err)
			}
			return s
		}
		want := imag(at(step).Modes[0]-at(-step).Modes[0]) / (2 * step)
		at(0).GainSlopes(slopes, 0)
		if math.Abs(slopes[0]-want) > 1e-4 {
			t.Errorf("the slope is %g, and finite differences give %g", slopes[0], want)
		}
	})
}

// A ring of n has the frequencies 2κ·cos(2πk/n), most of them twice.
func TestAnEvenlyPumpedRingHasItsRunningWaves(t *testing.T) {
	for n := 3; n <= 12; n++ {
		s := threshold(t, New(alike(n), ring(n, 1)), slices.Repeat([]float64{1}, n))
		var got, want []float64
		total, slopes := make([]float64, n), make([]float64, n)
		for k, e := range s.Modes {
			got = append(got, real(e))
			want = append(want, 2*math.Cos(2*math.Pi*float64(k)/float64(n)))
			s.GainSlopes(slopes, k)
			floats.Add(total, slopes)
		}
		slices.Sort(got)
		slices.Sort(want)
		if !floats.EqualApprox(got, want, 1e-12) || !floats.EqualApprox(total, slices.Repeat([]float64{1}, n), 1e-6) {
			t.Errorf("a ring of %d has the frequencies %v, and slopes that add up to %v", n, got, total)
		}
	}
}

func TestSublatticesFollowFromTheBonds(t *testing.T) {
	for name, test := range map[string]struct {
		lattice Lattice
		want    []float64
	}{
		"a checkerboard":         {Rectangle{Rows: 2, Cols: 4, KappaX: 1, Gamma: 1}.Lattice(), []float64{1, -1, 1, -1, -1, 1, -1, 1}},
		"a star and a loner":     {New(alike(5), []Bond{{2, 0, 1}, {2, 1, 1}, {4, 2, 1}}), []float64{1, 1, -1, 1, 1}},
		"a triangle":             {New(alike(4), allToAll(3)), []float64{0, 0, 0, 0}},
		"a triangle that is cut": {New(alike(3), []Bond{{0, 1, 1}, {1, 2, 1}, {2, 0, 0}}), []float64{1, -1, 1}},
	} {
		for j, want := range test.want {
			if got := test.lattice.Sublattice(j); got != want {
				t.Errorf("%s: cavity %d has the sign %g, want %g", name, j, got, want)
			}
		}
	}
}

// Stored evaluations name a chip only by its seed, so the order of these draws is fixed.
func TestARectanglesChipDrawsItsDisorderInTheOrderOfItsFields(t *testing.T) {
	r, rng := Rectangle{Rows: 3, Cols: 4, KappaX: 1, KappaY: -2, Gamma: 0.2}, rand.New(rand.NewPCG(1, 1))
	got := r.Lattice().Chip(Spread{Detuning: 0.1, Loss: 0.2, Coupling: 0.3}, rand.New(rand.NewPCG(1, 1)))
	draw := func(departure func(normal float64) float64) (values []float64) {
		for range 12 {
			values = append(values, departure(rng.NormFloat64()))
		}
		return values
	}
	r.Disorder = Disorder{
		Detuning: draw(func(x float64) float64 { return 0.1 * x }),
		Loss:     draw(func(x float64) float64 { return r.Gamma * math.Expm1(0.2*x) }),
		KappaX:   draw(func(x float64) float64 { return r.KappaX * math.Expm1(0.3*x) }),
		KappaY:   draw(func(x float64) float64 { return r.KappaY * math.Expm1(0.3*x) }),
	}
	want := r.Lattice()
	sameCavity := func(a, b Cavity) bool { return a.Detuning == b.Detuning && math.Abs(a.Loss-b.Loss) < 1e-15 }
	sameBond := func(a, b Bond) bool { return math.Abs(a.Kappa-b.Kappa) < 1e-14 }
	if !slices.EqualFunc(got.cavities, want.cavities, sameCavity) || !slices.EqualFunc(got.bonds, want.bonds, sameBond) || got.Gamma() != 0.2 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestALatticeSharesNoMemoryWithItsMaker(t *testing.T) {
	cavities, bonds := alike(2), []Bond{{0, 1, 1}}
	l := New(cavities, bonds)
	cavities[0].Loss, bonds[0].Kappa, l.Bonds()[0].Kappa = 5, 5, 5
	l.Chip(Spread{Loss: 1, Coupling: 1}, rand.New(rand.NewPCG(1, 1)))
	if l.Loss(0) != 0.2 || l.Bonds()[0].Kappa != 1 {
		t.Errorf("it is now %v", l)
	}
}
