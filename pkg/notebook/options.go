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

	"github.com/laseflow/laseflow/internal/kernel/cell"
)

// Option changes a workflow, or how it is run.
type Option interface{ apply(*cell.Workflow) }

type option func(*cell.Workflow)

func (o option) apply(w *cell.Workflow) { o(w) }

// Set overrides the parameter that target names as step.parameter or params.name. A string is read as --set reads it.
func Set(target string, value any) Option {
	return option(func(w *cell.Workflow) {
		text, ok := value.(string)
		if !ok {
			text = asYAML(target, value)
		}
		w.Set = append(w.Set, target+"="+text)
	})
}

// Measure lets real instruments be started, as --measure does.
func Measure() Option { return option(func(w *cell.Workflow) { w.Measure = true }) }

// AllowScripts lets the scripts and commands of an unpacked archive be started, as --allow-scripts does.
func AllowScripts() Option { return option(func(w *cell.Workflow) { w.AllowScripts = true }) }

// Cache names the cache's folder, as --cache does.
func Cache(folder string) Option { return option(func(w *cell.Workflow) { w.Cache = folder }) }

// Out names the folder for figures, metrics and the report, as --out does.
func Out(folder string) Option { return option(func(w *cell.Workflow) { w.Out = folder }) }

// Jobs limits the steps that run at once, as --jobs does.
func Jobs(n int) Option { return option(func(w *cell.Workflow) { w.Jobs = n }) }

// Backend names GoMLX's backend, as --backend does. A cell needs the line "%goflags -tags=" for "cuda".
func Backend(name string) Option { return option(func(w *cell.Workflow) { w.Backend = name }) }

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

func (s StepOption) apply(w *cell.Workflow) {
	definition := asYAML("step "+s.name, struct {
		Use   string              `json:"use"`
		In    map[string][]string `json:"in,omitempty"`
		With  map[string]any      `json:"with,omitempty"`
		Sweep map[string][]any    `json:"sweep,omitempty"`
	}{s.kind, s.in, s.with, s.sweep})
	w.Added = append(w.Added, cell.Step{Name: s.name, Definition: definition})
}

// asYAML writes JSON, which is YAML on one line.
func asYAML(about string, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		check(fmt.Errorf("%s: %w; give finite numbers, text, true, false or lists of those", about, err))
	}
	return string(text)
}
