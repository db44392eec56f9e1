package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/figure"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type plotSweepInputs struct{ Summaries []steps.Summary }

type plotSweepParams struct {
	// The swept parameter along x. Without it, the one with the most values. Each combination of the others is a series.
	X string
	// The metrics to draw, a panel each. Without it, each summary's first.
	Metrics []string
	Names   []string // One for each summary, for titles or the legend.
	// The legend's names for a summary's series, in their order. Without them, their places in the sweep.
	Series []string
	// Draw the summaries in the same panels, in place of side by side.
	Overlay bool
	draw.Params
}

func plotSweep(ctx task.Context, in plotSweepInputs, p plotSweepParams) (steps.Figure, error) {
	metrics, err := p.metricsOf(in.Summaries)
	if err != nil {
		return steps.Figure{}, err
	}
	d := draw.Drawing{Width: figure.DoubleColumn}
	var panels []figure.Panel
	for _, metric := range metrics {
		var curves []sweepCurve
		for i, s := range in.Summaries {
			if !slices.Contains(s.Metrics, metric) {
				continue
			}
			own, err := p.curves(s, metric)
			if err != nil {
				return steps.Figure{}, err
			}
			name := ""
			if len(p.Names) > 0 {
				name = p.Names[i]
			} else if len(in.Summaries) > 1 && len(in.Summaries) > len(metrics) && (p.Overlay || len(p.XLabel)+len(p.Title) < 2) {
				name = fmt.Sprint("Summary ", i+1)
			}
			d.Simulated = d.Simulated || s.Simulated
			for _, curve := range own {
				curve.summary, curve.title = i, name
				curves = append(curves, curve)
			}
		}
		for len(curves) > 0 {
			n := slices.IndexFunc(curves, func(c sweepCurve) bool { return !p.Overlay && c.summary != curves[0].summary })
			if n < 0 {
				n = len(curves)
			}
			panel, err := p.panel(ctx, metric, curves[:n])
			if err != nil {
				return steps.Figure{}, err
			}
			panel.Part = fmt.Sprint(metric, "-", len(panels)+1)
			if isShare(in.Summaries, metric) {
				panel.Y.Ceiling = 1
			}
			panels, curves = append(panels, panel), curves[n:]
		}
	}
	if len(panels) == 1 {
		d.Width = figure.SingleColumn
	}
	d.Blocks = []figure.Block{{Columns: draw.EvenColumns(len(panels), 3), Panels: panels}}
	d.Caption = sweepCaption(in.Summaries)
	return p.Render(ctx, d)
}

// metricsOf settles which metrics to draw, and checks the parameters that go with them.
func (p plotSweepParams) metricsOf(summaries []steps.Summary) ([]string, error) {
	var all, first []string
	for _, s := range summaries {
		all = append(all, s.Metrics...)
		if !slices.Contains(first, s.Metrics[0]) {
			first = append(first, s.Metrics[0])
		}
	}
	metrics := p.Metrics
	if len(metrics) == 0 {
		metrics = first
	}
	for _, name := range metrics {
		if !slices.Contains(all, name) {
			return nil, fmt.Errorf("no summary has the metric %q: choose from %q", name, slices.Compact(slices.Sorted(slices.Values(all))))
		}
	}
	switch {
	case len(summaries) == 0:
		return nil, errors.New("there is no summary to draw")
	case len(p.Names) > 0 && len(p.Names) != len(summaries):
		return nil, fmt.Errorf("there are %d names for %d summaries: give one each", len(p.Names), len(summaries))
	}
	return metrics, nil
}

// isShare reports whether no run takes a metric beyond 0 and 1, as none can an accuracy.
func isShare(summaries []steps.Summary, metric string) bool {
	for _, s := range summaries {
		m := slices.Index(s.Metrics, metric)
		if m >= 0 && slices.ContainsFunc(s.Points.Values.Rows(), func(run []float64) bool { return run[m] < 0 || run[m] > 1 }) {
			return false
		}
	}
	return true
}

// sweepCurve is one series of a summary.
type sweepCurve struct {
	summary     int
	title, name string // of its summary, and of its place on the other axes
	along       string // the x axis
	rival       string // another axis that would have served as well, where x was not named
	x           []string
	mean, sd    []float64
}

func distinct(values []string) int { return len(slices.Compact(slices.Sorted(slices.Values(values)))) }

// freeOf lists the axes that tell series apart along x. One that goes together with x, or has one value, does not.
func freeOf(x steps.SweepAxis, g steps.SweepGroups) []steps.SweepAxis {
	return slices.DeleteFunc(slices.Clone(g.Axes), func(a steps.SweepAxis) bool {
		return len(rowsByPlace([]steps.SweepAxis{x, a}, len(g.Count))) == distinct(x.Values)
	})
}

func (p plotSweepParams) curves(s steps.Summary, metric string) ([]sweepCurve, error) {
	g := s.Groups
	axes := slices.Clone(g.Axes)
	if len(axes) == 0 && p.X == "" { // only seeds were swept
		axes = []steps.SweepAxis{{Values: []string{"all"}}}
	}
	candidates := slices.DeleteFunc(slices.Clone(axes), func(a steps.SweepAxis) bool { return p.X != "" && !a.IsCalled(p.X) })
	if len(candidates) == 0 {
		return nil, fmt.Errorf("x is %q, which is not an axis of the summary: choose from %q", p.X, axisNames(axes))
	}
	// Of axes with as many values, those that go together name methods, and a lone one is what they are tried against.
	suitability := func(a, b steps.SweepAxis) int {
		return cmp.Or(cmp.Compare(distinct(a.Values), distinct(b.Values)), cmp.Compare(len(freeOf(a, g)), len(freeOf(b, g))))
	}
	along := slices.MaxFunc(candidates, suitability)
	others := freeOf(along, g)
	rival := ""
	if i := slices.IndexFunc(others, func(a steps.SweepAxis) bool { return suitability(a, along) == 0 }); i >= 0 && p.X == "" {
		rival = others[i].Name
	}
	var curves []sweepCurve
	m := slices.Index(s.Metrics, metric)
	for _, rows := range rowsByPlace(others, len(g.Count)) {
		c := sweepCurve{name: placeOf(others, rows[0]), along: along.Name, rival: rival}
		for _, row := range rows {
			c.x, c.mean, c.sd = append(c.x, along.Values[row]), append(c.mean, g.Mean.Row(row)[m]), append(c.sd, g.SD.Row(row)[m])
		}
		curves = append(curves, c)
	}
	if len(p.Series) > 0 && len(p.Series) != len(curves) {
		return nil, fmt.Errorf("series has %d names, but a summary has %d series: give one each", len(p.Series), len(curves))
	}
	for i, name := range p.Series {
		curves[i].name = name
	}
	return curves, nil
}

// sweepAxis places the values of x: by number, or side by side where some are not numbers.
func sweepAxis(curves []sweepCurve) (figure.Axis, map[string]float64) {
	axis := figure.Axis{Label: curves[0].along, Whole: true}
	places, numeric := map[string]float64{}, true
	var numbers []float64
	for _, c := range curves {
		for _, text := range c.x {
			if _, seen := places[text]; !seen {
				value, err := strconv.ParseFloat(text, 64)
				numeric = numeric && err == nil && value-value == 0
				axis.Whole = axis.Whole && value == math.Trunc(value)
				axis.Ticks = append(axis.Ticks, figure.Tick{Value: float64(len(places)), Label: cmp.Or(text, `""`)})
				places[text], numbers = float64(len(places)), append(numbers, value)
			}
		}
	}
	if !numeric {
		axis.Min, axis.Max, axis.Names = -0.5, float64(len(places))-0.5, true
		return axis, places
	}
	for text, place := range places {
		places[text] = numbers[int(place)]
	}
	axis.Ticks, axis.Log = nil, evenerInLog(numbers)
	return axis, places
}

// evenerInLog reports whether values span a decade or so, with their median nearer the middle of a log axis than of a linear one.
func evenerInLog(values []float64) bool {
	low, median, high := slices.Min(values), statistic.Median(slices.Clone(values)), slices.Max(values)
	return low > 0 && high >= 8*low && math.Abs(math.Log(median/low)/math.Log(high/low)-0.5) < math.Abs((median-low)/(high-low)-0.5)
}

func (p plotSweepParams) panel(ctx task.Context, metric string, curves []sweepCurve) (figure.Panel, error) {
	const most = 28 // the colours times the markers
	if len(curves) > most {
		return figure.Panel{}, fmt.Errorf("%s would have %d series, and %d can be told apart: average over more axes with the summary's `over`", metric, len(curves), most)
	}
	if c := curves[0]; c.rival != "" && len(p.XLabel) > 0 { // the label would hide a wrong guess
		ctx.Warn("the x axis is %s, though %s has as many values: name the one that x_label means with x", c.along, c.rival)
	}
	axis, places := sweepAxis(curves)
	panel := figure.Panel{Aspect: 1.45, X: axis, Y: figure.Axis{Label: metric}}
	panel.Caption = "The " + phrase.InWords(metric)
	if axis.Label != "" {
		panel.Caption += " against " + phrase.InWords(axis.Label[strings.LastIndex(axis.Label, ".")+1:])
	}
	if !p.Overlay && curves[0].title != "" {
		panel.Caption += ", for " + curves[0].title
	}
	panel.Caption += "."
	for i, c := range curves {
		if p.Overlay {
			c.name = strings.Trim(cmp.Or(c.title, fmt.Sprint("Summary ", c.summary+1))+", "+c.name, ", ")
		} else {
			panel.Title = c.title
		}
		points := figure.Points{Name: c.name, Colour: figure.Nth(i), Marker: figure.Marker(i % 4), ErrorLabel: metric + " sd", Joined: axis.Ticks == nil, Size: 1.15}
		order := statistic.SpreadOut(len(c.x), len(c.x))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(places[c.x[a]], places[c.x[b]]) })
		for _, j := range order {
			x := places[c.x[j]]
			if axis.Ticks != nil { // side by side within their category
				x += 0.5 * (float64(i) - float64(len(curves)-1)/2) / float64(len(curves))
			}
			points.X, points.Y, points.Error = append(points.X, x), append(points.Y, c.mean[j]), append(points.Error, c.sd[j])
			if mean := c.mean[j]; mean-mean != 0 {
				ctx.Warn("%s is %g at %s = %s, which the figure cannot show: its curve has a break there", metric, mean, strings.TrimPrefix(c.name+", "+c.along, ", "), c.x[j])
			}
		}
		panel.Layers = append(panel.Layers, points)
	}
	return panel, nil
}

func sweepCaption(summaries []steps.Summary) string {
	var counts []int
	var over []string
	for _, s := range summaries {
		counts, over = append(counts, s.Groups.Count...), append(over, s.Groups.Over...)
	}
	least, most := slices.Min(counts), slices.Max(counts)
	if most == 1 {
		return "A sweep, in which each point is one run."
	}
	runs := strconv.Itoa(most)
	if least < most {
		runs = fmt.Sprint(least, " to ", most)
	}
	return fmt.Sprintf("A sweep, in which each point is the mean of %s runs over %s, and its bar is one standard deviation each way.",
		runs, strings.Join(slices.Compact(slices.Sorted(slices.Values(over))), " and "))
}
