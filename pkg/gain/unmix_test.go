package gain

import (
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// blended reads the last of a laser's modes into the entry of another, as if their lines coincided.
func blended(shot Shot, entry int) Shot {
	last := len(shot.Heights) - 1
	shot.Heights[entry] += shot.Heights[last]
	shot.Heights = shot.Heights[:last]
	return shot
}

// blendedLaser has seven modes in a table of six: the last shares the entry of the second, far from it.
func blendedLaser(t *testing.T) (*testLaser, Refinement) {
	l := blobs(1, 1.5)
	l.Modes, l.Limits = l.Modes[:7], l.Limits[:7]
	for m := range l.Modes {
		l.Modes[m].Competition = l.Modes[m].Competition[:7]
	}
	l.Scatter = 0.1
	job := Refinement{Shots: l.survey(t, 700), Budget: 60}
	for i, shot := range job.Shots {
		job.Shots[i] = blended(shot, 1)
	}
	table := testLaser{Model: &Model{Setup: Setup{Rows: testRows, Cols: testCols, Limits: l.Limits[:6]}}}
	job.Model, _ = table.fit(t, job.Shots)
	job.Fire = func(round []Trial) (measured []Measured, _ error) {
		for _, trial := range round {
			shot := blended(l.shoot(trial.Pattern), 1)
			measured = append(measured, Measured{shot, smsr(shot.Heights, trial.Target)})
		}
		return measured, nil
	}
	return l, job
}

func TestThePumpTellsTheModesOfABlendApart(t *testing.T) {
	l, job := blendedLaser(t)
	model, err := job.Model.unmixed(t.Context(), job.Shots)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(model.further, []int{1}) {
		t.Fatalf("the further parts are of the entries %v, want 1 alone", model.further)
	}
	for _, m := range []int{1, 6} {
		truth := l.Modes[m].Gain
		if cosine := max(statistic.Cosine(truth, model.Modes[1].Gain), statistic.Cosine(truth, model.Modes[6].Gain)); cosine < 0.97 {
			t.Errorf("the part that is most like mode %d has a cosine of %.2f", m, cosine)
		}
	}
}

func TestRefiningSpeaksOfABlendByItsEntry(t *testing.T) {
	l, job := blendedLaser(t)
	uniform := pattern.Uniform(testRows * testCols).Pump()
	for m := range 6 {
		job.Starts = append(job.Starts, Trial{Target{Modes: l.target(m).Modes[:6]}, uniform})
	}
	outcomes, err := Refine(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	for m, o := range outcomes {
		if o.Obstacle >= 6 || !(o.After > Goal) || o.SMSR < Goal {
			t.Errorf("entry %d measured %.1f dB, and is expected at %.1f with %d in the way", m, o.After, o.SMSR, o.Obstacle)
		}
	}
}

func TestScatterMakesNoBlend(t *testing.T) {
	l := unruly(1)
	l.Scatter = 0.3
	shots := l.survey(t, 500)
	fitted, _ := l.fit(t, shots)
	model, err := fitted.unmixed(t.Context(), shots)
	if err != nil || len(model.further) > 0 {
		t.Errorf("the entries %v were parted; %v", model.further, err)
	}
}
