package gain

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
	"gonum.org/v1/gonum/floats"
)

func TestAFitFindsEveryTerm(t *testing.T) {
	l := blobs(1, 1.2)
	model, _ := l.fit(t, l.survey(t, 600))
	if least := l.leastCosine(model); !(least > 0.99) {
		t.Errorf("a profile has a cosine of %.3f to the truth", least)
	}
	for m, mode := range l.Modes[:7] { // the last never lases alone, which leaves its terms open
		found := model.Modes[m]
		if math.Abs(found.Threshold()-mode.Threshold()) > 0.01 || floats.Distance(found.Competition, mode.Competition, math.Inf(1)) > 0.05 {
			t.Errorf("mode %d: threshold %.3f and competition %.2f, want %.3f and %.2f", m, found.Threshold(), found.Competition, mode.Threshold(), mode.Competition)
		}
	}
	if math.Abs(model.Jitter-0.02) > 0.003 {
		t.Errorf("the jitter is %.4f, want 0.02", model.Jitter)
	}
}

func TestAQuickFitNearsTheProfilesWithEachPass(t *testing.T) {
	l := blobs(1, 1.5)
	l.Modes, l.Limits = l.Modes[:7], l.Limits[:7] // the last seldom lases
	for m := range l.Modes {
		l.Modes[m].Competition = l.Modes[m].Competition[:7]
	}
	shots, reached := l.survey(t, 600), 0.9
	for _, passes := range []int{1, 3, 8} {
		model, v, err := QuickFit(t.Context(), l.Setup, shots[1:], shots[:1], passes)
		if err != nil {
			t.Fatal(err)
		}
		if cosine := l.leastCosine(model); !(cosine > reached) || !math.IsNaN(v.Error) {
			t.Errorf("%d passes give a cosine of %.4f after %.4f, and claim %+v", passes, cosine, reached, v)
		}
		reached = l.leastCosine(model)
	}
}

func TestADecayIsTheExponentialInAnyOrder(t *testing.T) {
	d := newDecay(0.003)
	for _, n := range []int{0, 1, 31, 32, 1000, 999, 5, 64} {
		if got, want := d.after(n), math.Exp(-0.003*float64(n)); math.Abs(got/want-1) > 1e-14 {
			t.Errorf("after %d shots %g is left, want %g", n, got, want)
		}
	}
}

func TestIntervalsCoverTheTruthOfConfinedExtendedAndSaturatingModes(t *testing.T) {
	for _, c := range []struct {
		radius, saturation float64
		shots, seeds       int
	}{
		{radius: 1, shots: 500, seeds: 3},
		{radius: 1, saturation: 1, shots: 500, seeds: 3},
		{radius: 3, shots: 1500, seeds: 2},
		{radius: 3, shots: 500, seeds: 2},
	} {
		var covered, pixels float64
		for seed := range uint64(c.seeds) {
			l := blobs(seed, c.radius)
			l.Saturation = c.saturation
			model, _ := l.fit(t, l.survey(t, c.shots))
			own, of := l.covered(model)
			covered, pixels = covered+own, pixels+of
		}
		t.Logf("%+v: 90%% intervals cover %.1f%%", c, 100*covered/pixels)
		if share := covered / pixels; !(share > 0.84 && share < 0.96) {
			t.Fail()
		}
	}
}

func TestAFitFindsThePumpsSaturationAndDesignsForIt(t *testing.T) {
	for _, saturation := range []float64{0, 0.3, 3} {
		l := blobs(9, 1.2)
		l.Saturation = saturation
		model, _ := l.fit(t, l.survey(t, 600))
		if miss := math.Abs(model.Saturation - saturation); !(miss <= 3*model.SaturationUncertainty && model.SaturationUncertainty < 0.05*(1+saturation)) {
			t.Errorf("the saturation is %.3f ± %.3f, want %g", model.Saturation, model.SaturationUncertainty, saturation)
		}
		targets := []Target{l.target(1), l.target(3, 4), l.target(1, 2, 5)}
		designs, err := model.Design(t.Context(), targets)
		for i, d := range designs {
			if truth := l.smsr(d.Pattern, targets[i]); truth < Goal || math.Abs(truth-d.SMSR) > 2 {
				t.Errorf("saturation %g: target %v has %.1f dB, and %.1f were expected", saturation, targets[i], truth, d.SMSR)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// Its lasing shots have the same few pixels on, so they say only that each has at least some gain.
func TestAModeThatNeedsAllItsPixelsIsNotSureOfThem(t *testing.T) {
	l := blobs(1, 0.9)
	l.Jitter, l.Modes[4].Loss = 0, 19000
	model, _ := l.fit(t, l.survey(t, 600))
	j, found := floats.MaxIdx(l.Modes[4].Gain), model.Modes[4]
	if truth := l.Modes[4].Gain[j]; !(math.Abs(found.Gain[j]-truth) < 3*found.Uncertainty[j]) {
		t.Errorf("its strongest pixel has %.0f ± %.0f, want %.0f", found.Gain[j], found.Uncertainty[j], truth)
	}
}

func TestAFreshFitFindsTheModesUnderAStrongRegularisation(t *testing.T) {
	l := blobs(2, 1.2)
	strong := &Model{Setup: l.Setup, Regularisation: 8}
	half, err := fitHalf(t.Context(), strong, l.survey(t, 400))
	if err != nil {
		t.Fatal(err)
	}
	if misfit, err := half.Misfit(t.Context(), l.survey(t, 100)); err != nil || !(misfit < 0.2) {
		t.Errorf("misfit %g, %v", misfit, err)
	}
}

func TestAFitFollowsBleaching(t *testing.T) {
	l := blobs(2, 1.2)
	for m := range l.Modes {
		l.Modes[m].Bleaching = (0.2 + 0.02*float64(m)) / 600
	}
	model, _ := l.fit(t, l.survey(t, 600))
	for m, mode := range l.At(599).Modes[:7] {
		found := model.Modes[m]
		if math.Abs(found.Bleaching/mode.Bleaching-1) > 0.1 || math.Abs(floats.Sum(found.Gain)/floats.Sum(mode.Gain)-1) > 0.05 {
			t.Errorf("mode %d bleaches by %.2g to a gain of %.0f, want %.2g and %.0f", m, found.Bleaching, floats.Sum(found.Gain), mode.Bleaching, floats.Sum(mode.Gain))
		}
	}
}

func TestAFitSurvivesSpoiltPeaks(t *testing.T) {
	for name, spoil := range map[string]func(l *testLaser, shot *Shot, m int){
		"clipped": func(l *testLaser, shot *Shot, m int) {
			if shot.Heights[m] > 4000 {
				shot.Clipped[m], shot.Heights[m] = 1, shot.Heights[m]*float32(math.Exp(0.15*l.random.NormFloat64()))
			}
		},
		"cosmic rays and missed peaks": func(l *testLaser, shot *Shot, m int) {
			if chance := l.random.Float64(); chance < 0.005 {
				shot.Heights[m] += 5000
			} else if chance < 0.01 {
				shot.Heights[m] = 0
			}
		},
	} {
		l := blobs(3, 1.2)
		shots := l.survey(t, 600)
		for i := range shots {
			shots[i].Clipped = make([]uint8, len(l.Modes))
			for m := range l.Modes {
				spoil(l, &shots[i], m)
			}
		}
		if model, _ := l.fit(t, shots); !(l.leastCosine(model) > 0.97) {
			t.Errorf("%s: a profile has a cosine of %.3f to the truth", name, l.leastCosine(model))
		}
	}
}

func TestMoreShotsAreAdvisedOnlyWhileTheyHelp(t *testing.T) {
	l := blobs(4, 2)
	_, few := l.fit(t, l.survey(t, 160))
	_, many := l.fit(t, l.survey(t, 1200))
	if few.MoreShotsGain < 0.1 || many.MoreShotsGain > 0.05 || many.Error >= few.Error {
		t.Errorf("from few shots %+v, and from many %+v", few, many)
	}
}

func TestValidationShotsMendAPoorRegularisation(t *testing.T) {
	l := blobs(5, 2)
	data, validation := newTable(l.Setup, l.survey(t, 200)), l.survey(t, 100)
	const poor = 4
	blank, start := data.guess(math.Inf(1)), data.newLearner()
	blank.Regularisation = poor
	err := start.fromGuess(t.Context(), blank, coldPasses)
	if err != nil {
		t.Fatal(err)
	}
	best, v, err := start.regularise(t.Context(), validation)
	if err != nil || best.Regularisation >= poor || v.Error >= 0.9*v.Errors[0] {
		t.Errorf("%+v, %v", v, err)
	}
}

func TestModesThatNeverOrAlwaysLaseDoNoHarm(t *testing.T) {
	l := blobs(6, 1.2)
	shots := l.survey(t, 400)
	l.Limits = append(l.Limits, testLimit, testLimit)
	for i := range shots {
		shots[i].Heights = append(shots[i].Heights, 0, 3000)
	}
	model, _ := l.fit(t, shots)
	misfit, err := model.Misfit(t.Context(), shots)
	if err != nil || !(misfit < 0.1) || !(l.leastCosine(model) > 0.98) {
		t.Errorf("misfit %g, least cosine %g, %v", misfit, l.leastCosine(model), err)
	}
	designs, err := model.Design(t.Context(), []Target{{Modes: []uint8{8: 1, 9: 0}}, {Modes: []uint8{2: 1, 9: 0}}})
	if err != nil || !(designs[0].SMSR < 0) || designs[0].Obstacle != 8 || designs[1].Obstacle != 9 {
		t.Errorf("%+v, %v", designs, err)
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	l := blobs(7, 2)
	shots := l.survey(t, 200)
	run := func(threads int) []any {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		model, v := l.fit(t, shots)
		designs, err := model.Design(t.Context(), []Target{l.target(1), l.target(7), l.target(2, 3), l.target(0, 4, 5)})
		return []any{model, v, designs, err}
	}
	if !reflect.DeepEqual(run(1), run(5)) {
		t.Error("one thread and five give other results")
	}
}

func TestBadShotsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(s *Setup, shots []Shot) []Shot{
		"too few":             func(_ *Setup, shots []Shot) []Shot { return shots[:5] },
		"superpixels":         func(s *Setup, shots []Shot) []Shot { s.Rows = 10000; return shots },
		"detection limits":    func(s *Setup, shots []Shot) []Shot { s.Limits[2] = 0; return shots },
		"shot 4 has 7 pixels": func(_ *Setup, shots []Shot) []Shot { shots[3].Pattern = pattern.Uniform(7).Pump(); return shots },
		"the value 255":       func(_ *Setup, shots []Shot) []Shot { shots[3].Pattern.Above(0)[0] = 255; return shots },
		"finite":              func(_ *Setup, shots []Shot) []Shot { shots[3].Heights[1] = float32(math.NaN()); return shots },
		"the same pattern":    func(_ *Setup, shots []Shot) []Shot { return slices.Repeat(shots[:1], 20) },
	} {
		l := blobs(1, 1)
		shots := spoil(&l.Setup, l.survey(t, 20))
		if _, _, err := Fit(t.Context(), l.Setup, shots, shots[:1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	l := blobs(1, 1)
	shots := l.survey(t, 20)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Fit(ctx, l.Setup, shots, shots); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gives %v", err)
	}
}

func TestTheUnitOfTheHeightsMakesNoDifference(t *testing.T) {
	l := blobs(3, 1.2)
	l.Saturation = 1
	shots := l.survey(t, 200)
	want, _ := l.fit(t, shots)
	const unit = 1.0 / (1 << 40)
	l.Limits = floats.ScaleTo(make([]float64, len(l.Limits)), unit, l.Limits)
	for _, shot := range shots {
		for m := range shot.Heights {
			shot.Heights[m] *= unit
		}
	}
	got, _ := l.fit(t, shots)
	for m, mode := range got.Modes {
		floats.Scale(1/unit, mode.Gain)
		floats.Scale(1/unit, mode.Uncertainty)
		if !floats.EqualApprox(mode.Gain, want.Modes[m].Gain, 1e-3) || !floats.EqualApprox(mode.Uncertainty, want.Modes[m].Uncertainty, 1e-3) {
			t.Errorf("mode %d has another profile or uncertainty", m)
		}
	}
}

func TestAnyShotsGiveAFiniteModel(t *testing.T) {
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		setup := Setup{Rows: 1 + random.IntN(4), Cols: 1 + random.IntN(9), Limits: slices.Repeat([]float64{10}, 1+random.IntN(4))}
		shots, fill, ageing := make([]Shot, 12+random.IntN(60)), 0.2+0.6*random.Float64(), random.IntN(2)
		laws := []func(lit float64) float64{
			func(float64) float64 { return 0 },
			func(float64) float64 { return 500 },
			func(float64) float64 { return math.Exp(4 + 3*random.NormFloat64()) },
			func(lit float64) float64 { return 1000 * min(lit, 1) },
			func(lit float64) float64 { return 100 * lit * lit * lit },
			func(lit float64) float64 { return 1000 / (1 + lit) },
		}
		random.Shuffle(len(laws), func(i, j int) { laws[i], laws[j] = laws[j], laws[i] })
		for i := range shots {
			pixels := make(pattern.Binary, setup.Rows*setup.Cols)
			shot, lit := Shot{Pattern: pixels.Pump(), Age: i * ageing}, 0.0
			for j := range pixels {
				if i == 0 || i > 1 && random.Float64() < fill {
					pixels[j], lit = 1, lit+1
				}
			}
			for _, law := range laws[:len(setup.Limits)] {
				shot.Heights = append(shot.Heights, float32(law(lit)))
			}
			shots[i] = shot
		}
		model, v, err := Fit(t.Context(), setup, shots[:len(shots)-2], shots[len(shots)-2:])
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		target := make([]uint8, len(setup.Limits))
		target[0] = 1
		designs, err := model.Design(t.Context(), []Target{{Modes: target}})
		if all := fmt.Sprint(*model, v, designs); err != nil || strings.Contains(all, "NaN") || strings.Contains(all, "Inf") {
			t.Errorf("seed %d: %.300s, %v", seed, all, err)
		}
	}
}

func TestIntervalsWidenWhereModesSaturateUnalike(t *testing.T) {
	var covered, pixels float64
	for seed := range uint64(4) {
		l := blobs(seed, 1)
		plain, _ := l.fit(t, l.survey(t, 500))
		l.bend = 1
		model, _ := l.fit(t, l.survey(t, 500))
		l.Modes = l.Modes[:7] // the last never lases
		for m := 1; m < len(l.Modes); m += 2 {
			floats.Scale(0.75, l.Modes[m].Gain) // what the bend leaves under uniform pump
			peak := floats.MaxIdx(l.Modes[m].Gain)
			if widening := model.Modes[m].Uncertainty[peak] / plain.Modes[m].Uncertainty[peak]; widening < 5 {
				t.Errorf("seed %d: saturation widens the interval of mode %d only %.1f times", seed, m, widening)
			}
		}
		own, of := l.covered(model)
		covered, pixels = covered+own, pixels+of
	}
	t.Logf("90%% intervals cover %.1f%%", 100*covered/pixels)
	if !(covered/pixels > 0.84) {
		t.Fail()
	}
}
