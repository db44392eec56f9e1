package flow

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/engine/uses"
)

// A program's result rests on all that the program used, so the states of those things are in its key.
// As with measured records, the store notes their names, and the next request looks at them again.

// prober returns the one that this run of a workflow shares.
func (e *Engine) prober(g *Graph) *uses.Prober {
	type place struct {
		store *store.Store
		dir   string
	}
	prober, ok := e.probers.Load(place{e.Store, g.Workflow.Dir})
	if !ok {
		prober, _ = e.probers.LoadOrStore(place{e.Store, g.Workflow.Dir}, uses.NewProber(e.Store, g.Workflow.Dir))
	}
	return prober.(*uses.Prober)
}

// consult completes a request with the present states of what its program used before. Of the
// lists of uses that were noted, it takes one that leads to a result, or else the newest.
func (e *Engine) consult(ctx context.Context, g *Graph, req *request) {
	tried := req.recipe
	for i, names := range e.Store.Consulted(req.recipe, "") {
		tried.Uses = e.prober(g).States(ctx, names)
		key := tried.Key()
		found := e.Store.Has(key)
		if i == 0 || found {
			req.recipe, req.key = tried, key
		}
		if found {
			return
		}
	}
}

// Uses implements dynamic.Host.
func (c *stepContext) Uses() *uses.Tracker { return c.tracker }

// LogFile implements dynamic.Host.
func (c *stepContext) LogFile() string { return c.engine.Store.LogPath(c.recipe.Asked()) }

// Workshop implements dynamic.Host.
func (c *stepContext) Workshop() string {
	return c.engine.Store.Workshop(store.Recipe{Kind: c.recipe.Kind, Code: c.recipe.Code}.Key())
}

// restOnUses puts what a step's program has used into its recipe.
func (c *stepContext) restOnUses(record *store.Record) error {
	states, err := c.tracker.Finish(c)
	if err != nil && c.Err() == nil {
		return setback{err}
	}
	for _, doubt := range states.Doubts() {
		c.engine.notice(c.node, "it runs every time, since %s", doubt)
	}
	record.Recipe.Uses = states
	return err
}

// noteUses lets later requests, and collection, find the key under which a program's result is stored.
func (r *run) noteUses(recipe store.Recipe) error {
	r.journal.Need(recipe.Key())
	return r.Store.NoteConsulted(recipe, "", uses.States(recipe.Uses).Names())
}

// changedUses says which of the things that a result's program used are not as they were.
func (e *Engine) changedUses(ctx context.Context, g *Graph, last store.Result) []string {
	const mostNamed = 8
	used := uses.States(last.Recipe.Uses)
	changes := used.Changes(e.prober(g).States(ctx, used.Names()))
	if len(changes) > mostNamed {
		return append(changes[:mostNamed], "and more")
	}
	return changes
}

// edited reports whether something in the workflow's folder is not as a program found it. That is all that
// counts for a result which answers on any machine. A file that is gone is taken to be the one that was used.
func (e *Engine) edited(ctx context.Context, g *Graph, found uses.States) bool {
	found = found.Local()
	now := e.prober(g).States(ctx, found.Names())
	return slices.ContainsFunc(found.Names(), func(name string) bool { return found[name] != now[name] && !now.IsAbsent(name) })
}

// ownFiles lists the contents of the files in the workflow's folder that a result's program read.
func ownFiles(recipe store.Recipe) []string {
	return slices.Sorted(maps.Values(uses.States(recipe.Uses).Local().Only(uses.File)))
}

var errUntrusted = errors.New("it has no pinned result as it now stands, and would start a program from the folder of an unpacked archive. " +
	"Read that program, and if you trust it, run again with --allow-scripts")

// mayRun refuses to start a program of an unpacked archive, unless the reader has asked for that.
func (e *Engine) mayRun(g *Graph, n *Node) error {
	if !n.kind.runsProgram() || e.AllowScripts {
		return nil
	}
	if g.Pins != nil {
		return errUntrusted
	}
	for s := n.step.scope; s != nil; s = s.outer {
		start, rest := locate(g.Workflow.Dir, s.folder)
		if isUnpacked(filepath.Join(start, rest)) {
			return errUntrusted
		}
	}
	return nil
}

// isUnpacked reports whether a folder lies in an unpacked archive, as it is named or where its links lead.
func isUnpacked(folder string) bool {
	named, _ := filepath.Abs(folder)
	resolved, err := filepath.EvalSymlinks(named)
	return liesUnderPins(named) || err == nil && resolved != named && liesUnderPins(resolved)
}

// liesUnderPins reports whether a folder, or one above it, has any workflow's pins. A copy of
// that workflow and the blocks that it includes have none of their own, but name the same programs.
func liesUnderPins(folder string) bool {
	listings, _ := fs.Glob(os.DirFS(folder), path.Join(PinsDir("*"), PinsFile)) // the pattern is sound
	above := filepath.Dir(folder)
	return len(listings) > 0 || above != folder && liesUnderPins(above)
}
