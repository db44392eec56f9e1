package lattice

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// lattices is the table of problems that every property is tested on.
func lattices() map[string]Lattice {
	rng := rand.New(rand.NewPCG(1, 1))
	uneven := Rectangle{Rows: 5, Cols: 4, KappaX: 0.7, KappaY: -1.3, Gamma: 0.35}.Lattice()
	return map[string]Lattice{
		"paper":          Paper(),
		"one cavity":     Rectangle{Rows: 1, Cols: 1, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice(),
		"row":            Rectangle{Rows: 1, Cols: 9, KappaX: 1, KappaY: 5, Gamma: 0.2}.Lattice(),
		"column":         Rectangle{Rows: 6, Cols: 1, KappaX: 5, KappaY: 1, Gamma: 0.2}.Lattice(),
		"odd":            Rectangle{Rows: 5, Cols: 3, KappaX: 1, KappaY: 1, Gamma: 0.2}.Lattice(),
		"uneven":         uneven,
		"chains":         Rectangle{Rows: 3, Cols: 4, KappaX: 1, Gamma: 0.2}.Lattice(),
		"weakly coupled": Rectangle{Rows: 4, Cols: 4, KappaX: 0.01, KappaY: 0.01, Gamma: 1}.Lattice(),
		"in hertz":       Rectangle{Rows: 4, Cols: 4, KappaX: 8e11, KappaY: 8e11, Gamma: 1.6e11}.Lattice(),
		"rough":          uneven.Chip(Spread{Loss: 0.3, Coupling: 0.2}, rng),
		"detuned":        uneven.Chip(Spread{Detuning: 0.3, Loss: 0.3, Coupling: 0.2}, rng),
		"ring":           New(alike(8), ring(8, 0.6)),
		"odd ring":       New(alike(7), ring(7, 1)),
		"honeycomb":      New(alike(24), Honeycomb{Rows: 4, Cols: 6, KappaX: 1, KappaY: 1, Gamma: 1}.Lattice().Bonds()),
		"in parts":       New(alike(9), []Bond{{5, 0, 1}, {0, 2, 0.8}, {1, 3, 0.5}, {7, 3, 1}, {8, 3, 0.7}}),
		"all to all":     New(alike(9), allToAll(9)),
	}
}

// atThresholds calls check on each lattice, at the threshold of a few random pumps.
func atThresholds(t *testing.T, check func(t *testing.T, l Lattice, pump []float64, s Spectrum)) {
	t.Helper()
	for name, l := range lattices() {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(2, 2))
			for range 4 {
				pump := make([]float64, l.Cavities())
				for j := range pump {
					pump[j] = 255 * rng.ExpFloat64()
				}
				check(t, l, pump, threshold(t, l, pump))
			}
		})
	}
}

func threshold(t *testing.T, l Lattice, pump []float64) Spectrum {
	t.Helper()
	s, err := new(Solver).Threshold(t.Context(), l, pump)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func spectrum(t *testing.T, l Lattice, pump []float64, scale float64) Spectrum {
	t.Helper()
	s, err := new(Solver).Spectrum(t.Context(), l, pump, scale)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func nearest(modes []complex128, to complex128) complex128 {
	best := modes[0]
	for _, e := range modes {
		if abs2(e-to) < abs2(best-to) {
			best = e
		}
	}
	return best
}

func TestEveryModeSolvesTheCoupledModeEquations(t *testing.T) {
	atThresholds(t, func(t *testing.T, l Lattice, pump []float64, s Spectrum) {
		var trace complex128
		for k, e := range s.Modes {
			field := s.Field(k)
			residual := make([]complex128, len(field))
			for j, psi := range field {
				residual[j] = (complex(l.Detuning(j), s.Scale*pump[j]-l.Loss(j)) - e) * psi
			}
			for _, bond := range l.Bonds() {
				residual[bond.From] += times(field[bond.To], bond.Kappa)
				residual[bond.To] += times(field[bond.From], bond.Kappa)
			}
			_, power := moments(field)
			if _, miss := moments(residual); !(math.Sqrt(miss) < 1e-7*l.Gamma()) || math.Abs(power-1) > 1e-12 {
				t.Fatalf("mode %d: |Hψ − εψ| = %g at a power of %g", k, math.Sqrt(miss), power)
			}
			trace += e - complex(l.Detuning(k), s.Scale*pump[k]-l.Loss(k))
		}
		if len(s.Modes) != l.Cavities() || cmplx.Abs(trace) > 1e-7*l.Gamma() {
			t.Fatalf("%d modes miss the trace by %g", len(s.Modes), trace)
		}
	})
}

func TestModesComeInMirrorImagesWhereTheLatticeSaysSo(t *testing.T) {
	atThresholds(t, func(t *testing.T, l Lattice, _ []float64, s Spectrum) {
		symmetric := !slices.ContainsFunc(s.Modes, func(e complex128) bool {
			return !slices.Contains(s.Modes, -cmplx.Conj(e))
		})
		if symmetric != l.Mirrored() {
			t.Fatalf("symmetric under ε → −ε*: %v; modes %v", symmetric, s.Modes)
		}
	})
}

func TestNothingLasesBelowThreshold(t *testing.T) {
	atThresholds(t, func(t *testing.T, l Lattice, pump []float64, s Spectrum) {
		if !slices.IsSortedFunc(s.Modes, byGain) || math.Abs(imag(s.Modes[0])) > 1e-9*l.Gamma() {
			t.Fatalf("the modes at threshold are %v", s.Modes)
		}
		for _, share := range []float64{0.5, 0.8, 0.95, 0.9999} {
			if gain := imag(spectrum(t, l, pump, share*s.Scale).Modes[0]); gain >= 0 {
				t.Fatalf("a net gain of %g at %g of threshold", gain, share)
			}
		}
	})
}

func TestSlopesMatchFiniteDifferences(t *testing.T) {
	atThresholds(t, func(t *testing.T, l Lattice, pump []float64, s Spectrum) {
		j, step := l.Cavities()/2, 1e-5*l.Gamma()
		nudged := func(by float64) []complex128 {
			p := slices.Clone(pump)
			p[j] += by / s.Scale
			return spectrum(t, l, p, s.Scale).Modes
		}
		up, down := nudged(step), nudged(-step)
		gain, frequency := make([]float64, len(pump)), make([]float64, len(pump))
		for k, e := range s.Modes {
			s.GainSlopes(gain, k)
			s.FrequencySlopes(frequency, k)
			got, want := complex(frequency[j], gain[j]), times(nearest(up, e)-nearest(down, e), 0.5/step)
			if !(cmplx.Abs(got-want) < 1e-5*(1+cmplx.Abs(want))) {
				t.Fatalf("mode %d: ∂ε/∂g = %g, want %g", k, got, want)
			}
		}
	})
}

func TestTheUnpumpedSpectrumIsThatOfStandingWaves(t *testing.T) {
	for _, r := range []Rectangle{{Rows: 8, Cols: 8, KappaX: 1, KappaY: 1, Gamma: 0.2}, {Rows: 3, Cols: 7, KappaX: 0.6, KappaY: 1.1, Gamma: 0.3}} {
		l, want := r.Lattice(), r.standingWaves()
		var got []float64
		for _, e := range spectrum(t, l, make([]float64, l.Cavities()), 1).Modes {
			got = append(got, real(e))
			if math.Abs(imag(e)+l.Gamma()) > 1e-12 {
				t.Errorf("mode %g does not decay at γ", e)
			}
		}
		slices.Sort(want)
		slices.Sort(got)
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-12 }) {
			t.Errorf("frequencies %v, want %v", got, want)
		}
	}
}

// With gain g on one of two cavities, ε = i(g/2 − γ) ± √(κ² − g²/4).
func TestTwoCavitiesPassThroughAnExceptionalPoint(t *testing.T) {
	pair := Rectangle{Rows: 1, Cols: 2, KappaX: 1, Gamma: 0.2}.Lattice()
	for _, g := range []float64{0.5, 2 - 1e-6, 2, 2 + 1e-6, 3} {
		s := spectrum(t, pair, []float64{1, 0}, g)
		split := cmplx.Sqrt(complex(1-g*g/4, 0))
		slopes := make([]float64, 2)
		for k, want := range []complex128{complex(0, g/2-0.2) + split, complex(0, g/2-0.2) - split} {
			s.GainSlopes(slopes, k)
			if !(cmplx.Abs(s.Modes[k]-want) < 1e-7) || !finite(slopes...) {
				t.Errorf("g = %g: mode %d is %g with slopes %g, want %g", g, k, s.Modes[k], slopes, want)
			}
		}
	}
	// The threshold is 2γ up to γ = κ, where it meets the exceptional point, and then γ + κ²/γ.
	for gamma, want := range map[float64]float64{0.2: 0.4, 1: 2, 4: 4.25} {
		pair = Rectangle{Rows: 1, Cols: 2, KappaX: 1, Gamma: gamma}.Lattice()
		if got := threshold(t, pair, []float64{1, 0}).Scale; math.Abs(got-want) > 1e-7 {
			t.Errorf("γ = %g: threshold %g, want %g", gamma, got, want)
		}
	}
}

// Just above an exceptional point the gain rises like a square root, which traps Newton's method.
func TestAThresholdJustAboveAnExceptionalPointIsFound(t *testing.T) {
	for _, gamma := range []float64{1.0001, 1.01, 1.1} {
		for _, solver := range []*Solver{{}, {Dense: true}} {
			chain := Rectangle{Rows: 1, Cols: 2, KappaX: 1, Gamma: gamma}.Lattice()
			s, err := solver.Threshold(t.Context(), chain, []float64{1, 0})
			if want := gamma + 1/gamma; err != nil || math.Abs(s.Scale-want) > 1e-9 {
				t.Errorf("γ = %g: threshold %g, want %g; error %v", gamma, s.Scale, want, err)
			}
		}
	}
}

// Under this pump one mode lases from α = 22.795 to 23.03, and another from 23.150.
func TestTheThresholdIsTheFirstOfSeveralCrossings(t *testing.T) {
	pump := make([]float64, 64)
	pump[10], pump[30], pump[43], pump[45] = 0.019118895135746883, 0.05718499611894273, 0.023675303197577324, 0.0578190111675882
	if dark := imag(spectrum(t, Paper(), pump, 23.1).Modes[0]); dark >= 0 {
		t.Fatalf("a net gain of %g between the two", dark)
	}
	if got := threshold(t, Paper(), pump).Scale; math.Abs(got-22.7951729) > 1e-6 {
		t.Errorf("threshold %g, want 22.7951729", got)
	}
	// Here a zero mode lases from 0.392, sinks into an exceptional point, and returns as a pair at 0.440.
	small := Rectangle{Rows: 4, Cols: 4, KappaX: 1, KappaY: 1.084907, Gamma: 0.729167}.Lattice()
	pump = []float64{
		0.008178, 0.938010, 0.302578, 0.868684, 0.394988, 0.064805, 0.176776, 1.557646,
		0.447091, 2.223780, 2.585054, 0.619712, 3.922870, 1.510232, 0.620094, 1.979463,
	}
	if got := threshold(t, small, pump); math.Abs(got.Scale-0.3925) > 1e-4 || real(got.Modes[0]) != 0 {
		t.Errorf("mode %g lases at %g, want a zero mode at 0.3925", got.Modes[0], got.Scale)
	}
}

func TestAUniformPumpBringsEveryModeToThreshold(t *testing.T) {
	l := Paper()
	s := threshold(t, l, slices.Repeat([]float64{4}, 64))
	if math.Abs(s.Scale-l.Gamma()/4) > 1e-15 {
		t.Errorf("threshold %g, want γ/4", s.Scale)
	}
	// The modes' net gains add up to the trace, so their slopes add up to 1 in each cavity.
	total, slopes, zeroModes := make([]float64, 64), make([]float64, 64), 0
	for k, e := range s.Modes {
		if real(e) == 0 {
			zeroModes++
		}
		s.GainSlopes(slopes, k)
		for j := range total {
			total[j] += slopes[j]
		}
	}
	if zeroModes != 8 || !(slices.Min(total) > 1-1e-6 && slices.Max(total) < 1+1e-6) {
		t.Errorf("%d zero modes, and slopes that add up to %v", zeroModes, total)
	}
}

func TestABlankPumpNeverLases(t *testing.T) {
	if s := threshold(t, Paper(), make([]float64, 64)); !math.IsInf(s.Scale, 1) || len(s.Modes) > 0 {
		t.Errorf("got %v", s)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	pair := Rectangle{Rows: 1, Cols: 2, KappaX: 1, Gamma: 0.2}.Lattice()
	two := alike(2)
	for want, c := range map[string]struct {
		lattice Lattice
		pump    []float64
	}{
		"no cavities":           {},
		"0×0 cavities":          {lattice: Rectangle{}.Lattice()},
		"of 0 cavities":         {lattice: New(nil, nil)},
		"from 0 to 1":           {lattice: New(two, []Bond{{1, 2, 1}})},
		"cavities -1 and 0":     {lattice: New(two, []Bond{{-1, 0, 1}})},
		"to itself":             {lattice: New(two, []Bond{{1, 1, 1}})},
		"each pair once":        {lattice: New(two, []Bond{{0, 1, 1}, {1, 0, 1}})},
		"coupling of NaN":       {lattice: New(two, []Bond{{0, 1, math.NaN()}})},
		"detuning of +Inf":      {lattice: New([]Cavity{{Detuning: math.Inf(1), Loss: 1}}, nil)},
		"1 to 4096":             {lattice: Rectangle{Rows: math.MaxInt, Cols: 2}.Lattice()},
		"must be finite":        {lattice: Rectangle{Rows: 1, Cols: 1, KappaX: math.NaN()}.Lattice()},
		"must be positive":      {lattice: Rectangle{Rows: 1, Cols: 1}.Lattice()},
		"in one unit":           {lattice: Rectangle{Rows: 1, Cols: 2, KappaX: 8e11, Gamma: 0.2}.Lattice()},
		"disorder has 2 values": {lattice: Rectangle{Rows: 1, Cols: 1, Disorder: Disorder{Loss: []float64{1, 1}}}.Lattice()},
		"pump has 1 values":     {pair, []float64{1}},
		"not finite":            {pair, []float64{1, math.Inf(1)}},
		"negative":              {pair, []float64{1, -1}},
	} {
		if _, err := new(Solver).Threshold(t.Context(), c.lattice, c.pump); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAnEndedContextStopsTheSolver(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := new(Solver).Threshold(ctx, Paper(), slices.Repeat([]float64{1}, 64)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
