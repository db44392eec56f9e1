package flow

import (
	"context"
	"maps"

	"github.com/laseflow/laseflow/internal/engine/store"
)

// adopt keeps a design that release 0.1.0 fired. That release left it in the cache alone, so the
// cache must show that it was tried, and that it was made from the workflow as it stands now.
func (r *run) adopt(ctx context.Context, req request) {
	if !req.node.designs() {
		return
	}
	for _, keys := range []map[string]store.Key{r.usage.Written, r.usage.Overridden} {
		last := lastRun{run: r, keys: keys, agreed: map[*Node]store.Key{}}
		if design, ok := last.tried(req.node); ok && last.agrees(req.node, req.recipe, design) {
			r.keep(ctx, r.graph, req, design, "")
			return
		}
	}
}

// lastRun is the results that a workflow's steps last had.
type lastRun struct {
	*run
	keys   map[string]store.Key
	agreed map[*Node]store.Key
}

// released returns a node's last result, if that is of other code and names no record.
func (l lastRun) released(n *Node) (store.Result, bool) {
	result, err := l.Store.Get(l.keys[n.Name])
	if err != nil || len(result.Recipe.Records) > 0 {
		return result, false
	}
	code, err := l.code(n)
	return result, err == nil && !maps.Equal(result.Recipe.Code, code)
}

// tried returns the design of a node that was itself measured, or that a later step tried.
func (l lastRun) tried(design *Node) (store.Result, bool) {
	if design.measures() {
		return l.released(design)
	}
	for _, n := range l.graph.all[design.index:] {
		for _, link := range n.Links {
			if len(link.From) != 1 || link.From[0] != design || !n.tries() {
				continue
			}
			if trial, ok := l.released(n); ok && len(trial.Recipe.Inputs[link.Input]) == 1 {
				return l.source(design, trial.Recipe.Inputs[link.Input][0])
			}
		}
	}
	return store.Result{}, false
}

// source finds the result of a node that was an input.
func (l lastRun) source(n *Node, input store.Input) (store.Result, bool) {
	for _, key := range []store.Key{l.keys[n.Name], input.Key} {
		if result, err := l.Store.Get(key); err == nil && result.Digest == input.Digest {
			return result, true
		}
	}
	return store.Result{}, false
}

// agrees reports whether an old result and all that it came from were asked for as they are now, code aside.
func (l lastRun) agrees(n *Node, now store.Recipe, old store.Result) bool {
	if l.agreed[n] == old.Key {
		return true
	}
	if old.Recipe.Kind != now.Kind || len(old.Recipe.Inputs) != len(now.Inputs) {
		return false
	}
	if !maps.Equal(n.kind.usersCode(old.Recipe), n.kind.usersCode(now)) {
		return false
	}
	for name, value := range now.Params {
		was, existed := old.Recipe.Params[name]
		if was != value && (existed || n.settings[name] != nil) {
			return false
		}
	}
	for _, link := range n.Links {
		if len(old.Recipe.Inputs[link.Input]) != len(link.From) {
			return false
		}
		for i, from := range link.From {
			source, ok := l.source(from, old.Recipe.Inputs[link.Input][i])
			present := l.states[from.index].Result
			if !ok || measuredSince(present, source) || !l.agrees(from, present.Recipe, source) {
				return false
			}
		}
	}
	l.agreed[n] = old.Key
	return true
}

// measuredSince reports whether a result rests on a record that is younger than an old result.
func measuredSince(result, old store.Result) bool {
	for _, began := range result.Made.Measured {
		if began.After(old.Made.Time) {
			return true
		}
	}
	return false
}
