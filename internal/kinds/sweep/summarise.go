package sweep

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/spreadsheet"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

type summariseInputs struct{ Points []task.Point }

type summariseParams struct {
	// The axes to average over, or `none`. Without it, every axis that is named seed.
	Over []string
	// The metrics to keep. Without it, all.
	Metrics []string
}

func summarise(ctx task.Context, in summariseInputs, p summariseParams) (steps.Summary, error) {
	s, err := tabulate(in.Points, p.Metrics)
	if err != nil {
		return steps.Summary{}, err
	}
	if err := checkOver(s.Points.Axes, p.Over); err != nil {
		return steps.Summary{}, err
	}
	if len(p.Over) == 0 {
		p.Over = []string{"seed"}
	}
	s.Groups = groupPoints(s.Points, p.Over)
	for m, name := range s.Metrics {
		var lacking []int
		for i, values := range s.Points.Values.Rows() {
			if math.IsNaN(values[m]) {
				lacking = append(lacking, i)
			}
		}
		if len(lacking) > 0 {
			ctx.Warn("%s is NaN at %d of %d points, first at [%s], and so is each mean that includes one", name, len(lacking), len(in.Points), placeOf(s.Points.Axes, lacking[0]))
		}
	}
	groups, groupsErr := spreadsheet.CSV(groupCells(s))
	points, pointsErr := spreadsheet.CSV(pointCells(s))
	s.Outputs = []task.Output{{Suffix: ".csv", Data: groups}, {Suffix: ".points.csv", Data: points}, {Suffix: ".txt", Data: summaryText(s)}}
	return s, errors.Join(groupsErr, pointsErr)
}

// checkOver refuses to average over an axis that is not there.
func checkOver(axes []steps.SweepAxis, over []string) error {
	for _, name := range over {
		if !slices.Equal(over, []string{"none"}) && !slices.ContainsFunc(axes, func(a steps.SweepAxis) bool { return a.IsCalled(name) }) {
			return fmt.Errorf("over names %q, which is not swept: choose from %q, or none", name, axisNames(axes))
		}
	}
	return nil
}

func axesBesides(axes []steps.SweepAxis, over []string) []steps.SweepAxis {
	return slices.DeleteFunc(slices.Clone(axes), func(a steps.SweepAxis) bool { return slices.ContainsFunc(over, a.IsCalled) })
}

// tabulate lays points out in rows. They must lie on the same axes, each at its own place.
func tabulate(points []task.Point, wanted []string) (steps.Summary, error) {
	if len(points) == 0 {
		return steps.Summary{}, errors.New("there are no points to gather")
	}
	var s steps.Summary
	for _, c := range points[0].At {
		s.Points.Axes = append(s.Points.Axes, steps.SweepAxis{Name: c.Axis})
	}
	const apart = "give each step a summarise of its own, and set those side by side with plot-sweep"
	taken := map[string]bool{}
	for i, point := range points {
		if !slices.EqualFunc(point.At, s.Points.Axes, func(c task.Coordinate, a steps.SweepAxis) bool { return c.Axis == a.Name }) {
			return s, errors.New("the gathered steps are swept over different parameters: " + apart)
		}
		for a, c := range point.At {
			if text, err := strconv.Unquote(c.Value); err == nil {
				c.Value = text
			}
			s.Points.Axes[a].Values = append(s.Points.Axes[a].Values, c.Value)
		}
		place := fmt.Sprintf("%q", point.At)
		if taken[place] {
			return s, fmt.Errorf("two of the gathered steps lie at [%s], and would be averaged as one: %s", placeOf(s.Points.Axes, i), apart)
		}
		taken[place] = true
		for _, m := range point.Metrics {
			if !slices.Contains(s.Metrics, m.Name) {
				s.Metrics = append(s.Metrics, m.Name)
			}
		}
		s.Simulated = s.Simulated || point.Simulated
	}
	if len(s.Metrics) == 0 {
		return s, errors.New("the gathered steps have no metrics: gather a step that evaluates them")
	}
	for _, name := range wanted {
		if !slices.Contains(s.Metrics, name) {
			return s, fmt.Errorf("the gathered steps have no metric %q: choose from %q", name, s.Metrics)
		}
	}
	if len(wanted) > 0 {
		s.Metrics = wanted
	}
	s.Points.Values = h5.NewArray[float64](len(points), len(s.Metrics))
	for i, point := range points {
		for m, name := range s.Metrics {
			s.Points.Values.Row(i)[m] = math.NaN()
			if at := slices.IndexFunc(point.Metrics, func(m task.Metric) bool { return m.Name == name }); at >= 0 {
				s.Points.Values.Row(i)[m] = point.Metrics[at].Value
			}
		}
	}
	return s, nil
}

func axisNames(axes []steps.SweepAxis) []string {
	var names []string
	for _, a := range axes {
		names = append(names, a.Name)
	}
	return names
}

func axisValues(axes []steps.SweepAxis, row int) []string {
	var values []string
	for _, a := range axes {
		values = append(values, a.Values[row])
	}
	return values
}

// placeOf spells out a row's place on some axes.
func placeOf(axes []steps.SweepAxis, row int) string {
	var words []string
	for _, a := range axes {
		words = append(words, a.Name+" = "+a.Values[row])
	}
	return strings.Join(words, ", ")
}

// rowsByPlace sorts rows into those with the same values on some axes, in the order of their first.
func rowsByPlace(axes []steps.SweepAxis, rows int) [][]int {
	var groups [][]int
	known := map[string]int{}
	for row := range rows {
		place := fmt.Sprintf("%q", axisValues(axes, row))
		if _, ok := known[place]; !ok {
			known[place], groups = len(groups), append(groups, nil)
		}
		groups[known[place]] = append(groups[known[place]], row)
	}
	return groups
}

func groupPoints(p steps.SweepPoints, over []string) steps.SweepGroups {
	var g steps.SweepGroups
	kept := axesBesides(p.Axes, over)
	for _, a := range p.Axes {
		if slices.ContainsFunc(over, a.IsCalled) {
			g.Over = append(g.Over, a.Name)
		} else {
			g.Axes = append(g.Axes, steps.SweepAxis{Name: a.Name})
		}
	}
	groups, metrics := rowsByPlace(kept, p.Values.Len()), p.Values.Shape[1]
	g.Mean, g.SD = h5.NewArray[float64](len(groups), metrics), h5.NewArray[float64](len(groups), metrics)
	for i, rows := range groups {
		g.Count = append(g.Count, len(rows))
		for a, value := range axisValues(kept, rows[0]) {
			g.Axes[a].Values = append(g.Axes[a].Values, value)
		}
		for m := range metrics {
			var values []float64
			for _, row := range rows {
				values = append(values, p.Values.Row(row)[m])
			}
			g.Mean.Row(i)[m], g.SD.Row(i)[m] = stat.MeanStdDev(values, nil)
		}
	}
	return g
}

func pointCells(s steps.Summary) [][]string {
	cells := [][]string{append(axisNames(s.Points.Axes), s.Metrics...)}
	for i, values := range s.Points.Values.Rows() {
		row := axisValues(s.Points.Axes, i)
		for _, v := range values {
			row = append(row, fmt.Sprint(v))
		}
		cells = append(cells, row)
	}
	return cells
}

func groupCells(s steps.Summary) [][]string {
	return groupTable(s,
		func(metric string) []string { return []string{metric + "_mean", metric + "_sd"} },
		func(mean, sd float64, _ int) []string { return []string{fmt.Sprint(mean), fmt.Sprint(sd)} })
}

// groupTable has the axes, the count, and some columns for each metric.
func groupTable(s steps.Summary, head func(metric string) []string, body func(mean, sd float64, count int) []string) [][]string {
	g := s.Groups
	cells := [][]string{append(axisNames(g.Axes), "n")}
	for _, name := range s.Metrics {
		cells[0] = append(cells[0], head(name)...)
	}
	for i, count := range g.Count {
		row := append(axisValues(g.Axes, i), strconv.Itoa(count))
		for m := range s.Metrics {
			row = append(row, body(g.Mean.Row(i)[m], g.SD.Row(i)[m], count)...)
		}
		cells = append(cells, row)
	}
	return cells
}

// printable quotes text that a terminal would act on.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}

func summaryText(s steps.Summary) []byte {
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	cell := func(mean, sd float64, count int) []string {
		if count == 1 || math.IsNaN(sd) {
			return []string{fmt.Sprintf("%.5g", mean)}
		}
		return []string{fmt.Sprintf("%.5g ± %.3g", mean, sd)}
	}
	for _, row := range groupTable(s, func(metric string) []string { return []string{metric} }, cell) {
		for i, cell := range row {
			row[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	table.Flush()
	if len(s.Groups.Over) > 0 {
		fmt.Fprintf(&text, "Mean ± standard deviation over %s.\n", strings.Join(s.Groups.Over, " and "))
	}
	if s.Simulated {
		text.WriteString("Simulated data.\n")
	}
	return text.Bytes()
}
