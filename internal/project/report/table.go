package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/laseflow/laseflow/internal/phrase"
)

// noValue stands in a cell for NaN.
const noValue = "–"

// table is rows of text under a header.
type table struct {
	Header []string
	Rows   [][]string
	More   int        // rows that are left out
	Keys   int        // how many columns, at the start, say which row it is
	Terms  []quantity // the metrics among the columns
}

// Count is how many rows there are in all.
func (t table) Count() int { return len(t.Rows) + t.More }

// IsShort reports whether the table can stand unfolded.
func (t table) IsShort() bool { return t.Count() <= 15 && len(t.Parts()) <= 2 }

// Parts cuts a table into those that fit across a printed page, each with the key columns.
func (t table) Parts() []table {
	const mostColumns, mostKeys = 8, 5
	if len(t.Header) <= mostColumns {
		return []table{t}
	}
	keys := min(t.Keys, mostKeys)
	var parts []table
	for from := keys; from < len(t.Header); from += mostColumns - keys {
		to := min(from+mostColumns-keys, len(t.Header))
		part := table{Header: slices.Concat(t.Header[:keys], t.Header[from:to])}
		for _, row := range t.Rows {
			part.Rows = append(part.Rows, slices.Concat(row[:keys], row[from:to]))
		}
		parts = append(parts, part)
	}
	return parts
}

// tableOf words an exhibit's table. Where two columns are the mean and the standard deviation of a known metric, as in a sweep's summary, they become one.
func tableOf(e Exhibit, known []quantity, headings map[string]string) table {
	t := table{Rows: make([][]string, len(e.Rows)), More: e.More, Keys: 1}
	for column := 0; column < len(e.Header); column++ {
		i := slices.IndexFunc(known, func(q quantity) bool {
			return column+1 < len(e.Header) && e.Header[column] == q.Name+"_mean" && e.Header[column+1] == q.Name+"_sd"
		})
		if i < 0 {
			t.Header = append(t.Header, cmp.Or(headings[e.Header[column]], phrase.InWords(e.Header[column])))
			for r, row := range e.Rows {
				t.Rows[r] = append(t.Rows[r], row[column])
			}
			continue
		}
		if len(t.Terms) == 0 {
			t.Keys = column
		}
		t.Terms = append(t.Terms, known[i])
		t.Header = append(t.Header, known[i].Heading())
		for r, row := range e.Rows {
			t.Rows[r] = append(t.Rows[r], known[i].meanText(row[column], row[column+1]))
		}
		column++
	}
	return t
}

// meanText gives a deviation to two digits, and its mean to no more places than that.
func (q quantity) meanText(meanCell, deviationCell string) string {
	mean, deviation := numberIn(meanCell), numberIn(deviationCell)
	if math.IsNaN(deviation) {
		return cmp.Or(q.number(mean), noValue)
	}
	if q.Unit != share && deviation > 0 && !math.IsInf(deviation, 0) {
		lastPlace := math.Pow(10, math.Floor(math.Log10(deviation))-1)
		mean = lastPlace * math.Round(mean/lastPlace)
		deviation = lastPlace * math.Round(deviation/lastPlace)
	}
	return q.number(mean) + " ± " + q.number(deviation)
}

// numberIn is NaN for a cell that holds none.
func numberIn(cell string) float64 {
	value, err := strconv.ParseFloat(cell, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}
