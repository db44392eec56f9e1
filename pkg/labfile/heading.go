package labfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
)

// A heading is a line that labels the columns with numbers: wavelengths, times or counts.
// It is no row, since its corner holds no number.
type heading struct {
	values  []float64
	start   int      // the cell under the first value
	labels  []string // by cell, the words beside the values
	line    int
	repeats int // how often it stands in the file
}

// corner is the heading's first word, which names either its values or the first column.
func (h *heading) corner() string {
	if h == nil {
		return ""
	}
	return toUTF8([]byte(h.labels[0]))
}

func (h *heading) end() int { return h.start + len(h.values) }

// headingIn returns the heading that a line holds, or nil.
func (t *table) headingIn(l *line) *heading {
	start := slices.IndexFunc(l.values, isNumber)
	if start < 0 {
		return nil
	}
	end := len(l.values)
	for !isNumber(l.values[end-1]) {
		end--
	}
	values := l.values[start:end]
	if slices.ContainsFunc(values, math.IsNaN) || !t.isHeadingSeries(values, start, l.cells[0]) {
		return nil
	}
	width := len(t.numeric)
	// R and some exporters write no cells over the rows' names or positions.
	lacksCorner := len(values) == len(l.values) && end < width && end >= width-2
	switch {
	case lacksCorner:
		start = width - end
	case end == width:
	case len(values) >= sureLength && t.namesColumnsFrom(l, end):
	default:
		return nil
	}
	found := &heading{values: slices.Clone(values), start: start, labels: make([]string, len(l.cells)), line: l.number, repeats: 1}
	for cell, text := range l.cells {
		if !isNumber(l.values[cell]) {
			found.labels[cell] = string(text)
		}
	}
	return found
}

// isHeadingSeries reports whether numbers that stand from a cell on label their columns.
func (t *table) isHeadingSeries(values []float64, start int, corner []byte) bool {
	if even(values) || len(values) >= sureLength && monotonic(values) {
		return true
	}
	// Over a column of wavelengths, the numbers are those of the frames, such as their powers.
	if len(values) > 1 {
		return counts(values) || namesAxis(string(corner))
	}
	// pandas calls a lone column 0.
	isLoneColumn := len(t.numeric) == 2 && start == 1 && values[0] == 0
	return isLoneColumn && (len(corner) == 0 || namesAxis(string(corner)))
}

// namesColumnsFrom reports whether a line has a name over every column from one cell on, as
// a table has whose conditions follow its spectra.
func (t *table) namesColumnsFrom(l *line, from int) bool {
	width := len(t.numeric)
	if from >= width || len(l.cells) < width {
		return false
	}
	return !slices.ContainsFunc(l.cells[from:width], func(cell []byte) bool { return !isName(cell) })
}

// isName tells a column's name, such as T1, from a damaged or missing number.
func isName(cell []byte) bool {
	return stem(string(cell)) != "" && leadingDigits(string(cell)) == 0 && !missing().Match(cell)
}

// addHeading keeps, of the headings above the rows, the last of those that are most like wavelengths.
func (t *table) addHeading(found *heading) error {
	switch {
	case t.heading == nil:
		t.heading = found
	case slices.Equal(found.values, t.heading.values):
		t.heading.repeats++
	case t.rows == 0 && likeness(found.values) >= likeness(t.heading.values):
		t.heading = found
	case t.rows > 0 && !counts(found.values):
		return fmt.Errorf("line %d starts a table with other wavelengths; export one region to a file", found.line)
	}
	return nil
}

// checkHeadingEnds refuses a column of numbers next to the heading's wavelengths whose label may be one
// more of them, damaged. Passing over that column would lose a point of every spectrum.
func (t *table) checkHeadingEnds() error {
	h := t.heading
	if h == nil {
		return nil
	}
	before := h.start - 1
	for _, cell := range []int{before, h.end()} {
		if !slices.Contains(t.measuredCells(), cell) || !t.mayBeWavelength(cell) {
			continue
		}
		if _, against, _ := trend(t.column(cell, 0)); cell == before && against == 0 {
			continue // it counts or times the rows
		}
		return fmt.Errorf("line %d has %.40q in column %d, where a wavelength belongs; if that column is no part of the spectra, give it a name without digits, or list it in `conditions`", h.line, h.labels[cell], cell+1)
	}
	return nil
}

// mayBeWavelength reports whether a label beside the heading looks like a damaged or missing number.
func (t *table) mayBeWavelength(cell int) bool {
	const nameDigits = 2 // as in T1 or µJ/cm2; a wavelength has more
	labels := t.heading.labels
	if len(labels) < len(t.numeric) { // the heading has no corner
		return false
	}
	label := labels[cell]
	switch {
	case label == "": // a map's positions have several empty corners
		return cell == 0 || labels[cell-1] != ""
	case isName([]byte(label)):
		digits, _ := census([]byte(label))
		return digits > nameDigits
	}
	return missing().MatchString(label) || strings.ContainsFunc(label, unicode.IsDigit)
}

// headingLabel is what the header says of the heading's values. The corner counts only where it
// suits them, since it may as well name the first column: "x (µm)" or "Frequency (Hz)".
func (t *table) headingLabel(values []float64) axisLabel {
	corner := labelOf(t.heading.corner())
	if corner.quantity == ramanShift || corner.quantity == pixelNumber || namesAxis(t.heading.corner()) {
		return t.axisLabel(t.heading.corner())
	}
	if corner.isDefinite() && corner.quantity != unknownQuantity && corner.givesLight(values) {
		return corner
	}
	return t.axisLabel("")
}
