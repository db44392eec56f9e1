package flow

import (
	"fmt"
	"maps"
	"path/filepath"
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
	Name      string
	Dir       string            // paths are relative to it
	Text      []byte            // the file; nil for one that is built in Go
	Included  map[string][]byte // the files that it includes, by their paths from Dir
	Additions []Addition        // the steps that were added in Go
	Account   Account

	source         string
	root           *yaml.Node        // nil for one that is built in Go
	added          []entry           // the steps from Add
	asked          []override        // from Set
	paramOverrides map[string]shared // by a scope's prefix and the param's name

	// These follow from the above, and are read again when a param is set.
	steps     []*step
	byName    map[string]*step
	scopes    map[string]*scope // by prefix
	origins   map[*yaml.Node]origin
	overrides []string
}

// step is one entry under "steps". A sweep makes many nodes of it.
type step struct {
	name    word
	scope   *scope
	use     word
	inputs  []wire
	with    []setting
	axes    []*axis
	follows []follower

	description string
	resources   []setting
}

// word is a name and where it stands.
type word struct {
	text  string
	place Place
}

// wire connects an input to the steps that feed it.
type wire struct {
	input  word
	from   []source
	listed bool // it is written as a list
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
	w := &Workflow{Name: name, Dir: dir, Included: map[string][]byte{}, source: name, paramOverrides: map[string]shared{}}
	w.clear()
	return w
}

func (w *Workflow) clear() {
	w.steps, w.overrides, w.Account = nil, nil, Account{}
	w.byName = map[string]*step{}
	w.scopes = map[string]*scope{"": {file: filepath.Base(w.source)}}
	w.origins = map[*yaml.Node]origin{}
}

// Addition is what [Workflow.Add] was given.
type Addition struct {
	Name       string `json:"name"`
	Definition string `json:"definition"`
}

// IsWritten reports whether the workflow is wholly that of a file.
func (w *Workflow) IsWritten() bool { return w.Text != nil && len(w.Additions) == 0 }

// Add appends a step that is written as it would be in a file, such as
//
//	{use: unfold, in: {model: sn}}
func (w *Workflow) Add(name, definition string) error {
	p := parser{workflow: w, scope: w.scopes[""], place: Place{Source: "step " + name}}
	if body := p.document([]byte(definition)); body != nil {
		w.added = append(w.added, entry{word{name, p.place}, body})
		p.step(word{name, p.place}, p.fill(body))
	}
	w.Additions = append(w.Additions, Addition{name, definition})
	return p.problems.orNil()
}

// suggestStep is Suggest for a step, for which people also give its kind, or an override without its flag.
func (w *Workflow) suggestStep(name string) string {
	if strings.Contains(name, "=") {
		return "; an override goes after --set"
	}
	if block := w.scopes[name+"."]; block != nil {
		inside := slices.DeleteFunc(slices.Clone(w.steps), func(s *step) bool { return s.scope != block })
		if len(inside) > 0 {
			return fmt.Sprintf("; that is an include, so name one of its steps, such as %q", inside[len(inside)-1].name.text)
		}
	}
	if block := w.scopeOf(name); block.outer != nil {
		return w.suggestWithin(block, name[len(block.prefix):])
	}
	names := make([]string, len(w.steps))
	for i, s := range w.steps {
		if names[i] = s.name.text; s.use.text == name {
			return fmt.Sprintf("; that is a kind, and its step is named %q", s.name.text)
		}
	}
	return phrase.Suggest(name, names)
}

// suggestWithin is suggestStep in a block's own words.
func (w *Workflow) suggestWithin(block *scope, name string) string {
	if w.byName[name] != nil {
		return "; a block sees only its own steps and those that it lists under inputs"
	}
	names := slices.Sorted(maps.Keys(block.inputs))
	for _, s := range w.steps {
		if own, inside := strings.CutPrefix(s.name.text, block.prefix); inside {
			names = append(names, own)
		}
	}
	return phrase.Suggest(name, names)
}

// about starts a message on a step.
func (s *step) about() string { return fmt.Sprintf("step %q: ", s.name.text) }
