package flow_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/testkinds"
)

// settings lists each node with one of its parameters.
func settings(g *flow.Graph, param string) string {
	var words []string
	for _, n := range g.Nodes {
		words = append(words, strings.TrimSuffix(n.Name+":"+n.Params()[param], ":"))
	}
	return strings.Join(words, " ")
}

func TestParamsReachEveryPlaceThatNamesThem(t *testing.T) {
	const params = "\nparams: {n: 3, chip: left, seeds: [4, 5], folder: 'data/${chip}'}"
	for _, c := range []struct{ steps, overrides, param, want string }{
		{" a: {use: number, with: {seed: $n}}\n b: {use: number, with: {seed: '${n}'}}", "", "seed", "a:3 b:3"},
		{" a: {use: number, with: {seed: $n}}\n b: {use: number, with: {seed: $params.n}}", "params.n=7", "seed", "a:7 b:7"},
		{" a: {use: number, with: {seed: $n}}\n b: {use: number, with: {seed: $n}}", "b.seed=1 params.n=7", "seed", "a:7 b:1"},
		{" a: {use: number, with: {extras: [1, $n]}}", "params.n=1e-3", "extras", "a:[1, 0.001]"},
		{" a: {use: number, sweep: {seed: $seeds}}", "params.seeds=[8,9]", "seed", "a[seed=8]:8 a[seed=9]:9"},
		{" a: {use: number, sweep: {seed: {from: 2, to: $n}}}", "params.n=4", "", "a[seed=2] a[seed=3] a[seed=4]"},
		{" a: {use: read, with: {file: '${folder}/${n}.txt'}}", "params.chip=right", "file", "a:data/right/3.txt"},
		{" a: {use: number, with: {label: $chip}}", "params.chip=[a]/*.csv", "label", `a:"[a]/*.csv"`},
		{" a: {use: number, with: {label: $chip}}", "params.chip=007", "label", "a:007"},
		{" a: {use: number, sweep: {label: [$$n, '$${n}', $T$, 5 $]}}", "", "", `a[label="$n"] a[label="${n}"] a[label="$T$"] a[label="5 $"]`},
	} {
		g, err := build("", c.steps+params, strings.Fields(c.overrides)...)
		if err != nil {
			t.Errorf("%s: %v", c.steps, err)
		} else if got := settings(g, c.param); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.steps, got, c.want)
		}
	}
}

func TestWithoutParamsADollarIsTextAndAStepMayBeCalledParams(t *testing.T) {
	g := must(build("", " params: {use: number, with: {label: $x}}", "params.seed=2"))
	if got := settings(g, "label") + settings(g, "seed"); got != `params:"$x"params:2` {
		t.Errorf("got %s", got)
	}
}

func TestAParamRunsOnlyTheStepsThatUseIt(t *testing.T) {
	const steps = " a: {use: number, with: {seed: $n}}\n b: {use: number, with: {value: 5}}\nparams: {n: 3}"
	b := newBench(t)
	b.expect("a ran, b ran", " a: {use: number, with: {seed: 3}}\n b: {use: number, with: {value: 5}}")
	b.expect("", steps)
	b.expect("a ran", steps, "params.n=4")
}

func TestAStepThatIsAddedInGoTakesParams(t *testing.T) {
	w := must(flow.Parse("w.yaml", []byte("params: {n: 3}\nsteps: {a: {use: number}}")))
	if err := w.Add("b", "{use: number, with: {seed: $n}}"); err != nil {
		t.Fatal(err)
	}
	if err := w.Set("params.n=4"); err != nil {
		t.Fatal(err)
	}
	if got := settings(must(must(flow.NewKinds(testkinds.All()...)).Build(w)), "seed"); got != "a:1 b:4" {
		t.Errorf("got %s", got)
	}
}

func TestAWrongParamIsRefusedWithBothPlaces(t *testing.T) {
	const a = " a: {use: number, with: {seed: $count}}\n"
	bomb := "params:\n p0: [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
	for i := range 20 {
		bomb += fmt.Sprintf(" p%d: [%s]\n", i+1, strings.Repeat(fmt.Sprintf("$p%d, ", i), 10))
	}
	for _, c := range []struct{ steps, override, want string }{
		{a + "params: {cuont: 1}", "", `w.yaml:2:32: unknown param "count"; did you mean "cuont"?`},
		{a + "params: {count: x}", "", `w.yaml:2:32: step "a": parameter "seed" must be a whole number, not "x" (params.count, from w.yaml:3:17)`},
		{a + "params: {count: 1}", "params.count=x", `not "x" (params.count, from --set params.count=x)`},
		{a + "params: {count: 1}", "params.cont=2", `--set params.cont=2: unknown param "cont"; did you mean "count"?`},
		{a + "params: {count: 1}", "count=2", `did you mean params.count?`},
		{a + "params: {count: 1, idle: 1}", "params.idle=2", `it would change nothing`},
		{a + "params: {count: }", "", `param "count" has no value`},
		{a + "params: {count: $count}", "", `a param follows those that it uses`},
		{a + "params: [count]", "", `params must be a mapping`},
		{a, "", `to share a value, give it under params`},
		{" a: {use: number, with: {label: 'x${l}'}}\nparams: {l: [1]}", "", `cannot be part of a text`},
		{" a: {use: number, with: {seed: ${n}}}\nparams: {n: 1}", "", `put quotes around text with ${NAME}`},
		{a + bomb, "", `more than 2000000 values`},
	} {
		_, err := build("", c.steps, strings.Fields(c.override)...)
		wantProblem(t, err, c.want)
	}
}

// load writes files, and checks the workflow in w.yaml among them.
func load(t *testing.T, files map[string]string, overrides ...string) (*flow.Graph, error) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	w, err := flow.Load("w.yaml")
	if err == nil {
		err = w.Set(overrides...)
	}
	if err != nil {
		return nil, err
	}
	return must(flow.NewKinds(testkinds.All()...)).Build(w)
}

const flipBlock = `inputs: [x]
params: {seed: 1}
steps:
  minus: {use: negate, in: {of: x}, with: {seed: $seed}}
  plus:  {use: negate, in: {of: minus}, sweep: {seed: {same_as: minus}}}
`

func TestABlockIsUsedTwiceWithItsOwnInputsAndParams(t *testing.T) {
	files := map[string]string{"flip.yaml": flipBlock, "w.yaml": `
params: {s: 11}
steps:
  a:   {use: number, with: {value: 100}}
  end: {use: add, in: {terms: [one.minus, two.minus]}, sweep: {seed: {same_as: one.minus.seed}}}
include:
  one: {file: flip.yaml, in: {x: a}}
  two: {file: flip.yaml, in: {x: one.minus}, with: {seed: $s}}`}
	for override, want := range map[string]string{
		"":                  "a:1 one.minus:1 two.minus:11 end:1 one.plus:1 two.plus:11",
		"params.s=5":        "a:1 one.minus:1 two.minus:5 end:1 one.plus:1 two.plus:5",
		"two.params.seed=5": "a:1 one.minus:1 two.minus:5 end:1 one.plus:1 two.plus:5",
		"one.seed=5":        "a:1 one.minus:5 two.minus:11 end:5 one.plus:5 two.plus:11",
		"two.plus.seed=5":   "a:1 one.minus:1 two.minus:11 end:1 one.plus:1 two.plus:5",
	} {
		if got := settings(must(load(t, files, strings.Fields(override)...)), "seed"); got != want {
			t.Errorf("with %q\ngot  %s\nwant %s", override, got, want)
		}
	}
	g := must(load(t, files))
	if got := settings(must(g.Select("one")), ""); got != "a one.minus one.plus" {
		t.Errorf("the block's name selects %s", got)
	}
	if got := outcomes(must(newBench(t).engine.Run(t.Context(), g, "w"))).value("two.minus"); got != 110 {
		t.Errorf("got %v", got)
	}
}

func TestAPathStartsAtTheFileThatWritesIt(t *testing.T) {
	files := map[string]string{
		"w.yaml": "include: {outer: {file: lib/outer.yaml, with: {day: data/monday}}}",
		"lib/outer.yaml": `
params: {day: , own: own.txt}
steps: {a: {use: read, sweep: {file: [beside.txt, $own, '${day}/1.txt', ~/home.txt, /root.txt]}}}
include: {inner: {file: deep/inner.yaml, with: {first: $day, second: beside.txt}}}`,
		"lib/deep/inner.yaml": "params: {first: , second: }\nsteps: {b: {use: read, sweep: {file: [$first, $second, ../up.txt]}}}",
	}
	for override, day := range map[string]string{"": "data/monday", "outer.day=friday": "friday"} {
		var got []string
		for _, n := range must(load(t, files, strings.Fields(override)...)).Nodes {
			got = append(got, strings.Trim(n.Params()["file"], `"`))
		}
		want := "lib/beside.txt lib/own.txt " + day + "/1.txt ~/home.txt /root.txt " + day + " lib/beside.txt lib/up.txt"
		if strings.Join(got, " ") != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestAWrongIncludeIsRefusedInTheFileThatIsWrong(t *testing.T) {
	const a = "steps: {a: {use: number}}\n"
	const one = a + "include: {one: {file: flip.yaml, in: {x: a}}}"
	for _, c := range []struct{ workflow, block, want string }{
		{a + "include: {one: flop.yaml}", flipBlock, `w.yaml:2:16: include "one": there is no file flop.yaml; did you mean "flip.yaml"?`},
		{a + "include: flip.yaml", flipBlock, `include must be a mapping, as in {NAME: {file: FILE}}`},
		{a + "include: {file: flip.yaml}", flipBlock, `write NAME: {file: FILE}`},
		{a + "include: {one: flip.yaml}", flipBlock, `w.yaml:2:11: include "one": flip.yaml needs the input "x"`},
		{a + "include: {one: {file: flip.yaml, in: {y: a}}}", flipBlock, `w.yaml:2:39: include "one": flip.yaml has no input "y"`},
		{a + "include: {one: {file: flip.yaml, in: {x: b}}}", flipBlock, `w.yaml:2:42: step "one.minus": unknown step "b"`},
		{a + "include: {one: {file: flip.yaml, in: {x: a}, with: {sed: 1}}}", flipBlock, `has no param "sed"; did you mean "seed"?`},
		{a + "include: {one: {file: flip.yaml, in: {x: a}, with: {seed: x}}}", flipBlock, `flip.yaml:4:50: step "one.minus": parameter "seed" must be a whole number, not "x" (one.params.seed, from w.yaml:2:59)`},
		{a + "include: {a: {file: flip.yaml, in: {x: a}}}", flipBlock, `a step has that name too`},
		{"steps: {a: {use: number}, b: {use: negate, in: {of: one}}}\ninclude: {one: {file: flip.yaml, in: {x: a}}}", flipBlock, `such as "one.plus"`},
		{one, strings.Replace(flipBlock, "seed: 1", "seed: ", 1), `w.yaml:2:11: include "one": flip.yaml needs the param "seed"`},
		{one, strings.Replace(flipBlock, "of: x", "of: a", 1), `flip.yaml:4:33: step "one.minus": unknown step "one.a"; a block sees only`},
		{one, strings.Replace(flipBlock, "of: minus", "of: mnus", 1), `unknown step "one.mnus"; did you mean "minus"?`},
		{one, strings.Replace(flipBlock, "plus:", "x:", 1), `there is already a step or an input "x"`},
		{one, flipBlock + "\tstray", `flip.yaml:6: this is not YAML`},
		{one, flipBlock + "include: {again: w.yaml}", `flip.yaml:6:18: include "one.again": w.yaml includes itself`},
		{flipBlock, "", `w.yaml:1:9: a file with inputs is a block`},
	} {
		_, err := load(t, map[string]string{"w.yaml": c.workflow, "flip.yaml": c.block})
		wantProblem(t, err, c.want)
	}
}

func TestIncludesCannotMultiply(t *testing.T) {
	files := map[string]string{"w.yaml": "include: {a: 0.yaml}", "12.yaml": "x-padding: " + strings.Repeat("x", 10_000) + "\nsteps: {a: {use: number}}"}
	for i := range 12 {
		files[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("include: {a: &f %d.yaml, b: *f, c: *f, d: *f, e: *f, f: *f}", i+1)
	}
	_, err := load(t, files)
	wantProblem(t, err, "more than 2000000 values")
}
