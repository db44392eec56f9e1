package report

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

// method is a column of metrics, and the steps that give them.
type method struct {
	Name  string
	Steps []*step
}

// Simulated reports whether any of its numbers rests on a simulation.
func (m method) Simulated() bool { return slices.ContainsFunc(m.Steps, (*step).Simulated) }

// Warned reports whether any of its steps has a warning.
func (m method) Warned() bool { return slices.ContainsFunc(m.Steps, (*step).Warned) }

// metricTable sets methods side by side, with a row for each metric.
type metricTable struct {
	Caption string
	Methods []method
	Rows    []metricRow
}

type metricRow struct {
	quantity
	Readings []reading
}

// compare makes as many tables as let the methods fit across a page. Without names, it takes every metric that has a value.
func compare(caption string, methods []method, names []string) []metricTable {
	const mostMethods = 4
	var tables []metricTable
	for some := range slices.Chunk(methods, mostMethods) {
		rows := metricRows(some)
		if len(names) > 0 {
			rows = slices.DeleteFunc(rows, func(r metricRow) bool { return !slices.Contains(names, r.Name) })
			slices.SortStableFunc(rows, func(a, b metricRow) int { return cmp.Compare(slices.Index(names, a.Name), slices.Index(names, b.Name)) })
		}
		if len(rows) > 0 {
			tables = append(tables, metricTable{caption, some, rows})
		}
	}
	return tables
}

// metricRows puts metrics of one name and one label in a row. A method's second step with such a metric starts another.
func metricRows(methods []method) []metricRow {
	var rows []metricRow
	for column, m := range methods {
		for _, s := range m.Steps {
			for _, q := range s.quantities() {
				value := q.readingOf(s)
				if value.Number == "" {
					continue
				}
				i := slices.IndexFunc(rows, func(r metricRow) bool {
					return r.Name == q.Name && r.Label == q.Label && r.Readings[column].Number == ""
				})
				if i < 0 {
					i = len(rows)
					rows = append(rows, metricRow{q, make([]reading, len(methods))})
				}
				rows[i].Readings[column] = value
			}
		}
	}
	return rows
}

// addNumbers sets the steps of one kind side by side, where they have the same metrics. A sweep gets a table of its points.
func (p *page) addNumbers() {
	var alike [][]method
	index := map[string]int{}
	for _, s := range p.All.Items {
		quantities := s.quantities()
		switch sort := fmt.Sprint(s.Use, quantities); {
		case len(quantities) == 0:
		case s.isSwept():
			p.Sweeps.add(sweepTable{s, p.isSummarised(s), pointsOf(s, quantities)}, mostExhibits)
		default:
			if _, known := index[sort]; !known {
				index[sort] = len(alike)
				alike = append(alike, nil)
			}
			alike[index[sort]] = append(alike[index[sort]], method{s.Step, []*step{s}})
		}
	}
	for _, methods := range alike {
		caption := methods[0].Steps[0].Summary()
		if len(methods) == 1 {
			caption = methods[0].Steps[0].About()
		}
		p.Numbers = append(p.Numbers, compare(caption, methods, nil)...)
	}
}

// sweepTable has a row for each point of a sweep.
type sweepTable struct {
	Step       *step
	Summarised bool // another step's table has the gist of it
	table
}

func (p *page) isSummarised(s *step) bool {
	return slices.ContainsFunc(p.steps, func(other *step) bool {
		return other.ResultType() == reflect.TypeFor[steps.Summary]() && len(other.Done) > 0 && slices.Contains(other.Sources(), s.Step)
	})
}

// axisHeading words an axis of a step's sweep. One that an earlier step sweeps is named with that step,
// or else the noise of a training would pass for the noise of its test.
func axisHeading(n *flow.Node, axis string) string {
	if dot := strings.LastIndex(axis, "."); dot >= 0 {
		if axis[:dot] == n.Step {
			return phrase.InWords(axis[dot+1:])
		}
		return phrase.InWords(axis[dot+1:]) + " of " + axis[:dot]
	}
	if sweeper := sweeperOf(n, axis); sweeper != n {
		return phrase.InWords(axis) + " of " + sweeper.Step
	}
	return phrase.InWords(axis)
}

// sweeperOf follows an axis back to the step that sweeps it.
func sweeperOf(n *flow.Node, axis string) *flow.Node {
	for _, link := range n.Links {
		for _, from := range link.From {
			if slices.ContainsFunc(from.At, func(c task.Coordinate) bool { return c.Axis == axis }) {
				return sweeperOf(from, axis)
			}
		}
	}
	return n
}

func pointsOf(s *step, quantities []quantity) table {
	quantities = slices.DeleteFunc(quantities, func(q quantity) bool {
		return !slices.ContainsFunc(s.Done, func(f flow.Forecast) bool { return !math.IsNaN(q.valueIn(f)) })
	})
	points := firstOf(s.Done, mostRows)
	t := table{Keys: len(s.At), Terms: quantities, More: points.More}
	for _, c := range s.At {
		t.Header = append(t.Header, axisHeading(s.Node, c.Axis))
	}
	for _, q := range quantities {
		t.Header = append(t.Header, q.Heading())
	}
	for _, f := range points.Items {
		var row []string
		for _, c := range f.Node.At {
			row = append(row, unquoted(c.Value))
		}
		for _, q := range quantities {
			row = append(row, cmp.Or(q.number(q.valueIn(f)), noValue))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
