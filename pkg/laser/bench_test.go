package laser

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// oneMode is a bench with a single mode at 630 nm, of 10,000 counts when its one pixel is pumped.
func oneMode() Bench {
	return Bench{
		Modes: Modes{
			Wavelengths: []float64{630}, Overlap: [][]float64{{1}},
			Gain: []float64{2}, Absorption: []float64{1}, Competition: [][]float64{{1}},
		},
		Spectrometer: Spectrometer{First: 629, Last: 631, Points: 201, LineWidth: 0.06, Saturation: 65535, Bias: 600, ReadNoise: 6},
		Brightness:   10000,
	}
}

// record takes count frames of one age, and returns each point's counts over them.
func record(t *testing.T, b Bench, pixel uint8, age, count int) [][]float64 {
	t.Helper()
	frames := make([]Frame, count)
	for i := range frames {
		frames[i] = Frame{Pattern: pattern.Binary{pixel}.Pump(), Age: age, Noise: uint64(i), Spectrum: make([]float32, b.Spectrometer.Points)}
	}
	if err := b.Record(t.Context(), frames, 1); err != nil {
		t.Fatal(err)
	}
	points := make([][]float64, b.Spectrometer.Points)
	for _, frame := range frames {
		for i, counts := range frame.Spectrum {
			points[i] = append(points[i], float64(counts))
		}
	}
	return points
}

func TestALineHasItsHeightWidthAndNoise(t *testing.T) {
	points := record(t, oneMode(), 1, 0, 4000)
	for point, light := range map[int]float64{100: 10000, 97: 5000, 103: 5000, 106: 625, 10: 0} {
		mean, deviation := stat.MeanStdDev(points[point], nil)
		if noise := math.Sqrt(light + 36); math.Abs(mean-600-light) > noise/15 || math.Abs(deviation/noise-1) > 0.05 {
			t.Errorf("point %d reads %.1f ± %.1f, want %g ± %.1f", point, mean, deviation, 600+light, noise)
		}
	}
}

func TestAgeShiftsAndDimsALine(t *testing.T) {
	for _, drift := range []float64{-0.03, 0.05} {
		b := oneMode()
		b.Drift, b.Bleaching = drift, 0.01
		var light []float64
		for _, counts := range record(t, b, 1, 7000, 400) {
			light = append(light, stat.Mean(counts, nil)-600)
		}
		worn := 20 * (1 - math.Exp(-0.35))
		if centre := stat.Mean(b.Spectrometer.Axis()[50:150], light[50:150]); math.Abs(centre-630-drift*worn) > 1e-3 {
			t.Errorf("drift %g: the line is at %.4f nm", drift, centre)
		}
		heights, err := b.Heights(t.Context(), []pattern.Pump{b.Uniform()}, 7000)
		want := 10000 * (2*math.Exp(-0.01*worn) - 1)
		if err != nil || math.Abs(heights[0][0]-want) > 1e-6 || math.Abs(slices.Max(light)/want-1) > 0.03 {
			t.Errorf("drift %g: the height is %v, and %.0f on the CCD, want %.0f (%v)", drift, heights, slices.Max(light), want, err)
		}
	}
}

func TestJitterGrowsNearThreshold(t *testing.T) {
	b := oneMode()
	b.Jitter = 0.05
	if deviation := stat.StdDev(record(t, b, 1, 0, 2000)[100], nil); math.Abs(deviation/1000-1) > 0.06 {
		t.Errorf("at twice the threshold, 5%% of jitter moves the peak by %.0f of 10,000 counts", deviation)
	}
}

func TestAnOverexposedPeakIsFlat(t *testing.T) {
	b := oneMode()
	if err := b.Expose(3); err != nil {
		t.Fatal(err)
	}
	top := slices.Concat(record(t, b, 1, 0, 1)[97:104]...)
	if slices.Min(top) != 65535 || slices.Max(top) != 65535 {
		t.Errorf("the peak's top reads %v", top)
	}
}

func TestBackgroundComesFromThePumpAndCosmicRaysDoNot(t *testing.T) {
	b := oneMode()
	b.Background = 300
	if lit, dark := stat.Mean(record(t, b, 1, 0, 500)[80], nil), stat.Mean(record(t, b, 0, 0, 500)[80], nil); math.Abs(lit-900) > 3 || math.Abs(dark-600) > 1 {
		t.Errorf("the background is %.1f pumped and %.1f dark", lit, dark)
	}
	b.Spectrometer.CosmicRays = 0.1
	struck := map[int]bool{}
	for _, counts := range record(t, b, 0, 0, 2000) {
		for frame, value := range counts {
			if value > 640 {
				struck[frame] = true
			}
		}
	}
	if len(struck) < 160 || len(struck) > 240 {
		t.Errorf("%d of 2000 frames were struck", len(struck))
	}
}

func TestNoiseIsNormalFarIntoItsTails(t *testing.T) {
	values := make([]float32, 1<<22)
	fillNormal(values, rand.NewPCG(1, 2))
	for _, bound := range []float32{-4, -3.4, -2, -0.5, 0, 1, 3, 3.7, 4.2} {
		below, p := 0.0, distuv.UnitNormal.CDF(float64(bound))
		for _, value := range values {
			if value < bound {
				below++
			}
		}
		n, rounding := float64(len(values)), 0.5/cells
		if bound*bound > 10 {
			rounding = 0
		}
		if math.Abs(below-n*p) > 4*math.Sqrt(n*p*(1-p))+n*rounding {
			t.Errorf("%.0f values lie below %g, want %.0f", below, bound, n*p)
		}
	}
}

func TestVectorsAndThePortableLoopCountAlike(t *testing.T) {
	light, noise := make([]float32, 1000), make([]float32, 1000)
	fillNormal(noise, rand.NewPCG(1, 2))
	for i := range light {
		light[i] = float32(i*i) / 200
	}
	c, single := converter{bias: 2, variance: 36, ceiling: 4095}, slices.Clone(light)
	digitise(light, noise, c)
	for i := range single {
		digitise(single[i:i+1], noise[i:], c)
	}
	if !slices.Equal(light, single) || slices.Min(light) != 0 || slices.Max(light) != 4095 {
		t.Errorf("together the points read %v, and one by one %v", light, single)
	}
}

func TestAGreyPumpGivesItsShareOfTheGain(t *testing.T) {
	b := Bench{Modes: Modes{Wavelengths: []float64{630}, Overlap: [][]float64{{0.5, 0.5}}, Gain: []float64{4}, Absorption: []float64{1}, Competition: [][]float64{{1}}}, Brightness: 1}
	grey, err := pattern.FromLevels([]float32{0.5, 1})
	if err != nil {
		t.Fatal(err)
	}
	heights, err := b.Heights(t.Context(), []pattern.Pump{grey}, 0)
	if want := 4*0.75 - 0.25 - 1; err != nil || heights[0][0] != want {
		t.Errorf("the heights are %v and the error is %v, want %g", heights, err, want)
	}
}

func TestPowerRaisesTheGainAndExposureTheCounts(t *testing.T) {
	b := Bench{
		Modes:        Modes{Wavelengths: []float64{630}, Overlap: [][]float64{{1}}, Gain: []float64{2}, Absorption: []float64{1}, Competition: [][]float64{{1}}},
		Spectrometer: Spectrometer{First: 629, Last: 631, Points: 21, LineWidth: 0.2, Saturation: 1e9}, Brightness: 1e6, Jitter: 0.05,
	}
	var energy float64
	frame := Frame{Pattern: b.Uniform(), Spectrum: make([]float32, 21), Settings: &Settings{Power: 1.5, Exposure: 3}, PulseEnergy: &energy}
	if err := b.Record(t.Context(), []Frame{frame}, 1); err != nil {
		t.Fatal(err)
	}
	want := 3e6 * (2*energy - 1)
	if peak := float64(frame.Spectrum[10]); math.Abs(peak/want-1) > 0.02 || math.Abs(energy-1.5) > 0.3 {
		t.Errorf("a pulse of %g gave %g counts, want %g", energy, peak, want)
	}
}

func TestAMovedChipKeepsItsModesAndCarriesTheirProfiles(t *testing.T) {
	array := PaperArray(1)
	array.Rings, array.Chips = 1, 1
	chip, err := array.Build()
	if err != nil {
		t.Fatal(err)
	}
	moved := array.Moved(chip, 2, -3, 0)
	if len(chip.Wavelengths) != 2 || !slices.Equal(chip.Gain, moved.Gain) {
		t.Fatalf("one ring has the modes %v with the gains %v, and %v once moved", chip.Wavelengths, chip.Gain, moved.Gain)
	}
	for j, share := range chip.Profiles[0] {
		if to := j + 2*array.Cols - 3; share > 0 && math.Abs(moved.Profiles[0][to]-share) > 1e-9 {
			t.Errorf("pixel %d had %g, and pixel %d has %g", j, share, to, moved.Profiles[0][to])
		}
	}
}
