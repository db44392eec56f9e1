package code

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
)

const module = `
-- go.mod --
module example.org/m
require example.org/lib v1.0.0
-- steps/train.go --
package steps

import (
	"math"

	"example.org/lib"
	net "example.org/m/nets"
)

// train is the kind under test.
func train(p params) float64 {
	plot := helper(rate) // a local that shadows another kind
	return net.Fit(plot, p.scaled(), second) + math.Sqrt(table[0]) + lib.F(greeting)
}

type params struct {
	Epochs int "default:5"
}

func (p params) scaled() int { return p.Epochs * 2 }
-- steps/shared.go --
package steps

import "example.org/laseflow/pkg/flow/task"

const (
	rate   = 0.01
	unused = 7
)

const (
	first = iota
	second
)

var table = []float64{1}

//go:embed greeting.txt
var greeting string

func init() { table[0] = 3 }
func init() { task.Define("plot", "Draws.", plot) }

func helper(x float64) float64 { return x + 1 }
-- steps/greeting.txt --
hello
-- steps/plot.go --
package steps

import "example.org/m/figure"

func plot() { figure.Draw("red") }
-- steps/train_test.go --
package steps

func helperForTests() int { return 100 }
-- nets/nets.go --
package nets

import (
	"example.org/lib"
	"example.org/m/adam"
)

// Fit fits.
func Fit() { adam.Step(200); build[dense]().called(); fast() }
func other() int { return 300 }

type Layer interface{ width() int }
type dense struct{}
type wide = dense
type sparse struct{}

func (dense) width() int { return 600 }
func (wide) Depth() int  { return 700 }
func (dense) called() int { return 1600 }
func (dense) uncalled() int { return 1700 }
func (sparse) width() int { return 800 }
func build[L Layer]() L   { return *new(L) }
func init()               { lib.UseThreads(900) }
-- nets/fast.go --
package nets

import (
	"example.org/m/files"
	"example.org/m/vector"
)

func fast() { vector.Add(); files.Open(); setUp() }

var steps []int

func setUp()       { _ = steps }
func grow(n int)   { steps = append(steps, n) }
func prepare()     { grow(1000) }
var prepared = func() bool { prepare(); return true }()
-- vector/vector.go --
package vector

func Add()
func calledFromAssembly() int { return 1100 }
-- vector/kernel.s --
MOVQ AX, BX
-- files/files.go --
package files

// #define LIMIT 1200
import "C"

func Open() { C.open() }
func Close() { C.close(1300) }

//export callback
func callback() int { return 1400 }
-- files/shim.c --
int open() { return 1500; }
-- nets/README.md --
words
-- adam/adam.go --
//go:build amd64

package adam

func Step() int { return 400 }
-- figure/figure.go --
package figure

func Draw() int { return 500 }
`

func sourceOf(root, text string) *source {
	files := fstest.MapFS{}
	for _, f := range txtar.Parse([]byte(text)).Files {
		files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	return newSource(root, files)
}

// identifyTrain takes the module for the library itself.
func identifyTrain(text string) (Identity, error) {
	r, err := newReach(build{}, []*source{sourceOf("example.org/m", text)}, "example.org/m/steps")
	if err == nil {
		err = r.named("train")
	}
	if err != nil {
		return nil, err
	}
	return r.identity()
}

func edit(t *testing.T, old, replacement string) string {
	t.Helper()
	if !strings.Contains(module, old) {
		t.Fatalf("there is no %q", old)
	}
	return strings.ReplaceAll(module, old, replacement)
}

func TestAnEditChangesExactlyThePartsThatItReaches(t *testing.T) {
	before, err := identifyTrain(module)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, new, changed string }{
		{"math.Sqrt", "math.Cbrt", "steps"},
		{"x + 1", "x + 2", "steps"},
		{"0.01", "0.02", "steps"},
		{"p.Epochs * 2", "p.Epochs * 3", "steps"},
		{"default:5", "default:6", "steps"},
		{"first = iota\n", "zeroth = iota\nfirst\n", "steps"},
		{"table[0] = 3", "table[0] = 4", "steps"},
		{"func plot() {", "func plot() { clear(table);", "figure steps"},
		{"hello", "goodbye", "steps"},
		{`"math"`, `math "math/cmplx"`, "steps"},
		{"Step(200)", "Step(201)", "nets"},
		{"return 600", "return 601", "nets"},
		{"return 700", "return 701", "nets"},
		{"1600", "1601", "nets"},
		{"900", "901", "nets"},
		{"1000", "1001", "nets"},
		{"1100", "1101", "vector"},
		{"AX, BX", "AX, CX", "vector"},
		{"1200", "1201", "files"},
		{"1400", "1401", "files"},
		{"1500", "1501", "files"},
		{"return 400", "return 401", "adam"},
		{"go:build amd64", "go:build arm64", "adam"},
		{"lib v1.0.0", "lib v1.0.1", "libraries"},

		{"is the kind under test", "has a new comment", ""},
		{"// Fit fits.", "/* Reworded. */", ""},
		{"{ return x + 1 }", "{\n\n\treturn x+1 // why\n}", ""},
		{"p.scaled(), second)", "\np.scaled(),\nsecond,\n)", ""},
		{"unused = 7", "unused = 8", ""},
		{"return 100 ", "return 101 ", ""},
		{"return 300", "return 301", ""},
		{"1700", "1701", ""},
		{"800", "801", ""},
		{"1300", "1301", ""},
		{"words", "other words", ""},
		{`"red"`, `"blue"`, ""},
		{"return 500", "return 501", ""},
		{"Draws.", "Plots.", ""},
		{"\nfunc helper(", "\n-- steps/moved.go --\npackage steps\nfunc helper(", ""},
	} {
		after, err := identifyTrain(edit(t, c.old, c.new))
		changed := slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(part string) bool { return after[part] == before[part] })
		if got := strings.Join(changed, " "); got != c.changed || err != nil {
			t.Errorf("%q → %q changed %q, want %q (%v)", c.old, c.new, got, c.changed, err)
		}
	}
}

func TestSourceThatIsNotAllThereIsNotTrusted(t *testing.T) {
	for _, text := range []string{
		edit(t, "func helper", "func renamed"),
		edit(t, "func Step", "func Renamed"),
		edit(t, "-- steps/greeting.txt --", "-- elsewhere.txt --"),
		edit(t, "func Step", "//go:linkname Step other.step\nfunc Step"),
	} {
		if _, err := identifyTrain(text); !errors.Is(err, errUnknown) {
			t.Errorf("got %v", err)
		}
	}
}

func TestAVariableThatIsSetAtRunTimeIsRefused(t *testing.T) {
	for want, text := range map[string]string{
		"the code at steps/plot.go:5 sets": edit(t, "func plot() {", "func plot() { table[0]++;"),
		"comes from package os":            edit(t, "\nvar table = []float64{1}", "\n-- steps/env.go --\npackage steps\nimport \"os\"\nvar table = parse()\nfunc parse() { os.Getenv(\"X\") }"),
	} {
		if _, err := identifyTrain(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func noMemo(_ string, compute func() ([]byte, error)) ([]byte, error) { return compute() }

type receiver struct{ n int }

func (r receiver) method() int { return r.n }

func named() {}

func TestWithoutSourceTheExecutableStandsInForANamedFunctionOnly(t *testing.T) {
	library := New("example.org/m", fstest.MapFS{})
	if identity, err := library.Func(reflect.ValueOf(named), nil, noMemo); err != nil || len(identity) != 1 || identity["the executable"] == "" {
		t.Errorf("got %v, %v", identity, err)
	}
	for want, function := range map[string]any{"a literal": func() { t.Log() }, "a method value": receiver{1}.method} {
		if _, err := library.Func(reflect.ValueOf(function), nil, noMemo); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestALiteralIsIdentifiedUnlessItCaptures(t *testing.T) {
	const program = `package main
func main() {
	scale := 2
	const offset = 1
	define(func(a, b, c int) (int, error) {
		return a + offset, nil
	})
	define(func(a, b, c int) (int, error) { return a * scale, nil })
}`
	identify := func(text string, line int) (Identity, error) {
		files := fstest.MapFS{"main.go": {Data: []byte(text)}, "go.mod": {}}
		r, _ := newReach(build{}, []*source{newSource("cell", files)}, "cell")
		if err := r.literal("main.go", line); err != nil {
			return nil, err
		}
		return r.identity()
	}
	before, err := identify(program, 5)
	if err != nil {
		t.Fatal(err)
	}
	if after, _ := identify(strings.Replace(program, "offset = 1", "offset = 2", 1), 5); maps.Equal(before, after) {
		t.Error("a local constant is not in the identity")
	}
	if after, _ := identify(strings.Replace(program, "scale := 2", "scale := 3", 1), 5); !maps.Equal(before, after) {
		t.Error("the rest of main is in the identity")
	}
	if _, err := identify(program, 8); err == nil || !strings.Contains(err.Error(), "captures scale") {
		t.Errorf("got %v", err)
	}
}
