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
func init() { register(plot) }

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

import "example.org/m/adam"

// Fit fits.
func Fit() { adam.Step(200) }
func other() int { return 300 }
-- nets/kernel.s --
MOVQ AX, BX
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

// identifyTrain takes the module for the library itself, unless it is given another.
func identifyTrain(text string, library ...*source) (Identity, error) {
	files := fstest.MapFS{}
	for _, f := range txtar.Parse([]byte(text)).Files {
		files[f.Name] = &fstest.MapFile{Data: f.Data}
	}
	r, err := newReach(append([]*source{newSource("example.org/m", files)}, library...), "example.org/m/steps")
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
		{"200", "201", "nets"},
		{"300", "301", "nets"},
		{"AX, BX", "AX, CX", "nets"},
		{"400", "401", "adam"},
		{"go:build amd64", "go:build arm64", "adam"},
		{"lib v1.0.0", "lib v1.0.1", "libraries"},

		{"is the kind under test", "has a new comment", ""},
		{"// Fit fits.", "/* Reworded. */", ""},
		{"{ return x + 1 }", "{\n\n\treturn x+1 // why\n}", ""},
		{"p.scaled(), second)", "\np.scaled(),\nsecond,\n)", ""},
		{"unused = 7", "unused = 8", ""},
		{"100", "101", ""},
		{"words", "other words", ""},
		{`"red"`, `"blue"`, ""},
		{"500", "501", ""},
		{"register(plot)", "register(plot, plot)", ""},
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
	for _, text := range []string{edit(t, "func helper", "func renamed"), edit(t, "-- steps/greeting.txt --", "-- elsewhere.txt --")} {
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

func TestWhatAUsersProgramSetsUpIsCountedOrRefused(t *testing.T) {
	const program = `
-- adam/state.go --
package adam
var Rate, Moments = 0.1, 2
var Decay = new(schedule)
func SetRate(rate float64) { store(rate) }
func store(rate float64) { Rate = rate }
-- steps/main.go --
package steps
import "example.org/m/adam"
func load(values ...float64) { copy(table, values) }
func prepare(value float64) { load(value) }
`
	library := newSource("example.org/laseflow", fstest.MapFS{})
	for code, want := range map[string]string{
		"func main() { prepare(VALUE) }":               "counted",
		"func init() { prepare(VALUE) }":               "counted",
		"func init() { adam.Rate = VALUE }":            "counted",
		"func main() { adam.SetRate(VALUE) }":          "counted",
		"func main() { adam.Decay.Set(VALUE) }":        "counted",
		"func main() { print(adam.Step(), VALUE) }":    "ignored",
		"func main() { define(other, VALUE) }":         "ignored",
		"func other() { prepare(VALUE); adam.Step() }": "ignored",
		"-- steps/cli.go --\npackage steps\nimport (\"flag\"; \"example.org/m/adam\")\nvar x = flag.Int(VALUE)\nfunc main() { adam.SetRate(*x) }": "may set from flag.Int",
		"func main() { adam.Rate = VALUE }":                                           "variable adam.Rate, which the code at steps/main.go:5 sets",
		"-- adam/env.go --\npackage adam\nimport \"os\"\nvar home = os.Getenv(VALUE)": "in adam, its function uses the variable home, which comes from package os",
	} {
		before, _ := identifyTrain(module+program+strings.Replace(code, "VALUE", "1", 1), library)
		after, err := identifyTrain(module+program+strings.Replace(code, "VALUE", "2", 1), library)
		got := "counted"
		if err != nil {
			got = err.Error()
		} else if maps.Equal(before, after) {
			got = "ignored"
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", code, got, want)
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
		r, _ := newReach([]*source{newSource("cell", files)}, "cell")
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

func TestVersionsFollowWhatIsLinked(t *testing.T) {
	sources := []*source{newSource("example.org/m", fstest.MapFS{"go.mod": {Data: []byte("require example.org/lib v1.0.0")}})}
	versions := func(imported string, modules map[string]string) string {
		sum, err := build{main: "cell", modules: modules}.versions([]string{imported}, sources)
		if err != nil {
			return "unknown"
		}
		return sum
	}
	type linked = map[string]string
	usual := versions("example.org/lib/sub", linked{"example.org/lib": "v1.0.0"})
	if versions("example.org/lib", linked{"example.org/lib": "v1.0.0", "example.org/m": "", "other.org/x": "v2.0.0"}) != usual {
		t.Error("a program that links more modules does not share hits")
	}
	if versions("example.org/lib", linked{"example.org/lib": "v1.1.0"}) == usual {
		t.Error("a program that links a newer version shares hits")
	}
	if versions("other.org/x", linked{"other.org/x": "v2.0.0"}) == versions("other.org/x", linked{"other.org/x": "v2.0.1"}) {
		t.Error("the version of a user's own dependency does not count")
	}
	if got := versions("example.org/lib", linked{"example.org/lib": ""}); got != "unknown" {
		t.Errorf("a module from a folder was identified as %s", got)
	}
}
