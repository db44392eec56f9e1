package flow

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/code"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/internal/phrase"
)

// Prospect is what a run would do with a step.
type Prospect string

// The prospects of a step.
const (
	WouldReuse Prospect = "cached"
	WouldRun   Prospect = "would-run"
	Waits      Prospect = "waits" // its key depends on a result that is not there yet
)

// Forecast is what a run would do with one step, and why.
type Forecast struct {
	Node     *Node
	Prospect Prospect
	Result   store.Result // for WouldRun, only its Key
	Pinned   bool
	Fired    bool // the result is a design that is kept with the measurements
	Why      []string
}

// Status says what Run would do with the same arguments. It runs nothing, and changes no result.
func (e *Engine) Status(ctx context.Context, g *Graph, id string) ([]Forecast, error) {
	if err := e.prepare(g); err != nil {
		return nil, err
	}
	usage := e.Store.Usage(id)
	earlier := []map[string]store.Key{usage.Written, usage.Overridden, g.Pins.keys()}
	return e.foresee(ctx, g, func(req request, waiting bool) []string { return e.explain(ctx, g, req, waiting, earlier) })
}

// Survey is Status without the reasons. It goes as far as it can: a step whose file is missing would run.
func (e *Engine) Survey(ctx context.Context, g *Graph) ([]Forecast, error) {
	return e.foresee(ctx, g, func(request, bool) []string { return nil })
}

func (e *Engine) foresee(ctx context.Context, g *Graph, explain func(req request, waiting bool) []string) ([]Forecast, error) {
	e.probers.Clear()
	byIndex := make([]Forecast, len(g.all))
	forecasts := make([]Forecast, len(g.Nodes))
	for i, n := range g.Nodes {
		var awaited []string
		for from := range n.sources {
			if byIndex[from.index].Prospect != WouldReuse {
				awaited = append(awaited, from.Name)
			}
		}
		req, unreadable := e.ask(ctx, g, n, func(from *Node) store.Result { return byIndex[from.index].Result })
		f := Forecast{Node: n, Prospect: WouldReuse}
		var err error
		if len(awaited) > 0 {
			f.Prospect, f.Why = Waits, append(explain(req, true), "waits on "+phrase.List(slices.Compact(awaited), 4))
		} else if f.Result, f.Pinned = e.pinned(ctx, g, req); !f.Pinned {
			f.Result, f.Fired = e.firedInstead(ctx, g, req)
			if !f.Fired {
				f.Result, err = e.Store.Get(req.key)
			}
			if err != nil || unreadable != nil {
				f.Prospect, f.Result = WouldRun, store.Result{Record: store.Record{Key: req.key}}
			}
		}
		switch {
		case f.Prospect != WouldRun:
		case unreadable != nil:
			f.Why = []string{unreadable.Error()}
		case errors.Is(err, hdf5.ErrDamaged):
			f.Why = []string{err.Error()}
		case !isMissing(err):
			return nil, err
		case e.Store.HasCheckpoint(req.key):
			f.Why = append(explain(req, false), "resumes from its checkpoint")
		default:
			f.Why = explain(req, false)
		}
		byIndex[n.index], forecasts[i] = f, f
	}
	return forecasts, ctx.Err()
}

// explain compares a request with the nearest of the results that the step last had.
func (e *Engine) explain(ctx context.Context, g *Graph, req request, waiting bool, earlier []map[string]store.Key) []string {
	var reasons []string
	known := false
	name := req.node.Name
	for _, results := range earlier {
		key, ok := results[name]
		if !ok {
			continue
		}
		last, err := e.Store.Get(key)
		if isMissing(err) && g.Pins != nil {
			last, err = e.Store.GetFrom(g.Pins.Dir, key)
		}
		if err != nil {
			if !known && !waiting {
				reasons = []string{"its last result is no longer in the cache"}
			}
			continue
		}
		found := append(differences(last, req, waiting), e.changedUses(ctx, g, last)...)
		if doubts := uses.States(last.Recipe.Uses).Doubts(); len(found) == 0 && len(doubts) > 0 {
			found = []string{"it runs every time, since " + doubts[0]}
		}
		if !known || len(found) < len(reasons) {
			reasons, known = found, true
		}
	}
	if len(reasons) == 0 && !waiting {
		return []string{"not run before"}
	}
	return reasons
}

// differences says how a request differs from an earlier result's, leaving out inputs that are not known yet.
func differences(last store.Result, req request, waiting bool) []string {
	asked := store.Record{Recipe: req.recipe, Made: store.Making{Files: map[string]string{}}}
	for _, r := range req.readings {
		asked.Made.Files[r.param.Key] = r.path.Written
	}
	if waiting {
		return Changes(last.Record, asked)
	}
	return append(Changes(last.Record, asked), InputChanges(last.Recipe, req.recipe)...)
}

// Changes says in words how two results differ in their kind, parameters, files, code and measurements.
func Changes(before, after store.Record) []string {
	was, is := before.Recipe, after.Recipe
	if was.Kind != is.Kind {
		return []string{fmt.Sprintf("kind %s → %s", was.Kind, is.Kind)}
	}
	var reasons []string
	for _, name := range changed(was.Params, is.Params) {
		then, had := was.Params[name]
		now, has := is.Params[name]
		pathThen, pathNow := before.Made.Files[name], after.Made.Files[name]
		switch {
		case !had || !has: // the kind has gained or lost it, which its code shows
		case pathThen != pathNow:
			reasons = append(reasons, fmt.Sprintf("%s %q → %q", name, pathThen, pathNow))
		case pathNow != "":
			reasons = append(reasons, fmt.Sprintf("%s: %s changed", name, pathNow))
		default:
			reasons = append(reasons, fmt.Sprintf("%s %s → %s", name, then, now))
		}
	}
	parts := changed(was.Code, is.Code)
	switch why := code.Identity(is.Code).RunsEveryTime(); {
	case why != "":
		reasons = append(reasons, "it runs every time, since "+why)
	case slices.Contains(parts, code.Executable):
		reasons = append(reasons, "code changed in "+code.Executable+", which stands in where source is missing or does not show all")
	case len(parts) > 0:
		reasons = append(reasons, "code changed in "+strings.Join(parts, ", "))
	}
	if folders := changed(was.Records, is.Records); len(is.Records) > 0 && len(folders) > 0 {
		reasons = append(reasons, "the record changed or is gone: "+phrase.List(folders, 3))
	}
	return reasons
}

// InputChanges names the inputs that differ between two recipes of one kind.
func InputChanges(was, is store.Recipe) []string {
	if was.Kind != is.Kind {
		return nil
	}
	same := func(a, b store.Input) bool { return a.Digest == b.Digest && a.At == b.At && a.Simulated == b.Simulated }
	names := slices.AppendSeq(slices.Collect(maps.Keys(was.Inputs)), maps.Keys(is.Inputs))
	slices.Sort(names)
	var reasons []string
	for _, name := range slices.Compact(names) {
		if !slices.EqualFunc(was.Inputs[name], is.Inputs[name], same) {
			reasons = append(reasons, fmt.Sprintf("input %s changed", name))
		}
	}
	return reasons
}

// changed lists the keys whose values differ, or that only one of the maps has.
func changed(was, is map[string]string) []string {
	all := maps.Clone(was)
	if all == nil {
		all = map[string]string{}
	}
	maps.Copy(all, is)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(key string) bool { return was[key] == is[key] })
}

// Recompute runs a cached step afresh, stores nothing, and fails if another result comes out.
// Results gives the result of the step itself, and of each of its inputs.
func (e *Engine) Recompute(ctx context.Context, g *Graph, n *Node, results func(*Node) store.Result) error {
	req, err := e.ask(ctx, g, n, results)
	if err := errors.Join(err, e.mayRun(g, n)); err != nil {
		return err
	}
	cached := results(n)
	req.key = cached.Key // a pinned figure carries the key that it was made under
	ctx, closeSpace := e.spaceFor(ctx, n.kind)
	defer closeSpace()
	_, datasets, err := e.execute(ctx, g, req, false)
	if err != nil {
		return err
	}
	held := cached.Digest
	if n.kind.runsProgram() { // its log and its files may hold the time
		held = cached.InputDigest()
		datasets = slices.DeleteFunc(datasets, cached.IsPreview)
	}
	if digest := store.DigestOf(datasets); digest != held {
		return fmt.Errorf("it gave %s, but the cache holds %s, made by %s on backend %s", digest.Short(), held.Short(), cached.Made.Build, cached.Made.Backend)
	}
	return nil
}
