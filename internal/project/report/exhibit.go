package report

import (
	"bytes"
	"encoding/base64"
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"html/template"
	"iter"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
)

// The MIME types of pictures.
const (
	SVG = "image/svg+xml"
	PNG = "image/png"
)

// Picture is an image for a page.
type Picture struct {
	Type  string // SVG or PNG
	Data  []byte
	Width int // in CSS pixels; 0 leaves it to the image
}

// URI is the source of an img element, in which even an SVG can run no script and load nothing.
func (p Picture) URI() template.URL {
	return template.URL("data:" + p.Type + ";base64," + base64.StdEncoding.EncodeToString(p.Data))
}

// Exhibit is what a result holds for a reader: a figure, or else a table or a text.
type Exhibit struct {
	Caption  string
	SVG, PNG []byte // a figure has one or both
	Narrow   []byte // an SVG of the figure in one column, if it has one
	Header   []string
	Rows     [][]string
	More     int // rows that are left out
	Text     string
}

// IsFigure reports whether a result holds a picture.
func IsFigure(r store.Record) bool {
	return slices.ContainsFunc(r.Outputs, func(o store.Output) bool { return o.Suffix == ".png" || o.Suffix == ".svg" })
}

// NamedFigures lists the pictures that a step's program saved under names of its own: a record for each, with that name.
// Each has the outputs of its picture alone, as if they were the step's figure.
func NamedFigures(r store.Record) iter.Seq2[string, store.Record] {
	return func(yield func(string, store.Record) bool) {
		pictures := map[string][]store.Output{}
		for _, o := range r.Outputs {
			extension := path.Ext(o.Suffix)
			name, isNamed := strings.CutPrefix(strings.TrimSuffix(o.Suffix, extension), "/")
			if isNamed && slices.Contains(r.Previews, dynamic.OutputGroup) && (extension == ".png" || extension == ".svg") {
				o.Suffix = extension
				pictures[name] = append(pictures[name], o)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(pictures)) {
			if r.Outputs = pictures[name]; !yield(name, r) {
				return
			}
		}
	}
}

// IsTable reports whether a result holds a table or a text, and no folder of files that this only lists.
func IsTable(r store.Record) bool {
	return slices.ContainsFunc(r.Outputs, func(o store.Output) bool { return o.Suffix == ".csv" || o.Suffix == ".txt" }) &&
		!slices.ContainsFunc(r.Outputs, func(o store.Output) bool { return strings.Contains(o.Suffix, "/") })
}

// ExhibitOf picks the exhibit out of a result's datasets.
func ExhibitOf(r store.Record, datasets []hdf5.Dataset) Exhibit {
	var e Exhibit
	files := map[string][]byte{}
	picked := ""
	for _, d := range datasets {
		if d.Name == "caption" && d.Type == hdf5.String && d.Len() == 1 {
			e.Caption = d.Text(0)
		}
		if d.Name == "narrow_svg" && d.Type == hdf5.Uint8 {
			e.Narrow = d.Bytes()
		}
		if d.Name == "choice/point" && r.IsPreview(d) && d.Type == hdf5.String && d.Len() == 1 {
			picked = " The point that was picked: " + d.Text(0) + "."
		}
		if i := slices.IndexFunc(r.Outputs, func(o store.Output) bool { return o.Dataset == d.Name }); i >= 0 {
			files[r.Outputs[i].Suffix] = d.Bytes()
		}
	}
	e.Caption = strings.TrimSpace(e.Caption + picked)
	if e.SVG, e.PNG = files[".svg"], files[".png"]; !IsFigure(r) && !e.readTable(files[".csv"]) {
		const longest = 20_000
		e.Text = fmt.Sprintf("%.*s", longest, slices.Concat(files[".txt"], files[".csv"]))
	}
	return e
}

// LoadExhibit reads the datasets that [ExhibitOf] needs, and leaves a result's other arrays on disk.
func LoadExhibit(r store.Result) ([]hdf5.Dataset, error) {
	return r.LoadSome(func(d hdf5.Info) bool {
		isOutput := slices.ContainsFunc(r.Outputs, func(o store.Output) bool { return o.Dataset == d.Name })
		return isOutput || d.Type == hdf5.String || d.Name == "narrow_svg"
	})
}

// Picture is the smaller of a figure's files.
func (e Exhibit) Picture() Picture {
	if len(e.SVG) == 0 || len(e.PNG) > 0 && len(e.PNG) < len(e.SVG) {
		return Picture{PNG, e.PNG, screenWidth(e.SVG)}
	}
	return Picture{SVG, e.SVG, screenWidth(e.SVG)}
}

// NarrowPicture is the figure as a phone should show it, or nil.
func (e Exhibit) NarrowPicture() *Picture {
	if len(e.Narrow) == 0 {
		return nil
	}
	return &Picture{Type: SVG, Data: e.Narrow}
}

// NeedsPanning reports whether the figure's text would be too small at the width of a phone.
func (e Exhibit) NeedsPanning() bool {
	const widest = 500 // pixels, which is a little over a single column
	width := screenWidth(e.SVG)
	return len(e.Narrow) == 0 && (width == 0 || width > widest)
}

// screenWidth enlarges a figure's printed width, since a journal's letters are too small for a screen.
func screenWidth(svg []byte) int {
	const pixelsPerPoint = 1.7
	for decoder := xml.NewDecoder(bytes.NewReader(svg)); ; {
		token, err := decoder.Token()
		if err != nil {
			return 0
		}
		root, _ := token.(xml.StartElement)
		for _, attribute := range root.Attr {
			if attribute.Name.Local == "width" {
				points, _ := strconv.ParseFloat(strings.TrimSuffix(attribute.Value, "pt"), 64)
				return int(points * pixelsPerPoint)
			}
		}
	}
}

// readTable reports whether text is a table.
func (e *Exhibit) readTable(text []byte) bool {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comment = '#'
	rows, err := reader.ReadAll()
	if err != nil || len(rows) == 0 {
		return false
	}
	e.Header, rows = rows[0], rows[1:]
	e.Rows, e.More = first(rows, mostRows)
	for _, row := range e.Rows {
		for i, cell := range row {
			if value, err := strconv.ParseFloat(cell, 64); err == nil && strings.Contains(cell, ".") {
				row[i] = strconv.FormatFloat(value, 'g', 6, 64)
			}
		}
	}
	return true
}

// first returns at most n items, and how many that leaves.
func first[T any](items []T, n int) (kept []T, more int) {
	n = min(n, len(items))
	return items[:n], len(items) - n
}
