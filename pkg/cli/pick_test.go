package cli_test

import (
	"slices"
	"strings"
	"testing"
)

const picking = `steps:
  a:      {use: number, sweep: {value: [3, 1, 2]}}
  b:      {use: negate, in: {of: a}, sweep: {seed: [1, 11]}}
  text:   {use: print, in: {of: b}, with: {suffix: .note}}
  direct: {use: negate, in: {of: 'b[seed=11,value=1]'}, with: {label: after}}
  best:   {use: pick-best, in: {points: b}, with: {highest: value}}
  after:  {use: negate, in: {of: best}, with: {label: after}}
  its-a:  {use: pick-best, in: {points: b, of: a}, with: {highest: value}}
  worst:  {use: pick-best, in: {points: b, of: text}, with: {lowest: value}}
  each:   {use: pick-best, in: {points: b}, with: {highest: value}, sweep: {seed: {same_as: b}}}
  least:  {use: pick-best, in: {points: each}, with: {lowest: value}}
`

func named(steps []step, name string) step {
	return steps[slices.IndexFunc(steps, func(s step) bool { return s.Name == name })]
}

func TestAPickStandsForThePointThatItChose(t *testing.T) {
	s := newShell(t)
	s.write("w.yaml", picking)
	steps := s.run("w.yaml", "*", "-3 is negative")
	for name, want := range map[string]float64{"best": 9, "after": -9, "its-a": 1, "each[seed=1]": -1, "each[seed=11]": 9, "least": -1} {
		if got := named(steps, name).Metrics["value"]; got != want {
			t.Errorf("%s has %v, want %v", name, got, want)
		}
	}
	if named(steps, "after").Key != named(steps, "direct").Key {
		t.Error("the step after the pick has another key than the step after the point")
	}
	if got := s.read("results/w/worst.note"); got != "-3" {
		t.Errorf("the chosen point's file holds %q", got)
	}
	s.do("run w.yaml best", 0, "Picked: seed = 11, value = 1")
	if !strings.Contains(s.read("results/w/report.html"), "The point that was picked: seed = 11, value = 1.") {
		t.Error("the report does not say which point was picked")
	}
	s.do("verify w.yaml --recompute", 0)
	s.run("w.yaml after --set best.over=seed", "best")
	s.do("pack w.yaml", 0)
	s.do("unpack w.zip reader", 0)
	s.run("reader/w.yaml --cache empty", "")
}

func TestAWrongPickIsRefusedBeforeAnythingRuns(t *testing.T) {
	s := newShell(t)
	for step, want := range map[string]string{
		"{use: negate, in: {of: worst}}":                                  "gives the wrong type of result",
		"{use: pick-best, in: {points: a}}":                               "name one metric",
		"{use: pick-best, with: {lowest: value}}":                         `needs the input "points"`,
		"{use: pick-best, in: {points: a, of: b}, with: {lowest: value}}": `"b" has an axis that "a" lacks`,
		"{use: pick-best, in: {points: [a, b]}, with: {lowest: value}}":   "takes one step, not 2",
		"{use: pick-best, in: {points: z}, with: {lowest: value}}":        "closes a cycle",
	} {
		s.write("w.yaml", picking+"  z: "+step)
		s.do("run w.yaml", 2, want)
	}
}

func TestSlurmStepsTakeAPick(t *testing.T) {
	c := newCluster(t, `steps:
  a:     {use: number, sweep: {value: [1, 2]}}
  best:  {use: pick-best, in: {points: a}, with: {highest: value}, resources: {cpus: 1}}
  after: {use: negate, in: {of: best}}`)
	if got := named(c.run(onSlurm, "*"), "after").Metrics["value"]; got != -2 {
		t.Errorf("got %v", got)
	}
}

func TestTuningByValidationPassesAndByTheTestSetIsWarnedOf(t *testing.T) {
	s := newShell(t)
	s.write("w.yaml", `steps:
  digits: {use: load-images}
  split:  {use: split-images, in: {data: digits}, with: {negative: 1}}
  model:  {use: optimise-transform, in: {data: split}, with: {rows: 3, cols: 3, epochs: 2, validate: true}, sweep: {rate: [1e-9, 0.05]}}
  best:   {use: pick-best, in: {points: model}, with: {lowest: validation_cost}}
  final:  {use: evaluate-transform, in: {model: best, data: split}}
  each:   {use: evaluate-transform, in: {model: model, data: split}}
  peek:   {use: pick-best, in: {points: each, of: model}, with: {highest: accuracy}}`)
	if p := s.do("run w.yaml final", 0, "Picked: rate = 0.05"); strings.Contains(p.stderr.String(), "test data") {
		t.Errorf("it warned: %s", &p.stderr)
	}
	s.do("run w.yaml peek", 0, "peek: warning: it picks by accuracy, which is measured on test data")
}
