package threshold_test

import (
	"math"
	"reflect"
	"testing"

	"github.com/laseflow/laseflow/pkg/threshold"
)

func trialOf(uniform bool, pumps, peaks []float64, lasing ...[]uint8) threshold.Trial {
	trial := threshold.Trial{Sweep: threshold.Sweep{Pump: pumps, Lasing: lasing}, Peaks: peaks, Uniform: uniform}
	for _, labels := range lasing {
		trial.Powers = append(trial.Powers, make([]float32, len(labels)))
	}
	return trial
}

func TestTheSuitablePumpIsTheLowestWithMostModes(t *testing.T) {
	trial := trialOf(true, []float64{3, 0, 2, 1}, []float64{900, 0, 400, 100},
		[]uint8{1, 1, 1}, []uint8{0, 0, 0}, []uint8{0, 1, 1}, []uint8{1, 0, 0})
	outlooks, err := trial.Outlooks()
	want := []threshold.Outlook{{}, {Pump: 1, Modes: 1, Peak: 100}, {Pump: 2, Modes: 3, Peak: 400}, {Pump: 3, Modes: 3, Peak: 900}} // the first mode is only suppressed at 2
	if err != nil || !reflect.DeepEqual(outlooks, want) {
		t.Fatalf("got %v, %v", outlooks, err)
	}
	if best, ok := threshold.Suitable(outlooks); !ok || best.Pump != 2 || best.ExposureFactor(1000) != 2 {
		t.Errorf("got %v", best)
	}
	if _, ok := threshold.Suitable(outlooks[:1]); ok {
		t.Error("a pump at which nothing lases is suitable")
	}
}

func TestAFewPatternsStandForMoreModesAndTallerPeaks(t *testing.T) {
	trial := trialOf(false, []float64{1, 1, 1}, []float64{90, 100, 110},
		[]uint8{1, 0, 0, 0, 0, 0, 0, 0}, []uint8{0, 1, 0, 0, 0, 0, 0, 0}, []uint8{0, 0, 1, 0, 0, 0, 0, 0})
	if outlooks, err := trial.Outlooks(); err != nil || outlooks[0].Modes != 6 || math.Abs(outlooks[0].Peak-140) > 1e-9 {
		t.Errorf("got %v, %v", outlooks, err)
	}
}
