package flow

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/internal/phrase"
)

// Account is what a workflow tells the reader of its report. No key depends on it.
type Account struct {
	File        string // without its folder; empty for a workflow that is built in Go
	Title       string
	Description string
	Credits     []string // its blocks' too
	Results     []Headline
}

// Headline is one entry under "results": a heading, and what the report shows under it.
type Headline struct {
	Heading string
	Text    string
	Show    []Item
	Methods []Method // the columns of a comparison
	Metrics []string // its rows; empty for all

	place Place
}

// Item is a step, or one of its metrics.
type Item struct {
	Step, Metric string
}

// Method is one column of a comparison, with the steps whose metrics fill it.
type Method struct {
	Name  string
	Steps []string
}

// prose reads a text that is meant for people.
func (p *parser) prose(node *yaml.Node, what string) string {
	if node.Kind != yaml.ScalarNode {
		p.fail(node, "%s must be a text; put quotes around one that has a colon or brackets in it", what)
	}
	if isNull(node) {
		return ""
	}
	return strings.TrimSpace(node.Value)
}

// account reads one key of the account. Of a block's, only the credits count.
func (p *parser) account(e entry) {
	account := &p.workflow.Account
	switch key := e.key.text; {
	case key == "credits":
		for _, item := range items(e.value) {
			if credit := p.prose(item, "a credit"); credit != "" && !slices.Contains(account.Credits, credit) {
				account.Credits = append(account.Credits, credit)
			}
		}
	case p.scope.outer != nil:
	case key == "title":
		account.Title = p.prose(e.value, key)
	case key == "description" && e.value.Kind == yaml.ScalarNode: // it may hold anything, and is then not shown
		account.Description = p.prose(e.value, key)
	case key == "results":
		for _, result := range p.entries(e.value, key, "{HEADING: STEP.METRIC}") {
			account.Results = append(account.Results, p.headline(result))
		}
	}
}

var headlineKeys = []string{"text", "show", "compare", "metrics"}

func (p *parser) headline(e entry) Headline {
	h := Headline{Heading: e.key.text, place: e.key.place}
	about := "results: " + strconv.Quote(h.Heading)
	parts := []entry{{word{text: "show"}, e.value}}
	if e.value.Kind == yaml.MappingNode {
		parts = p.entries(e.value, about, "{show: STEP}")
	}
	for _, part := range parts {
		switch what := about + ": " + part.key.text; part.key.text {
		case "text":
			h.Text = p.prose(part.value, what)
		case "show":
			for _, name := range p.names(part.value, what) {
				h.Show = append(h.Show, Item{Step: name}) // it is cut in two once the blocks are known
			}
		case "compare":
			for _, method := range p.entries(part.value, what, "{METHOD: STEP}") {
				h.Methods = append(h.Methods, Method{method.key.text, p.names(method.value, what)})
			}
		case "metrics":
			h.Metrics = p.names(part.value, what)
		default:
			p.problems.add(part.key.place, "%s: unknown key %q%s", about, part.key.text, hint(part.key.text, headlineKeys))
		}
	}
	if len(h.Metrics) > 0 && len(h.Methods) == 0 {
		p.problems.add(h.place, "%s: metrics chooses the rows of a comparison; add compare, or write show: STEP.METRIC", about)
	}
	return h
}

func (p *parser) names(node *yaml.Node, what string) []string {
	var names []string
	for _, item := range items(node) {
		names = append(names, p.word(item, what).text)
	}
	return names
}

// partShown parts each STEP.METRIC at its dot, which a step of a block has too.
func (w *Workflow) partShown() {
	for _, h := range w.Account.Results {
		for i, shown := range h.Show {
			h.Show[i].Step, h.Show[i].Metric, _ = w.cutStep(shown.Step)
		}
	}
}

// headline checks that all which a headline names is there.
func (x *expander) headline(h Headline) {
	fail := func(format string, args ...any) {
		x.problems.add(h.place, "results: %q: "+format, append([]any{h.Heading}, args...)...)
	}
	check := func(steps, metrics []string) {
		var declared []string
		for _, name := range steps {
			s := x.workflow.byName[name]
			if s == nil {
				fail("unknown step %q%s", name, x.workflow.suggestStep(name))
				return
			}
			if k := x.kindOf(s); k.runsProgram() || k.chooses { // only a run tells its metrics
				metrics = nil
			}
			declared = append(declared, declaredMetrics(x.kindOf(s).resultType)...)
		}
		for _, metric := range metrics {
			if metric != "" && !slices.Contains(declared, metric) {
				fail("there is no metric %q in %s%s", metric, strings.Join(steps, " or "), phrase.Suggest(metric, declared))
			}
		}
	}
	for _, shown := range h.Show {
		check([]string{shown.Step}, []string{shown.Metric})
	}
	var compared []string
	for _, method := range h.Methods {
		compared = append(compared, method.Steps...)
	}
	check(compared, h.Metrics)
}

// declaredMetrics names those of a type of result, without reading its source.
func declaredMetrics(result reflect.Type) []string {
	var names []string
	for _, f := range field.List(result) {
		if f.Has("metric") {
			names = append(names, f.Key)
		} else if f.Type.Kind() == reflect.Struct {
			for _, inner := range declaredMetrics(f.Type) {
				names = append(names, f.Key+"_"+inner)
			}
		}
	}
	return names
}

// Description is what the workflow says of the node's step.
func (n *Node) Description() string { return n.step.description }

// Summary is what the node's kind says of itself.
func (n *Node) Summary() string { return n.kind.Summary }

// HasOwnSource reports whether the node's kind is a user's, with comments that are not laseflow's.
func (n *Node) HasOwnSource() bool { return n.kind.Source != nil }

// Metrics describes those that the node's type of result declares.
func (n *Node) Metrics() []Field {
	_, metrics := n.kind.describeResult("", n.kind.resultType)
	return metrics
}

// Datasets describes the rest of that type.
func (n *Node) Datasets() []Field {
	datasets, _ := n.kind.describeResult("", n.kind.resultType)
	return datasets
}

// Parameters describes those of the node's kind.
func (n *Node) Parameters() []Field { return n.kind.describeParams() }

// IsSet reports whether the workflow gives a parameter its value.
func (n *Node) IsSet(parameter string) bool { return n.settings[parameter] != nil }
