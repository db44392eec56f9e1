package flow

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/phrase"
)

// override is one target=value from the command line.
type override struct{ written, target, value string }

func (o override) place() Place { return Place{Source: "--set " + o.written} }

// Set applies overrides. The form step.param=value replaces a sweep of that parameter, and
// params.name=value reaches a shared value. The forms step.resources.name=value and
// resources.name=value change no result, and are not among the Overrides.
func (w *Workflow) Set(overrides ...string) error {
	pending := len(w.asked)
	paramSet := false
	for _, written := range overrides {
		target, value, hasValue := strings.Cut(written, "=")
		o := override{written, strings.TrimSpace(target), strings.TrimSpace(value)}
		if !hasValue || !strings.Contains(o.target, ".") {
			return problem(o.place(), "write it as step.parameter=value%s", w.suggestParam(o.target))
		}
		if block, name := w.paramOf(o.target); block != nil {
			w.paramOverrides[block.prefix+name] = shared{value: overridingValue(o.value), origin: origin{place: o.place()}}
			paramSet = true
		}
		w.asked = append(w.asked, o)
	}
	if paramSet {
		if err := w.read(); err != nil {
			return err
		}
		pending = 0
	}
	for _, o := range w.asked[pending:] {
		if err := w.apply(o); err != nil {
			return err
		}
	}
	return nil
}

// Overrides returns what Set was given, in order.
func (w *Workflow) Overrides() []string { return w.overrides }

// Params lists the shared values, as --set names them.
func (w *Workflow) Params() []string {
	var names []string
	for _, block := range w.scopes {
		for _, s := range block.params {
			names = append(names, s.name)
		}
	}
	slices.Sort(names)
	return names
}

func (w *Workflow) suggestParam(name string) string {
	if w.scopes[""].params[name] == nil {
		return ", or params.name=value"
	}
	return "; did you mean params." + name + "?"
}

// paramOf finds the scope and the name of the param that a target means, if it means one.
// A block's is reached as chip1.params.name, or as chip1.name.
func (w *Workflow) paramOf(target string) (*scope, string) {
	block := w.scopeOf(target)
	name, spelt := strings.CutPrefix(target[len(block.prefix):], "params.")
	isStep := w.byName[block.prefix+"params"] != nil && block.params[name] == nil
	if spelt && !isStep || !strings.Contains(name, ".") && !spelt {
		return block, name
	}
	return nil, ""
}

func (w *Workflow) apply(o override) error {
	if block, name := w.paramOf(o.target); block != nil {
		if block.params[name] == nil {
			return problem(o.place(), "unknown param %q%s", name, phrase.Suggest(name, block.paramNames()))
		}
		if !block.params[name].used {
			return problem(o.place(), "it would change nothing, since no step uses $%s", name)
		}
		w.overrides = append(w.overrides, o.written)
		return nil
	}
	name, param, _ := w.cutStep(o.target)
	resource, isResource := strings.CutPrefix(param, "resources.")
	set := setting{param: word{resource, o.place()}, value: &yaml.Node{Kind: yaml.ScalarNode, Value: o.value}, raw: true}
	s, block := w.byName[name], w.scopeOf(name)
	switch {
	case s == nil && name == block.prefix+"resources":
		return setResource(&block.resources, set)
	case s == nil:
		return problem(o.place(), "unknown step %q%s", name, w.suggestStep(name))
	case isResource:
		return setResource(&s.resources, set)
	}
	s.with = slices.DeleteFunc(s.with, func(old setting) bool { return old.param.text == param })
	s.follows = slices.DeleteFunc(s.follows, func(f follower) bool { return f.param.text == param })
	s.axes = slices.DeleteFunc(s.axes, func(a *axis) bool { return a.drop(param) })
	s.with = append(s.with, set)
	w.overrides = append(w.overrides, o.written)
	return nil
}
