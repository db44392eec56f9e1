package labfile

import "bytes"

// A LabVIEW measurement file has a header, and then segments that may each have another.
// A channel is a column, and an X_Value column stands before the first or before each.

// isLabVIEWHeader reports whether a line starts with a tag, such as Samples or ***End_of_Header***.
// Such lines hold a number for each channel, and would otherwise look like rows.
func isLabVIEWHeader(text []byte) bool {
	if len(text) == 0 || bytes.HasPrefix(text, []byte("NaN")) || bytes.HasPrefix(text, []byte("Inf")) {
		return false
	}
	return text[0] == '*' || isLetter(text[0])
}

// findClocks sets the X_Value columns aside unless they hold wavelengths. LabVIEW fills
// them with times or counts by default, and calls them Time even where they are not.
func (t *table) findClocks(firstRow []float64) {
	t.clockCells = nil
	if !t.labVIEW {
		return
	}
	hasOtherAxis := t.axisCell() >= 0
	label := labelOf(t.axisText)
	for _, cell := range t.numericCells() {
		isLight := label.isOnlySpectral() || label.givesLight(firstRow[cell:cell+1])
		if t.name(cell) == "X_Value" && (hasOtherAxis || !isLight) {
			t.clockCells = append(t.clockCells, cell)
		}
	}
	if len(t.measuredCells()) == 0 {
		t.clockCells = nil
	}
}
