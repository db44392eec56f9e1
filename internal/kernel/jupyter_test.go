//go:build jupyter

package kernel

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/testenv"
)

// step is a cell, and what its output must and must not hold.
type step struct{ cell, want, not string }

const kindCell = `
type valueParams struct{ X float64 }
type value struct{ Y float64 ` + "`metric:\"\"`" + ` }
func compute(_ task.Context, _ task.None, p valueParams) (value, error) { return value{helper(p.X)}, nil }
var mine = notebook.New("mine", notebook.Kind("value", compute), notebook.Step("v", "value").With("x", 3))
%%
mine.Run()`

// thinCell says whether it was linked without the engine, and reads results all the same.
const thinCell = `import "runtime/debug"
%%
run := notebook.Open("microring", notebook.Set("patterns.count", 300)).Run("patterns")
run.Export("patterns", "patterns.npy")
_, missing := os.Stat("patterns.npy")
info, _ := debug.ReadBuildInfo()
rows, _ := run.Matrix("patterns", "patterns").Dims()
fmt.Println(strings.Contains(info.String(), "thincell"), len(run.Points("patterns")), rows, notebook.Get[steps.Patterns](run, "patterns").Patterns.Shape[1], missing == nil)`

// longCell has the kernel interrupt it after three epochs, unless it has resumed.
const longCell = `
type training struct{ Epoch, ResumedAt int ` + "`metric:\"\"`" + ` }
func train(ctx task.Context, _, _ task.None) (training, error) {
	var state training
	ctx.Resume(&state)
	for state.ResumedAt = state.Epoch; state.Epoch < 5; {
		state.Epoch++
		ctx.Loss(1 / float64(state.Epoch))
		if state.Epoch == 3 {
			syscall.Kill(os.Getppid(), syscall.SIGINT)
			<-ctx.Done()
		}
		if err := ctx.Checkpoint(&state); err != nil {
			return state, err
		}
	}
	return state, nil
}
%%
notebook.New("long", notebook.Kind("train", train), notebook.Step("t", "train")).Run()`

func TestOnTheRealKernel(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a user's project")
	write(t, filepath.Join(dir, "jupyter", "kernels", "gonb", "kernel.json"), "another kernel")
	t.Setenv("JUPYTER_DATA_DIR", filepath.Join(dir, "jupyter"))
	t.Setenv("LASEFLOW_CACHE", filepath.Join(dir, ".laseflow"))
	tools, _ := filepath.Abs("../../.tools") // kept, so that Go's build cache serves the next run
	command(t, ".", "go", "build", "-o", dir, "../../cmd/laseflow")
	command(t, dir, "./laseflow", "notebook", "--setup", "--kernel-under", tools)
	if other, _ := os.ReadFile(filepath.Join(dir, "jupyter", "kernels", "gonb", "kernel.json")); string(other) != "another kernel" {
		t.Error("another kernel was touched")
	}

	t.Setenv("GOPROXY", "off") // a cell needs no network
	const helper = "func helper(x float64) float64 { return %d * x }"
	execute(t, dir, []step{
		{cell: "!laseflow run zeromode evaluate --set model.epochs=1", want: "accuracy"},
		{cell: `%%` + "\n" + `notebook.Open("zeromode", notebook.Set("model.epochs", 1)).Run("evaluate").Show("split")`, want: "0 ran, 4 cached"},
		{cell: `%%` + "\n" + `notebook.Open("microring", notebook.Set("patterns.count", 300)).Run("fig-spectrum").Show("fig-spectrum")`, want: "data:image/"},
		{cell: "!laseflow status microring fig-spectrum --set patterns.count=300", want: "cached  fig-spectrum"},

		{cell: thinCell, want: "true 1 300 26 true"},
		{cell: "%%\n" + `notebook.New("slow", notebook.Step("s", "command").With("command", []string{"sh", "-c", fmt.Sprint("kill -INT ", os.Getpid(), "; sleep 60")})).Run()`,
			want: "interrupted; finished steps", not: "goroutine"},
		{cell: "!touch -t 200001010000 \"$(command -v cellhost)\""}, // as if it were of an earlier release
		{cell: thinCell, want: "false 1 300 26 true"},
		{cell: "!touch \"$(command -v cellhost)\""},

		{cell: fmt.Sprintf(helper, 2)},
		{cell: kindCell, want: "1 ran, 0 cached"},
		{cell: "func unrelated() {}\n%%\nmine.Run()", want: "cached  y 6"},
		{cell: fmt.Sprintf(helper, 5) + "\n%%\nmine.Status()", want: "code changed in package main"},
		{cell: "%%\nmine.Run()", want: "y 15"},

		{cell: longCell, want: "interrupted", not: "goroutine"},
		{cell: longCell, want: "epoch 5, resumed_at 3"},

		{cell: `%%` + "\n" + `notebook.Run("zeromode", notebook.Set("model.epoch", 1))`, want: `did you mean "epochs"?`, not: "goroutine"},
		{cell: `%%
x := 1.0
notebook.New("closure", notebook.Step("v", "value"), notebook.Kind("value", func(task.Context, task.None, task.None) (value, error) { return value{x}, nil })).Run()`,
			want: "captures x"},
		{cell: `var factor = 1.0
%%
factor = 2
notebook.New("set", notebook.Step("v", "value"), notebook.Kind("value", func(task.Context, task.None, task.None) (value, error) { return value{factor}, nil })).Run()`,
			want: "variable factor, which the code at line"},

		{cell: `var run = notebook.Run("zeromod")`, want: `did you mean "zeromode"?`},
		{cell: "%%\nfmt.Println(6 * 7)", want: "42", not: "zeromod"},
		{cell: `var run = mine.Run()`, want: "0 ran, 1 cached"},
		{cell: "%%\nfmt.Println(6 * 7)", want: "42", not: "cached"},
		{cell: "%%\nnotebook.Lines([]float64{1, run.Metric(\"v\", \"y\")})", want: "data:image/", not: "cached"},
	})
	execute(t, dir, []step{{cell: fmt.Sprintf(helper, 2) + kindCell, want: "0 ran, 1 cached"}}) // a new kernel

	frontEnd, _ := filepath.Abs("frontend_test.py")
	command(t, dir, testenv.Interpreter(), frontEnd)
}

func command(t *testing.T, dir, name string, arguments ...string) []byte {
	t.Helper()
	var log strings.Builder
	cmd := exec.CommandContext(t.Context(), name, arguments...)
	cmd.Dir, cmd.Stderr = dir, &log
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, &log)
	}
	return output
}

// execute runs the cells as one notebook, and checks their outputs.
func execute(t *testing.T, dir string, steps []step) {
	t.Helper()
	cells := make([]string, len(steps))
	for i, s := range steps {
		source, _ := json.Marshal(s.cell)
		cells[i] = fmt.Sprintf(`{"cell_type": "code", "source": %s, "metadata": {}, "outputs": [], "execution_count": null}`, source)
	}
	write(t, filepath.Join(dir, "test.ipynb"), `{"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [`+strings.Join(cells, ",")+"]}")
	var executed struct {
		Cells []struct{ Outputs []map[string]any }
	}
	output := command(t, dir, "jupyter-nbconvert", "--to=notebook", "--execute", "--allow-errors", "--stdout", "--ExecutePreprocessor.kernel_name="+Name, "test.ipynb")
	if err := json.Unmarshal(output, &executed); err != nil {
		t.Fatal(err)
	}
	for i, s := range steps {
		if shown := fmt.Sprint(executed.Cells[i].Outputs); !strings.Contains(shown, s.want) || s.not != "" && strings.Contains(shown, s.not) {
			t.Errorf("%s\n\nshould show %q and not %q, but shows\n%.3000s", s.cell, s.want, s.not, shown)
		}
	}
}
