package models

import (
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/steps"
)

func fittedWithWarnings(t *testing.T, data steps.Modes) (model steps.GainModel, warnings string) {
	t.Helper()
	ctx := tasktest.Context(t)
	model, err := fitGainModel(ctx, gainInputs{Data: data}, gainParams{})
	if err != nil {
		t.Fatal(err)
	}
	return model, strings.Join(ctx.Warnings, "\n")
}

// uncertainProfiles counts the wavelengths that the warning on profiles names.
func uncertainProfiles(warnings string) int {
	_, rest, warned := strings.Cut(warnings, "the profiles at ")
	if !warned {
		return 0
	}
	list, _, _ := strings.Cut(rest, " nm")
	return strings.Count(list, ",") + 1
}

func TestAGoodModelOfAWaveRigIsNotCalledPoor(t *testing.T) {
	for _, laser := range []struct {
		name       string
		rows, cols int
	}{{"rings", 26, 30}, {"network", 20, 24}} {
		ctx := tasktest.Context(t)
		ctx.Access.Measure = true
		program := []string{testenv.Rig("wave_rig.py"), "--laser", laser.name, "--seed", "4"}
		rig := steps.Instrument{Command: slices.Concat([]string{testenv.Interpreter(), "-B"}, program), Sample: laser.name}
		model, warnings := fittedWithWarnings(t, surveyed(t, ctx, lab.RealDevice(rig), 800, laser.rows, laser.cols))
		cosine := kindtest.ScoreOnRig(t, append(program, "--score"), model)[0]["profile_cosine_median"]
		if cosine < 0.97 || model.Scatter < 0.08 || model.Scatter > 0.22 {
			t.Errorf("%s: the median cosine is %.3f, and the scatter %.2f", laser.name, cosine, model.Scatter)
		}
		if strings.Contains(warnings, "misses") || 4*uncertainProfiles(warnings) > len(model.Wavelengths) {
			t.Errorf("%s: of %d modes it warns %q", laser.name, len(model.Wavelengths), warnings)
		}
	}
}

func TestProfilesThatAreCalledUncertainAreThePoorOnes(t *testing.T) {
	model, score := scoredGain(t, kindtest.PaperMicrorings(t, 1), 150)
	var named, others []float64 // their true cosines
	for mode, m := range score.Match {
		switch {
		case m < 0:
		case model.Stability[m] < 0.9:
			named = append(named, score.Cosines[mode])
		default:
			others = append(others, score.Cosines[mode])
		}
	}
	if len(named) == 0 || statistic.Median(named) > 0.9 || statistic.Median(others) < 0.95 {
		t.Errorf("it names profiles with the cosines %.2f, and leaves out %.2f", named, others)
	}
}

// This laser goes dark where two far pixels differ, which no sum over pixels can follow.
func TestALaserOfAnotherFormIsSaidToBeMissed(t *testing.T) {
	data := surveyed(t, tasktest.Context(t), simulator.Device(kindtest.SmallMicrorings(t)), 600, 11, 13)
	for i, heights := range data.Intensities.Rows() {
		if pixels := data.Patterns.Row(i); pixels[0] != pixels[len(pixels)-1] {
			clear(heights)
		}
	}
	if _, warnings := fittedWithWarnings(t, data); !strings.Contains(warnings, "misses") {
		t.Errorf("the warnings are %q", warnings)
	}
}
