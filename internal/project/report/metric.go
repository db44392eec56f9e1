package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/phrase"
)

// Units with a meaning to the report.
const (
	share         = "share" // from 0 to 1, and printed as a percentage
	dimensionless = "dimensionless"
)

// quantity is a metric as a reader is told of it.
type quantity struct {
	Name, Label, Unit, Meaning string
}

// quantities describes the metrics that a step's results have, by their declaration or by what a program said of them.
func (s *step) quantities() []quantity {
	var all []quantity
	declared := s.Metrics()
	for _, f := range s.Done {
		for _, m := range f.Result.Metrics {
			if slices.ContainsFunc(all, func(q quantity) bool { return q.Name == m.Name }) {
				continue
			}
			q := quantity{m.Name, m.Label, m.Unit, m.Meaning}
			if i := slices.IndexFunc(declared, func(d flow.Field) bool { return d.Name == m.Name }); i >= 0 {
				q = quantity{m.Name, declared[i].Label, declared[i].Unit, declared[i].Comment}
			}
			q.Label = cmp.Or(q.Label, phrase.Capitalised(phrase.InWords(m.Name)))
			all = append(all, q)
		}
	}
	return all
}

// valueIn is NaN where a result lacks the metric.
func (q quantity) valueIn(f flow.Forecast) float64 {
	for _, m := range f.Result.Metrics {
		if m.Name == q.Name {
			return float64(m.Value)
		}
	}
	return math.NaN()
}

// reading is a value as it is printed.
type reading struct {
	Number string // empty where there is none
	Unit   string
}

// readingOf gives a step's value of a metric or, for a sweep, their range.
func (q quantity) readingOf(s *step) reading {
	var values []float64
	for _, f := range s.Done {
		if value := q.valueIn(f); !math.IsNaN(value) {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return reading{}
	}
	low, high := q.number(slices.Min(values)), q.number(slices.Max(values))
	if low != high {
		return reading{low + " to " + high, q.printedUnit()}
	}
	if isCount := len(q.Unit) > 3 && !strings.Contains(q.Unit, " "); isCount && low == "1" {
		return reading{low, strings.TrimSuffix(q.printedUnit(), "s")}
	}
	return reading{low, q.printedUnit()}
}

// printedUnit is what follows a number.
func (q quantity) printedUnit() string {
	if q.Unit == share || q.Unit == dimensionless {
		return ""
	}
	return q.Unit
}

// Heading is the label with the unit, for a column of bare numbers.
func (q quantity) Heading() string {
	if q.printedUnit() == "" {
		return q.Label
	}
	return q.Label + " (" + q.Unit + ")"
}

// number writes a value to four digits, and a share as a percentage that rounds to neither none nor all.
func (q quantity) number(value float64) string {
	text := strconv.FormatFloat(value, 'g', 4, 64)
	switch size := math.Abs(value); {
	case math.IsNaN(value):
		return ""
	case math.IsInf(value, 0):
		text = strings.Replace(text, "Inf", "∞", 1)
	case q.Unit == share && size < 0.01:
		text = fmt.Sprintf("%.2g%%", 100*value)
	case q.Unit == share && 0.999 < size && size < 1:
		text = fmt.Sprintf("%.2f%%", math.Trunc(1e4*value)/100)
	case q.Unit == share:
		text = strings.TrimSuffix(fmt.Sprintf("%.1f", 100*value), ".0") + "%"
	case q.Unit == "dB":
		text = fmt.Sprintf("%.1f", value)
	case 1000 <= size && size < 1e12:
		text = fmt.Sprintf("%.0f", value)
	}
	return strings.ReplaceAll(text, "-", "−")
}

// Finding is one metric of a result, as a reader is told of it.
type Finding struct {
	Name, Label, Value, Meaning string
}

// Findings gives a result's metrics in words, but for those that have no value.
func Findings(n *flow.Node, result store.Result) []Finding {
	s := &step{Node: n, Done: []flow.Forecast{{Node: n, Result: result}}}
	var findings []Finding
	for _, q := range s.quantities() {
		if r := q.readingOf(s); r.Number != "" {
			findings = append(findings, Finding{q.Name, q.Label, strings.TrimSpace(r.Number + " " + r.Unit), q.Meaning})
		}
	}
	return findings
}
