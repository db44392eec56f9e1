package spectra

import (
	"math"
	"testing"
)

func TestTheMedianTryCounts(t *testing.T) {
	var a Analysis
	for _, side := range []float32{10, 1000, 100, 1} { // 20, 0, 10 and 30 dB
		a.Shots = append(a.Shots, Reading{Heights: []float32{1000, side}})
	}
	target := []uint8{1, 0}
	for _, test := range []struct {
		tries, dropped []int
		shot           int
		smsr           float64
	}{
		{[]int{0, 1, 2}, nil, 2, 10},
		{[]int{0, 1, 2, 3}, nil, 2, 10},
		{[]int{0, 1, 2, 3}, []int{1}, 0, 20},
	} {
		if shot, smsr := a.MedianTry(target, test.tries, test.dropped); shot != test.shot || math.Abs(smsr-test.smsr) > 1e-9 {
			t.Errorf("%+v: shot %d at %g dB", test, shot, smsr)
		}
	}
	if shot, smsr := a.MedianTry(target, []int{3}, []int{3}); shot != 3 || !math.IsNaN(smsr) {
		t.Errorf("a dropped try gives shot %d at %g dB", shot, smsr)
	}
}

func TestASummaryCoversTheMeasuredTargetsOfOneSize(t *testing.T) {
	targets := [][]uint8{{1, 0}, {0, 1}, {1, 1}, {1, 0}, {0, 1}, {1, 0}}
	smsr := []float64{10, 4, 40, 22, math.NaN(), 16}
	if got, want := SummariseSMSR(targets, smsr, 1), (SMSRSummary{Best: 22, Median: 13, From10dB: 0.75}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := SummariseSMSR(targets, smsr, 3); !math.IsNaN(got.Best) || !math.IsNaN(got.Median) || !math.IsNaN(got.From10dB) {
		t.Errorf("no targets give %+v", got)
	}
}
