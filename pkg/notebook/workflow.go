package notebook

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/report"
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
		r.project = w.open()
		r.update(true)
	}
	return r
}

// Show brings steps and their figures up to date, and shows them as [Results.Show] does.
func (w Workflow) Show(steps ...string) {
	r := &Results{project: w.open(), steps: slices.Clone(steps)}
	checkNamed(r.project.Graph, steps)
	for _, step := range steps {
		r.steps = append(r.steps, figuresOf(r.project.Graph, step)...)
	}
	r.update(false)
	r.Show(steps...)
}

// Status shows which of the named steps (with none, all) a run would compute, and why. It runs nothing.
func (w Workflow) Status(steps ...string) {
	forecasts, err := w.open().Status(context.Background(), steps...)
	check(err)
	t, cached := table{Header: []string{"step", "prospect", "why"}}, 0
	for _, f := range forecasts {
		if f.Prospect == flow.WouldReuse {
			cached++
		} else {
			t.add(f.Node.Name, report.Verdict(f), strings.Join(f.Why, "; "))
		}
	}
	t.Footer = fmt.Sprintf("%d of %d steps are cached.", cached, len(forecasts))
	t.show()
}

// Graph draws the named steps (with none, all) and those that they need, and marks what is cached.
func (w Workflow) Graph(steps ...string) {
	boxes, err := w.open().Outline(context.Background(), steps...)
	check(err)
	drawing, err := report.Graph(boxes)
	check(err)
	showPicture(drawing, "the graph of "+w.name)
}

func (w Workflow) open() *project.Project {
	var asked request
	for _, option := range w.options {
		option.apply(&asked)
	}
	source := project.Source{Workflow: flow.New(w.name, ".")}
	var err error
	if !w.empty {
		source, err = project.Load(w.name)
		check(err)
	}
	for _, step := range asked.steps {
		check(step.addTo(source.Workflow))
	}
	if !w.empty && len(asked.steps) > 0 {
		source.Name += "+" + asked.steps[0].name // for an output folder and a history apart from the original's
	}
	p, err := project.New(source, asked.Options)
	check(err)
	return p
}
