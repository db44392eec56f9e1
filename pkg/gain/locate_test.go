package gain

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// movedBlobs draws the modes of a laser afresh where a placement has them, without any interpolation.
func movedBlobs(l *testLaser, radius float64, p Placement) *testLaser {
	moved := *l
	moved.Model = l.At(l.Age)
	sin, cos := math.Sincos(p.Turn * math.Pi / 180)
	for n := range moved.Modes {
		mode := &moved.Modes[n]
		top := floats.MaxIdx(mode.Gain)
		peak, y, x := mode.Gain[top], float64(top/testCols)-5.5, float64(top%testCols)-6.5
		row, col := 5.5+cos*y-sin*x+p.Rows, 6.5+sin*y+cos*x+p.Cols
		for j := range mode.Gain {
			mode.Gain[j] = peak * math.Exp(-(square(float64(j/testCols)-row)+square(float64(j%testCols)-col))/(2*radius*radius))
		}
	}
	return &moved
}

func TestAMovedSampleIsFoundAndOneAtRestIsLeftAlone(t *testing.T) {
	l := blobs(1, 1.2)
	l.Scatter = 0.1
	model, _ := l.fit(t, l.survey(t, 400))
	for _, truth := range []Placement{{}, {Rows: 1.6, Cols: -2.3}, {Rows: -0.6, Cols: 0.4, Turn: 6}} {
		moved := movedBlobs(l, 1.2, truth)
		fix, err := model.Locate(t.Context(), moved.survey(t, 100), Placement{})
		if err != nil || fix.Moved != (truth != Placement{}) || fix.distance(truth, l.Setup) > 0.15 {
			t.Errorf("a sample at %v is found at %v, moved: %v; %v", truth, fix.Placement, fix.Moved, err)
		}
		var from, onto [][]float64
		for m, mode := range model.Placed(fix.Placement).Modes {
			from, onto = append(from, model.Modes[m].Gain), append(onto, moved.Modes[m].Gain)
			if cosine := statistic.Cosine(mode.Gain, moved.Modes[m].Gain); cosine < 0.95 {
				t.Errorf("at %v, profile %d has a cosine of %.3f", truth, m, cosine)
			}
		}
		aligned, err := Align(t.Context(), testRows, testCols, from, onto)
		if err != nil || aligned.Moved != fix.Moved || aligned.distance(truth, l.Setup) > 0.3 {
			t.Errorf("profiles at %v are aligned at %+v; %v", truth, aligned, err)
		}
	}
}

func TestAPlacedModelAndAShotOnTheSampleAgree(t *testing.T) {
	l := blobs(1, 2)
	l.Saturation, l.Spontaneous, l.PowerResponse = -0.5, 2, 0.8
	p := Placement{Rows: 2.4, Cols: -1.3, Turn: 4, ExtraPower: 0.2, ExtraLight: -0.3}
	shot := l.survey(t, 1)[0]
	placed := l.Placed(p)
	got := placed.newBalance().heights(placed.gainsIn(shot))
	want := l.newBalance().heights(l.gainsIn(p.OnSample(l.Setup, shot)))
	floats.Scale(0.7, want)
	if !floats.EqualApprox(got, want, 1e-5) || placed.Modes[5].UnderPump() > 0.7 {
		t.Errorf("got %.2f, want %.2f; %.2f of a mode in the corner is left", got, want, placed.Modes[5].UnderPump())
	}
}

func TestRefiningStopsAtAMovedSampleAndGoesOnOnceItIsPlaced(t *testing.T) {
	l := blobs(1, 1.2)
	job := Refinement{Shots: l.survey(t, 300), Budget: 100}
	job.Model, _ = l.fit(t, job.Shots)
	truth := Placement{Rows: 1, Cols: 1.5}
	moved, rounds := movedBlobs(l, 1.2, truth), 0
	job.Fire = func(round []Trial) ([]Measured, error) {
		rounds++
		return moved.fire(round)
	}
	targets := []Target{l.target(1), l.target(3), l.target(4), l.target(1, 3), l.target(4, 5), l.target(0, 2)}
	job.Starts = startsFor(t, job.Model, targets)
	if _, err := Refine(t.Context(), job); !errors.As(err, new(MovedError)) || rounds > 1 {
		t.Fatalf("after %d rounds: %v", rounds, err)
	}
	job.Placement = truth
	job.Starts = startsFor(t, job.Model.Placed(truth), targets)
	outcomes, err := Refine(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	for i, o := range outcomes {
		if smsr := moved.smsr(o.Pattern, targets[i]); smsr < Goal {
			t.Errorf("target %v has %.1f dB", targets[i].Modes, smsr)
		}
	}
}

func TestTablesMatchAcrossADriftButNotAcrossLasers(t *testing.T) {
	first := []float64{620.1, 620.9, 621.3, 623.4, 625.2, 625.5, 628}
	later := []float64{620.51, 621.69, 622.5, 623.8, 625.62, 625.89, 628.4}
	if got, want := Match(first, later, 0.06), []int{0, -1, 1, 3, 4, 5, 6}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := Match(first, []float64{620.3, 621.85, 622.1, 624.45, 626.7, 627.05, 629.6}, 0.06); slices.Max(got) >= 0 {
		t.Errorf("another laser's modes match as %v", got)
	}
}

func TestAMoveMustExplainMostOfTheAddedError(t *testing.T) {
	for _, c := range []struct {
		moved, unmoved float64
		want           bool
	}{{0.25, 0.9, true}, {0.25, 0.4, false}, {0.45, 1.2, false}} {
		if got := ExplainsMost(c.moved, c.unmoved, 0.06); got != c.want {
			t.Errorf("an error of %g, down from %g: got %v", c.moved, c.unmoved, got)
		}
	}
}
