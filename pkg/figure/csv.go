package figure

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/internal/spreadsheet"
)

// csv lists every plotted point in a row, with a column for each quantity. The note
// and the key stand in the first row's last cells, so that the file is one plain table.
func (p *page) csv() ([]byte, error) {
	header := []string{"panel", "title", "series"}
	var rows [][]string
	for _, f := range p.frames {
		for _, s := range f.series {
			if s.guide {
				continue
			}
			first := len(rows)
			for range max(len(s.x), len(s.y)) {
				rows = append(rows, []string{f.name, f.panel.Title, s.name})
			}
			labels := []string{cmp.Or(f.x.Label, "x"), cmp.Or(f.y.Label, "y"), cmp.Or(s.zLabel, "value")}
			for q, values := range [][]float64{s.x, s.y, s.z} {
				if len(values) == 0 {
					continue
				}
				if slices.Contains(labels[:q], labels[q]) || slices.Contains(header[:3], labels[q]) {
					labels[q] += " (" + "xyz"[q:q+1] + ")"
				}
				if !slices.Contains(header, labels[q]) {
					header = append(header, labels[q])
				}
				column := slices.Index(header, labels[q])
				for i, v := range values {
					rows[first+i] = padded(rows[first+i], column+1)
					rows[first+i][column] = []Axis{f.x, f.y, {}}[q].cell(v)
				}
			}
		}
	}
	if rows == nil {
		rows = [][]string{nil}
	}
	rows[0] = append(padded(rows[0], len(header)), p.Note, p.Key)
	header = append(header, "note", "key")
	for i := range rows {
		rows[i] = padded(rows[i], len(header))
	}
	return spreadsheet.CSV(append([][]string{header}, rows...))
}

func padded(row []string, length int) []string {
	return append(row, make([]string, max(0, length-len(row)))...)
}

// cell writes a value as a number or, on an axis with ticks of its own, as the name of the nearest.
func (a Axis) cell(value float64) string {
	if len(a.Ticks) == 0 {
		return strconv.FormatFloat(value, 'g', 10, 64)
	}
	return slices.MinFunc(a.Ticks, func(p, q Tick) int { return cmp.Compare(math.Abs(p.Value-value), math.Abs(q.Value-value)) }).Label
}
