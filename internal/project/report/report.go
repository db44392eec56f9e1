// Package report writes a workflow's results as one HTML page that needs no other file. It opens with what the
// workflow says of itself and with its main results. Warnings, figures, numbers, tables and provenance follow.
//
// The page has no script. Text from a workflow or a result is escaped, and pictures are images.
// Each section is cut at a stated length, so that the page of a large sweep stays small.
package report

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

var (
	//go:embed report.html
	pageTemplate string
	//go:embed report.css
	styleSheet string
)

// The lengths at which the page's lists are cut.
const (
	mostSteps    = 200
	mostExhibits = 60
	mostRows     = 200
)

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
	w := r.Workflow
	fmt.Fprintln(h, pageTemplate, styleSheet, r.Build, w.Name, w.Account.File, w.Additions, w.Overrides())
	h.Write(w.Text)
	for _, file := range slices.Sorted(maps.Keys(w.Included)) {
		h.Write(w.Included[file])
	}
	described := map[string]bool{}
	for _, f := range r.Steps {
		if n := f.Node; n.HasOwnSource() && !described[n.Step] { // Build stands for the words of all other kinds, which take a while to read
			described[n.Step] = true
			fmt.Fprintln(h, n.Summary(), n.Metrics(), n.Parameters())
		}
	}
	for _, f := range r.Steps {
		fmt.Fprintln(h, f.Node.Name, f.Node.Use, f.Prospect, f.Pinned, f.Why, f.Result.Key, f.Result.Made.Time.UnixNano())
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

func firstOf[T any](items []T, most int) section[T] {
	kept, more := first(items, most)
	return section[T]{kept, more}
}

// page is the template's data.
type page struct {
	Report
	Style     template.CSS
	Done      int
	Simulated bool

	Pending   section[flow.Forecast]
	Headlines []headline
	Story     section[*step]
	Warnings  section[*warning]
	Figures   section[*exhibit]
	Numbers   []metricTable
	Sweeps    section[sweepTable]
	Tables    section[*exhibit]
	Sources   section[source]
	Graph     Picture
	All       section[*step]

	steps   []*step
	byName  map[string]*step
	shown   map[string]bool // the steps whose figures or tables stand among the headlines
	figures int             // how many have been numbered
}

// HTML writes the page.
func (r Report) HTML() ([]byte, error) {
	p := &page{Report: r, Style: template.CSS(styleSheet), steps: stepsOf(r.Steps), byName: map[string]*step{}, shown: map[string]bool{}}
	for _, s := range p.steps {
		p.byName[s.Step] = s
	}
	for _, f := range r.Steps {
		if f.Prospect != flow.WouldReuse {
			p.Pending.add(f, mostExhibits)
			continue
		}
		p.Done++
		p.Simulated = p.Simulated || f.Result.Simulated
	}
	if err := p.addHeadlines(); err != nil {
		return nil, err
	}
	if err := p.addExhibits(); err != nil {
		return nil, err
	}
	p.All = firstOf(p.steps, mostSteps)
	p.addStory()
	p.addWarnings()
	p.addNumbers()
	p.addSources()
	p.addGraph()

	functions := template.FuncMap{"paragraphs": paragraphs}
	var text bytes.Buffer
	err := template.Must(template.New("report").Funcs(functions).Parse(pageTemplate)).Execute(&text, p)
	return text.Bytes(), err
}

// Title is the workflow's, or else its name.
func (p *page) Title() string { return cmp.Or(p.Workflow.Account.Title, p.Workflow.Name) }

// Included lists the files of the workflow's blocks.
func (p *page) Included() []string { return slices.Sorted(maps.Keys(p.Workflow.Included)) }

// paragraphs parts a text at its empty lines.
func paragraphs(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n\n"), func(paragraph string) bool { return strings.TrimSpace(paragraph) == "" })
}

// addStory tells what was done: in the author's words where there are any, and otherwise in those of the kinds. Figures speak for themselves.
func (p *page) addStory() {
	told := slices.DeleteFunc(slices.Clone(p.steps), (*step).onlyDraws)
	if described := slices.DeleteFunc(slices.Clone(told), func(s *step) bool { return s.Description() == "" }); len(described) > 0 {
		told = described
	}
	p.Story = firstOf(told, mostSteps)
}

// warning is one text, however many points of a sweep have it.
type warning struct {
	flow.Forecast // the first of them
	Text          string
	Others        int
}

func (p *page) addWarnings() {
	for _, s := range p.steps {
		byText := map[string]*warning{}
		for _, f := range s.Done {
			for _, text := range f.Result.Warnings {
				if known := byText[text]; known != nil {
					known.Others++
					continue
				}
				byText[text] = &warning{Forecast: f, Text: text}
				p.Warnings.add(byText[text], mostSteps)
			}
		}
	}
}

// source is a file or a measurement that a step read.
type source struct {
	Step, Name string
	Begun      string // of a measurement
}

func (p *page) addSources() {
	listed := map[string]bool{}
	add := func(s source) {
		if s.Name != "" && !listed[s.Name] {
			listed[s.Name] = true
			p.Sources.add(s, mostExhibits)
		}
	}
	for _, f := range p.Steps {
		made := f.Result.Made
		for _, parameter := range slices.Sorted(maps.Keys(made.Files)) {
			add(source{Step: f.Node.Step, Name: made.Files[parameter]})
		}
		for _, folder := range slices.Sorted(maps.Keys(made.Measured)) {
			add(source{Step: f.Node.Step, Name: folder, Begun: made.Measured[folder].Format(timeLayout)})
		}
	}
}

const timeLayout = "2006-01-02 15:04 MST"

// addGraph leaves out the steps that only draw, which would make it too wide for a page. It adds none that is too large.
func (p *page) addGraph() {
	needed := map[string]bool{}
	for _, s := range p.steps {
		for _, name := range s.Sources() {
			needed[name] = true
		}
	}
	drawn := slices.DeleteFunc(slices.Clone(p.Steps), func(f flow.Forecast) bool {
		return !needed[f.Node.Step] && p.byName[f.Node.Step].onlyDraws()
	})
	if len(drawn) > 0 {
		p.Graph, _ = Graph(Outline(drawn))
	}
}
