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

func TestAUsersOwnKindsRerunWhenTheirCodeChanges(t *testing.T) {
	s := newPaper(t)
	root := must(filepath.Abs("../.."))
	manifest := strings.Replace(string(must(os.ReadFile(root+"/go.mod"))), "module github.com/laseflow/laseflow", "module mylab", 1)
	s.write("go.mod", manifest+"require github.com/laseflow/laseflow v0.0.0\nreplace github.com/laseflow/laseflow => "+strconv.Quote(root)+"\n")
	s.write("go.sum", string(must(os.ReadFile(root+"/go.sum"))))
	s.write("w.yaml", "steps: {stock: {use: perlin-patterns, with: {count: 1}}, gain: {use: gain}, loss: {use: loss}, use: {use: use, in: {of: loss}}, bare: {use: bare}, literal: {use: literal}}")
	s.write("stock.yaml", "steps: {stock: {use: perlin-patterns, with: {count: 1}}}")
	s.run("stock.yaml", "stock")
	s.program = []string{s.path("mylab")}
	build := func(gain string, edits ...string) {
		s.write("main.go", strings.NewReplacer(edits...).Replace(ownMain))
		s.write("optics/optics.go", "package optics\n\nconst gain = "+gain+"\n\nfunc Gain() float64 { return gain }\n")
		cmd := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", "mylab", ".")
		cmd.Dir = s.dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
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
