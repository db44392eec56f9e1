package report

import (
	"slices"

	"github.com/laseflow/laseflow/internal/engine/flow"
)

// headline is one of the main results.
type headline struct {
	Heading, Text string
	Cards         []card
	Comparison    []metricTable
	Exhibits      []*exhibit
	Missing       []string // what it names, and has no value for
}

// card is one metric of one step, in large type.
type card struct {
	quantity
	Reading reading
	Step    *step
}

// addHeadlines adds the results that the workflow chose. Without any, a figure that sums up a sweep opens the page.
func (p *page) addHeadlines() error {
	chosen := p.Workflow.Account.Results
	if figures := p.sweepFigures(); len(chosen) == 0 && len(figures) > 0 {
		chosen = []flow.Headline{{Show: figures}}
	}
	for _, asked := range chosen {
		h := headline{Heading: asked.Heading, Text: asked.Text}
		h.Comparison = compare("", p.methods(asked, &h), asked.Metrics)
		for _, shown := range asked.Show {
			if err := p.show(shown, &h); err != nil {
				return err
			}
		}
		h.Missing = distinct(h.Missing)
		p.Headlines = append(p.Headlines, h)
	}
	return nil
}

// sweepFigures are the figures that rest on a sweep, and are no part of one.
func (p *page) sweepFigures() []flow.Item {
	var figures []flow.Item
	afterSweep := map[string]bool{}
	for _, s := range p.steps {
		afterSweep[s.Step] = s.isSwept() || slices.ContainsFunc(s.Sources(), func(name string) bool { return afterSweep[name] })
		if afterSweep[s.Step] && !s.isSwept() && len(s.Done) > 0 && s.onlyDraws() && len(figures) < mostExhibits {
			figures = append(figures, flow.Item{Step: s.Step})
		}
	}
	return figures
}

func (p *page) methods(asked flow.Headline, h *headline) []method {
	var methods []method
	for _, m := range asked.Methods {
		column := method{Name: m.Name}
		for _, name := range m.Steps {
			if s := p.byName[name]; s != nil && len(s.Done) > 0 {
				column.Steps = append(column.Steps, s)
			} else {
				h.Missing = append(h.Missing, name)
			}
		}
		methods = append(methods, column)
	}
	return methods
}

// show adds a metric or, for a whole step, its figures or table. One that has neither gives all its metrics.
func (p *page) show(shown flow.Item, h *headline) error {
	s := p.byName[shown.Step]
	if s == nil || len(s.Done) == 0 {
		h.Missing = append(h.Missing, shown.Step)
		return nil
	}
	if exhibits, _ := first(exhibitsOf(s), mostExhibits); shown.Metric == "" && len(exhibits) > 0 {
		p.shown[s.Step] = true
		h.Exhibits = append(h.Exhibits, exhibits...)
		return p.load(exhibits)
	}
	before := len(h.Cards)
	for _, q := range s.quantities() {
		if value := q.readingOf(s); value.Number != "" && (shown.Metric == "" || shown.Metric == q.Name) {
			h.Cards = append(h.Cards, card{q, value, s})
		}
	}
	if len(h.Cards) == before {
		h.Missing = append(h.Missing, s.Step+" "+shown.Metric)
	}
	return nil
}
