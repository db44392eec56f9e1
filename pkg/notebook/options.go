package notebook

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing/fstest"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Option changes a workflow, or how it is run.
type Option interface{ apply(*request) }

type request struct {
	project.Options
	steps []StepOption
}

type option func(*request)

func (o option) apply(r *request) { o(r) }

// Set overrides the parameter that target names as step.parameter or params.name. A string is read as --set reads it.
func Set(target string, value any) Option {
	return option(func(r *request) {
		text, ok := value.(string)
		if !ok {
			text = asYAML(target, value)
		}
		r.Set = append(r.Set, target+"="+text)
	})
}

// Measure lets real instruments be started, as --measure does.
func Measure() Option { return option(func(r *request) { r.Measure = true }) }

// AllowScripts lets the scripts and commands of an unpacked archive be started, as --allow-scripts does.
func AllowScripts() Option { return option(func(r *request) { r.AllowScripts = true }) }

// Cache names the cache's folder, as --cache does.
func Cache(folder string) Option { return option(func(r *request) { r.Cache = folder }) }

// Out names the folder for figures, metrics and the report, as --out does.
func Out(folder string) Option { return option(func(r *request) { r.Out = folder }) }

// Jobs limits the steps that run at once, as --jobs does.
func Jobs(n int) Option { return option(func(r *request) { r.Jobs = n }) }

// Backend names GoMLX's backend, as --backend does. A cell needs the line "%goflags -tags=" for "cuda".
func Backend(name string) Option { return option(func(r *request) { r.Backend = name }) }

// Kind makes a function from a cell a step kind; package task says what it may take and return.
// Its steps run again when the function changes, or any declaration that it reaches in any cell.
func Kind[Inputs, Params, Result any](name string, run func(task.Context, Inputs, Params) (Result, error)) Option {
	return option(func(r *request) {
		kind := task.Define(name, "Defined in a notebook.", run)
		if source := cellSource(); source != nil {
			kind = kind.WithSource(source)
		}
		r.Kinds = append(r.Kinds, kind)
	})
}

// cellSource is what GoNB compiled: this cell, and the declarations of earlier ones.
// The kernel leaves the file alone until the cell has ended. It is nil outside a notebook.
var cellSource = sync.OnceValue(func() fstest.MapFS {
	dir := os.Getenv(protocol.GONB_TMP_DIR_ENV)
	text, err := os.ReadFile(filepath.Join(dir, "main.go"))
	if dir == "" || err != nil {
		return nil
	}
	return fstest.MapFS{"main.go": {Data: text}}
})

// StepOption is the option that adds a step. Its methods return copies.
type StepOption struct {
	name, kind string
	in         map[string][]string
	with       map[string]any
	sweep      map[string][]any
}

// Step adds a step of a kind to the workflow.
func Step(name, kind string) StepOption { return StepOption{name: name, kind: kind} }

// In feeds an input from a step, or from several where it gathers them.
func (s StepOption) In(input string, steps ...string) StepOption {
	s.in = withEntry(s.in, input, steps)
	return s
}

// With sets a parameter.
func (s StepOption) With(parameter string, value any) StepOption {
	s.with = withEntry(s.with, parameter, value)
	return s
}

// Sweep makes a step for each value of a parameter, named such as sn[seed=1].
func (s StepOption) Sweep(parameter string, values ...any) StepOption {
	s.sweep = withEntry(s.sweep, parameter, values)
	return s
}

func withEntry[V any](old map[string]V, key string, value V) map[string]V {
	entries := map[string]V{}
	maps.Copy(entries, old)
	entries[key] = value
	return entries
}

func (s StepOption) apply(r *request) { r.steps = append(r.steps, s) }

func (s StepOption) addTo(w *flow.Workflow) error {
	return w.Add(s.name, asYAML("step "+s.name, struct {
		Use   string              `json:"use"`
		In    map[string][]string `json:"in,omitempty"`
		With  map[string]any      `json:"with,omitempty"`
		Sweep map[string][]any    `json:"sweep,omitempty"`
	}{s.kind, s.in, s.with, s.sweep}))
}

// asYAML writes JSON, which is YAML on one line.
func asYAML(about string, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		check(fmt.Errorf("%s: %w; give finite numbers, text, true, false or lists of those", about, err))
	}
	return string(text)
}
