package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/store"
)

// Executor has steps computed by other processes that share the store, through [Engine.Work].
type Executor interface {
	// Compute returns once the job's result is in the store, or cannot be had. It may
	// pass events of the step to tell. It is called for many steps at once.
	Compute(ctx context.Context, n *Node, job Job, resources Resources, tell func(Event)) error
}

// Job is a step whose inputs are in the store, in a form that can be sent as JSON.
type Job struct {
	Index  int          `json:"index"` // among the nodes of the whole graph
	Name   string       `json:"name"`
	Recipe store.Recipe `json:"recipe"`
}

// delegate is compute by way of the executor, for a step that may leave this machine.
func (r *run) delegate(ctx context.Context, req request, o *Outcome) error {
	n, resources := req.node, r.graph.resources(req.node)
	if resources.Local {
		return r.compute(ctx, req, o)
	}
	r.Store.Unforward(req.key)
	err := r.Executor.Compute(ctx, n, Job{n.index, n.Name, req.recipe}, resources, r.tell)
	if err != nil {
		return err
	}
	r.answers <- struct{}{}
	o.Result, err = r.Store.Answer(req.key)
	<-r.answers
	r.journal.Need(o.Result.Key)
	o.Status, o.Seconds = Ran, o.Result.Made.Seconds
	return err
}

// Work computes a job that an engine made of the same workflow, which the store knows by id.
// It refuses the job unless this program's code and this machine's files give it the same key.
func (e *Engine) Work(ctx context.Context, g *Graph, id string, job Job) error {
	if job.Index >= len(g.all) || g.all[job.Index].Name != job.Name {
		return errors.New("the worker refuses it, since its code differs from the submitter's and reads the workflow differently; run again")
	}
	n, key := g.all[job.Index], job.Recipe.Key()
	journal, err := e.Store.Begin(id, g.Workflow.overrides) // the submitter may be dead
	if err != nil {
		return err
	}
	defer journal.Drop()
	journal.Need(key)
	journal.Sync()
	e.Store.Refresh()
	inputs, err := e.fetch(g, n, job.Recipe)
	if err != nil {
		return err
	}
	req, err := e.ask(ctx, g, n, func(from *Node) store.Result { return inputs[from] })
	if err != nil {
		return err
	}
	if req.recipe.Asked() != job.Recipe.Asked() {
		return refusal(job, req)
	}
	alone := run{Engine: e, graph: g, journal: journal, computes: make(chan struct{}, 1)}
	var done Outcome
	if err := alone.compute(ctx, req, &done); err != nil || done.Result.Key == key {
		return err
	}
	return e.Store.Forward(key, done.Result.Key) // what its program used was not known when it was sent
}

// fetch finds the results that a recipe names, among the pinned ones and in the store.
func (e *Engine) fetch(g *Graph, n *Node, recipe store.Recipe) (map[*Node]store.Result, error) {
	results := map[*Node]store.Result{}
	for _, link := range n.Links {
		named := recipe.Inputs[link.Input]
		for i, input := range named[:min(len(named), len(link.From))] {
			result, err := e.Store.Get(input.Key)
			if result.InputDigest() != input.Digest && g.Pins != nil {
				result, err = e.Store.GetFrom(g.Pins.Dir, input.Key)
			}
			if result.InputDigest() != input.Digest && link.From[i].designs() {
				result, err = g.firedWithDigest(input.Digest)
			}
			if err != nil {
				return nil, setback{fmt.Errorf("the worker cannot read the input %s: %w", link.From[i].Name, err)}
			}
			results[link.From[i]] = result
		}
	}
	return results, nil
}

// refusal says why a worker's key is not the job's. Files and inputs can be asked for
// again as they are now; the submitter's code cannot.
func refusal(job Job, req request) error {
	if parts := changed(job.Recipe.Code, req.recipe.Code); len(parts) > 0 {
		return fmt.Errorf("the worker refuses it, since its code differs from the submitter's in %s; if the program was rebuilt, run again", strings.Join(parts, ", "))
	}
	what := "a parameter or an input"
	if i := slices.IndexFunc(req.readings, func(r reading) bool { return job.Recipe.Params[r.param.Key] != req.node.kind.keyOf(r) }); i >= 0 {
		what = req.readings[i].path.Written
	}
	return setback{fmt.Errorf("the worker refuses it, since %s changed after it was submitted", what)}
}
