package flow_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/testkinds"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

func TestAWrongWorkflowIsRefusedWithPlaceCauseAndWayOut(t *testing.T) {
	for steps, want := range map[string]string{
		" a: {use: numbr}":                                                                    `w.yaml:2:11: step "a": unknown kind "numbr"; did you mean "number"?`,
		" a: {use: number, with: {vale: 1}}":                                                  `w.yaml:2:26: step "a": unknown parameter "vale"; did you mean "value"?`,
		" a: {use: number, with: {value: much}}":                                              `w.yaml:2:33: step "a": parameter "value" must be a number, not "much"`,
		" a: {use: number, with: {value: .nan}}":                                              `must be a number, not ".nan"`,
		" a: {use: number, with: {value: 1e999}}":                                             `must be a number`,
		" a: {use: number, with: {value: 0,5}}":                                               `write a decimal point, not a comma`,
		" a:\n  use: number\n  with:\n   value: 0,5":                                          `w.yaml:5:11: step "a": parameter "value" must be a number, not "0,5"; write a decimal point`,
		" a: {use: number, with: {value:1}}":                                                  `write a colon and a space`,
		" a: {use: number, with: {value: }}":                                                  `has no value`,
		" a: {use: number, with: {value: [1, 2]}}":                                            `put it under sweep`,
		" a: {use: number, with: {seed: 1.5}}":                                                `must be a whole number, not "1.5"`,
		" a: {use: number, with: {seed: 1e30}}":                                               `must be a whole number`,
		" a: {use: number, with: {padding: -1}}":                                              `w.yaml:2:35: step "a": parameter "padding" must be at least 0 and at most 100000000, not -1`,
		" a: {use: number, with: {fault: eror}}":                                              `cannot be "eror"; did you mean "error"?`,
		" a: {use: number, with: {extras: [1, 2, 3, 4]}}":                                     `w.yaml:2:2: step "a": three extras are enough`,
		" a: {use: number, with: {seed: 1, seed: 2}}":                                         `"seed" is a duplicate of line 2`,
		" a: {use: number, fault: error}":                                                     `a parameter goes under "with"`,
		" a: {use: number, width: {}}":                                                        `unknown key "width"; did you mean "with"?`,
		" a: {use: number}\n a: {use: number}":                                                `w.yaml:3:2: steps: "a" is a duplicate of line 2`,
		" a: {with: {}}":                                                                      `it needs a kind`,
		" a: number":                                                                          `step "a" must be a mapping, as in {use: KIND}`,
		" - a: {use: number}":                                                                 `with no dash`,
		"a: {use: number}":                                                                    `w.yaml:2:1: "a" looks like a step`,
		" a:\n  use: number\n with: {seed: 1}":                                                `w.yaml:4:2: "with" stands where a step's name should`,
		" a: {use: negate, in: b}":                                                            `as in {INPUT: STEP}`,
		" a: {use: negate, in: {of: data/run.h5}}":                                            `not a file`,
		" a: {use: number}\n b: {use: negate, in: {of: number}}":                              `that is a kind, and its step is named "a"`,
		" a: {use: read, with: {file: [x, y]}}":                                               `a glob such as`,
		" a: {use: number, with: {extras: (1, 2)}}":                                           `a list in [brackets]`,
		" a: {use: number, with: {label: Wavelength, λ (nm)}}":                                `put quotes around text with a comma`,
		" a: {use: number, with: {label: λ [nm]}}":                                            `quotes around text with [ ]`,
		"  a: {use: number}\n  b: {use: number}\n c: {use: number}\n  d: {use: number}":       `w.yaml:4: this is not YAML`,
		" a: {use: number}\n # 10 \xb5m\n b: {use: number}":                                   `w.yaml:3: this is not YAML: invalid leading UTF-8`,
		" ../a: {use: number}":                                                                `cannot name a step`,
		" a: {use: read}":                                                                     `read needs the parameter "file"`,
		" a: {use: negate}":                                                                   `negate needs the input "of"; add in: {of: STEP}, naming a step of kind add or`,
		" first: {use: number}\n b: {use: negate, in: {of: frist}}":                           `w.yaml:3:28: step "b": unknown step "frist"; did you mean "first"?`,
		" a: {use: number}\n b: {use: negate, in: {off: a}}":                                  `unknown input "off"; did you mean "of"?`,
		" a: {use: number}\n b: {use: negate, with: {of: a}}":                                 `"of" is an input`,
		" a: {use: number}\n b: {use: negate, in: {of: [a, a]}}":                              `takes one step, not 2`,
		" a: {use: number}\n t: {use: print, in: {of: a}}\n b: {use: negate, in: {of: t}}":    `"t" (print) gives the wrong type of result; did you mean "a"?`,
		" a: {use: negate, in: {of: b}}\n b: {use: negate, in: {of: a}}":                      `w.yaml:3:28: step "b": this input closes a cycle, a ← b ← a`,
		" a: {use: negate, in: {of: a}}":                                                      `cycle, a ← a`,
		" a: {use: number\n b: {use: number}":                                                 `w.yaml:2: this is not YAML: did not find expected ',' or '}'; close the bracket`,
		"\ta: {use: number}":                                                                  `w.yaml:2: this is not YAML: found character that cannot start any token; indent with spaces`,
		" a: {use: number}\n---\nsteps: {}":                                                   `a second YAML document`,
		" a: {use: number}\nstep: {}":                                                         `unknown key "step"; did you mean "steps"?`,
		" a: {use: number}\nname: ../up":                                                      `cannot name a workflow`,
		"":                                                                                    `a workflow needs steps`,
		" a: {use: number, sweep: {seed: 3}}":                                                 `needs a list`,
		" a: {use: number, sweep: {seed: [1, x]}}":                                            `w.yaml:2:37: step "a": parameter "seed" must be a whole number`,
		" a: {use: number, sweep: {seed: [1]}, with: {seed: 2}}":                              `given twice`,
		" a: {use: number, sweep: {value: {from: 1, to: 0, step: 1}}}":                        `never gets from 1 to 0`,
		" a: {use: number, sweep: {value: {from: 0, to: 1, count: 3, spacing: log}}}":         `ends of one sign`,
		" a: {use: number, sweep: {value: {from: 0.01, to: 0.1}}}":                            `misses 0.1 in steps of 1; give it a step or a count`,
		" a: &a {use: number, sweep: {seed: {from: 1, to: 9e4}}}\n b: *a\n c: *a\n d: *a":     `ranges to more than 300000 values`,
		" a:\u00a0\n  use: number":                                                            `non-breaking spaces`,
		" a: {use: number, sweep: {together: {seed: [1, 2], value: [1]}}}":                    `need as many`,
		" a: {use: number, sweep: {together: {seed: [1], value: {same_as: a}}}}":              `move it up, beside together`,
		" a: {use: number, sweep: {value: {from: 3, to: 3.000000000001, count: 4}}}":          `too close together`,
		" a: {use: number, sweep: {seed: {from: 9007199254740993, to: 9007199254740997}}}":    `too close together`,
		" a: {use: number, sweep: {seed: {same_as: b}}}":                                      `unknown step "b"`,
		" a: {use: number, sweep: {seed: {same_as: a}}}":                                      `is itself the same as another`,
		" a: {use: number, sweep: {seed: {from: 1, to: 1e12}}}":                               `at most 100000 steps`,
		" a: {use: number, sweep: {seed: {from: 1, to: 1000}, padding: {from: 1, to: 1000}}}": `brings the workflow to 1000000 steps`,
		" a: &a {use: number, with: {extras: [*a]}}":                                          `contains itself`,
		" a: {use: number}\n#" + strings.Repeat("x", flow.MaxFileBytes):                       `at most 8 MiB`,
	} {
		_, err := build("", steps)
		wantProblem(t, err, want)
	}
}

func TestAliasesCannotMultiply(t *testing.T) {
	text := " a: {use: number}\nx-0: &x0 [1, 1, 1, 1, 1, 1, 1, 1, 1, 1]\n"
	for i := range 20 {
		text += fmt.Sprintf("x-%d: &x%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*x%d, ", i), 10))
	}
	_, err := build("", text)
	wantProblem(t, err, "with its aliases written out")
}

func TestEveryProblemIsReportedAtOnce(t *testing.T) {
	_, err := build("", " a: {use: numbr}\n b: {use: number, with: {seed: x}}\n c: {use: negate, in: {of: d}}")
	if lines := strings.Count(err.Error(), "\n") + 1; lines != 3 {
		t.Errorf("got %d problems, want 3:\n%v", lines, err)
	}
}

func TestAWrongOverrideNamesItself(t *testing.T) {
	for override, want := range map[string]string{
		"first.sed=2":    `--set first.sed=2: step "first": unknown parameter "sed"; did you mean "seed"?`,
		"frist.seed=2":   `--set frist.seed=2: unknown step "frist"; did you mean "first"?`,
		"first.seed=x":   `--set first.seed=x: step "first": parameter "seed" must be a whole number`,
		"first.seed=":    `parameter "seed" cannot be read`,
		"first.seed":     `write it as step.parameter=value`,
		"first.extras=[": `cannot be read`,
	} {
		_, err := build("", " first: {use: number}", override)
		wantProblem(t, err, want)
	}
}

func TestOverriddenTextNeedsNoQuotes(t *testing.T) {
	g := must(build("", " a: {use: number}", "a.label=*.csv: #1", "a.extras=[1e-3, 2]"))
	if params := g.Nodes[0].Params(); params["label"] != `"*.csv: #1"` || params["extras"] != "[0.001, 2]" {
		t.Errorf("got %v", params)
	}
}

func TestAWorkflowAsPeopleSaveItReadsTheSame(t *testing.T) {
	const clean = "steps:\n  a:\n    use: number\n    with: {value: 0.5, seed: 10, extras: [2]}\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	params := func(text string) map[string]string {
		w, err := flow.Parse("w.yaml", []byte(text))
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		return must(must(flow.NewKinds(testkinds.All()...)).Build(w)).Nodes[0].Params()
	}
	for _, text := range []string{
		"\ufeff" + clean, string(wide), strings.ReplaceAll(clean, "\n", "\r\n"), "---\n" + clean + "---\n",
		strings.NewReplacer("0.5", "5e-1", "10", "010", "[2]", "2").Replace(clean),
		strings.NewReplacer("0.5", `".5"`, "10", "1e1").Replace(clean),
		"x-shared: &shared {value: 0.5, seed: 3}\nsteps: {a: {use: number, with: {<<: *shared, seed: 10, extras: 2.0}}}",
	} {
		if got := params(text); !maps.Equal(got, params(clean)) {
			t.Errorf("%q gave %v", text, got)
		}
	}
}

type level int

func (level) String() string { return "some level" }

func TestAParameterCountsByItsValueNotByItsName(t *testing.T) {
	kinds := must(flow.NewKinds(declare[task.None, struct{ Level level }, task.None]()))
	g := must(kinds.Build(must(flow.Parse("w.yaml", []byte("steps: {a: {use: kind, with: {level: 3}}}")))))
	if got := g.Nodes[0].Params()["level"]; got != "3" {
		t.Errorf("got %s", got)
	}
}

func declare[I, P, R any]() task.Kind {
	return task.Define("kind", "", func(task.Context, I, P) (r R, _ error) { return r, nil })
}

func TestAWrongDeclarationIsRefused(t *testing.T) {
	type none = task.None
	type badDefault struct {
		N int `default:"0" min:"1"`
	}
	for want, kind := range map[string]task.Kind{
		"use a struct":               declare[none, int, none](),
		"needs a capital letter":     declare[none, struct{ _ int }, none](),
		"parameter M is a map":       declare[none, struct{ M map[string]int }, none](),
		"the default of parameter N": declare[none, badDefault, none](),
		"input X is a float64":       declare[struct{ X float64 }, none, none](),
		"cannot be stored":           declare[none, none, struct{ Z complex128 }](),
	} {
		_, err := flow.NewKinds(kind)
		wantProblem(t, err, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(" a: {use: number, sweep: {seed: {from: 1, to: 3}, together: {value: [1, 2], padding: [3, 4]}}}\n b: {use: add, in: {terms: [a]}, sweep: {seed: {same_as: a}}}")
	f.Add(" a: &x {use: number, with: {<<: {extras: 1e3}}}\n b: *x")
	f.Fuzz(func(t *testing.T, steps string) {
		if g, err := build("", steps); err == nil && len(g.Nodes) == 0 {
			t.Errorf("no steps and no error")
		}
	})
}
