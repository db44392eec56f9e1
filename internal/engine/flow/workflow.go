package flow

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/phrase"
)

// The limits on a workflow.
const (
	MaxFileBytes = 8 << 20
	maxSteps     = 100_000   // once sweeps are expanded
	maxValues    = 2_000_000 // in a file, once its aliases are expanded
	maxRanged    = 300_000   // in all of a file's ranges
	maxLinks     = 2_000_000 // from a step to an input
)

// Workflow is a workflow as it was written, before it is checked against any kinds.
type Workflow struct {
	Name string
	Dir  string // paths are relative to it
	Text []byte // the file; nil once steps were added in Go

	source    string
	steps     []*step
	byName    map[string]*step
	overrides []string
	resources []setting // for every step
}

// step is one entry under "steps". A sweep makes many nodes of it.
type step struct {
	name    word
	use     word
	inputs  []wire
	with    []setting
	axes    []*axis
	follows []follower

	resources []setting
}

// word is a name and where it stands.
type word struct {
	text  string
	place Place
}

// wire connects an input to the steps that feed it.
type wire struct {
	input word
	from  []word
}

// setting is a value for a parameter.
type setting struct {
	param word
	value *yaml.Node
	raw   bool // from --set: text that is read as YAML unless the parameter takes text
}

// validName keeps names safe as parts of file names, and apart from the syntax of --set and sweeps.
func validName(name string) bool { return len(name) <= 80 && isWord(name, "-") }

// isWord reports whether text is made of letters, digits, _ and, after the first, the other characters.
func isWord(text, others string) bool {
	return text != "" && !strings.ContainsAny(text[:1], others) && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '_' && !strings.ContainsRune(others, r)
	})
}

const nameRule = "use at most 80 letters, digits, - and _"

// New returns a workflow without steps, whose paths are relative to dir.
func New(name, dir string) *Workflow {
	return &Workflow{Name: name, Dir: dir, source: name, byName: map[string]*step{}}
}

// Add appends a step that is written as it would be in a file, such as
//
//	{use: unfold, in: {model: sn}}
func (w *Workflow) Add(name, definition string) error {
	p := parser{workflow: w, place: Place{Source: "step " + name}}
	if body := p.document([]byte(definition)); body != nil {
		p.step(word{name, p.place}, body)
	}
	w.Text = nil
	return p.problems.orNil()
}

// Set applies an override of the form step.param=value. It replaces a sweep of that parameter.
// The forms step.resources.name=value and resources.name=value change no result, and are not among the Overrides.
func (w *Workflow) Set(override string) error {
	place := Place{Source: "--set " + override}
	target, value, hasValue := strings.Cut(override, "=")
	name, param, hasParam := strings.Cut(strings.TrimSpace(target), ".")
	if !hasValue || !hasParam {
		return problem(place, "write it as step.parameter=value")
	}
	resource, isResource := strings.CutPrefix(param, "resources.")
	set := setting{word{resource, place}, &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(value)}, true}
	s := w.byName[name]
	switch {
	case s == nil && name == "resources":
		return setResource(&w.resources, set)
	case s == nil:
		return problem(place, "unknown step %q%s", name, w.suggestStep(name))
	case isResource:
		return setResource(&s.resources, set)
	}
	s.with = slices.DeleteFunc(s.with, func(old setting) bool { return old.param.text == param })
	s.follows = slices.DeleteFunc(s.follows, func(f follower) bool { return f.param.text == param })
	s.axes = slices.DeleteFunc(s.axes, func(a *axis) bool { return a.drop(param) })
	s.with = append(s.with, set)
	w.overrides = append(w.overrides, override)
	return nil
}

// Overrides returns what Set was given, in order.
func (w *Workflow) Overrides() []string { return w.overrides }

// suggestStep is Suggest for a step, for which people also give its kind, or an override without its flag.
func (w *Workflow) suggestStep(name string) string {
	if strings.Contains(name, "=") {
		return "; an override goes after --set"
	}
	names := make([]string, len(w.steps))
	for i, s := range w.steps {
		if names[i] = s.name.text; s.use.text == name {
			return fmt.Sprintf("; that is a kind, and its step is named %q", s.name.text)
		}
	}
	return phrase.Suggest(name, names)
}

// about starts a message on a step.
func (s *step) about() string { return fmt.Sprintf("step %q: ", s.name.text) }
