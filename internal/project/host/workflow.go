package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/report"
)

// runAndShow brings steps and their figures up to date, and shows them.
func runAndShow(w cell.Workflow, steps []string) {
	r := &results{project: open(w), steps: slices.Clone(steps)}
	checkNamed(r.project.Graph, steps)
	for _, step := range steps {
		r.steps = append(r.steps, figuresOf(r.project.Graph, step)...)
	}
	r.update(false)
	r.show(steps)
}

func showStatus(w cell.Workflow, steps []string) {
	forecasts, err := open(w).Status(context.Background(), steps...)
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

func showGraph(w cell.Workflow, steps []string) {
	boxes, err := open(w).Outline(context.Background(), steps...)
	check(err)
	drawing, err := report.Graph(boxes)
	check(err)
	showPicture(drawing, "the graph of "+w.Name)
}

func open(w cell.Workflow) *project.Project {
	source := project.Source{Workflow: flow.New(w.Name, ".")}
	var err error
	if !w.IsEmpty {
		source, err = project.Load(w.Name)
		check(err)
	}
	for _, step := range w.Added {
		check(source.Add(step.Name, step.Definition))
	}
	if !w.IsEmpty && len(w.Added) > 0 {
		source.Name += "+" + w.Added[0].Name // for an output folder and a history apart from the original's
	}
	p, err := project.New(source, project.Options{
		Cache: w.Cache, Out: w.Out, Set: w.Set, Kinds: w.Kinds,
		Jobs: w.Jobs, Backend: w.Backend, Measure: w.Measure, AllowScripts: w.AllowScripts,
	})
	check(err)
	return p
}
