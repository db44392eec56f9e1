package laser

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %g, want %g ± %g", what, got, want, tolerance)
	}
}

func emitted(t *testing.T, b Bench, pixels pattern.Binary, power float64) []Line {
	t.Helper()
	e := newEmitter(&b)
	if err := e.emit(pixels.Pump(), power, 0); err != nil {
		t.Fatal(err)
	}
	return e.lines
}

// drawn is a line at 630 nm on a fine and wide axis, without noise.
func drawn(line Line) (s Spectrometer, axis, light []float64) {
	s = Spectrometer{First: 610, Last: 650, Points: 40001, LineWidth: 0.06}
	counts := make([]float32, s.Points)
	s.addLine(counts, 630, line)
	for _, c := range counts {
		light = append(light, float64(c))
	}
	return s, s.Axis(), light
}

// halfHeights are the outermost wavelengths at which light has half of its greatest value.
func halfHeights(axis, light []float64) (left, right float64) {
	half := slices.Max(light) / 2
	var above []float64
	for i, value := range light {
		if value >= half {
			above = append(above, axis[i])
		}
	}
	return above[0], above[len(above)-1]
}

// twoModes has a mode on each of two pixels, and a third pixel that pumps neither.
func twoModes(shared float64) Bench {
	b := oneMode()
	b.Modes = Modes{
		Wavelengths: []float64{629.5, 630.5}, Overlap: [][]float64{{1, 0, 0}, {0, 1, 0}},
		Gain: []float64{2, 2}, Absorption: []float64{1, 1}, Competition: [][]float64{{1, shared}, {shared, 1}},
	}
	return b
}

func TestCarriersMoveTheirOwnModeAndHeatMovesAll(t *testing.T) {
	for _, sign := range []float64{1, -1} {
		b := twoModes(0)
		b.Effects = Effects{CarrierShift: -0.2 * sign, ThermalShift: 0.09 * sign}
		lines := emitted(t, b, pattern.Binary{1, 0, 1}, 1.5)
		near(t, "the pumped mode's shift", lines[0].Shift, sign*1.5*(-0.2+0.06), 1e-12)
		near(t, "the dark mode's shift", lines[1].Shift, sign*1.5*0.06, 1e-12)
	}
	b := oneMode()
	b.Effects = Effects{CarrierShift: -0.3, ThermalShift: 0.1}
	counts := slices.Concat(record(t, b, 1, 0, 1)...)
	near(t, "the peak on the CCD", b.Spectrometer.Axis()[floats.MaxIdx(counts)], 629.8, 1e-9)
}

func TestAChirpedLineKeepsItsAreaAndGrowsATail(t *testing.T) {
	b := oneMode()
	b.Effects.Chirp = 0.3
	near(t, "the tail at twice the threshold", emitted(t, b, pattern.Binary{1}, 1)[0].Tail, 0.1, 1e-12)
	near(t, "the tail at thrice the power", emitted(t, b, pattern.Binary{1}, 2)[0].Tail, 0.3, 1e-12)

	_, _, plain := drawn(Line{Power: 1000})
	for _, tail := range []float64{1e-6, 0.001, 0.002, 0.05, 0.4, -0.1} {
		line := Line{Power: 1000, Shift: 0.2, Tail: tail}
		s, axis, light := drawn(line)
		mean, variance := stat.PopMeanVariance(axis, light)
		left, right := halfHeights(axis, light)
		near(t, "the area", floats.Sum(light)/floats.Sum(plain), 1, 1e-5)
		near(t, "the mean", mean, 630.2+tail, 1e-5)
		near(t, "the variance", variance/(0.06*0.06/(fullWidth*fullWidth)+tail*tail), 1, 2e-3)
		near(t, "the centre", 630+s.Centre(line), (left+right)/2, 1e-3)
	}
}

func TestSpontaneousEmissionRoundsTheThresholdAndNarrowsTheLine(t *testing.T) {
	const beta, cavity = 0.001, 0.2
	b := oneMode()
	b.Effects = Effects{Spontaneous: beta, CavityWidths: []float64{cavity}}
	for _, gain := range []float64{0.2, 0.9, 1, 1.1, 3} {
		line := emitted(t, b, pattern.Binary{1}, gain/2)[0]
		intensity := (gain - 1 + math.Sqrt((gain-1)*(gain-1)+4*beta*gain)) / 2
		near(t, "the power", line.Power, 10000*intensity, 1e-6)
		near(t, "the width", line.Width, cavity*(1+intensity-gain), 1e-9)
		if line.Lasing != (gain > 1) {
			t.Errorf("at a gain of %g, lasing is %v", gain, line.Lasing)
		}
	}
	if dark := emitted(t, b, pattern.Binary{0}, 1)[0]; dark != (Line{Drive: -2}) {
		t.Errorf("without a pump the line is %+v", dark)
	}
}

func TestAWideLineIsAVoigtProfile(t *testing.T) {
	_, _, plain := drawn(Line{Power: 1000})
	for _, width := range []float64{0.005, 0.06, 0.3} {
		_, axis, light := drawn(Line{Power: 1000, Width: width})
		left, right := halfHeights(axis, light)
		voigt := 0.5346*width + math.Sqrt(0.2166*width*width+0.06*0.06) // Olivero and Longbothum, 1977
		near(t, "the width", right-left, voigt, 0.002+voigt/100)
		near(t, "the area", floats.Sum(light)/floats.Sum(plain), 1, 0.006)
	}
}

func TestCompetingModesSatisfyTheirRateEquations(t *testing.T) {
	a := smallArray()
	chip := build(t, a)
	e := newEmitter(&Bench{Modes: chip.Modes, Effects: Effects{Spontaneous: 0.01, CavityWidths: chip.CavityWidths(0.1)}})
	for _, pump := range perlin(t, a, 50) {
		if err := e.emit(pump, 1, 0); err != nil {
			t.Fatal(err)
		}
		for m, row := range chip.Competition {
			netLoss := floats.Dot(row, e.intensities) - e.drive[m]
			near(t, "the light lost", row[m]*e.intensities[m]*netLoss, 0.01*chip.Gain[m]*e.solver.shares[m], 1e-8)
		}
	}
}

func TestPowerScattersInProportionAndIsTradedThroughSharedGain(t *testing.T) {
	const deviation = 0.1
	for _, shared := range []float64{0, 2.0 / 3} {
		for _, power := range []float64{1, 3} {
			b := twoModes(shared)
			b.Effects.Partition, b.Brightness = deviation, 8000
			frames := make([]Frame, 3000)
			for i := range frames {
				frames[i] = Frame{Pattern: pattern.Binary{1, 1, 0}.Pump(), Noise: uint64(i), Spectrum: make([]float32, 201)}
			}
			floats.Scale(power, b.Gain)
			if err := b.Record(t.Context(), frames, 1); err != nil {
				t.Fatal(err)
			}
			var first, second []float64
			for _, frame := range frames {
				first = append(first, float64(frame.Spectrum[50])-600)
				second = append(second, float64(frame.Spectrum[150])-600)
			}
			// To first order δI₁/I₁ = ε₁ − w·ε₂, where w is the other mode's share of the saturation.
			w := shared / (1 + shared)
			mean, scatter := stat.MeanStdDev(first, nil)
			near(t, "the mean", mean/(8000*(2*power-1)/(1+shared)), 1, 0.01)
			near(t, "the relative scatter", scatter/mean, deviation*math.Hypot(1, w), 0.005)
			near(t, "the correlation", stat.Correlation(first, second, nil), -2*w/(1+w*w), 0.05)
		}
	}
}

// twinRings are two equal rings under a pixel each, whose even and odd modes lie 2·coupling apart.
// The contrast between a pumped and a dark ring is 0.15 nm.
func twinRings(coupling float64) Bench {
	b := oneMode()
	cross := crossSaturation(2*coupling) / 2
	b.Modes = Modes{
		Wavelengths: []float64{630 - coupling, 630 + coupling}, Overlap: [][]float64{{0.5, 0.5}, {0.5, 0.5}},
		Gain: []float64{2, 2}, Absorption: []float64{1, 1}, Competition: [][]float64{{0.5, cross}, {cross, 0.5}},
	}
	const half = math.Sqrt2 / 2
	b.Effects = Effects{CavityWidths: []float64{0.1, 0.1}, Reshaping: Fields{
		Amplitudes: [][]float64{{half, half}, {half, -half}}, Rings: []int{0, 1}, RingOverlap: [][]float64{{1, 0}, {0, 1}},
	}}
	return b
}

// In the rings' own basis the matrix is [[s + 0.05i, κ], [κ, −0.1i]], with s the pumped ring's carrier shift.
func TestPumpingOneOfTwoRingsGivesTheEigenvaluesOfADimer(t *testing.T) {
	for _, carrierShift := range []float64{0, -0.1} {
		for _, coupling := range []float64{0.001, 0.05, 0.074, 0.076, 0.2, 2} {
			b := twinRings(coupling)
			b.Effects.CarrierShift = carrierShift
			e := newEmitter(&b)
			if err := e.emit(pattern.Binary{1, 0}.Pump(), 1, 0); err != nil {
				t.Fatal(err)
			}
			mean, difference := complex(carrierShift/2, -0.025), complex(carrierShift/2, 0.075)
			split := cmplx.Sqrt(difference*difference + complex(coupling*coupling, 0))
			found := func(m int) complex128 { return complex(b.Wavelengths[m]+e.shift[m]-630, 0.05*e.drive[m]) }
			for _, want := range []complex128{mean + split, mean - split} {
				near(t, "the distance to an eigenvalue", min(cmplx.Abs(found(0)-want), cmplx.Abs(found(1)-want)), 0, 1e-9)
			}
		}
	}
}

func TestAReshapedModeLasesAsItsPumpedRingWouldAlone(t *testing.T) {
	b := twinRings(0.001)
	lines := emitted(t, b, pattern.Binary{1, 0}, 1)
	near(t, "the power of one ring", lines[0].Power+lines[1].Power, 10000, 10)
	reshaped := emitted(t, b, pattern.Binary{1, 1}, 1)

	b.Effects.Reshaping = Fields{}
	if lines := emitted(t, b, pattern.Binary{1, 0}, 1); lines[0].Lasing || lines[1].Lasing {
		t.Error("a mode that is half in the dark lases")
	}
	near(t, "the power under an even pump", reshaped[0].Power, emitted(t, b, pattern.Binary{1, 1}, 1)[0].Power, 1e-6)
}

func TestRotationsFindTheEigenvectorsOfAStronglyMixedMatrix(t *testing.T) {
	const n = 12
	random := rand.New(rand.NewPCG(1, 2))
	original, matrix, vectors := table[complex128](n, n), table[complex128](n, n), table[complex128](n, n)
	for m := range n {
		for k := range m {
			original[m][k] = complex(random.NormFloat64(), random.NormFloat64())
			original[k][m] = original[m][k]
		}
		original[m][m] = complex(float64(m), random.NormFloat64())
	}
	for m := range n {
		copy(matrix[m], original[m])
	}
	if err := diagonalise(matrix, vectors); err != nil {
		t.Fatal(err)
	}
	for k, vector := range vectors {
		for m, row := range original {
			residual := -matrix[k][k] * vector[m]
			for j, entry := range row {
				residual += entry * vector[j]
			}
			near(t, "a residual", cmplx.Abs(residual), 0, 0.03)
		}
	}
}

func TestAModeIsQuotedAtItsMeanCentreWhereItLases(t *testing.T) {
	b := twoModes(0)
	centres := b.MeanCentres([][]Line{
		{{Shift: 0.1, Lasing: true}, {Shift: 0.1, Drive: -0.5}},
		{{Shift: 0.3, Lasing: true}, {Shift: 0.2, Drive: -0.1}},
		{{Shift: 5, Power: 20}, {Shift: 0.6, Drive: -1}},
	})
	near(t, "the lasing mode", centres[0], 629.7, 1e-12)
	near(t, "the mode that never lases", centres[1], 630.7, 1e-12)
}

func TestEveryEffectTogetherIsTheSameOnAnyNumberOfThreads(t *testing.T) {
	a := smallArray()
	a.Coupling, a.Spread = 1, 0.02
	chip := build(t, a)
	b := Bench{Modes: chip.Modes, Jitter: 0.02, Spectrometer: Spectrometer{First: 619, Last: 637, Points: 512, LineWidth: 0.1, Saturation: 65535}}
	b.Effects = Effects{
		CarrierShift: -0.2, ThermalShift: 0.15, Chirp: 0.1, Spontaneous: 0.001, Partition: 0.05,
		CavityWidths: chip.CavityWidths(0.3), Reshaping: chip.Fields,
	}
	if err := b.Expose(0.6); err != nil {
		t.Fatal(err)
	}
	patterns := perlin(t, a, 200)
	run := func(threads int) []Frame {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		frames := make([]Frame, len(patterns))
		for i := range frames {
			frames[i] = Frame{Pattern: patterns[i], Age: i, Noise: uint64(i), Spectrum: make([]float32, 512)}
		}
		if err := b.Record(t.Context(), frames, 1); err != nil {
			t.Fatal(err)
		}
		return frames
	}
	if !reflect.DeepEqual(run(1), run(5)) { // a NaN would differ too
		t.Error("the spectra differ")
	}
}
