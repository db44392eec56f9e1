package flow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// A step whose kind returns a [task.Chooser] holds a copy of the result that it chose, and its own
// beside that as a preview. So the steps after it have the keys that they would have after the chosen point.

// passing is a choosing kind as it serves a step whose candidates are of another kind.
func (k *kind) passing(candidates *kind) *kind {
	passing := *k
	passing.typedBy = candidates.typedBy
	passing.resultType = candidates.resultType
	passing.adaptedBy = candidates.adaptedBy
	if candidates.Placement == task.Attached {
		passing.Placement = task.Attached
	}
	return &passing
}

// ranked and offered give the wires of a choosing step: the points that it ranks,
// and those of which it passes one on. They are the kind's first input, and the last that is given.
func (k *kind) ranked(s *step) int {
	return slices.IndexFunc(s.inputs, func(w wire) bool { return w.input.text == k.inputs[0].Key })
}

func (k *kind) offered(s *step) int {
	for _, in := range slices.Backward(k.inputs) {
		if i := slices.IndexFunc(s.inputs, func(w wire) bool { return w.input.text == in.Key }); i >= 0 {
			return i
		}
	}
	return -1
}

// chooserOf is the kind of a choosing step. It is nil while the step's candidates are unknown, which is reported with its inputs.
func (c *checker) chooserOf(s *step, k *kind) *kind {
	if known, ok := c.fitted[s]; ok {
		return known
	}
	c.fitted[s] = nil // a cycle ends here
	if i := k.offered(s); i >= 0 && len(s.inputs[i].from) > 0 {
		if from := c.workflow.byName[s.inputs[i].from[0].text]; from != nil && c.kindOf(from) != nil {
			c.fitted[s] = k.passing(c.kindOf(from))
		}
	}
	return c.fitted[s]
}

// pair gives a choosing node one candidate for each point that it ranks: the one at that place in the sweep.
func (x *expander) pair(n *Node) {
	ranked, offered := n.kind.ranked(n.step), n.kind.offered(n.step)
	named := &n.step.inputs[offered].from[0]
	if ranked == offered {
		return
	}
	var candidates []*Node
	for _, point := range n.Links[ranked].From {
		matches := x.matching(point, named)
		if len(matches) > 1 {
			x.fail(n.step, named.place, "%q has an axis that %q lacks, so %s does not say which of its points to take; name a value, as in '%s'",
				named.text, point.Step, point.Name, matches[0].Name)
			return
		}
		candidates = append(candidates, matches[0])
	}
	n.Links[offered].From = candidates
}

// passOn adds the chosen result to a choosing step's own.
func (e *Engine) passOn(ctx context.Context, req request, index int, record *store.Record, own []hdf5.Dataset) ([]hdf5.Dataset, error) {
	candidates := req.node.Links[req.node.kind.offered(req.node.step)].From
	if index < 0 || index >= len(candidates) {
		return nil, fmt.Errorf("it chose point %d of %d", index, len(candidates))
	}
	chosen := req.inputs(candidates[index])
	datasets, err := chosen.Map(ctx)
	if isMissing(err) || errors.Is(err, hdf5.ErrDamaged) {
		return nil, setback{errors.Join(fmt.Errorf("input %s: %w; computing it again", candidates[index].Name, err), e.Store.Discard(chosen.Key))}
	}
	if i := slices.IndexFunc(datasets, record.IsPreview); i >= 0 && !chosen.IsPreview(datasets[i]) {
		return nil, fmt.Errorf("%s has a dataset %q, a name that this step needs for its own; rename it", candidates[index].Name, datasets[i].Name)
	}
	datasets = slices.DeleteFunc(datasets, record.IsPreview) // an earlier choice
	for _, output := range chosen.Outputs {
		kept := slices.ContainsFunc(datasets, func(d hdf5.Dataset) bool { return d.Name == output.Dataset })
		if kept && !slices.ContainsFunc(record.Outputs, func(o store.Output) bool { return o.Suffix == output.Suffix }) {
			record.Outputs = append(record.Outputs, output)
		}
	}
	record.Previews = slices.Compact(slices.Sorted(slices.Values(slices.Concat(record.Previews, chosen.Previews))))
	record.Metrics = append(record.Metrics, chosen.Metrics...)
	record.Warnings = append(record.Warnings, chosen.Warnings...)
	return append(datasets, own...), err
}
