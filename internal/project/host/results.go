package host

import (
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/project"
)

// results are those of a run in which every step succeeded.
type results struct {
	project  *project.Project
	steps    []string // that were asked for
	outcomes []flow.Outcome
	byName   map[string][]flow.Outcome // of a step, and of each point of a sweep
	told     map[*flow.Node]bool       // whose warnings the cell has shown
}

func (r *results) keep(outcomes []flow.Outcome) {
	r.outcomes, r.byName = outcomes, map[string][]flow.Outcome{}
	for _, o := range outcomes {
		for _, name := range slices.Compact([]string{o.Node.Step, o.Node.Name}) {
			r.byName[name] = append(r.byName[name], o)
		}
	}
}

// find returns the outcome of a step, or of each of its points.
func (r *results) find(step string) []flow.Outcome {
	found := r.byName[step]
	if len(found) == 0 {
		_, err := r.project.Graph.Find(step)
		check(err)
		check(fmt.Errorf("step %s was no part of this run; name it in Run too", step))
	}
	return found
}

func (r *results) one(step string) flow.Outcome {
	found := r.find(step)
	if len(found) > 1 {
		check(fmt.Errorf("%s is a sweep of %d steps; name one, such as %q", step, len(found), found[0].Node.Name))
	}
	return found[0]
}

// read opens a step's result, which is computed again if it turns out to be damaged.
func read[Opened any](r *results, step string, open func(store.Result) (Opened, error)) Opened {
	result := r.one(step).Result
	opened, err := open(result)
	if errors.Is(err, hdf5.ErrDamaged) {
		table{Notes: []string{fmt.Sprintf("%s: %v; computing it again", step, err)}}.show()
		checkStep(step, r.project.Engine.Store.Discard(result.Key))
		r.update(false)
		opened, err = open(r.one(step).Result)
	}
	checkStep(step, err)
	return opened
}

func (r *results) open(step string) *hdf5.Sealed {
	return read(r, step, func(result store.Result) (*hdf5.Sealed, error) { return hdf5.OpenSealed(result.Path) })
}
