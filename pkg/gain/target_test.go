package gain

import (
	"math"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/statistic"
)

func (l *testLaser) fire(round []Trial) (measured []Measured, _ error) {
	for _, trial := range round {
		shot := l.shoot(trial.Pattern)
		measured = append(measured, Measured{shot, smsr(shot.Heights, trial.Target)})
	}
	return measured, nil
}

func startsFor(t *testing.T, model *Model, targets []Target) (starts []Trial) {
	t.Helper()
	designs, err := model.Design(t.Context(), targets)
	if err != nil {
		t.Fatal(err)
	}
	for i, d := range designs {
		starts = append(starts, Trial{targets[i], d.Pattern})
	}
	return starts
}

// pairsAt asks for each pair of the modes 1 to 5 at a ratio.
func (l *testLaser) pairsAt(ratio float64, levels int) (targets []Target) {
	for m := 1; m <= 5; m++ {
		for n := 1; n < m; n++ {
			target := l.target(m, n)
			target.Levels, target.Ratios = levels, make([]float64, len(l.Modes))
			target.Ratios[m], target.Ratios[n] = ratio, 1
			targets = append(targets, target)
		}
	}
	return targets
}

func TestDesignsHaveTheirRatiosAtAnyNumberOfLevels(t *testing.T) {
	l := blobs(1, 1.5)
	for _, levels := range []int{2, 5, 256} {
		for _, start := range startsFor(t, l.Model, slices.Concat(l.pairsAt(1, levels), l.pairsAt(3, levels))) {
			miss, smsr := start.Target.RatioError(l.heights(start.Pattern, 1)), l.smsr(start.Pattern, start.Target)
			if miss > 0.1 || smsr < Goal || !start.Pattern.Rounded(levels).Equal(start.Pattern) {
				t.Errorf("%+v is missed by %.2f at %.1f dB, or has other levels", start.Target, miss, smsr)
			}
		}
	}
}

func TestGreyLevelsReachWhatOnAndOffCannot(t *testing.T) {
	model := &Model{Setup: Setup{Rows: 1, Cols: 1, Limits: []float64{testLimit, testLimit}}, Modes: []Mode{
		{Gain: []float64{20000}, Loss: 8000, Competition: []float64{1, 0}}, {Gain: []float64{20000}, Loss: 14000, Competition: []float64{0, 1}},
	}}
	designs, err := model.Design(t.Context(), []Target{{Modes: []uint8{1, 0}}, {Modes: []uint8{1, 0}, Levels: 16}})
	if err != nil || designs[0].SMSR > 4 || designs[1].SMSR < 18 {
		t.Errorf("%+v, %v", designs, err)
	}
}

func TestTheLeastPumpJustKeepsItsSMSR(t *testing.T) {
	l := blobs(1, 1.5)
	for _, target := range []Target{l.target(1), l.target(4), l.target(2, 5)} {
		frugal := target
		frugal.Enough = 13
		starts := startsFor(t, l.Model, []Target{target, frugal})
		smsr, saved := l.smsr(starts[1].Pattern, target), 1-starts[1].Pattern.Mean()/starts[0].Pattern.Mean()
		if smsr < 13 || smsr > 17 || saved < 0.5 {
			t.Errorf("target %v has %.1f dB, with %.0f%% less pump", target.Modes, smsr, 100*saved)
		}
	}
}

// The median of ten targets varies by a third with the noise, so three refinements are pooled.
func TestTrimmingMendsTheRatiosOfAPoorModel(t *testing.T) {
	l := blobs(8, 1.5)
	l.bend, l.Scatter = 2, 0.1
	job := Refinement{Shots: l.survey(t, 120), Budget: 150}
	job.Model, _ = l.fit(t, job.Shots)
	job.Starts = startsFor(t, job.Model, l.pairsAt(3, 256))
	var before, after []float64
	for range 3 {
		spent := 0
		job.Fire = func(round []Trial) ([]Measured, error) {
			spent += len(round) + References
			return l.fire(round)
		}
		outcomes, err := Refine(t.Context(), job)
		if err != nil || spent > job.Budget {
			t.Fatalf("after %d shots: %v", spent, err)
		}
		for i, start := range job.Starts {
			before = append(before, start.Target.RatioError(l.heights(start.Pattern, 1)))
			after = append(after, start.Target.RatioError(l.heights(outcomes[i].Pattern, 1)))
		}
	}
	t.Logf("the median error went from %.3f to %.3f", statistic.Median(before), statistic.Median(after))
	if statistic.Median(after) > math.Min(0.1, statistic.Median(before)/2) {
		t.Fail()
	}
}
