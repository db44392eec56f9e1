package laser

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/pattern"
)

func build(t testing.TB, a Array) Chip {
	t.Helper()
	chip, err := a.Build()
	if err != nil {
		t.Fatal(err)
	}
	return chip
}

// smallArray is quick to build.
func smallArray() Array {
	a := PaperArray(1)
	a.Rings, a.Rows, a.Cols, a.Modes, a.Chips = 4, 11, 13, 8, 1
	return a
}

func perlin(t testing.TB, a Array, count int) []pattern.Pump {
	t.Helper()
	pumps, err := pattern.Perlin{Rows: a.Rows, Cols: a.Cols, Scales: []float64{2, 3, 4, 6}}.Pumps(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	return pumps
}

func solve(t testing.TB, s *Solver, pump pattern.Pump) []float64 {
	t.Helper()
	intensities := make([]float64, len(s.drive))
	if err := s.Solve(intensities, pump, 1); err != nil {
		t.Fatal(err)
	}
	return intensities
}

// liveModes counts the modes that lase under at least one Perlin pattern in a hundred.
func liveModes(t *testing.T, a Array, chip Chip) int {
	t.Helper()
	solver, lased := NewSolver(chip.Modes), make([]float64, a.Modes)
	for _, p := range perlin(t, a, 500) {
		for m, intensity := range solve(t, solver, p) {
			if intensity > 0 {
				lased[m]++
			}
		}
	}
	return floats.Count(func(shots float64) bool { return shots >= 5 }, lased)
}

// medianRings is how many rings the median mode spreads over, as a participation ratio.
func medianRings(chip Chip) float64 {
	var rings []float64
	for _, shares := range chip.RingShares {
		rings = append(rings, 1/floats.Dot(shares, shares))
	}
	slices.Sort(rings)
	return stat.Quantile(0.5, stat.Empirical, rings, nil)
}

func TestEverySeedGivesThePapersDevice(t *testing.T) {
	for seed := range 5 {
		a := PaperArray(seed + 1)
		chip := build(t, a)
		if len(chip.Gaps) != 180 || slices.Min(chip.Gaps) < 0 || slices.Max(chip.Gaps) > 240 {
			t.Errorf("seed %d: %d gaps of %g to %g nm", a.Seed, len(chip.Gaps), slices.Min(chip.Gaps), slices.Max(chip.Gaps))
		}
		if !slices.IsSorted(chip.Wavelengths) || chip.Wavelengths[0] < 622 || chip.Wavelengths[a.Modes-1] > 634 {
			t.Errorf("seed %d: modes at %.2f nm", a.Seed, chip.Wavelengths)
		}
		if live := liveModes(t, a, chip); live < 25 {
			t.Errorf("seed %d: only %d modes lase under Perlin patterns", a.Seed, live)
		}
		if lit := floats.Count(func(i float64) bool { return i > 0 }, solve(t, NewSolver(chip.Modes), chip.Uniform())); lit <= 25 {
			t.Errorf("seed %d: only %d modes lase under uniform pump", a.Seed, lit)
		}
		if rings := medianRings(chip); rings > 1.5 {
			t.Errorf("seed %d: the median mode spreads over %.1f rings", a.Seed, rings)
		}
		partners := 0
		for m, profile := range chip.Profiles {
			for n := range m {
				if math.Abs(chip.Wavelengths[m]-chip.Wavelengths[n]-6.5) < 0.25 && statistic.Cosine(profile, chip.Profiles[n]) > 0.9 {
					partners++
				}
			}
		}
		if partners < 4 {
			t.Errorf("seed %d: only %d pairs share a ring one free spectral range apart", a.Seed, partners)
		}
	}
}

func TestCloselyTunedRingsGiveExtendedOverlappingModes(t *testing.T) {
	a := PaperArray(1)
	a.Coupling, a.Spread, a.Pump, a.Modes = 1, 0.02, 2, 28
	chip := build(t, a)
	var overlaps []float64
	for m, profile := range chip.Profiles {
		for _, other := range chip.Profiles[:m] {
			overlaps = append(overlaps, statistic.Cosine(profile, other))
		}
	}
	if rings, overlap, live := medianRings(chip), stat.Mean(overlaps, nil), liveModes(t, a, chip); rings < 10 || overlap < 0.15 || live < 25 {
		t.Errorf("%d modes lase, on %.1f rings each, with a mean cosine of %.2f", live, rings, overlap)
	}
}

func TestResonancesFitAWholeNumberOfWavelengths(t *testing.T) {
	a := PaperArray(1)
	found, err := a.resonances([]float64{10})
	if err != nil || len(found) < 2 {
		t.Fatal(found, err)
	}
	for _, r := range found {
		index := effectiveIndex - (groupIndex-effectiveIndex)*(r.wavelength-628)/628
		if order := index * math.Pi * 10000 / r.wavelength; math.Abs(order-math.Round(order)) > 1e-9 {
			t.Errorf("%g wavelengths of %g nm go round the ring", order, r.wavelength)
		}
	}
	if spacing := found[0].wavelength - found[1].wavelength; math.Abs(spacing-6.5) > 0.15 {
		t.Errorf("the free spectral range is %g nm", spacing)
	}
}

func TestTwinRingsSplitByTwiceTheirCoupling(t *testing.T) {
	a := PaperArray(1)
	a.Coupling = 0.05
	modes, err := a.supermodes(Layout{Diameters: []float64{10, 10}, Gaps: []float64{50}, Neighbours: [][]int{{0, 1}}})
	if err != nil {
		t.Fatal(err)
	}
	split, want := modes[1].wavelength-modes[0].wavelength, 2*0.05*math.Exp(-50/72.7)*6.5/(2*math.Pi)
	if math.Abs(split/want-1) > 0.01 || math.Abs(modes[0].rings[0]-0.5) > 1e-6 {
		t.Errorf("split by %g nm, want %g, with shares %v", split, want, modes[0].rings)
	}
}

func TestAProfileLiesOnItsRing(t *testing.T) {
	a := smallArray()
	a.Coupling = 0
	chip := build(t, a)
	for m, profile := range chip.Profiles {
		ring := floats.MaxIdx(chip.RingShares[m])
		var x, y float64
		for pixel, share := range profile {
			x += share * (float64(pixel%a.Cols) + 0.5) * a.PixelWidth
			y += share * (float64(pixel/a.Cols) + 0.5) * a.PixelHeight
		}
		if math.Abs(floats.Sum(profile)-1) > 1e-9 || math.Hypot(x-chip.X[ring], y-chip.Y[ring]) > 0.7 {
			t.Errorf("mode %d sums to %g about (%.1f, %.1f), but its ring is at (%.1f, %.1f)", m, floats.Sum(profile), x, y, chip.X[ring], chip.Y[ring])
		}
	}
}

func TestOnlyAModesOwnPixelsMakeItLase(t *testing.T) {
	a := smallArray()
	a.Coupling = 0
	chip := build(t, a)
	solver := NewSolver(chip.Modes)
	m := floats.MaxIdx(chip.Gain)
	own, others := make(pattern.Binary, a.Rows*a.Cols), pattern.Uniform(a.Rows*a.Cols)
	for pixel, share := range chip.Profiles[m] {
		if share > 0 {
			own[pixel], others[pixel] = 1, 0
		}
	}
	if with, without := solve(t, solver, own.Pump())[m], solve(t, solver, others.Pump())[m]; with <= 0 || without != 0 {
		t.Errorf("the intensity is %g under its own pixels and %g under the others", with, without)
	}
}

func TestBlurSpreadsThePumpAndLeavesTheProfiles(t *testing.T) {
	a := smallArray()
	a.Rows, a.Cols = 20, 22
	sharp := build(t, a)
	a.Blur = 3
	blurred := build(t, a)
	for m, overlap := range blurred.Overlap {
		if !slices.Equal(blurred.Profiles[m], sharp.Profiles[m]) || !slices.Equal(sharp.Overlap[m], sharp.Profiles[m]) {
			t.Errorf("mode %d: blur changed its profile", m)
		}
		if math.Abs(floats.Sum(overlap)-1) > 1e-5 || floats.Norm(overlap, 2) > 0.85*floats.Norm(sharp.Overlap[m], 2) {
			t.Errorf("mode %d: the blurred overlap sums to %g with norm %g", m, floats.Sum(overlap), floats.Norm(overlap, 2))
		}
	}
}

func TestPumpSaturationBendsTheResponseBetweenDarkAndUniform(t *testing.T) {
	modes := Modes{
		Wavelengths: []float64{630}, Overlap: [][]float64{{0.5, 0.5}},
		Gain: []float64{5}, Absorption: []float64{1}, Competition: [][]float64{{2}},
	}
	for saturation, half := range map[float64]float64{0: 0.5, 2: 1.25} {
		modes.PumpSaturation = saturation
		solver := NewSolver(modes)
		got := slices.Concat(solve(t, solver, pattern.Binary{0, 0}.Pump()), solve(t, solver, pattern.Binary{0, 1}.Pump()), solve(t, solver, pattern.Binary{1, 1}.Pump()))
		if want := []float64{0, half, 2}; !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("saturation %g: got %v, want %v", saturation, got, want)
		}
	}
}

func TestImpossibleArraysAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Array){
		"must be positive":     func(a *Array) { a.Rows = 0 },
		"cannot be negative":   func(a *Array) { a.Blur = math.NaN() },
		"has no hole":          func(a *Array) { a.Diameter = 1 },
		"above its start":      func(a *Array) { a.BandEnd = 600 },
		"ten pixels":           func(a *Array) { a.Blur = 50 },
		"more than 2000":       func(a *Array) { a.Diameter = 1000 },
		"no ring has a resona": func(a *Array) { a.BandEnd, a.Coupling = 622.0001, 0 },
	} {
		a := smallArray()
		spoil(&a)
		if _, err := a.Build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
