package host

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"text/tabwriter"

	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/project/report"
)

//go:embed display.html
var displayHTML string

var templates = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(displayHTML)) })

func render(layout string, data any) string {
	var html strings.Builder
	check(templates().ExecuteTemplate(&html, layout, data))
	return html.String()
}

func showPicture(p report.Picture, name string) {
	html := render("picture", struct {
		report.Picture
		Name string
	}{p, name})
	send(cell.Display{HTML: html, Text: "[" + name + "]\n"})
}

func showDrawing(d cell.Drawing) {
	if d.PNG == nil { // a plot of gonum's
		showPicture(report.Picture{Type: report.SVG, Data: d.SVG}, d.Name)
		return
	}
	showFigure(report.Exhibit{SVG: d.SVG, PNG: d.PNG}, d.Name)
	if caption := strings.TrimSpace(d.Caption); caption != "" || len(d.Warnings) > 0 {
		table{Caption: caption, Notes: d.Warnings}.show()
	}
}

// showFigure shows a figure as it is or, where LASEFLOW_PICTURES asks for it, as a small PNG.
func showFigure(e report.Exhibit, name string) {
	picture := e.Picture()
	if os.Getenv("LASEFLOW_PICTURES") != "small" || len(e.PNG) == 0 {
		showPicture(picture, name)
		return
	}
	small, err := smallPNG(e.PNG, picture.Width)
	check(err)
	send(cell.Display{PNG: small, Text: "[" + name + "]\n"})
}

// table is all that is shown but pictures. Any part may be empty.
type table struct {
	Name, Caption string
	Findings      []finding // results in words, which only a notebook shows; the rows have them too
	Notes         []string
	Fold          string // where it is set, a notebook shows this in place of the rows until the reader opens them
	Header        []string
	Rows          []row
	More          int // rows that are left out
	Text          string
	Footer        string
}

type finding struct {
	Step string
	report.Finding
}

type row struct {
	Cells  []string
	Bar    *report.Pace
	Losses []float64
}

func (t *table) add(cells ...string) { t.addRow(row{Cells: cells}) }

func (t *table) addRow(r row) {
	const mostRows = 60
	if len(t.Rows) < mostRows {
		t.Rows = append(t.Rows, r)
	} else {
		t.More++
	}
}

func (t table) show() { t.showIn("") }

func (t table) showIn(id string) {
	const mostNotes = 20
	if more := len(t.Notes) - mostNotes; more > 0 {
		t.Notes = append(t.Notes[:mostNotes:mostNotes], fmt.Sprintf("and %d more", more))
	}
	if t.More > 0 {
		t.Footer = strings.TrimSpace(fmt.Sprintf("%d more rows are left out. %s", t.More, t.Footer))
	}
	if len(t.Rows) == 0 {
		t.Header = nil
	}
	send(cell.Display{ID: id, HTML: render("table", t), Text: t.String()})
}

func (t table) String() string {
	var aligned, text strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s %s\n%s\n%s\n", t.Name, t.Caption, strings.Join(t.Notes, "\n"), strings.Join(t.Header, "\t"))
	for _, r := range t.Rows {
		fmt.Fprintln(w, strings.Join(r.Cells, "\t"))
	}
	fmt.Fprintf(w, "%s\n%s\n", t.Text, t.Footer)
	_ = w.Flush() // a builder cannot fail
	for line := range strings.Lines(aligned.String()) {
		if line = strings.TrimRight(line, " \n"); line != "" {
			fmt.Fprintln(&text, line)
		}
	}
	return text.String()
}

// Curve draws the losses between their extremes, on a logarithmic scale where all are positive.
func (r row) Curve() *report.Picture {
	const width, height = 180, 40
	losses := slices.DeleteFunc(slices.Clone(r.Losses), func(loss float64) bool { return math.IsNaN(loss - loss) })
	if len(losses) < 2 {
		return nil
	}
	low, high := slices.Min(losses), slices.Max(losses)
	scale := math.Log
	if low <= 0 {
		scale = func(loss float64) float64 { return loss }
	}
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="10" fill="#777">`, width+55, height+4)
	fmt.Fprintf(&svg, `<text x="%d" y="10">%.3g</text><text x="%[1]d" y="%[3]d">%.3g</text>`, width+5, high, height+2, low)
	svg.WriteString(`<polyline fill="none" stroke="#0072b2" stroke-width="1.5" points="`)
	points := min(len(losses), width)
	for i := range points {
		fallen := (scale(high) - scale(losses[i*(len(losses)-1)/(points-1)])) / max(scale(high)-scale(low), math.SmallestNonzeroFloat64)
		fmt.Fprintf(&svg, "%d,%.1f ", i*width/(points-1), 2+height*fallen)
	}
	svg.WriteString(`"/></svg>`)
	return &report.Picture{Type: report.SVG, Data: svg.Bytes()}
}
