package analysis

import (
	"errors"
	"math"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

func TestAChangeOfExposureWithinARunIsFoundAndBleachingIsNot(t *testing.T) {
	const count, changedAt = 1000, 620
	exposed := func(exposure func(shot int) float64) steps.Shots {
		request := steps.ShotRequest{Patterns: kindtest.Patterns(t, count, 26, 30), ReferenceEvery: 500}
		shots := kindtest.Shoot(t, tasktest.Context(t), simulator.Device(kindtest.PaperMicrorings(t, 1)), request)
		for shot, spectrum := range shots.Spectra.Rows() {
			for i := range spectrum {
				spectrum[i] = 600 + (spectrum[i]-600)*float32(exposure(shot))
			}
		}
		return shots
	}
	halved := exposed(func(shot int) float64 { return 1 - 0.5*float64(shot/changedAt) })
	_, err := Preprocess(tasktest.Context(t), PreprocessInputs{halved}, defaultPreprocess())
	found, ok := errors.AsType[*spectra.Break](err)
	if !ok || math.Abs(float64(found.Shot-changedAt)) > 15 || math.Abs(found.Light-0.5) > 0.1 {
		t.Errorf("an exposure halved after %d shots gave %v", changedAt, err)
	}

	joined := defaultPreprocess()
	joined.Breaks = "join"
	mustPreprocess(t, halved, joined)

	stated := make([]float64, count)
	for shot := range stated {
		stated[shot] = 1 - 0.5*float64(shot/changedAt)
	}
	halved.Conditions = map[string][]float64{"exposure": stated}
	mustPreprocess(t, halved, defaultPreprocess())

	mustPreprocess(t, exposed(func(shot int) float64 { return 0.2 + 0.8*math.Exp(-float64(shot)/200) }), defaultPreprocess())
}
