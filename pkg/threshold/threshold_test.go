package threshold

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// A bench sweeps a made-up laser of one mode, whose slope at threshold is 1.
type bench struct {
	pumps   []float64
	repeats int
	light   func(pump, threshold float64) float64
	scatter float64 // of the light, as a share
	jitter  float64 // of the pump, as a share
	farOff  float64 // the share of the frames that lose most of their light
	clipsAt float64 // 0 for never
}

func sharp(pump, threshold float64) float64 { return max(pump-threshold, 0) }

// rateEquation solves that of one mode, into which a share β of the spontaneous emission goes.
func rateEquation(beta float64) func(pump, threshold float64) float64 {
	return func(pump, threshold float64) float64 {
		excess := pump - threshold
		return (excess + math.Sqrt(excess*excess+4*beta*pump*threshold)) / 2
	}
}

func evenly(count int, from, to float64) []float64 {
	return floats.Span(make([]float64, count), from, to)
}

func (b bench) sweep(r *rand.Rand, threshold float64) Sweep {
	var s Sweep
	for _, pump := range b.pumps {
		for range max(b.repeats, 1) {
			light := b.light(pump*(1+b.jitter*r.NormFloat64()), threshold)
			lasing := light > max(b.light(threshold, threshold), 0.05)
			light *= math.Exp(b.scatter * r.NormFloat64())
			if r.Float64() < b.farOff {
				light *= 0.2 + 0.4*r.Float64()
			}
			clipped := b.clipsAt > 0 && light > b.clipsAt
			if clipped {
				light = math.Sqrt(light * b.clipsAt)
			}
			s.Pump = append(s.Pump, pump)
			s.Powers = append(s.Powers, []float32{float32(light)})
			s.Lasing = append(s.Lasing, []uint8{flag(lasing)})
			s.Clipped = append(s.Clipped, []uint8{flag(clipped)})
		}
	}
	return s
}

// slope is the true one of the range that an estimate gives it for.
func (b bench) slope(e Estimate, threshold float64) float64 {
	if e.Curve == nil || b.light(threshold, threshold) > 0 { // the rounded curves are otherwise straight
		return 1
	}
	half := (e.Curve[len(e.Curve)-1].Pump - threshold) / 2
	return b.light(threshold+half, threshold) / half
}

func flag(on bool) uint8 {
	if on {
		return 1
	}
	return 0
}

func mustFit(t testing.TB, s Sweep) Result {
	t.Helper()
	result, err := Fit(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Each threshold lies between 9 and 11. The error is the most that is allowed for their root mean square.
var benches = []struct {
	name  string
	error float64
	bench
}{
	{"sharp", 0.15, bench{pumps: evenly(30, 1, 30), light: sharp, scatter: 0.05}},
	{"noisy", 0.5, bench{pumps: evenly(30, 1, 30), light: sharp, scatter: 0.2}},
	{"far-off frames", 0.5, bench{pumps: evenly(30, 1, 30), light: rateEquation(1e-4), scatter: 0.05, farOff: 0.12}},
	{"rounded", 0.5, bench{pumps: evenly(30, 1, 30), light: rateEquation(0.01), scatter: 0.03}},
	{"very rounded", 1.2, bench{pumps: evenly(30, 1, 30), light: rateEquation(0.08), scatter: 0.03}},
	{"repeats with a jittering pump", 0.2, bench{pumps: evenly(14, 4, 22), repeats: 30, light: sharp, scatter: 0.15, jitter: 0.03}},
	{"hundreds of pumps", 0.2, bench{pumps: evenly(600, 0, 30), light: sharp, scatter: 0.15, jitter: 0.02}},
	{"three points above", 0.3, bench{pumps: evenly(10, 1, 14.5), light: sharp, scatter: 0.05}},
	{"log-spaced", 0.7, bench{pumps: floats.LogSpan(make([]float64, 16), 1, 300), light: sharp, scatter: 0.05}},
	{"clipped", 0.2, bench{pumps: evenly(30, 1, 30), light: sharp, scatter: 0.05, clipsAt: 5}},
	{"rolls over", 0.25, bench{pumps: evenly(30, 1, 45), scatter: 0.03, light: func(pump, threshold float64) float64 {
		return sharp(pump, threshold) * max(1-sharp(pump, threshold)/30, 0)
	}}},
	{"saturates", 0.25, bench{pumps: evenly(30, 1, 45), scatter: 0.03, light: func(pump, threshold float64) float64 {
		return 6 * math.Tanh(sharp(pump, threshold)/6)
	}}},
	{"steepens", 0.3, bench{pumps: evenly(30, 1, 30), scatter: 0.03, light: func(pump, threshold float64) float64 {
		return 8 * math.Expm1(sharp(pump, threshold)/8)
	}}},
	{"on luminescence", 0.3, bench{pumps: evenly(30, 1, 30), scatter: 0.03, light: func(pump, threshold float64) float64 {
		return 0.1*pump + 0.9*sharp(pump, threshold)
	}}},
}

func TestThresholdsAreCloseAndTheirErrorsCover(t *testing.T) {
	const trials = 20
	var within1, within2, slopesWithin2, all float64
	for _, b := range benches {
		r := rand.New(rand.NewPCG(1, 2))
		var squares, stated, covered float64
		for range trials {
			truth := 9 + 2*r.Float64()
			got := mustFit(t, b.sweep(r, truth)).Whole
			miss := math.Abs(got.Threshold - truth)
			squares += miss * miss / trials
			stated += got.ThresholdError * got.ThresholdError / trials
			within1 += float64(flag(miss < got.ThresholdError))
			covered += float64(flag(miss < 2*got.ThresholdError))
			slopesWithin2 += float64(flag(math.Abs(got.Slope-b.slope(got, truth)) < 2*got.SlopeError))
		}
		within2 += covered
		all += trials
		actual := math.Sqrt(squares)
		t.Logf("%s: off by %.2f, stated %.2f, %.0f%% within two errors", b.name, actual, math.Sqrt(stated), 100*covered/trials)
		if !(actual < b.error && covered >= 0.8*trials && math.Sqrt(stated) < 4*actual) {
			t.Errorf("%s: not close enough, or the errors are not to scale", b.name)
		}
	}
	t.Logf("%.3f of the thresholds are within one error and %.3f within two, and %.3f of the slopes", within1/all, within2/all, slopesWithin2/all)
	if within1 < 0.68*all || within2 < 0.95*all || slopesWithin2 < 0.9*all {
		t.Error("the errors do not cover")
	}
}

// sweepOf has one shot at each pump. A mode lases from a power of 0.05 up.
func sweepOf(pumps []float64, powers func(pump float64) []float64) Sweep {
	s := Sweep{Pump: pumps}
	for _, pump := range pumps {
		var row []float32
		var labels []uint8
		for _, power := range powers(pump) {
			row = append(row, float32(power))
			labels = append(labels, flag(power > 0.05))
		}
		s.Powers = append(s.Powers, row)
		s.Lasing = append(s.Lasing, labels)
	}
	return s
}

func TestAModeThatHopsIsOnlyBracketed(t *testing.T) {
	got := mustFit(t, sweepOf(evenly(30, 1, 30), func(pump float64) []float64 {
		light := 2 * sharp(pump, 9.3)
		if 20 <= pump && pump <= 24 {
			return []float64{0.01, light, 0.01}
		}
		return []float64{light, 0, 0.01}
	}))
	for _, e := range []Estimate{got.Whole, got.Modes[0]} {
		if e.Basis != Fitted || math.Abs(e.Threshold-9.3) > 0.1 || math.Abs(e.Slope-2) > 0.1 {
			t.Errorf("got %v: %g with a slope of %g, want 9.3 and 2", e.Basis, e.Threshold, e.Slope)
		}
	}
	if e := got.Modes[1]; e.Basis != Bracketed || e.Threshold != 19.5 || math.Abs(e.ThresholdError-0.29) > 0.01 || !math.IsNaN(e.Slope) {
		t.Errorf("the hopping mode is %v at %g ± %g, with a slope of %g", e.Basis, e.Threshold, e.ThresholdError, e.Slope)
	}
	if e := got.Modes[2]; e.Basis != Never || !math.IsNaN(e.Threshold) {
		t.Errorf("the visible mode is %v at %g", e.Basis, e.Threshold)
	}
}

func TestAModeThatHopsOutButStillLasesKeepsItsOnset(t *testing.T) {
	shares := map[float64]float64{20: 0.2, 21: 0.03, 22: 0.01, 23: 0.1, 24: 0.2, 25: 0.35, 26: 0.5, 27: 0.6}
	got := mustFit(t, sweepOf(evenly(27, 1, 27), func(pump float64) []float64 {
		return []float64{sharp(pump, 9.3) * (1 - shares[pump]), sharp(pump, 9.3) * shares[pump]}
	})).Modes[1]
	if got.Basis != Bracketed || got.Threshold != 19.5 {
		t.Errorf("got %v at %g, want a bracket at 19.5", got.Basis, got.Threshold)
	}
}

func TestTheLaserFirstLasesWithItsFirstMode(t *testing.T) {
	got := mustFit(t, sweepOf(evenly(40, 0.5, 20), func(pump float64) []float64 {
		return []float64{0.3 * sharp(pump, 8.2), 2 * sharp(pump, 9.7), 3 * sharp(pump, 11.1)}
	}))
	for m, want := range []float64{8.2, 9.7, 11.1} {
		if e := got.Modes[m]; math.Abs(e.Threshold-want) > 0.05 {
			t.Errorf("mode %d: %g, want %g", m, e.Threshold, want)
		}
	}
	if math.Abs(got.Whole.Threshold-8.2) > 0.05 {
		t.Errorf("the whole laser: %g, want 8.2", got.Whole.Threshold)
	}
}

func TestAModeThatLasesAloneAtFirstGivesTheThreshold(t *testing.T) {
	got := mustFit(t, sweepOf(evenly(30, 1, 30), func(pump float64) []float64 {
		return []float64{rateEquation(3e-4)(pump, 10), 0.6 * sharp(pump, 14)}
	}))
	if got.Whole.Threshold != got.Modes[0].Threshold || math.Abs(got.Whole.Threshold-10) > 0.05 {
		t.Errorf("the whole laser has %g and its first mode %g, want 10", got.Whole.Threshold, got.Modes[0].Threshold)
	}
}

func TestLasingMayStopAsTheConditionRises(t *testing.T) {
	got := mustFit(t, sweepOf(evenly(25, -20, 76), func(celsius float64) []float64 {
		return []float64{sharp(25, 10*math.Exp(celsius/60))}
	}))
	want := 60 * math.Log(2.5)
	if e := got.Whole; !got.Falling || math.Abs(e.Threshold-want) > 0.5 || !(e.Slope < 0) || math.Abs(got.Modes[0].Threshold-want) > 0.5 {
		t.Errorf("got %g with a slope of %g, want %g", e.Threshold, e.Slope, want)
	}
}

func TestNoThresholdIsInvented(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	for name, test := range map[string]struct {
		want  Basis
		light func(pump float64) float64
	}{
		"above threshold":        {Always, func(pump float64) float64 { return pump + 3 }},
		"with one dark frame":    {Always, func(pump float64) float64 { return pump * float64(flag(pump != 2)) }},
		"with a dark last frame": {Always, func(pump float64) float64 { return pump * float64(flag(pump != 60)) }},
		"below threshold":        {Never, func(pump float64) float64 { return pump * 1e-4 }},
		"with one stray label":   {Erratic, func(pump float64) float64 { return float64(flag(pump == 20)) }},
		"at random":              {Erratic, func(float64) float64 { return float64(r.IntN(2)) }},
	} {
		got := mustFit(t, sweepOf(evenly(60, 1, 60), func(pump float64) []float64 { return []float64{test.light(pump)} }))
		if got.Whole.Basis != test.want || !math.IsNaN(got.Whole.Threshold) || !math.IsNaN(got.Modes[0].Threshold) {
			t.Errorf("%s: %v at %g, want %v", name, got.Whole.Basis, got.Whole.Threshold, test.want)
		}
	}
}

func TestOneDarkPointEndsAFallingSweep(t *testing.T) {
	got := mustFit(t, sweepOf([]float64{10, 15, 20, 25, 70}, func(celsius float64) []float64 { return []float64{60 - celsius} })).Whole
	if !(math.Abs(got.Threshold-60) < 2*got.ThresholdError) {
		t.Errorf("got %v at %g ± %g", got.Basis, got.Threshold, got.ThresholdError)
	}
}

func TestOnePointAboveThresholdGivesABracket(t *testing.T) {
	got := mustFit(t, sweepOf([]float64{1, 2, 4}, func(pump float64) []float64 { return []float64{sharp(pump, 2.5)} })).Whole
	if got.Basis != Bracketed || got.Threshold != 3 || !math.IsNaN(got.Slope) {
		t.Errorf("got %+v", got)
	}
}

func TestTheOrderOfTheShotsChangesNoBit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	s := bench{pumps: evenly(14, 4, 22), repeats: 7, light: sharp, scatter: 0.15, jitter: 0.03}.sweep(r, 10)
	want := fmt.Sprint(mustFit(t, s))
	r.Shuffle(len(s.Pump), func(i, j int) {
		s.Pump[i], s.Pump[j] = s.Pump[j], s.Pump[i]
		s.Powers[i], s.Powers[j] = s.Powers[j], s.Powers[i]
		s.Lasing[i], s.Lasing[j] = s.Lasing[j], s.Lasing[i]
	})
	if got := fmt.Sprint(mustFit(t, s)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWhatIsNoSweepIsRefused(t *testing.T) {
	light := func(pump float64) []float64 { return []float64{pump} }
	short := sweepOf([]float64{1, 2}, light)
	short.Lasing = slices.Delete(short.Lasing, 0, 1)
	for name, s := range map[string]Sweep{
		"no shots": {}, "one pump": sweepOf([]float64{2, 2}, light), "too few labels": short, "an infinite power": sweepOf([]float64{1, 2, math.Inf(1)}, light),
	} {
		if _, err := Fit(t.Context(), s); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}
