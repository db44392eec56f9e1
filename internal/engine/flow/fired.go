package flow

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/laseflow/laseflow"
	"github.com/laseflow/laseflow/internal/atomicfile"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// A design comes out of a search, so another release or processor finds other patterns, for which
// there are no shots. A design that was fired is therefore kept among the measurements, under its
// plan: a hash of all that the workflow says of it, without laseflow's code. It answers for its
// step while that plan stands.

// FiredFolder holds fired designs, in a record's folder or beside those.
const FiredFolder = "fired"

// FiredDesigns lists the files of the designs that are kept beside a workflow.
func (g *Graph) FiredDesigns() []string {
	files := hdf5Files(filepath.Join(g.measurements(), FiredFolder))
	records, _ := os.ReadDir(g.measurements()) // what cannot be listed holds none
	for _, record := range records {
		files = append(files, hdf5Files(filepath.Join(g.measurements(), record.Name(), FiredFolder))...)
	}
	return files
}

func (n *Node) designs() bool {
	return n.kind.Kept || n.kind.resultType.Implements(reflect.TypeFor[task.Fireable]())
}

// tries reports whether a node fires the designs that it is given, or is given their shots.
func (n *Node) tries() bool {
	for from := range n.sources {
		if from.kind.resultType.Implements(reflect.TypeFor[task.Evidence]()) {
			return true
		}
	}
	return n.measures()
}

// planner works out plans from the results that a request's node comes from.
type planner struct {
	results func(*Node) store.Result
	known   map[*Node]string
}

// planOf is the plan of a node with the given recipe. The node's own records are no part of it.
func planOf(n *Node, recipe store.Recipe, results func(*Node) store.Result) string {
	return planner{results, map[*Node]string{}}.plan(n, recipe)
}

func (p planner) plan(n *Node, recipe store.Recipe) string {
	said := store.Recipe{Kind: n.Use, Code: n.kind.usersCode(recipe), Params: map[string]string{}, Inputs: map[string][]store.Input{}}
	for name := range n.settings {
		said.Params[name] = recipe.Params[name]
	}
	for _, link := range n.Links {
		for _, from := range link.From {
			said.Inputs[link.Input] = append(said.Inputs[link.Input], store.Input{At: p.input(from)})
		}
	}
	return said.Key().String()
}

// input is a node's plan with the content of its records, whatever their folders are called, and of its program's own files.
func (p planner) input(n *Node) string {
	if p.known[n] == "" {
		recipe := p.results(n).Recipe
		p.known[n] = p.plan(n, recipe) + strings.Join(append(slices.Sorted(maps.Values(recipe.Records)), ownFiles(recipe)...), "")
	}
	return p.known[n]
}

// usersCode is the part of a recipe's code that the user wrote. An edit to that is an edit to the workflow.
func (k *kind) usersCode(recipe store.Recipe) map[string]string {
	if k.isBuiltIn() {
		return nil
	}
	code := maps.Clone(recipe.Code)
	maps.DeleteFunc(code, func(part, _ string) bool {
		return part == "Go" || part == "libraries" || part == laseflow.Module || strings.HasPrefix(part, "pkg/") || strings.HasPrefix(part, "internal/")
	})
	return code
}

// fired returns the kept design that answers a request, if there is a sound one whose own records are still there.
func (e *Engine) fired(ctx context.Context, g *Graph, req request) (store.Result, bool) {
	if !req.node.designs() {
		return store.Result{}, false
	}
	files := g.FiredDesigns()
	if len(files) == 0 {
		return store.Result{}, false
	}
	name := planOf(req.node, req.recipe, req.inputs) + ".h5"
	for _, file := range files {
		if filepath.Base(file) != name {
			continue
		}
		kept, err := store.ReadFile(file)
		if err == nil {
			err = kept.Check()
		}
		if err != nil {
			e.notice(req.node, "its fired design cannot be used: %v; restore it from a backup", err)
		} else if e.holdsRecords(ctx, g, kept.Recipe.Records) && !e.edited(ctx, g, kept.Recipe.Uses) {
			return kept, true
		}
	}
	return store.Result{}, false
}

// firedInstead returns a request's fired design, unless the cache holds the very same.
func (e *Engine) firedInstead(ctx context.Context, g *Graph, req request) (store.Result, bool) {
	kept, ok := e.fired(ctx, g, req)
	if !ok {
		return kept, false
	}
	cached, err := e.Store.Get(req.key)
	return kept, err != nil || cached.Digest != kept.Digest
}

// holdsRecords reports whether the workflow's folder has each record, under its name or another.
func (e *Engine) holdsRecords(ctx context.Context, g *Graph, records map[string]string) bool {
	for name, content := range records {
		if e.recordContent(ctx, g, name) == content {
			continue
		}
		folders, _ := os.ReadDir(g.measurements()) // what cannot be listed is not there
		if !slices.ContainsFunc(folders, func(f os.DirEntry) bool { return e.recordContent(ctx, g, f.Name()) == content }) {
			return false
		}
	}
	return true
}

// keepTried keeps the designs that a step was given, with the named record or, for "", beside the records.
func (e *Engine) keepTried(ctx context.Context, g *Graph, req request, record string) {
	for from := range req.node.sources {
		if from.designs() {
			e.keep(ctx, g, request{node: from, recipe: req.inputs(from).Recipe, inputs: req.inputs}, req.inputs(from), record)
		}
	}
}

// keep copies a design among the measurements, unless one already answers its request.
func (e *Engine) keep(ctx context.Context, g *Graph, req request, design store.Result, record string) {
	if _, ok := e.fired(ctx, g, req); ok {
		return
	}
	folder := filepath.Join(g.measurements(), record, FiredFolder)
	content, err := os.ReadFile(design.Path)
	if err == nil {
		err = os.MkdirAll(folder, 0o777)
	}
	if err == nil {
		err = atomicfile.Replace(filepath.Join(folder, planOf(req.node, req.recipe, req.inputs)+".h5"), content)
	}
	if err != nil {
		e.notice(req.node, "its design was fired, but only the cache holds it: %v", err)
	}
}

// keepFired keeps the designs that a finished step has tried, and the one that it has found by measuring.
func (r *run) keepFired(ctx context.Context, req request, result store.Result) {
	measured, newest := result.Made.Measured, ""
	for name, began := range measured {
		if began.After(measured[newest]) {
			newest = name
		}
	}
	if newest != "" || req.node.tries() && !req.node.measures() {
		r.keepTried(ctx, r.graph, req, newest)
	}
	if newest != "" && req.node.designs() {
		r.keep(ctx, r.graph, req, result, newest)
	}
}

// sayFired tells the user that a step was not computed, and how to have it so.
func (r *run) sayFired(n *Node, design store.Result) {
	if n.kind.Kept {
		r.notice(n, "these are the shots that were chosen and taken on %s by %s", design.Made.Time.Local().Format("2006-01-02"), design.Made.Build)
		return
	}
	r.notice(n, "this is the design that was fired, made on %s by %s. To design afresh, move %s away",
		design.Made.Time.Local().Format("2006-01-02"), design.Made.Build, design.Path)
}

// firedWithDigest finds a kept design for a worker.
func (g *Graph) firedWithDigest(digest store.Digest) (store.Result, error) {
	for _, file := range g.FiredDesigns() {
		if kept, err := store.ReadFile(file); err == nil && kept.InputDigest() == digest {
			return kept, nil
		}
	}
	return store.Result{}, fmt.Errorf("no result has the digest %s: %w", digest.Short(), os.ErrNotExist)
}
