package report

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/steps"
)

// step is a step of the workflow, with all its points if it is swept.
type step struct {
	*flow.Node // the first
	Points     []flow.Forecast
	Done       []flow.Forecast // those that are up to date
}

func stepsOf(forecasts []flow.Forecast) []*step {
	var all []*step
	byName := map[string]*step{}
	for _, f := range forecasts {
		s := byName[f.Node.Step]
		if s == nil {
			s = &step{Node: f.Node}
			byName[s.Step] = s
			all = append(all, s)
		}
		s.Points = append(s.Points, f)
		if f.Prospect == flow.WouldReuse {
			s.Done = append(s.Done, f)
		}
	}
	return all
}

// About is the author's description, or else the kind's.
func (s *step) About() string { return cmp.Or(s.Description(), s.Summary()) }

// Simulated reports whether any of its results rests on a simulation.
func (s *step) Simulated() bool {
	return slices.ContainsFunc(s.Done, func(f flow.Forecast) bool { return f.Result.Simulated })
}

// Warned reports whether any of its results has a warning.
func (s *step) Warned() bool {
	return slices.ContainsFunc(s.Done, func(f flow.Forecast) bool { return len(f.Result.Warnings) > 0 })
}

func (s *step) isSwept() bool { return len(s.Points) > 1 }

func (s *step) onlyDraws() bool { return s.ResultType() == reflect.TypeFor[steps.Figure]() }

// input names the steps that feed one input.
type input struct {
	Name string
	From []string
}

func (s *step) inputs() []input {
	inputs := make([]input, len(s.Links))
	for i, link := range s.Links {
		inputs[i].Name = link.Input
		for _, from := range link.From {
			inputs[i].From = append(inputs[i].From, from.Step)
		}
		inputs[i].From = slices.Compact(inputs[i].From)
	}
	return inputs
}

// Sources names the steps that feed it.
func (s *step) Sources() []string {
	var names []string
	for _, in := range s.inputs() {
		names = append(names, in.From...)
	}
	return distinct(names)
}

// distinct keeps the first of each, in order.
func distinct(texts []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(texts, func(text string) bool {
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
}

// settings are how a step was set up.
type settings struct {
	Inputs   []input
	Given    []setting // by the workflow
	Defaults []setting
	Unset    []string // parameters that are off, empty, 0, or left to the step
}

// setting is a parameter with its value, or its values in a sweep.
type setting struct {
	Name, Value, Meaning string
}

// Settings parts the parameters that the author gave from the rest.
func (s *step) Settings() settings {
	all := settings{Inputs: s.inputs()}
	for _, p := range s.Parameters() {
		var values []string
		for _, f := range s.Points {
			values = append(values, s.asTyped(f.Node.Params()[p.Name]))
		}
		values = distinct(values)
		switch {
		case s.IsSet(p.Name):
			all.Given = append(all.Given, setting{p.Name, valuesText(p, values), phrase.Capitalised(strings.ReplaceAll(p.Comment, "`", ""))})
		case isAutomatic(p, values[0]) || slices.Contains([]string{"0", "false", `""`, "[]", "{}"}, values[0]):
			all.Unset = append(all.Unset, p.Name)
		default:
			all.Defaults = append(all.Defaults, setting{Name: p.Name, Value: valuesText(p, values)})
		}
	}
	return all
}

// asTyped takes the key off a figure's edit that goes to all its panels, since the author gave a lone value.
func (s *step) asTyped(value string) string {
	lone, isForAll := strings.CutPrefix(strings.TrimSuffix(value, "}"), "{"+figure.All+": ")
	if isText := unquoted(lone) != lone; s.onlyDraws() && isForAll && (isText || !strings.Contains(lone, ": ")) {
		return lone
	}
	return value
}

// Brief is those of the author's settings that fit into a line of the story.
func (s *step) Brief() []setting {
	const most, longest = 3, 40
	brief, _ := first(slices.DeleteFunc(s.Settings().Given, func(given setting) bool { return len(given.Value) > longest }), most)
	return brief
}

// isAutomatic knows the convention by which a number that cannot be negative is left to the step: its default and its least value are −1.
func isAutomatic(p flow.Field, value string) bool {
	return value == "-1" && p.Default == "-1" && strings.HasPrefix(p.Allowed+" ", "at least -1 ")
}

func valuesText(p flow.Field, values []string) string {
	const most = 12
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = unquoted(value)
		if isAutomatic(p, value) {
			texts[i] = "automatic"
		}
	}
	if p.Unit == "" || p.Unit == p.Name {
		return phrase.List(texts, most)
	}
	return phrase.List(texts, most) + " " + p.Unit
}

// unquoted gives a canonical value as people write it.
func unquoted(value string) string {
	if text, err := strconv.Unquote(value); err == nil && text != "" {
		return text
	}
	return value
}

// Provenance lists the first results.
func (s *step) Provenance() section[flow.Forecast] {
	const most = 20
	return firstOf(s.Done, most)
}
