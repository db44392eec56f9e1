// Package spreadsheet keeps text in a CSV file from being run as a formula.
package spreadsheet

import (
	"strconv"
	"strings"
)

// Text returns a cell that a spreadsheet shows and does not evaluate.
func Text(s string) string {
	if _, err := strconv.ParseFloat(s, 64); err != nil && strings.IndexAny(strings.TrimLeft(s, " "), "=+-@\t\r\n") == 0 {
		return "'" + s
	}
	return s
}
