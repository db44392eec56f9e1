package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

const ownMain = `package main

import (
	"embed"

	"github.com/laseflow/laseflow/pkg/cli"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"mylab/optics"
)

//go:embed *.go optics/*.go
var source embed.FS

type Value struct {
	Value float64 ` + "`metric:\"\"`" + `
}

func (v Value) Amount() float64 { return v.Value }

// The first kind.
func gain(task.Context, task.None, task.None) (Value, error) { return Value{optics.Gain()}, nil }

func loss(task.Context, task.None, task.None) (Value, error) { return Value{-1}, nil }

func bare(task.Context, task.None, task.None) (Value, error) { return Value{0}, nil }

func use(_ task.Context, in struct{ Of interface{ Amount() float64 } }, _ task.None) (struct{ X float64 }, error) {
	return struct{ X float64 }{in.Of.Amount()}, nil
}

func scaled(by float64) func(task.Context, task.None, task.None) (Value, error) {
	return func(task.Context, task.None, task.None) (Value, error) { return Value{by}, nil }
}

func main() {
	cli.Main(
		task.Define("gain", "", gain).WithSource(source),
		task.Define("loss", "", loss).WithSource(source),
		task.Define("use", "", use).WithSource(source),
		task.Define("bare", "", bare),
		task.Define("scaled", "", scaled(2)).WithSource(source),
		task.Define("literal", "", func(task.Context, task.None, task.None) (Value, error) {
			return Value{5}, nil
		}).WithSource(source),
	)
}
`

// startModule makes the folder a module of the user's, as the manual says to.
func (s *shell) startModule() {
	root := must(filepath.Abs("../.."))
	manifest := strings.Replace(string(must(os.ReadFile(root+"/go.mod"))), "module github.com/laseflow/laseflow", "module mylab", 1)
	s.write("go.mod", manifest+"require github.com/laseflow/laseflow v0.0.0\nreplace github.com/laseflow/laseflow => "+strconv.Quote(root)+"\n")
	s.write("go.sum", string(must(os.ReadFile(root+"/go.sum"))))
}

// buildModule builds the user's program, which later commands then run.
func (s *shell) buildModule() {
	s.Helper()
	cmd := exec.CommandContext(s.Context(), "go", "build", "-ldflags=-s -w", "-o", "mylab", ".")
	cmd.Dir = s.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		s.Fatalf("%v\n%s", err, out)
	}
	s.program = []string{s.path("mylab")}
}

func TestAUsersOwnKindsRerunWhenTheirCodeChanges(t *testing.T) {
	s := newPaper(t)
	s.startModule()
	s.write("w.yaml", "steps: {stock: {use: perlin-patterns, with: {count: 1}}, gain: {use: gain}, loss: {use: loss}, use: {use: use, in: {of: loss}}, bare: {use: bare}, literal: {use: literal}}")
	s.write("stock.yaml", "steps: {stock: {use: perlin-patterns, with: {count: 1}}}")
	s.run("stock.yaml", "stock")
	build := func(gain string, edits ...string) {
		s.write("main.go", strings.NewReplacer(edits...).Replace(ownMain))
		s.write("optics/optics.go", "package optics\n\nconst gain = "+gain+"\n\nfunc Gain() float64 { return gain }\n")
		s.buildModule()
	}
	build("2")
	s.run("w.yaml", "gain loss use bare literal") // it shares the stock program's hit
	s.write("closure.yaml", "steps: {c: {use: scaled}}")
	s.do("run closure.yaml", 2, `closure.yaml:1:18: step "c": kind "scaled" cannot be cached: its function captures by`)

	build("3", "The first kind.", "A new comment.")
	s.do("status w.yaml", 0, "gain: code changed in mylab/optics", "bare: code changed in the executable")
	if got := s.run("w.yaml", "gain bare")[1].Metrics["value"]; got != 3 {
		t.Errorf("got %v", got)
	}

	build("3", "return v.Value", "return 2 * v.Value") // "use" names only an interface
	s.run("w.yaml", "gain loss use bare literal")

	s.write("method.go", "package main\n\nfunc (v Value) Twice() Value { return Value{2 * v.Value} }\n")
	build("3", "embed *.go", "embed main.go", "Value{-1}", "Value{-1}.Twice()")
	s.do("status w.yaml loss", 0, "loss: code changed in the executable, which stands in where source is missing")
}

// A cell, as the notebook's kernel compiles it.
const cellMain = `package main

import (
	"fmt"
	"os"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/notebook"
	"gonum.org/v1/gonum/floats"
)

type Value struct{ X float64 }

var table = []float64{1}

func first(task.Context, task.None, task.None) (Value, error) { return Value{table[0]}, nil }

func length(name string) float64 {
	text, _ := os.ReadFile(name)
	return float64(len(text))
}

func reading(task.Context, task.None, task.None) (Value, error) { return Value{length("dark.txt")}, nil }

func main() {
	w := notebook.New("cell", notebook.Kind("first", first), notebook.Kind("reading", reading),
		notebook.Step("first", "first"), notebook.Step("reading", "reading"))
	var got []float64
	for i := range 3 {
		floats.Scale(2, table)
		os.WriteFile("dark.txt", make([]byte, i), 0o666)
		run := w.Run()
		got = append(got, run.Floats("first", "x")[0], run.Floats("reading", "x")[0])
	}
	fmt.Println(got)
}
`

func TestACellsKindSeesASliceChangedInPlaceAndAFileThatItsHelperReads(t *testing.T) {
	s := newShell(t)
	s.startModule()
	s.write("main.go", cellMain)
	s.buildModule()
	s.env = []string{"GONB_TMP_DIR=" + s.dir}
	s.do("", 0, "[2 0 4 1 8 2]", "first: it runs every time, since the cell may change a variable", "reading: it runs every time, since it calls os.ReadFile")
}
