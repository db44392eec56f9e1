// Package report writes a workflow's results as one HTML page that needs no other file:
// the graph, metrics, warnings, figures, tables, parameters and provenance.
//
// The page has no script. Text from a workflow or a result is escaped, and pictures are images.
// Each section is cut at a stated length, so that the page of a large sweep stays small.
package report

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"html/template"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

//go:embed report.html
var pageTemplate string

// Report is the state of a workflow after a run.
type Report struct {
	Workflow *flow.Workflow
	Steps    []flow.Forecast // every step, in the graph's order
	Build    string          // the program that writes the report
	Load     func(store.Result) ([]hdf5.Dataset, error)
}

// Version changes whenever the page would. It reads no result.
func (r Report) Version() string {
	h := sha256.New()
	fmt.Fprintln(h, pageTemplate, r.Build, r.Workflow.Name, r.Workflow.Overrides())
	for _, f := range r.Steps {
		fmt.Fprintln(h, f.Node.Name, f.Node.Use, f.Prospect, f.Pinned, f.Why, f.Result.Key, f.Result.Made.Time.UnixNano(), inputsOf(f.Node))
		if f.Prospect != flow.WouldReuse {
			fmt.Fprintln(h, f.Node.Params()) // it may have no key yet
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// section is the part of a list that the page shows.
type section[T any] struct {
	Items []T
	More  int
}

func (s *section[T]) add(item T, most int) {
	if len(s.Items) < most {
		s.Items = append(s.Items, item)
	} else {
		s.More++
	}
}

// step is a forecast, with what the template asks of it.
type step struct {
	flow.Forecast
	Exhibit
	Figure string // the name of one of its program's figures
}

func (s step) Done() bool { return s.Prospect == flow.WouldReuse }

func (s step) Inputs() []input { return inputsOf(s.Node) }

// Params gives a file as it was written, with the hash of its content.
func (s step) Params() map[string]string {
	if s.Done() {
		return s.Result.Recipe.Params
	}
	return s.Node.Params()
}

// input names the first steps that feed one input.
type input struct {
	Name string
	From section[string]
}

func inputsOf(n *flow.Node) []input {
	const mostSources = 12
	inputs := make([]input, len(n.Links))
	for i, link := range n.Links {
		inputs[i].Name = link.Input
		for _, from := range link.From {
			inputs[i].From.add(from.Name, mostSources)
		}
	}
	return inputs
}

// page is the template's data.
type page struct {
	Report
	Done      int
	Simulated bool
	Graph     Picture
	NoGraph   error

	Pending, Warned, Measured, Figures, Tables, All section[step]
}

// HTML writes the page.
func (r Report) HTML() ([]byte, error) {
	const mostSteps, mostExhibits = 500, 60
	p := page{Report: r}
	p.Graph, p.NoGraph = Graph(Outline(r.Steps))
	for _, f := range r.Steps {
		s := step{Forecast: f}
		p.All.add(s, mostSteps)
		if !s.Done() {
			p.Pending.add(s, mostExhibits)
			continue
		}
		p.Done, p.Simulated = p.Done+1, p.Simulated || f.Result.Simulated
		if len(f.Result.Warnings) > 0 {
			p.Warned.add(s, mostSteps)
		}
		if len(f.Result.Metrics) > 0 {
			p.Measured.add(s, mostSteps)
		}
		if IsFigure(f.Result.Record) {
			p.Figures.add(s, mostExhibits)
		} else if IsTable(f.Result.Record) {
			p.Tables.add(s, mostExhibits)
		}
		for s.Figure, s.Result.Record = range NamedFigures(f.Result.Record) {
			p.Figures.add(s, mostExhibits)
		}
	}
	for _, steps := range [][]step{p.Figures.Items, p.Tables.Items} {
		for i, s := range steps {
			datasets, err := r.Load(s.Result)
			if err != nil {
				return nil, fmt.Errorf("step %s: %w", s.Node.Name, err)
			}
			steps[i].Exhibit = ExhibitOf(s.Result.Record, datasets)
		}
	}
	var text bytes.Buffer
	err := template.Must(template.New("report").Parse(pageTemplate)).Execute(&text, p)
	return text.Bytes(), err
}
