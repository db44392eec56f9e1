package emission

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/lattice"
)

func seeded() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// randomGraph joins each pair of cavities with the given chance, by a bond that runs either way.
func randomGraph(n int, chance float64, rng *rand.Rand) lattice.Lattice {
	var bonds []lattice.Bond
	order := rng.Perm(n)
	for k, from := range order {
		for _, to := range order[:k] {
			if rng.Float64() < chance {
				bonds = append(bonds, lattice.Bond{From: from, To: to, Kappa: 2*rng.Float64() - 1})
			}
		}
	}
	return lattice.New(slices.Repeat([]lattice.Cavity{{Loss: 0.3}}, n), bonds)
}

func TestThePapersLatticeFillsWholeVectors(t *testing.T) {
	a := newArray(lattice.Paper(), make([]float64, 64), 0)
	if vectors := 64 / laneCount(); len(a.groups) != vectors || len(a.turns) > 2*vectors || slices.ContainsFunc(a.turns, func(t turn) bool { return t.within }) {
		t.Errorf("%d vectors of cavities take %d groups and %d turns", vectors, len(a.groups), len(a.turns))
	}
}

func TestOneCavitySettlesWhereGainMeetsLoss(t *testing.T) {
	l := lattice.Rectangle{Rows: 1, Cols: 1, Gamma: 0.2, Disorder: lattice.Disorder{Detuning: []float64{0.7}}}.Lattice()
	light, err := Observe(t.Context(), l, []float64{0.5}, Exposure{Wait: 200, Resolution: 0.01, Spontaneous: 1e-10}, seeded())
	if err != nil {
		t.Fatal(err)
	}
	// g/(1 + |a|²) = γ
	if power := floats.Sum(light.Spectrum); math.Abs(power-1.5) > 1e-3 {
		t.Errorf("the power is %g, want 1.5", power)
	}
	if line := light.Frequencies[floats.MaxIdx(light.Spectrum)]; math.Abs(line-0.7) > 0.005 || light.Within(0.6) > 1e-6 || light.Within(0.8) < 0.999 {
		t.Errorf("the line is at %g, want 0.7", line)
	}
}

func TestAnUnpumpedArrayGlowsWithSpontaneousEmission(t *testing.T) {
	l := lattice.Rectangle{Rows: 3, Cols: 4, KappaX: 1, KappaY: 1, Gamma: 0.05}.Lattice()
	light, err := Observe(t.Context(), l, make([]float64, 12), Exposure{Wait: 100, Resolution: 0.001, Spontaneous: 1e-6}, seeded())
	if got, want := floats.Sum(light.Spectrum), 12*1e-6/(2*0.05); err != nil || math.Abs(got/want-1) > 0.1 {
		t.Errorf("the power is %g, want D/2γ a cavity, %g; error %v", got, want, err)
	}
}

func TestAFaintModeGrowsAndTurnsAtItsEigenvalue(t *testing.T) {
	rng := seeded()
	for name, design := range map[string]lattice.Lattice{
		"paper":      lattice.Paper(),
		"column":     lattice.Rectangle{Rows: 5, Cols: 1, KappaY: 2e9, Gamma: 5e8}.Lattice(),
		"uneven":     lattice.Rectangle{Rows: 3, Cols: 4, KappaX: -0.5, KappaY: 1, Gamma: 0.3}.Lattice(),
		"long":       lattice.Rectangle{Rows: 3, Cols: 19, KappaX: 1, KappaY: 0.7, Gamma: 0.3}.Lattice(),
		"no bonds":   randomGraph(3, 0, rng),
		"triangle":   randomGraph(3, 1, rng),
		"in parts":   randomGraph(40, 0.04, rng),
		"tangled":    randomGraph(25, 0.2, rng),
		"all to all": randomGraph(10, 1, rng),
	} {
		rng := seeded()
		l := design.Chip(lattice.Spread{Detuning: design.Gamma(), Loss: 0.2, Coupling: 0.2}, rng)
		gain := make([]float64, l.Cavities())
		for j := range gain {
			gain[j] = 2 * l.Gamma() * rng.Float64()
		}
		spectrum, err := new(lattice.Solver).Spectrum(t.Context(), l, gain, 1)
		if err != nil {
			t.Fatal(err)
		}
		for k, mode := range spectrum.Modes { // the fast modes too, which a lossy method would damp
			a, start := newArray(l, gain, 0), spectrum.Field(k)
			for j := range start {
				a.re[a.places[j]], a.im[a.places[j]] = 1e-6*real(start[j]), 1e-6*imag(start[j])
			}
			a.advance(rng)
			var overlap complex128
			for j, psi := range start {
				overlap += complex(real(psi), -imag(psi)) * a.field(j)
			}
			growth, frequency := math.Log(a.power()/1e-12)/(2*a.interval), -math.Atan2(imag(overlap), real(overlap))/a.interval
			if math.Abs(growth-imag(mode)) > 0.01*l.Gamma() || math.Abs(frequency-real(mode)) > 0.05*l.Gamma() {
				t.Errorf("%s: mode %g turns at %g and grows at %g", name, mode, frequency, growth)
			}
		}
	}
}

func TestWhatCannotBeObservedIsRefused(t *testing.T) {
	l, gain, fine := lattice.Rectangle{Rows: 1, Cols: 2, KappaX: 1, Gamma: 0.2}.Lattice(), []float64{0.3, 0.3}, Exposure{10, 0.1, 1e-6}
	for want, c := range map[string]struct {
		gain []float64
		Exposure
	}{
		"each of the 2": {[]float64{1}, fine},
		"finite":        {[]float64{1, math.NaN()}, fine},
		"positive":      {gain, Exposure{}},
		"coarser":       {gain, Exposure{10, 1e-300, 1e-6}},
		"shorten":       {gain, Exposure{math.Inf(1), 0.1, 1e-6}},
	} {
		if _, err := Observe(t.Context(), l, c.gain, c.Exposure, seeded()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Observe(ctx, l, gain, fine, seeded()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v after an interrupt", err)
	}
}
