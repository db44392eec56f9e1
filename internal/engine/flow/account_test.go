package flow_test

import (
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/testkinds"
)

func TestAWrongAccountIsRefused(t *testing.T) {
	kinds, err := flow.NewKinds(testkinds.All()...)
	if err != nil {
		t.Fatal(err)
	}
	for account, want := range map[string]string{
		"results: {Best: frist.value}":                            `w.yaml:2:11: results: "Best": unknown step "frist"; did you mean "first"?`,
		"results: {Best: first.vale}":                             `there is no metric "vale" in first; did you mean "value"?`,
		"results: {Best: {compare: {One: first}, metrics: vale}}": `there is no metric "vale"`,
		"results: {Best: {compare: {One: second}}}":               `unknown step "second"`,
		"results: {Best: {metrics: value}}":                       `add compare`,
		"results: {Best: {shwo: first}}":                          `did you mean "show"?`,
		"results: [first.value]":                                  `must be a mapping, as in {HEADING: STEP.METRIC}`,
		"credits: [{by: me}]":                                     `a credit must be a text`,
		"results: {use: number}":                                  `looks like a step`,
		"description: {any: thing}\nresults: {Best: first.value}": "",
	} {
		w, err := flow.Parse("w.yaml", []byte("steps: {first: {use: number, description: One.}}\n"+account))
		if err == nil {
			_, err = kinds.Build(w)
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", account, err, want)
		}
	}
}
