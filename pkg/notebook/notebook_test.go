package notebook

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

type exited int

// asCell runs code as a cell would, and returns all that it printed and its exit status.
func asCell(t *testing.T, code func()) (printed string, status int) {
	t.Helper()
	output, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr, exit = output, output, func(status int) { panic(exited(status)) }
	defer func() {
		os.Stdout, os.Stderr, exit = stdout, stderr, os.Exit
		if cause := recover(); cause != nil {
			status = int(cause.(exited))
		}
		text, _ := os.ReadFile(output.Name())
		printed = strings.Join(strings.Fields(string(text)), " ")
		_ = output.Close()
	}()
	code()
	return "", 0
}

func expect(t *testing.T, wantStatus int, code func(), wants ...string) {
	t.Helper()
	printed, status := asCell(t, code)
	for _, want := range wants {
		unwanted, negated := strings.CutPrefix(want, "not ")
		if status != wantStatus || strings.Contains(printed, unwanted) == negated {
			t.Errorf("want %q with status %d; got %d and: %s", want, wantStatus, status, printed)
		}
	}
}

func inEmptyFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("LASEFLOW_CACHE", ".laseflow")
}

var small = New("small",
	Step("device", "microring-array"),
	Step("patterns", "perlin-patterns").With("count", 3).With("rows", 4).With("cols", 5).With("scale", []int{2, 3}))

type (
	litInputs struct{ Patterns steps.Patterns }
	litParams struct{ Scale float64 }
	lit       struct {
		Pixels float64 `metric:""`
	}
)

func countLit(ctx task.Context, in litInputs, p litParams) (lit, error) {
	if p.Scale < 0 {
		ctx.Warn("the scale is negative")
	}
	return lit{p.Scale * float64(bytes.Count(in.Patterns.Patterns.Data, []byte{1}))}, nil
}

var swept = small.With(Kind("lit", countLit), Step("lit", "lit").In("patterns", "patterns").Sweep("scale", 1, -2))

func TestARunSaysWhatRanAndStatusSaysWhy(t *testing.T) {
	inEmptyFolder(t)
	expect(t, 0, func() { swept.Run("lit") }, "patterns ran in", "3 ran, 0 cached", "lit[scale=-2]: warning: the scale is negative", "not device")
	expect(t, 0, func() { swept.Run("lit") }, "lit[scale=1] cached pixels", "0 ran, 3 cached", "the scale is negative", "results/small/report.html")
	expect(t, 0, func() { swept.With(Set("patterns.count", 4)).Status("lit") }, "patterns would run count 3 → 4", "waits on patterns", "0 of 3")
	expect(t, 0, func() { swept.Status("lit") }, "3 of 3 steps are cached")
}

func TestResultsComeAsGoValues(t *testing.T) {
	inEmptyFolder(t)
	asCell(t, func() {
		run := swept.Run("lit")
		whole, matrix := Get[steps.Patterns](run, "patterns").Patterns, run.Matrix("patterns", "patterns")
		if rows, cols := matrix.Dims(); rows != 3 || cols != 20 || !slices.Equal(run.Array("patterns", "patterns").Shape, []int{3, 4, 5}) {
			t.Errorf("the matrix is %d by %d", rows, cols)
		}
		for i, value := range run.Floats("patterns", "patterns") {
			if value != float64(whole.Data[i]) || value != matrix.At(i/20, i%20) {
				t.Errorf("value %d differs", i)
			}
		}
		if points := run.Points("lit"); len(points) != 2 || run.Metric(points[1], "pixels") != -2*mat.Sum(matrix) {
			t.Errorf("the points are %v", points)
		}
		run.Export("patterns", "patterns.npy")
	})
	if _, err := os.Stat("patterns.npy"); err != nil {
		t.Error(err)
	}
}

func TestEachResultIsShownInItsOwnForm(t *testing.T) {
	inEmptyFolder(t)
	expect(t, 0, func() { swept.Show("patterns") }, "patterns uint8 3 × 4 × 5 0 to 1", "[the arrays of patterns]")
	expect(t, 0, func() { swept.Show("lit") }, "step metrics lit[scale=1] pixels")
	expect(t, 0, func() { swept.Show("lit") }, "not ran", "not cached")
	expect(t, 0, func() {
		swept.With(Step("table", "summarise").In("points", "lit")).Show("table")
	}, "scale n pixels_mean pixels_sd 1 1", "not dataset")
	expect(t, 0, func() {
		small.With(Step("dmd", "export-patterns").In("design", "patterns")).Show("dmd")
	}, "images 3", "results/small/dmd/0001.bmp", "not files/0")
}

type ramp struct{ Values []float64 }

func makeRamp(task.Context, task.None, task.None) (ramp, error) {
	values := floats.Span(make([]float64, 200_001), 5, -3)
	values[0] = math.NaN()
	return ramp{values}, nil
}

func TestALongDatasetIsShownWithItsWholeRange(t *testing.T) {
	inEmptyFolder(t)
	expect(t, 0, func() { New("ramp", Kind("ramp", makeRamp), Step("ramp", "ramp")).Show("ramp") }, "200001 -3 to 5, and NaN", "[the arrays of ramp]")
}

func TestAResultWithFiguresIsShownAsThose(t *testing.T) {
	inEmptyFolder(t)
	expect(t, 0, func() {
		New("drawn", Step("digits", "load-images"), Step("split", "split-images").In("data", "digits"),
			Step("model", "optimise-transform").In("data", "split").With("epochs", 2).With("rows", 2).With("cols", 2),
			Step("curve", "plot-cost").In("model", "model")).Show("model")
	}, "epochs 2", "[curve]", "not transform")
}

func TestMistakesEndTheCellWithAMessage(t *testing.T) {
	inEmptyFolder(t)
	var run *Results
	asCell(t, func() { run = swept.Run("lit") })
	table := New("table", Step("device", "instrument").With("command", []string{"never-started"}).With("sample", "chip"),
		Step("patterns", "perlin-patterns").With("count", 2), Step("shots", "acquire").In("device", "device").In("patterns", "patterns"))
	for want, mistake := range map[string]func(){
		`did you mean "microring"?`:       func() { Run("mikroring") },
		`did you mean "count"?`:           func() { small.With(Set("patterns.cont", 1)).Run() },
		`did you mean "unfold"?`:          func() { small.With(Step("x", "unfolt")).Graph() },
		"give finite numbers":             func() { small.With(Set("patterns.count", math.NaN())).Status() },
		"notebook.Measure()":              func() { table.Run() },
		`did you mean "patterns"?`:        func() { run.Show("pattern") },
		"name the steps to show":          func() { run.Show() },
		"device was no part of this run":  func() { run.Show("device") },
		`name one, such as "lit[scale=1]`: func() { run.Metric("lit", "pixels") },
		`unknown metric "pixel"`:          func() { run.Metric("lit[scale=1]", "pixel") },
		`unknown dataset "spectra"`:       func() { run.Floats("patterns", "spectra") },
		"is a steps.Patterns, not a":      func() { Get[steps.Modes](run, "patterns") },
	} {
		expect(t, 1, mistake, want, "not goroutine")
	}
}

func TestAResultThatIsDamagedAfterItsRunIsComputedAgain(t *testing.T) {
	inEmptyFolder(t)
	var before, after h5.Array[float64]
	expect(t, 0, func() {
		run := small.Run("patterns")
		before = run.Array("patterns", "patterns")
		path := run.find("patterns").Result.Path
		check(os.Chmod(path, 0o666))
		check(os.Truncate(path, 100))
		after = run.Array("patterns", "patterns")
	}, "computing it again")
	expect(t, 0, func() {
		run := small.Run("patterns")
		path := run.find("patterns").Result.Path
		check(errors.Join(os.Chmod(path, 0o666), os.Truncate(path, 100)))
		run.Show("patterns")
	}, "computing it again", "0 to 1")
	if !slices.Equal(before.Data, after.Data) {
		t.Error("the values differ")
	}
}

func TestAnExtendedWorkflowLeavesTheOriginalsOutputsAlone(t *testing.T) {
	inEmptyFolder(t)
	expect(t, 0, func() { Open("zeromode", Step("noise", "perlin-patterns").With("count", 1)).Run("noise") }, "results/zeromode+noise/report.html")
}
