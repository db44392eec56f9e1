package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/phrase"
)

// exhibit is a figure or a table in its place on the page.
type exhibit struct {
	Exhibit
	Step   *step
	Point  flow.Forecast // its result has the outputs of this exhibit alone
	Name   string        // of one of a program's figures
	Number int           // of a figure, from 1; 0 for a table
	Table  table
	Folded bool // it is a figure like one above, of another point of a sweep
}

// exhibitsOf lists those of every point, without their content.
func exhibitsOf(s *step) []*exhibit {
	var all []*exhibit
	for _, f := range s.Done {
		if IsFigure(f.Result.Record) || IsTable(f.Result.Record) {
			all = append(all, &exhibit{Step: s, Point: f})
		}
		for name, record := range NamedFigures(f.Result.Record) {
			named := &exhibit{Step: s, Point: f, Name: name}
			named.Point.Result.Record = record
			all = append(all, named)
		}
	}
	return all
}

// addExhibits adds those that no headline has shown.
func (p *page) addExhibits() error {
	const mostUnfolded = 3 // points of a sweep
	for _, s := range p.steps {
		if p.shown[s.Step] {
			continue
		}
		for _, e := range exhibitsOf(s) {
			if IsFigure(e.Point.Result.Record) {
				e.Folded = len(s.Done) > mostUnfolded && e.Point.Node != s.Done[0].Node
				p.Figures.add(e, mostExhibits)
			} else {
				p.Tables.add(e, mostExhibits)
			}
		}
	}
	return p.load(slices.Concat(p.Figures.Items, p.Tables.Items))
}

// load reads some exhibits, and numbers the figures among them.
func (p *page) load(exhibits []*exhibit) error {
	for _, e := range exhibits {
		datasets, err := p.Load(e.Point.Result)
		if err != nil {
			return fmt.Errorf("step %s: %w", e.Point.Node.Name, err)
		}
		e.Exhibit = ExhibitOf(e.Point.Result.Record, datasets)
		e.Caption = cmp.Or(e.Caption, e.declaredCaption())
		if IsFigure(e.Point.Result.Record) {
			p.figures++
			e.Number = p.figures
			continue
		}
		var known []quantity
		headings := map[string]string{}
		for _, name := range e.Step.Sources() {
			source := p.byName[name]
			known = append(known, source.quantities()...)
			for _, c := range source.At {
				headings[c.Axis] = axisHeading(source.Node, c.Axis)
			}
		}
		e.Table = tableOf(e.Exhibit, known, headings)
	}
	return nil
}

// declaredCaption is the comment on the field of the result that holds its files.
func (e *exhibit) declaredCaption() string {
	for _, d := range e.Step.Datasets() {
		if strings.HasPrefix(e.Point.Result.Outputs[0].Dataset, d.Name+"/") && d.Comment != "" {
			return phrase.Capitalised(strings.TrimSuffix(d.Comment, ".")) + "."
		}
	}
	return ""
}

// Lead opens an exhibit's caption: the step's description or, where nothing else would say what it shows, the kind's.
func (e *exhibit) Lead() string {
	if e.Caption == "" {
		return e.Step.About()
	}
	return e.Step.Description()
}
