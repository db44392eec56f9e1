package flow

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"reflect"
	"sync"
	"time"

	"github.com/laseflow/laseflow/internal/engine/code"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// Engine runs graphs against a store.
type Engine struct {
	Store           *store.Store
	Jobs            int           // steps at once; 0 means one for each core
	Backend         string        // steps are told it, and it is noted with their results
	Measure         bool          // real instruments may be started
	AllowScripts    bool          // so may the programs that came with an archive
	Build           string        // this program's version, for provenance
	CheckpointEvery time.Duration // 0 means every three seconds
	Observe         func(Event)   // called one event at a time; may be nil
	Executor        Executor      // nil computes every step in this process

	observing  sync.Mutex
	identities sync.Map // of codeQuestion to func() (code.Identity, error)
	probers    sync.Map // of a store and a folder to *uses.Prober
}

// Event is news of one step during a run.
type Event struct {
	Node        *Node
	Type        EventType
	Done, Total int      // for Advanced
	Loss        float64  // for Trained
	Text        string   // for Noticed, Firing and Shown
	Outcome     *Outcome // for Ended
}

// EventType says which fields of an Event are set.
type EventType int

// What can happen to a step.
const (
	Started  EventType = iota // it is being computed
	Advanced                  // it reports its progress
	Trained                   // it reports a loss
	Noticed                   // the user should know something
	Ended
	Firing // it adds shots to the record in a folder
	Shown  // there is a new view of those shots, in HTML
)

func (e *Engine) tell(event Event) {
	if e.Observe != nil {
		e.observing.Lock()
		defer e.observing.Unlock()
		e.Observe(event)
	}
}

func (e *Engine) notice(n *Node, format string, args ...any) {
	e.tell(Event{Node: n, Type: Noticed, Text: fmt.Sprintf(format, args...)})
}

// Show gives the observer a view of the shots that a step is firing.
func (e *Engine) Show(n *Node, html string) { e.tell(Event{Node: n, Type: Shown, Text: html}) }

// Notice tells the observer something that concerns no one step.
func (e *Engine) Notice(text string) { e.tell(Event{Type: Noticed, Text: text}) }

// ClearDamaged removes a result from the store if err, which came from reading it, says that it is damaged. It passes err on.
func (e *Engine) ClearDamaged(result store.Result, err error) error {
	if !errors.Is(err, hdf5.ErrDamaged) {
		return err
	}
	e.Notice(err.Error())
	return errors.Join(err, e.Store.Discard(result.Key))
}

// codeQuestion asks for the code of a kind's function, or only for the methods of its result, or for its adapter.
type codeQuestion struct {
	kind    *kind
	methods bool
	adapter bool
}

func (e *Engine) identify(q codeQuestion) (code.Identity, error) {
	answer, _ := e.identities.LoadOrStore(q, sync.OnceValues(func() (code.Identity, error) {
		if q.adapter {
			return library.Func(q.kind.Adapter, q.kind.Source, e.Store.Memo)
		}
		if q.methods {
			return library.Type(q.kind.Func, q.kind.Source, e.Store.Memo)
		}
		return library.Func(q.kind.Func, q.kind.Source, e.Store.Memo)
	}))
	return answer.(func() (code.Identity, error))()
}

// code identifies what a node runs: its kind's function and, where an input is an
// interface, the methods of the type behind it or its adapter, which no source of the kind names.
func (e *Engine) code(n *Node) (code.Identity, error) {
	identity, err := e.identify(codeQuestion{kind: n.kind.declared})
	for _, link := range n.Links {
		if err != nil || n.kind.input(link.Input).takes.Kind() != reflect.Interface {
			continue
		}
		identity = maps.Clone(identity)
		for i, from := range link.From {
			if i > 0 && from.kind == link.From[i-1].kind {
				continue
			}
			behind := codeQuestion{kind: from.kind.typedBy, methods: true}
			if n.kind.input(link.Input).adapts(from.kind) {
				behind = codeQuestion{kind: from.kind.adaptedBy, adapter: true}
			}
			methods, err := e.identify(behind)
			if err != nil {
				return nil, err
			}
			for part, sum := range methods {
				if identity[part] != sum {
					identity[part] += sum
				}
			}
		}
	}
	return identity, err
}

// prepare refuses, before anything runs, a kind whose code cannot be cached and a file that is not there.
func (e *Engine) prepare(g *Graph) error {
	var problems Problems
	for _, n := range g.Nodes {
		if _, err := e.code(n); err != nil {
			problems.add(n.step.use.place, "%skind %q cannot be cached: %v", n.step.about(), n.Use, err)
		}
		var missing Problems
		if _, err := g.Files(n); errors.As(err, &missing) && !g.Pins.mayCover(n) {
			for _, m := range missing {
				problems.add(m.Place, "%s", m.Text)
			}
		}
	}
	return problems.orNil()
}

// request is a node whose inputs are known.
type request struct {
	node     *Node
	inputs   func(*Node) store.Result
	readings []reading
	recipe   store.Recipe
	key      store.Key
}

// ask makes a node's recipe. If its files cannot be read it returns the recipe without them, and the error.
func (e *Engine) ask(ctx context.Context, g *Graph, n *Node, inputs func(*Node) store.Result) (request, error) {
	r := request{node: n, inputs: inputs, recipe: store.Recipe{Kind: n.Use, Params: n.values, Inputs: map[string][]store.Input{}}}
	for _, link := range n.Links {
		in := n.kind.input(link.Input)
		for _, from := range link.From {
			input := store.Input{Digest: inputs(from).InputDigest(), Simulated: inputs(from).Simulated, Key: inputs(from).Key}
			if in.takesAny() {
				input.At = in.placeOf(from) + fmt.Sprint(metricNames(inputs(from).Record))
			}
			if n.kind.chooses { // it copies the previews too
				input.At += inputs(from).Digest.String()
			}
			r.recipe.Inputs[link.Input] = append(r.recipe.Inputs[link.Input], input)
		}
	}
	identity, err := e.code(n)
	r.recipe.Code = store.Code(identity)
	if err != nil {
		return r, err
	}
	if r.readings, err = e.read(ctx, g, n); len(r.readings) > 0 {
		r.recipe.Params = maps.Clone(n.values)
		for _, file := range r.readings {
			r.recipe.Params[file.param.Key] = n.kind.keyOf(file)
		}
	}
	if n.measures() {
		r.recipe.Records = e.lastRecords(ctx, g, r.recipe)
	}
	r.key = r.recipe.Key()
	if n.kind.runsProgram() {
		e.consult(ctx, g, &r)
	}
	return r, err
}

// placeOf is what a step is told of where an input lies in a sweep.
func (in *input) placeOf(from *Node) string {
	switch {
	case in.takes == pointType:
		return label(from.At)
	case in.gathers:
		return "gathered" + label(from.At)
	}
	return ""
}

// keyOf stands for a file parameter in a key. A script's place counts, since it finds its modules from there.
func (k *kind) keyOf(file reading) string {
	if k.runsProgram() {
		return file.content() + " at " + filepath.Clean(file.path.Written)
	}
	return file.content()
}

// metricNames go into the key of a step that is given metrics: a digest does not say which datasets those are.
func metricNames(record store.Record) []string {
	names := make([]string, len(record.Metrics))
	for i, m := range record.Metrics {
		names[i] = m.Name
	}
	return names
}

func isMissing(err error) bool { return errors.Is(err, fs.ErrNotExist) }
