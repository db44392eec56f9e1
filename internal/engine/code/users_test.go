package code

import (
	"errors"
	"maps"
	"strings"
	"testing"
)

const laseflowStub = `
-- go.mod --
-- pkg/flow/task/task.go --
package task
type Path struct{}
func Define() {}
`

// A user's program. A case adds declarations to main.go, and may then add files.
const usersProgram = `
-- optics/optics.go --
package optics
var Index = 1.0
var models = map[string]func() float64{}
func SetIndex(n float64) { store(n) }
func store(n float64) { Index = n }
func Register(name string, model func() float64) { models[name] = model }
func Gain() float64 { return Index * models["ring"]() }
-- kinds.go --
package main
import "mylab/optics"
var table = []float64{1}
var offset = -0.5
func kind() float64 { return table[0] + offset + optics.Gain() + helper() }
func load(values ...float64) { copy(table, values) }
func prepare(value float64) { load(value) }
-- main.go --
package main
import (
	"flag"
	"os"
	"lf.org/laseflow/pkg/flow/task"
	"lf.org/laseflow/pkg/labfile"
	"mylab/optics"
)
`

// verdict says what becomes of the kind's results when VALUE changes in the code that is added to the program.
func verdict(added string) string {
	if !strings.Contains(added, "func helper(") {
		added += "\n-- helper.go --\npackage main\nfunc helper() float64 { return 0 }\n"
	}
	identify := func(value string) (Identity, error) {
		sources := []*source{sourceOf("mylab", usersProgram+strings.Replace(added, "VALUE", value, 1)), sourceOf("lf.org/laseflow", laseflowStub)}
		r, err := newReach(build{main: "mylab", modules: map[string]string{"mylab": ""}}, sources, "mylab")
		if err == nil {
			err = r.named("kind")
		}
		if err != nil {
			return nil, err
		}
		return r.identity()
	}
	before, _ := identify("1")
	after, err := identify("2")
	switch {
	case errors.Is(err, errPartial):
		return "the executable stands in"
	case err != nil:
		return "refused: " + err.Error()
	case after.RunsEveryTime() != "":
		return "every time: " + after.RunsEveryTime()
	case maps.Equal(before, after):
		return "ignored"
	}
	return "counted"
}

func TestWhatAUsersProgramSetsUpIsNeverMissed(t *testing.T) {
	const (
		notebook = `import "lf.org/laseflow/pkg/notebook"` + "\n"
		models   = "\n-- models/ring.go --\npackage models\nimport \"mylab/optics\"\n"
	)
	for _, c := range []struct{ added, want string }{
		{"func init() { prepare(VALUE) }", "counted"},
		{"func init() { optics.Index = VALUE }", "counted"},
		{"var same = table; func init() { same[0] = VALUE }", "counted"},
		{"func view() []float64 { return table }; var same = view(); func init() { same[0] = VALUE }", "counted"},
		{"func init() { each(prepare, VALUE) }; func each() {}", "counted"},
		{`import _ "mylab/models"` + models + `func init() { optics.Register("ring", func() float64 { return VALUE }) }`, "counted"},

		{"func main() { print(offset, VALUE) }", "ignored"},
		{`func main() { task.Define("kind", "VALUE", kind) }`, "ignored"},
		{"func other() { prepare(VALUE) }", "ignored"},
		{notebook + `func main() { notebook.Run("VALUE", notebook.Kind("kind", kind)) }`, "ignored"},

		{"func main() { prepare(VALUE) }", "the executable"},
		{"func main() { optics.SetIndex(VALUE) }", "the executable"},
		{`import "mylab/models"; func main() { models.Load() }` + models + "func Load() { optics.Index = VALUE }", "the executable"},
		{`import "a.org/plot"; func helper() { plot.New() }; func main() { plot.Font = VALUE }`, "the executable"},
		{`import _ "mylab/notembedded"`, "the executable"},
		{"func helper() float64 // in assembly", "the executable"},
		{`import "C"; func helper() float64 { return C.gain() }`, "the executable"},

		{notebook + "func main() { for range 3 { floats.Scale(2, table); notebook.Run() } }", "every time: the cell may change"},
		{`func read() { os.ReadFile("a") }; func main() { read(); prepare(1) }`, "every time: it uses a variable that may be set from os.ReadFile"},
		{`var axis = labfile.ReadAxis("a"); func helper(task.Path) { _ = axis }`, "every time: it uses a variable that may be set from labfile.ReadAxis"},

		{"var x = flag.Int(VALUE); func main() { optics.SetIndex(*x) }", "may set from flag.Int"},
		{"func main() { optics.Index = VALUE }", "variable optics.Index, which the code at main.go:9 sets"},
		{"-- optics/env.go --\npackage optics\nimport \"os\"\nfunc init() { Index = os.Getenv(VALUE) }", "variable optics.Index, which comes from package os"},
	} {
		if got := verdict(c.added); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.added, got, c.want)
		}
	}
}

func TestAUsersKindThatReadsWhatNoParameterNamesRunsEveryTime(t *testing.T) {
	for _, c := range []struct{ added, want string }{
		{"func helper(name string) { os.ReadFile(name) }", "every time: it calls os.ReadFile"},
		{`func helper() { labfile.ReadAxis("axis.csv") }`, "every time: it calls labfile.ReadAxis"},
		{`func helper(task.Path) { os.Open("dark.csv") }`, "every time: it calls os.Open"},
		{`func helper() { os.Getenv("GAIN") }`, "every time: it reads os.Getenv"},
		{"func helper(p task.Path) { os.ReadFile(p.Files[VALUE]) }", "counted"},
		{"func helper() { print(os.Stderr, VALUE) }", "counted"},
		{`func other() { os.ReadFile("VALUE") }`, "ignored"},
	} {
		if got := verdict(c.added); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.added, got, c.want)
		}
	}
}
