package notebook

import (
	"slices"

	"github.com/laseflow/laseflow/internal/kernel/cell"
)

// Workflow is a workflow with its options. Nothing is read or run until a method needs it.
type Workflow struct {
	name    string
	empty   bool
	options []Option
}

// Open is the workflow in a file, or the shipped one of that name.
func Open(workflow string, options ...Option) Workflow {
	return Workflow{name: workflow, options: options}
}

// New is a workflow that has only the steps among its options.
func New(name string, options ...Option) Workflow {
	return Workflow{name: name, empty: true, options: options}
}

// Run brings the whole of a workflow up to date. It is short for Open and [Workflow.Run].
func Run(workflow string, options ...Option) *Results { return Open(workflow, options...).Run() }

// With returns a copy that has further options.
func (w Workflow) With(options ...Option) Workflow {
	w.options = slices.Concat(w.options, options)
	return w
}

// Run brings the named steps (with none, all) up to date. It shows their progress, and then
// what ran and the metrics. An interrupt ends the cell, and the next run goes on from there.
// Where the results are kept in a variable, a later cell brings them up to date only if it uses them.
func (w Workflow) Run(steps ...string) *Results {
	r := &Results{workflow: w, steps: steps}
	if earlierDeclaration() == "" {
		r.update(cell.Run)
	}
	return r
}

// Show brings steps and their figures up to date, and shows them as [Results.Show] does.
func (w Workflow) Show(steps ...string) { w.ask(cell.RunAndShow, steps) }

// Status shows which of the named steps (with none, all) a run would compute, and why. It runs nothing.
func (w Workflow) Status(steps ...string) { w.ask(cell.Status, steps) }

// Graph draws the named steps (with none, all) and those that they need, and marks what is cached.
func (w Workflow) Graph(steps ...string) { w.ask(cell.Graph, steps) }

func (w Workflow) ask(verb cell.Verb, steps []string) cell.Reply {
	described := cell.Workflow{Name: w.name, IsEmpty: w.empty}
	for _, option := range w.options {
		option.apply(&described)
	}
	return ask(cell.Call{Verb: verb, Workflow: described, Steps: steps})
}
