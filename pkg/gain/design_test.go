package gain

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/pattern"
)

func TestDesignsWorkOnTheLaserOrNameTheModeInTheWay(t *testing.T) {
	l := blobs(1, 1.2)
	model, _ := l.fit(t, l.survey(t, 600))
	targets := []Target{l.target(7), l.target(1), l.target(0), l.target(3, 4), l.target(0, 7), l.target(1, 2, 5, 6)}
	designs, err := model.Design(t.Context(), targets)
	if err != nil {
		t.Fatal(err)
	}
	if d := designs[0]; d.SMSR >= Goal || d.Obstacle != 0 {
		t.Errorf("the mode behind another is expected at %.1f dB, with mode %d in the way", d.SMSR, d.Obstacle)
	}
	for i, d := range designs[1:] {
		if truth := l.smsr(d.Pattern, targets[i+1]); truth < Goal || math.Abs(truth-d.SMSR) > 2 {
			t.Errorf("target %v has %.1f dB, and %.1f were expected", targets[i+1], truth, d.SMSR)
		}
	}
	for _, bad := range []Target{l.target(), {Modes: []uint8{1}}, {Modes: []uint8{7: 2}}, {Modes: l.target(0, 1).Modes, Ratios: []float64{0: 1, 7: 0}}} {
		if _, err := model.Design(t.Context(), []Target{bad}); err == nil {
			t.Errorf("the target %v is accepted", bad)
		}
	}
}

func TestTheSearchComesNearTheBestOfAllPatterns(t *testing.T) {
	const pixels, modes = 12, 4
	random := rand.New(rand.NewPCG(1, 0))
	for range 20 {
		model := &Model{Setup: Setup{Rows: 1, Cols: pixels, Limits: slices.Repeat([]float64{testLimit}, modes)}}
		for m := range modes {
			mode := Mode{Loss: 4000, Competition: slices.Repeat([]float64{0.3}, modes)}
			for range pixels {
				mode.Gain = append(mode.Gain, 1000*random.ExpFloat64())
			}
			mode.Competition[m] = 1
			model.Modes = append(model.Modes, mode)
		}
		l := testLaser{Model: model}
		target, best := l.target(0, random.IntN(2)), math.Inf(-1)
		for code := range 1 << pixels {
			pump := make(pattern.Binary, pixels)
			for j := range pump {
				pump[j] = uint8(code >> j & 1)
			}
			best = max(best, l.smsr(pump.Pump(), target))
		}
		// Below 0 dB the best is a glimmer at the detection limit, which is of no use.
		if designs, err := model.Design(t.Context(), []Target{target}); err != nil || best > 0 && designs[0].SMSR < best-1 {
			t.Errorf("found %+v, but a pattern has %.1f dB; %v", designs, best, err)
		}
	}
}

func TestCompetitionWithoutASteadyStateIsWeakened(t *testing.T) {
	model := &Model{Setup: Setup{Rows: 1, Cols: 1, Limits: []float64{1, 1}}, Modes: []Mode{
		{Gain: []float64{10}, Competition: []float64{1, 1}}, {Gain: []float64{10}, Competition: []float64{1, 1}},
	}}
	heights, err := model.Predict(t.Context(), []Shot{{Pattern: pattern.Uniform(1).Pump(), Heights: []float32{0, 0}}})
	if err != nil || math.Abs(heights[0][0]-10/1.8) > 1e-9 {
		t.Errorf("%v, %v", heights, err)
	}
}

// bentRefinement starts from a model of few shots, of a laser that does not follow its form.
// Its device notes each round.
func bentRefinement(t *testing.T, budget int) (l *testLaser, job Refinement, rounds *[][]Trial) {
	l = blobs(8, 2.5)
	l.bend = 2
	job, rounds = Refinement{Shots: l.survey(t, 100), Budget: budget}, new([][]Trial)
	job.Model, _ = l.fit(t, job.Shots)
	var targets []Target
	for m := range 7 {
		for n := range m + 1 {
			targets = append(targets, l.target(m, n))
		}
	}
	designs, err := job.Model.Design(t.Context(), targets)
	if err != nil {
		t.Fatal(err)
	}
	for i, d := range designs {
		job.Starts = append(job.Starts, Trial{targets[i], d.Pattern})
	}
	job.Fire = func(round []Trial) (measured []Measured, _ error) {
		*rounds = append(*rounds, round)
		for _, trial := range round {
			shot := l.shoot(trial.Pattern)
			measured = append(measured, Measured{shot, smsr(shot.Heights, trial.Target)})
		}
		return measured, nil
	}
	return l, job, rounds
}

func TestRefiningImprovesPatternsAndSpoilsNone(t *testing.T) {
	l, job, _ := bentRefinement(t, 400)
	const repeats = 3 // since the gain of one varies by 0.1 dB with the noise
	gained := 0.0
	for range repeats {
		outcomes, err := Refine(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		for i, o := range outcomes {
			start := job.Starts[i]
			before, after := l.smsr(start.Pattern, start.Target), l.smsr(o.Pattern, start.Target)
			if o.Replaced == o.Pattern.Equal(start.Pattern) || o.After < o.Before || after < before-1 {
				t.Errorf("target %v went from %.1f to %.1f dB, measured as %.1f and %.1f", start.Target, before, after, o.Before, o.After)
			}
			gained += (after - before) / float64(repeats*len(outcomes))
		}
	}
	if gained < 0.5 {
		t.Errorf("the mean SMSR rose by %.2f dB", gained)
	}
}

func TestRefiningKeepsToAnyBudgetAndRepeatsItsRounds(t *testing.T) {
	for _, budget := range []int{5, 23, 101} {
		var asked [2][][]Trial
		for run := range asked {
			_, job, rounds := bentRefinement(t, budget)
			if _, err := Refine(t.Context(), job); err != nil {
				t.Fatal(err)
			}
			asked[run] = *rounds
		}
		spent := len(slices.Concat(asked[0]...)) + References*len(asked[0])
		if spent > budget || budget > 10 && spent < budget-1 || !reflect.DeepEqual(asked[0], asked[1]) {
			t.Errorf("a budget of %d took %d shots, or other ones the second time", budget, spent)
		}
	}
	_, job, _ := bentRefinement(t, 3)
	if _, err := Refine(t.Context(), job); err == nil {
		t.Error("a budget of 3 is accepted")
	}
	lost := errors.New("lost the camera")
	job.Budget, job.Fire = 100, func([]Trial) ([]Measured, error) { return nil, lost }
	if _, err := Refine(t.Context(), job); !errors.Is(err, lost) {
		t.Errorf("a failed round gives %v", err)
	}
}

// The first shot of each pattern that is truly worse than its start reads 15 dB too high.
func TestOneLuckyShotReplacesNothing(t *testing.T) {
	l, job, _ := bentRefinement(t, 400)
	fire, fired := job.Fire, map[string]bool{}
	job.Fire = func(round []Trial) ([]Measured, error) {
		measured, err := fire(round)
		for i, trial := range round {
			start := job.Starts[slices.IndexFunc(job.Starts, func(s Trial) bool { return slices.Equal(s.Target.Modes, trial.Target.Modes) })]
			if !trial.Pattern.Equal(start.Pattern) && !fired[fmt.Sprint(trial.Pattern)] && l.smsr(trial.Pattern, trial.Target) < l.smsr(start.Pattern, start.Target)-2 {
				measured[i].SMSR += 15
			}
			fired[fmt.Sprint(trial.Pattern)] = true
		}
		return measured, err
	}
	outcomes, err := Refine(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	for i, o := range outcomes {
		start := job.Starts[i]
		if before, after := l.smsr(start.Pattern, start.Target), l.smsr(o.Pattern, start.Target); after < before-1 {
			t.Errorf("target %v went from %.1f to %.1f dB", start.Target, before, after)
		}
	}
}

func TestDroppedFramesAreLeftOut(t *testing.T) {
	refine := func(junk float32) []Refined {
		_, job, _ := bentRefinement(t, 200)
		fire := job.Fire
		job.Fire = func(round []Trial) ([]Measured, error) {
			measured, err := fire(round)
			for i := 0; i < len(measured); i += 3 {
				measured[i].SMSR = math.NaN()
				measured[i].Heights = slices.Repeat([]float32{junk}, len(round[i].Target.Modes))
			}
			return measured, err
		}
		outcomes, err := Refine(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		return outcomes
	}
	blank, bright := refine(0), refine(9000)
	if fmt.Sprint(blank) != fmt.Sprint(bright) || !slices.ContainsFunc(blank, func(o Refined) bool { return o.Replaced }) {
		t.Error("what dropped frames hold changes the outcome, or nothing was refined")
	}
}

// The hidden mode lies on the fourth, and lases only when that is pumped nearly in full, as a design does.
func TestRefiningAvoidsAModeThatIsNotInTheTable(t *testing.T) {
	const listed, hidden = 7, 7
	l := blobs(3, 2)
	l.Modes[hidden].Gain = floats.ScaleTo(make([]float64, testRows*testCols), 2, l.Modes[3].Gain)
	for m := range listed {
		l.Modes[m].Competition[hidden], l.Modes[hidden].Competition[m] = 0, 0
	}
	l.Modes[hidden].Loss = 1e9
	table := testLaser{Model: &Model{Setup: Setup{Rows: testRows, Cols: testCols, Limits: l.Limits[:listed]}}}
	job := Refinement{Shots: l.survey(t, 400), Budget: 100}
	for i := range job.Shots {
		job.Shots[i].Heights = job.Shots[i].Heights[:listed]
	}
	job.Model, _ = table.fit(t, job.Shots)
	target := l.target(3)
	designs, err := job.Model.Design(t.Context(), []Target{{Modes: target.Modes[:listed]}})
	if err != nil {
		t.Fatal(err)
	}
	start := designs[0].Pattern
	l.Modes[hidden].Loss = l.gains(start)[hidden] - 3000
	job.Starts = []Trial{{Target{Modes: target.Modes[:listed]}, start}}
	job.Fire = func(round []Trial) (measured []Measured, _ error) {
		for _, trial := range round {
			shot := l.shoot(trial.Pattern)
			ratio := smsr(shot.Heights, target)
			shot.Heights = shot.Heights[:listed]
			measured = append(measured, Measured{shot, ratio})
		}
		return measured, nil
	}
	outcomes, err := Refine(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	before, after := l.smsr(start, target), l.smsr(outcomes[0].Pattern, target)
	t.Logf("from %.1f to %.1f dB", before, after)
	if before > 6 || after < 15 {
		t.Fail()
	}
}

func TestTheObjectivesGradientIsItsSlope(t *testing.T) {
	l := blobs(1, 2.5)
	l.Saturation, l.Spontaneous = -0.4, 2
	target := l.target(0, 3)
	target.Ratios = []float64{0: 3, 3: 1, 7: 0}
	s := l.newSearch(target, pattern.Pump{})
	s.caution, s.objective.strictness = 1, strict
	s.blur(0.05)
	pumped, slopes := []float64{17000, 13000, 9000, 16000, 14000, 12000, 8000, 17000}, make([]float64, len(l.Modes))
	s.objective.value(pumped)
	s.objective.gradient(slopes)
	want := fd.Gradient(nil, s.objective.value, pumped, &fd.Settings{Formula: fd.Central, Step: 0.01})
	if floats.Distance(slopes, want, 2) > 1e-5*floats.Norm(want, 2) {
		t.Errorf("got %.3g, want %.3g", slopes, want)
	}
}
