package sweep

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/draw/drawtest"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/steps"
)

// sweptPoints have an accuracy of count + seed, and a cosine that is NaN at one point.
func sweptPoints() []task.Point {
	var points []task.Point
	for _, recipe := range []string{`"fast"`, `"=paper"`} {
		for _, count := range []int{1000, 10, 100} {
			for seed := 1; seed <= 3; seed++ {
				points = append(points, task.Point{
					At:      []task.Coordinate{{Axis: "count", Value: fmt.Sprint(count)}, {Axis: "recipe", Value: recipe}, {Axis: "sn.seed", Value: fmt.Sprint(seed)}},
					Metrics: []task.Metric{{Name: "accuracy", Value: float64(count + seed)}, {Name: "cosine", Value: 0.5}},
				})
			}
		}
	}
	points[1].Metrics[1].Value, points[1].Simulated = math.NaN(), true
	return points
}

func summarised(t *testing.T, points []task.Point, over ...string) steps.Summary {
	t.Helper()
	s, err := summarise(tasktest.Context(t), summariseInputs{points}, summariseParams{Over: over})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func TestASummaryAveragesOverSeedsAndKeepsNaN(t *testing.T) {
	ctx := tasktest.Context(t)
	s, err := summarise(ctx, summariseInputs{sweptPoints()}, summariseParams{})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]string{
		{"count,recipe,n,accuracy_mean,accuracy_sd,cosine_mean,cosine_sd\n1000,fast,3,1002,1,NaN,NaN\n10,fast,3,12,1,0.5,0\n", "\n10,'=paper,3,"},
		{"count,recipe,sn.seed,accuracy,cosine\n1000,fast,1,1001,0.5\n1000,fast,2,1002,NaN\n"},
		{"1000   fast    3  1002 ± 1  NaN\n10     fast    3  12 ± 1    0.5 ± 0\n", "over sn.seed.\nSimulated data.\n"},
	} {
		for _, text := range want {
			if got := string(s.Outputs[i].Data); !strings.Contains(got, text) {
				t.Errorf("%s lacks %q:\n%s", s.Outputs[i].Suffix, text, got)
			}
		}
	}
	if len(ctx.Warnings) != 1 || !strings.Contains(ctx.Warnings[0], "cosine is NaN at 1 of 18 points, first at [count = 1000, recipe = fast, sn.seed = 2]") {
		t.Errorf("the warnings are %q", ctx.Warnings)
	}
}

func TestOverChoosesTheGroups(t *testing.T) {
	for over, want := range map[string][]int{"seed recipe": {6, 6, 6}, "count recipe sn.seed": {18}, "none": slices.Repeat([]int{1}, 18)} {
		if got := summarised(t, sweptPoints(), strings.Fields(over)...).Groups.Count; !slices.Equal(got, want) {
			t.Errorf("over %s the counts are %v, want %v", over, got, want)
		}
	}
}

func TestPointsThatCannotShareATableAreRefused(t *testing.T) {
	points := sweptPoints()
	for want, c := range map[string]struct {
		points []task.Point
		p      summariseParams
	}{
		"would be averaged as one": {points: slices.Concat(points, points)},
		"different parameters":     {points: slices.Concat(points, []task.Point{{}})},
		"no metrics":               {points: []task.Point{{}}},
		"not swept":                {points, summariseParams{Over: []string{"sead"}}},
		`no metric "f1"`:           {points, summariseParams{Metrics: []string{"f1"}}},
	} {
		if _, err := summarise(tasktest.Context(t), summariseInputs{c.points}, c.p); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestASweepIsDrawnInOrderWithItsSpread(t *testing.T) {
	in, p := plotSweepInputs{[]steps.Summary{summarised(t, sweptPoints())}}, plotSweepParams{Params: drawtest.DraftStyle()}
	f := drawtest.Drawn(t, "sweep", plotSweep, in, p)
	for quantity, want := range map[string][]float64{"count": {10, 100, 1000}, "accuracy": {12, 102, 1002}, "accuracy sd": {1, 1, 1}} {
		if got := drawtest.PlottedColumn(t, f, "recipe = fast", quantity); !f.Simulated || !slices.Equal(got, want) {
			t.Errorf("%s is %v, want %v", quantity, got, want)
		}
	}

	p.X, p.Metrics = "recipe", []string{"accuracy", "cosine"}
	if csv := drawtest.Drawn(t, "categories", plotSweep, in, p).Outputs[3].Data; !strings.Contains(string(csv), ",count = 10,fast,12,1,") {
		t.Errorf("the CSV does not name the categories:\n%s", csv)
	}
	ctx := tasktest.Context(t)
	if _, err := plotSweep(ctx, in, p); err != nil || len(ctx.Warnings) != 1 || !strings.Contains(ctx.Warnings[0], "cosine is NaN at count = 1000, recipe = fast") {
		t.Errorf("a mean that is NaN gives the warnings %q: %v", ctx.Warnings, err)
	}
	p.XScale = draw.PerPanel[string]{"a": "log"}
	if _, err := plotSweep(ctx, in, p); err == nil {
		t.Error("words are on a log axis")
	}
}

func TestSummariesStandSideBySideOrTogether(t *testing.T) {
	in := plotSweepInputs{[]steps.Summary{summarised(t, sweptPoints()[:9]), summarised(t, sweptPoints()[9:])}}
	for overlay, want := range map[bool]string{false: "\nb,second,,10,12,1,", true: "\na,,second,10,12,1,"} {
		p := plotSweepParams{Names: []string{"first", "second"}, Overlay: overlay, Params: drawtest.DraftStyle()}
		if csv := drawtest.Drawn(t, fmt.Sprint(overlay), plotSweep, in, p).Outputs[3].Data; !strings.Contains(string(csv), want) {
			t.Errorf("the CSV lacks %q:\n%s", want, csv)
		}
	}
}

func TestATieForTheXAxisGoesToTheLoneOneOrIsTold(t *testing.T) {
	swept := func(axes ...string) plotSweepInputs { // all but the last go together
		var points []task.Point
		for i := range 4 {
			point := task.Point{Metrics: []task.Metric{{Name: "accuracy", Value: 0.5}}}
			for _, axis := range axes[:len(axes)-1] {
				point.At = append(point.At, task.Coordinate{Axis: axis, Value: fmt.Sprint(i / 2)})
			}
			point.At = append(point.At, task.Coordinate{Axis: axes[len(axes)-1], Value: fmt.Sprint(i % 2)})
			points = append(points, point)
		}
		return plotSweepInputs{[]steps.Summary{summarised(t, points)}}
	}
	p := plotSweepParams{Params: drawtest.DraftStyle()}
	p.XLabel = draw.PerPanel[string]{"all": "Noise"}
	ctx := tasktest.Context(t)
	f, err := plotSweep(ctx, swept("epochs", "jitter", "test.noise"), p)
	if err != nil || !strings.Contains(f.Caption, "against noise.") || len(ctx.Warnings) > 0 {
		t.Errorf("got the caption %q, the warnings %q and %v", f.Caption, ctx.Warnings, err)
	}
	_, err = plotSweep(ctx, swept("epochs", "noise"), p)
	if err != nil || len(ctx.Warnings) != 1 || !strings.Contains(ctx.Warnings[0], "is epochs, though noise has as many") {
		t.Errorf("got the warnings %q and %v", ctx.Warnings, err)
	}
}

func TestTheScaleFollowsTheSpacing(t *testing.T) {
	for want, sweeps := range map[bool][][]float64{true: {{0.001, 0.01, 0.1}, {250, 500, 1000, 2000, 7000}}, false: {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}, {0, 0.1, 10}, {5}}} {
		for _, values := range sweeps {
			if evenerInLog(values) != want {
				t.Errorf("%v: log should be %v", values, want)
			}
		}
	}
}
