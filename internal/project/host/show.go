package host

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/project/publish"
	"github.com/laseflow/laseflow/internal/project/report"
)

// show gives each step the form that suits it.
func (r *results) show(steps []string) {
	checkNamed(r.project.Graph, steps)
	for _, step := range steps {
		points := r.find(step)
		switch first := points[0].Result.Record; {
		case report.IsFigure(first) || report.IsTable(first):
			r.showExhibits(points)
		case len(points) > 1:
			showSweep(points)
		default:
			r.showResult(points[0])
		}
	}
}

// checkNamed refuses to show no step.
func checkNamed(g *flow.Graph, steps []string) {
	if len(steps) == 0 && len(g.Nodes) > 0 {
		check(fmt.Errorf("name the steps to show, such as %q", g.Nodes[len(g.Nodes)-1].Step))
	}
}

func (r *results) showExhibits(points []flow.Outcome) {
	const most = 12
	for i, o := range points {
		if i == most {
			table{Footer: fmt.Sprintf("%d more are in %s.", len(points)-most, r.project.Out)}.show()
			return
		}
		e := report.ExhibitOf(o.Result.Record, read(r, o.Node.Name, report.LoadExhibit))
		if report.IsFigure(o.Result.Record) {
			showFigure(e, o.Node.Name)
		}
		t := r.heading(o, e.Caption)
		t.Header, t.More, t.Text = e.Header, e.More, e.Text
		for _, cells := range e.Rows {
			t.add(cells...)
		}
		t.show()
	}
}

// heading names a step, with the warnings that the cell has not shown yet.
func (r *results) heading(o flow.Outcome, caption string) table {
	if o.Result.Simulated && !strings.Contains(strings.ToLower(caption), "simulated") {
		caption += " (simulated)"
	}
	t := table{Name: o.Node.Name + ":", Caption: strings.TrimSpace(caption)}
	if !r.told[o.Node] {
		t.Notes = warningsOf(o)
	}
	return t
}

func showSweep(points []flow.Outcome) {
	t := table{Header: []string{"step", "metrics"}}
	for _, o := range points {
		t.add(o.Node.Name, metricsText(o.Result.Record))
		t.Notes = append(t.Notes, warningsOf(o)...)
	}
	t.show()
}

func (r *results) showResult(o flow.Outcome) {
	t := r.heading(o, metricsText(o.Result.Record))
	names := figuresOf(r.project.Graph, o.Node.Name)
	figures := slices.DeleteFunc(slices.Clone(r.outcomes), func(f flow.Outcome) bool { return !slices.Contains(names, f.Node.Name) })
	if len(figures) > 0 {
		if o.Status != flow.Ran && len(o.Result.Metrics)+len(t.Notes) > 0 { // or else the run has just shown them
			t.show()
		}
		r.showExhibits(figures)
		return
	}
	if files := o.Result.Outputs; len(files) > 0 {
		t.Footer = fmt.Sprintf("Its files (%d) are in the output folder, from %s on.", len(files), filepath.Join(r.project.Out, publish.FileStem(o.Node)+files[0].Suffix))
	}
	file := r.open(o.Node.Name)
	defer file.Close()
	datasets := slices.DeleteFunc(file.Entries, func(d hdf5.Entry) bool { return isShownElsewhere(d.Info, o) })
	t.Header = []string{"dataset", "type", "shape", "values"}
	for _, d := range datasets {
		t.add(d.Name, string(d.Type), strings.ReplaceAll(strings.Trim(fmt.Sprint(d.Shape), "[]"), " ", " × "), strings.TrimSpace(extent(d)+" "+d.Unit))
	}
	t.show()
	showSketch(datasets, o)
}

// isShownElsewhere reports whether a dataset is a metric, or belongs to a file.
func isShownElsewhere(d hdf5.Info, o flow.Outcome) bool {
	if files := o.Result.Outputs; len(files) > 0 && strings.HasPrefix(d.Name, strings.TrimSuffix(files[0].Dataset, "0/data")) {
		return true
	}
	for _, m := range o.Result.Metrics {
		if m.Name == strings.ReplaceAll(d.Name, "/", "_") {
			return true
		}
	}
	return false
}

// figuresOf names the steps that draw a step: those of a plot kind whose last input it is, in the graph's order.
func figuresOf(g *flow.Graph, step string) (names []string) {
	order := map[*flow.Node]int{}
	for i, n := range g.Nodes {
		order[n] = i
		var last *flow.Node
		for _, link := range n.Links {
			for _, from := range link.From {
				if last == nil || order[from] > order[last] {
					last = from
				}
			}
		}
		if strings.HasPrefix(n.Use+"-", "plot-") && last != nil && last.Name == step {
			names = append(names, n.Name)
		}
	}
	return names
}
