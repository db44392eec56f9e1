package gain

import (
	"math"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// unruly is a laser whose heights bend upwards, scatter by 15%, and show faintly below threshold.
func unruly(seed uint64) *testLaser {
	l := blobs(seed, 1.2)
	l.Saturation, l.Scatter, l.Spontaneous = -0.4, 0.15, 3
	l.Limits = slices.Repeat([]float64{300}, len(l.Modes))
	l.DarkNoise, l.LitNoise = 10, 20
	return l
}

func TestAFitFindsScatterRoundingAndAnUpwardBendOnlyWhereTheyAre(t *testing.T) {
	for name, l := range map[string]*testLaser{"unruly": unruly(1), "plain": blobs(1, 1.2)} {
		model, _ := l.fit(t, l.survey(t, 800))
		if math.Abs(model.Scatter-l.Scatter) > 0.02 {
			t.Errorf("%s: the scatter is %.3f, want %g", name, model.Scatter, l.Scatter)
		}
		if math.Abs(model.Spontaneous-l.Spontaneous) > 0.2+l.Spontaneous/4 {
			t.Errorf("%s: the spontaneous emission is %.2f, want %g", name, model.Spontaneous, l.Spontaneous)
		}
		if math.Abs(model.Saturation-l.Saturation) > 3*model.SaturationUncertainty {
			t.Errorf("%s: the saturation is %.2f ± %.2f, want %g", name, model.Saturation, model.SaturationUncertainty, l.Saturation)
		}
		covered, pixels := l.covered(model)
		t.Logf("%s: 90%% intervals cover %.1f%%", name, 100*covered/pixels)
		if covered/pixels < 0.8 {
			t.Fail()
		}
	}
}

func TestScatterIsNoMisfitButAWrongModelIs(t *testing.T) {
	l := unruly(2)
	l.Scatter = 0.45
	model, _ := l.fit(t, l.survey(t, 800))
	judge := func(shots []Shot) (misfit, excess float64) {
		misfit, err := model.Misfit(t.Context(), shots)
		if err != nil {
			t.Fatal(err)
		}
		least, err := model.LeastMisfit(t.Context(), shots)
		if err != nil {
			t.Fatal(err)
		}
		return misfit, ExcessMisfit(misfit, least)
	}
	if misfit, excess := judge(l.survey(t, 200)); misfit < 0.3 || excess > 0.2 {
		t.Errorf("on its own laser, %.2f of a misfit of %.2f is excess", excess, misfit)
	}
	l.Modes[1].Gain, l.Modes[2].Gain = l.Modes[2].Gain, l.Modes[1].Gain
	if misfit, excess := judge(l.survey(t, 200)); excess < 0.3 {
		t.Errorf("on another laser, %.2f of a misfit of %.2f is excess", excess, misfit)
	}
}

func TestStabilityTellsGoodProfilesFromPoorOnes(t *testing.T) {
	var stable, unstable []float64 // the true cosines
	for seed, shots := range []int{30, 40, 50, 60, 600} {
		l := unruly(uint64(seed))
		model, v := l.fit(t, l.survey(t, shots))
		for m, mode := range l.Modes {
			cosine := statistic.Cosine(mode.Gain, model.Modes[m].Gain)
			if v.Stability[m] < 0.9 {
				unstable = append(unstable, cosine)
			} else {
				stable = append(stable, cosine)
			}
		}
	}
	t.Logf("stable %.2f, unstable %.2f", stable, unstable)
	if len(unstable) == 0 || statistic.Median(unstable) > 0.9 || statistic.Median(stable) < 0.95 {
		t.Fail()
	}
}

func TestTheFloorIsThreeDeviationsOfTheBackgroundOrElseTheLimit(t *testing.T) {
	setup := Setup{Limits: []float64{70, 90, 200}, DarkNoise: 2, LitNoise: math.Sqrt(52)}
	if floor := setup.Floor(pattern.Binary{1, 0, 0, 0}.Pump()); math.Abs(floor-12) > 1e-9 {
		t.Errorf("a quarter lit, the floor is %g, want 12", floor)
	}
	if floor := (Setup{Limits: setup.Limits}).Floor(pattern.Binary{1, 0, 0, 0}.Pump()); floor != 90 {
		t.Errorf("without a known background the floor is %g, want 90", floor)
	}
}
