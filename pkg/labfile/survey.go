package labfile

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
)

const maxRegions = 64

// A survey is what one pass over a table finds: where its rows stand, what the lines
// above them say, and enough of its values to tell its layout.
type survey struct {
	header

	rows  int
	spans []span // the lines that hold the rows

	// firstRows are the first sureLength rows, with a value for every cell.
	firstRows [][]float64
	// lastRow is the latest row. Only its kept columns are sure.
	lastRow []float64
	// columns are, by cell, the first keptRows values of the columns where an axis can be. The others are nil.
	columns [][]float64
	// skimming is set once the cells past the kept columns need not be parsed.
	skimming bool

	// wordCells hold text in the first row.
	wordCells []int
	// unreadCell is the fault of a word in the first row that starts like a number, such as "12 mW".
	unreadCell error

	// regionCell numbers the regions of a sensor, as in LightField's tables. It is -1 without one.
	regionCell int
	regions    []float64
}

// A span is rows in one line after another.
type span struct{ first, rows int }

func (s span) end() int { return s.first + s.rows }

// lineOf is the number of the line that holds a row.
func (s *survey) lineOf(row int) int {
	spans := s.spans
	for row >= spans[0].rows {
		row -= spans[0].rows
		spans = spans[1:]
	}
	return spans[0].first + row
}

func (s *survey) firstRow() []float64 { return s.firstRows[0] }

// column is what the survey kept of a cell's values after the first skip rows, if anything.
func (s *survey) column(cell, skip int) []float64 {
	return s.columns[cell][min(skip, len(s.columns[cell])):]
}

// columnStart is a cell's values in firstRows, which the survey has for every cell.
func (s *survey) columnStart(cell, skip int) []float64 {
	var values []float64
	for _, row := range s.firstRows[skip:] {
		values = append(values, row[cell])
	}
	return values
}

// A surveyor tells rows from the lines around them. No line that may be a
// damaged row is passed over: that would shift every later shot.
type surveyor struct {
	*table
	numberCells []int
	keptCells   []int // those whose columns are kept

	// The rest is about the gap: the lines since the last row, other than comments.

	gapLines int
	// rowLike is the fault of the gap's latest line, if that looks like a row.
	rowLike error
	// stray is the fault of the gap's first line, if that could be a row at all.
	stray error
}

func (t *table) takeSurvey(ctx context.Context) error {
	t.survey = survey{columns: make([][]float64, len(t.numeric)), regionCell: -1}
	s := surveyor{table: t, numberCells: t.numericCells()}
	err := t.walk(ctx, s.addPlainRows, func(l *line) error {
		if l.data {
			return s.addRow(l)
		}
		return s.addOther(l)
	})
	if err == nil && t.rows == 0 {
		return s.rowLike
	}
	return err
}

func (s *surveyor) addRow(l *line) error {
	if err := s.closeGap(); err != nil {
		return err
	}
	if s.rows == 0 {
		s.begin(l)
	}
	if len(s.spans) == 0 || s.spans[len(s.spans)-1].end() < l.number {
		s.spans = append(s.spans, span{first: l.number})
	}
	s.spans[len(s.spans)-1].rows++
	s.rows++

	s.lastRow = append(s.lastRow[:0], l.values[:len(s.numeric)]...)
	if s.rows <= keptRows {
		for _, cell := range s.keptCells {
			s.columns[cell] = append(s.columns[cell], l.values[cell])
		}
	}
	if s.rows <= sureLength {
		s.firstRows = append(s.firstRows, slices.Clone(s.lastRow))
	}
	if s.rows == sureLength {
		s.narrow()
	}
	return s.noteRegion(l)
}

// closeGap refuses the lines before a row, if one of them may be a row itself.
func (s *surveyor) closeGap() error {
	if s.rowLike != nil && s.rows == 0 {
		return fmt.Errorf("%w; `skip_lines` passes over lines above spectra or images", s.rowLike)
	}
	if s.rowLike != nil {
		return s.rowLike
	}
	// Several lines are the end of one frame and the header of the next, unless the table is a plain list.
	if s.stray != nil && (s.gapLines == 1 || s.isList()) {
		return s.stray
	}
	s.gapLines = 0
	s.stray = nil
	return nil
}

// isList reports whether the table has only one column of numbers.
func (s *surveyor) isList() bool { return len(s.numberCells) == 1 }

// begin takes from the first row what holds for them all.
func (s *surveyor) begin(l *line) {
	cells := s.split(nil, l.text)
	for cell, text := range cells {
		if len(text) == 0 || s.holdsNumbers(cell) {
			continue
		}
		s.wordCells = append(s.wordCells, cell)
		if cell >= len(s.numeric) && leadingDigits(string(text)) > 0 {
			s.unreadCell = fmt.Errorf("line %d has %.40q in column %d, which is no number; export the table with one separator, and no units in its cells", l.number, text, cell+1)
		}
	}
	s.chooseNames(len(cells))
	s.regionCell = s.findCell(func(cell int) bool {
		return strings.EqualFold(s.names[cell], "roi") || strings.EqualFold(s.names[cell], "region")
	})
	s.findClocks(l.values)
	axisCell := s.axisCell()
	for cell := range s.columns {
		if cell < keptColumns || cell == axisCell || cell == len(s.columns)-1 {
			s.keptCells = append(s.keptCells, cell)
			s.columns[cell] = make([]float64, 0, s.room)
		}
	}
}

// narrow gives up the last column of a wide table where its first rows show that it is no axis.
// If only the columns on the left are then kept, the survey skims the rest of each line.
func (s *surveyor) narrow() {
	last := len(s.numeric) - 1
	if last < keptColumns {
		return
	}
	if s.axisCell() != last && !even(s.columns[last]) {
		s.keptCells = s.keptCells[:len(s.keptCells)-1]
		s.columns[last] = nil
	}
	needsOnlyTheLeft := len(s.keptCells) == keptColumns && s.regionCell < keptColumns && len(s.wordCells) == 0
	s.skimming = needsOnlyTheLeft && last > 4*keptColumns
}

func (s *surveyor) noteRegion(l *line) error {
	if s.regionCell < 0 || slices.Contains(s.regions, l.values[s.regionCell]) {
		return nil
	}
	s.regions = append(s.regions, l.values[s.regionCell])
	if len(s.regions) > maxRegions {
		return fmt.Errorf("line %d: the table has more than %d regions", l.number, maxRegions)
	}
	return nil
}

// addPlainRows takes the rows of a narrow table straight from the text, which starts at the
// given line, for as long as they hold only short numbers. It returns the bytes and the lines
// that it took. A file a shot is little but such rows, so this sets the speed of reading those.
func (s *surveyor) addPlainRows(text []byte, number int) (length, lines int) {
	width := len(s.numeric)
	if s.rows < sureLength || width > keptColumns || s.regionCell >= 0 {
		return 0, 0
	}
	latest := &s.spans[len(s.spans)-1]
	if latest.end() != number {
		return 0, 0
	}
	row := make([]float64, width, keptColumns)
	columns, d := s.columns, s.dialect
	for room := keptRows - s.rows; lines < room; lines++ {
		n := d.shortLine(row, text[length:])
		if n == 0 {
			break
		}
		for cell, value := range row {
			columns[cell] = append(columns[cell], value)
		}
		length += n
	}
	if lines > 0 {
		for cell, column := range columns {
			s.lastRow[cell] = column[len(column)-1]
		}
	}
	s.rows += lines
	latest.rows += lines
	return length, lines
}

// addOther takes a line that is no row: part of the header, a heading, a comment, or part of a gap.
func (s *surveyor) addOther(l *line) error {
	if len(l.cells) == 0 {
		return nil
	}
	if slices.Contains(l.text, 0) && !isPadding(l.text) {
		return fmt.Errorf("line %d holds binary data; export the file as text", l.number)
	}
	if s.rows > 0 && s.exposure == 0 { // Andor's Solis may write its settings under the table
		s.exposure = exposureIn(toUTF8(bytes.Join(l.cells, []byte(" "))))
	}
	if s.rows == 0 {
		s.addToHeader(l)
	}
	if s.labVIEW && l.comment {
		return nil
	}
	// Further down, a heading can only repeat the first, as it does in LightField's matrix.
	if s.rows == 0 || s.heading != nil && !l.comment {
		if found := s.headingIn(l); found != nil {
			s.rowLike = nil
			s.stray = nil
			return s.addHeading(found)
		}
	}
	if l.comment {
		return nil
	}
	return s.addToGap(l)
}

func (s *surveyor) addToGap(l *line) error {
	s.gapLines++
	s.rowLike = nil
	if s.looksLikeRow(l) {
		s.rowLike = s.fault(l)
	}
	followsRow := s.rows > 0 && s.gapLines == 1
	if !followsRow {
		return nil
	}
	if s.isList() || l.hasNumber() {
		s.stray = s.fault(l)
	}
	return s.rowLike
}

func isNumber(value float64) bool { return !math.IsNaN(value) }
