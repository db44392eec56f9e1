package flow_test

import (
	"math"
	"strings"
	"testing"
)

func TestSweepsExpandToTheseNames(t *testing.T) {
	const a = " a: {use: number, sweep: {seed: [1, 2]}}\n"
	for _, c := range []struct{ steps, override, want string }{
		{a + " b: {use: negate, in: {of: a}}\n c: {use: add, in: {terms: b}}", "", "a[seed=1] a[seed=2] b[seed=1] b[seed=2] c"},
		{a + " b: {use: negate, in: {of: a}}", "a.seed=7", "a b"},
		{" a: {use: number, sweep: {value: [1e-3, 2], seed: [5]}}", "", "a[seed=5,value=0.001] a[seed=5,value=2]"},
		{" a: {use: number, sweep: {value: {from: 0.1, to: 0.4, step: 0.1}}}", "", "a[value=0.1] a[value=0.2] a[value=0.3] a[value=0.4]"},
		{" a: {use: number, sweep: {value: {from: 0.3, to: -0.1, count: 5}}}", "", "a[value=0.3] a[value=0.2] a[value=0.1] a[value=0] a[value=-0.1]"},
		{" a: {use: number, sweep: {value: {from: 0.001, to: 1, count: 4, spacing: log}}}", "", "a[value=0.001] a[value=0.01] a[value=0.1] a[value=1]"},
		{" a: {use: number, sweep: {seed: {from: 1, to: 3, count: 9, spacing: log}}}", "", "a[seed=1] a[seed=2] a[seed=3]"},
		{" a: {use: number, sweep: {seed: {from: 20270101120001, to: 20270101120002}}}", "", "a[seed=20270101120001] a[seed=20270101120002]"},
		{" a: {use: number, sweep: {extras: [[1, 2], 3]}}", "", "a[extras=[1, 2]] a[extras=[3]]"},
		{" a: {use: number, sweep: {together: {seed: [1, 2], value: [3, 4]}}}", "", "a[seed=1,value=3] a[seed=2,value=4]"},
		{" a: {use: number, sweep: {together: {seed: [1, 2], value: [3, 3]}}}", "a.seed=9", "a[value=3]"},
		// Branches are joined on the axes that they share, and crossed on the others.
		{a + " b: {use: negate, in: {of: a}}\n c: {use: negate, in: {of: a, plus: b}}", "", "a[seed=1] a[seed=2] b[seed=1] b[seed=2] c[seed=1] c[seed=2]"},
		{a + " b: {use: negate, in: {of: a}, sweep: {seed: [3]}}", "", "a[seed=1] a[seed=2] b[a.seed=1,b.seed=3] b[a.seed=2,b.seed=3]"},
		{" b: {use: negate, in: {of: a}, sweep: {seed: {same_as: a}}}\n" + a, "", "a[seed=1] a[seed=2] b[seed=1] b[seed=2]"},
	} {
		g, err := build("", c.steps, strings.Fields(c.override)...)
		if err != nil {
			t.Errorf("%s: %v", c.steps, err)
			continue
		}
		var names []string
		for _, n := range g.Nodes {
			names = append(names, n.Name)
		}
		if got := strings.Join(names, " "); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.steps, got, c.want)
		}
	}
}

func TestEachPointGetsItsOwnInputsAndSharedValue(t *testing.T) {
	const steps = `
 a: {use: number, sweep: {seed: [1, 11], value: [100, 200]}}
 b: {use: number, with: {value: 0}, sweep: {seed: {same_as: a}}}
 c: {use: negate, in: {of: b, plus: a}}
 by-seed: {use: add, in: {terms: a}, sweep: {seed: {same_as: a.seed}}}
 all: {use: collect, in: {points: b}}`
	b := newBench(t)
	result := b.run(steps)
	if result.value("c[seed=11,value=200]") != 200 || result.value("by-seed[seed=11]") != 110+210+10 {
		t.Errorf("got %v and %v", result.value("c[seed=11,value=200]"), result.value("by-seed[seed=11]"))
	}
	if got := result.text("all"); got != "[{[{seed 1}] [{value 0 false}] false} {[{seed 11}] [{value 10 false}] false}]" {
		t.Errorf("gathered %s", got)
	}
	if got := b.run(steps, "a.seed=5").value("b"); got != 4 {
		t.Errorf("the shared seed did not follow the override: got %v", got)
	}
}

func TestAddingAValueRunsOnlyTheNewPoints(t *testing.T) {
	const steps = " a: {use: number, sweep: {seed: [1, 2]}}\n b: {use: negate, in: {of: a}}\n c: {use: collect, in: {points: b}}"
	b := newBench(t)
	b.run(steps)
	b.expect("a[seed=3] ran, b[seed=3] ran, c ran", strings.Replace(steps, "[1, 2]", "[1, 3, 2]", 1))
}

func TestAFailedPointStopsOnlyWhatGathersIt(t *testing.T) {
	newBench(t).expect("a[fault=error] failed, a[fault=none] ran, b[fault=error] skipped, b[fault=none] ran, c skipped",
		" a: {use: number, sweep: {fault: [error, none]}}\n b: {use: negate, in: {of: a}}\n c: {use: collect, in: {points: b}}")
}

func TestAGatheringStepRerunsWhenOnlyTheAxisChanges(t *testing.T) {
	const steps = " a: {use: number, sweep: {label: [x]}}\n c: {use: collect, in: {points: a}}"
	b := newBench(t)
	b.run(steps)
	b.expect("a[label=y] ran, c ran", strings.Replace(steps, "[x]", "[y]", 1))
}

func TestAnInputNamesOnePointOrOneSliceOfASweep(t *testing.T) {
	const steps = `
 a: {use: number, sweep: {seed: [1, 11], value: [100, 0.001]}}
 point: {use: negate, in: {of: 'a[seed=11, value=1e-3]'}}
 slice: {use: negate, in: {of: 'a[value=100]'}}
 against: {use: negate, in: {of: 'slice[a.seed=1]', plus: slice}}
 some: {use: add, in: {terms: 'a[seed=11]'}}
 l: {use: number, sweep: {extras: [[1, 2], [3]], label: ['x,]y', z]}}
 listed: {use: negate, in: {of: 'l[extras=[1,2],label="x,]y"]'}}`
	result := newBench(t).run(steps)
	for name, want := range map[string]float64{
		"point": -10.001, "slice[seed=11]": -110, "against[seed=1]": 0, "against[seed=11]": -10, "some": 120.001, "listed": -3.001,
	} {
		if got := result.value(name); math.Abs(got-want) > 1e-9 {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}

func TestAPointThatIsNotThereIsRefused(t *testing.T) {
	const steps = " a: {use: number, sweep: {together: {seed: [1, 2], value: [3, 4]}}}\n b: {use: negate, in: {of: a}, sweep: {seed: [5]}}\n n: {use: number}\n"
	for point, want := range map[string]string{
		"a[seed=3]":         `w.yaml:5:28: step "c": "a" has no point with seed=3; choose from 1, 2`,
		"a[sed=1]":          `is not swept over "sed"; did you mean "seed"?`,
		"a[seed=1,value=4]": `has no point with value=4 and the values that are named before it`,
		"a[1]":              `write a point of a sweep as 'a[PARAMETER=VALUE]'`,
		"b[seed=1]":         `write a.seed or b.seed`,
		"n[seed=1]":         `is not swept`,
	} {
		_, err := build("", steps+" c: {use: negate, in: {of: '"+point+"'}}")
		wantProblem(t, err, want)
	}
}

func TestAGatheringStepKeepsAnAxisThatItFollows(t *testing.T) {
	result := newBench(t).run(" a: {use: number, sweep: {seed: [1, 11], value: [100, 200]}}\n sum: {use: add, in: {terms: a}, sweep: {value: {same_as: a}}}")
	if got := result.value("sum[value=200]"); got != 410 {
		t.Errorf("got %v", got)
	}
}
