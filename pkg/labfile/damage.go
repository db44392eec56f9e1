package labfile

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/laseflow/laseflow/internal/lazy"
)

// fewColumns is the most columns of numbers that a setting, such as "Exposure,0.1", can be mistaken for.
const fewColumns = 3

// looksLikeRow tells a damaged row from a title, a setting or a total.
func (s *surveyor) looksLikeRow(l *line) bool {
	// lead is the cell in the first column of numbers, and filled counts those columns that hold one.
	lead := l.cells[min(s.numberCells[0], len(l.cells)-1)]
	filled := 0
	for _, cell := range s.numberCells {
		if cell < len(l.cells) && s.standsForNumber(l.cells[cell]) {
			filled++
		}
	}
	belowRows := s.rows > 0
	isWide := len(s.numberCells) > fewColumns
	rowsHaveNames := !s.numeric[0]

	switch {
	case isRule(lead) && !l.hasNumber():
		return false
	case belowRows && s.standsForNumber(lead): // a row that was cut short
		return true
	case belowRows && isWide && rowsHaveNames && len(l.cells) > 1 && filled > 0: // the same, after its name or time
		return true
	case s.isList() && isMistyped(lead):
		return true
	case 2*filled < len(s.numberCells): // mostly words
		return false
	case filled == 1 && len(l.cells) < len(s.numeric): // a lone number, such as the count of points
		return false
	case isTotal(lead):
		return false
	}
	return isWide || !namesSetting(lead)
}

// isRule reports whether a cell is a line of dashes, as is drawn under titles.
func isRule(cell []byte) bool { return len(cell) > 0 && len(bytes.Trim(cell, "-")) == 0 }

// isTotal reports whether a cell names the line that a spreadsheet adds under its rows.
func isTotal(cell []byte) bool {
	return slices.Contains([]string{"total", "sum", "mean", "average"}, stem(string(cell)))
}

// namesSetting tells "Gain" and "Slit 1 (µm)" from "about 627.3".
func namesSetting(cell []byte) bool {
	digits, letters := census(cell)
	if letters == 0 || missing().Match(cell) {
		return false
	}
	return digits == 0 || bytes.ContainsAny(cell, ":=(")
}

var (
	dateOrTime   = lazy.Regexp(`\d{4}[-/.]\d\d?[-/.]\d|\b\d\d?[-/.]\d\d?[-/.]\d\d|\d:\d\d|\d-?[A-Za-z]{3}-?\d\d`)
	startsAsReal = lazy.Regexp(`^[-+]?\d+[.,]\d`)
)

// isMistyped tells "626.42O", "G26.42" and "626..42" from titles such as "Run 17", "532 nm pump" and a date.
func isMistyped(cell []byte) bool {
	digits, letters := census(cell)
	switch {
	case dateOrTime().Match(cell):
		return false
	case startsAsReal().Match(cell):
		return true
	case leadingDigits(string(cell)) > 0:
		return digits > letters
	}
	return digits >= 3 && letters <= 1 && bytes.ContainsAny(cell, ".,") && !bytes.ContainsAny(cell, ":=")
}

// A rowError says what keeps a line from being a row of its table.
type rowError struct {
	line    int
	cell    int // the first that is at fault
	problem string
}

func (e *rowError) Error() string {
	return fmt.Sprintf("line %d %s. Correct it or, if it is no data, start it with #", e.line, e.problem)
}

func (t *table) fault(l *line) error {
	for _, cell := range t.numericCells() {
		if cell >= len(l.cells) {
			return &rowError{l.number, cell, fmt.Sprintf("has only %d of %d columns; the file may be truncated", len(l.cells), len(t.numeric))}
		}
		if !isNumber(l.values[cell]) {
			return &rowError{l.number, cell, fmt.Sprintf("has %.40q in column %d, where a finite number belongs", l.cells[cell], cell+1)}
		}
	}
	surplus := len(t.numeric) + slices.IndexFunc(l.values[len(t.numeric):], isNumber)
	return &rowError{l.number, surplus, fmt.Sprintf("has more than the %d columns of the other rows", len(t.numeric))}
}
