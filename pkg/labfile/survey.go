package labfile

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const maxRegions = 64

// pointCount matches the header lines in which Ocean and Thorlabs state the length of a spectrum.
var pointCount = regexp.MustCompile(`^(?:Number of Pixels in (?:Processed )?Spectrum:|Length) +(\d+) *$`)

// A survey is what one pass over a table finds.
type survey struct {
	rows         int
	names        []string    // by cell; nil without a header
	heading      []float64   // a row of numbers above the data
	headingStart int         // the cell under its first number
	labels       []string    // by cell, the words beside that row's numbers
	corner       string      // the label of that row
	headingLine  int         // the number of its line
	unread       error       // of the first row, if a word in it starts like a number
	headings     int         // how often it stands in the file
	top          [][]float64 // the first few rows
	first, last  []float64   // rows; of the last, only the kept columns are sure
	skimming     bool        // the cells past the kept columns need not be parsed
	titles       [][]string  // the lines of names that stand last above the rows
	decibels     bool        // the header says so
	words        []int       // the cells that hold text in the first row
	columns      [][]float64
	spans        []span // where the rows stand
	claimed      int    // points, by the header
	regions      []float64
	regionCell   int // -1 for none
}

// A span is rows in one line after another.
type span struct{ first, rows int }

func (s span) end() int { return s.first + s.rows }

// lineOf is the number of the line that holds a row.
func (s *survey) lineOf(row int) int {
	spans := s.spans
	for ; row >= spans[0].rows; spans = spans[1:] {
		row -= spans[0].rows
	}
	return spans[0].first + row
}

// A surveyor tells rows from the lines around them. No line that may be a
// damaged row is passed over: that would shift every later shot.
type surveyor struct {
	*table
	numbers []int // the numeric cells
	kept    []int // the cells whose columns are kept
	others  int   // lines since the last row
	suspect error // of the latest such line, if it looks like a row
	stray   error // of the first such line, if it holds any number
}

func (t *table) takeSurvey(ctx context.Context) error {
	t.survey = survey{columns: make([][]float64, len(t.numeric)), regionCell: -1}
	s := surveyor{table: t, numbers: t.numericCells()}
	err := t.walk(ctx, s.moreRows, func(l *line) error {
		if l.data {
			return s.row(l)
		}
		return s.other(l)
	})
	if err == nil && t.rows == 0 {
		return s.suspect
	}
	return err
}

func (s *surveyor) row(l *line) error {
	switch {
	case s.suspect != nil && s.rows == 0:
		return fmt.Errorf("%w; `skip_lines` passes over lines above spectra or images", s.suspect)
	case s.suspect != nil:
		return s.suspect
	case s.stray != nil && (s.others == 1 || len(s.numbers) == 1):
		return s.stray
	case s.rows == 0:
		s.begin(l)
	}
	s.others, s.stray = 0, nil
	s.last = append(s.last[:0], l.values[:len(s.numeric)]...)
	if n := len(s.spans); n == 0 || s.spans[n-1].end() < l.number {
		s.spans = append(s.spans, span{first: l.number})
	}
	s.spans[len(s.spans)-1].rows++
	if s.rows++; s.rows <= keptRows {
		for _, cell := range s.kept {
			s.columns[cell] = append(s.columns[cell], l.values[cell])
		}
	}
	if s.rows <= sureLength {
		s.top = append(s.top, slices.Clone(s.last))
	}
	if last := len(s.numeric) - 1; s.rows == sureLength && last >= keptColumns {
		if s.axisCell() != last && !even(s.columns[last]) {
			s.kept, s.columns[last] = s.kept[:len(s.kept)-1], nil
		}
		s.skimming = len(s.kept) == keptColumns && s.regionCell < keptColumns && last > 4*keptColumns && len(s.words) == 0
	}
	if s.regionCell >= 0 && !slices.Contains(s.regions, l.values[s.regionCell]) {
		if s.regions = append(s.regions, l.values[s.regionCell]); len(s.regions) > maxRegions {
			return fmt.Errorf("line %d: the table has more than %d regions", l.number, maxRegions)
		}
	}
	return nil
}

// moreRows takes the plain rows of a narrow table straight from the text, for as long as they
// follow the last. The text starts at line number. A file a shot is little but such rows.
func (s *surveyor) moreRows(text []byte, number int) (length, lines int) {
	width := len(s.numeric)
	if s.rows < sureLength || width > keptColumns || s.regionCell >= 0 || s.spans[len(s.spans)-1].end() != number {
		return 0, 0
	}
	for row := make([]float64, width, keptColumns); s.rows < keptRows; lines++ {
		n := s.shortLine(row, text[length:])
		if n == 0 {
			break
		}
		for cell, value := range row {
			s.columns[cell], s.last[cell] = append(s.columns[cell], value), value
		}
		length, s.rows = length+n, s.rows+1
	}
	s.spans[len(s.spans)-1].rows += lines
	return length, lines
}

// begin takes the first row. Of the lines above it, the one with most known words
// names the columns: the others hold units or groups.
func (s *surveyor) begin(l *line) {
	s.first = slices.Clone(l.values[:len(s.numeric)])
	for cell, value := range l.values {
		if !isNumber(value) && len(l.cells[cell]) > 0 {
			s.words = append(s.words, cell)
			if text := string(l.cells[cell]); leadingDigits(text) > 0 && cell >= len(s.numeric) {
				s.unread = fmt.Errorf("line %d has %.40q in column %d, which is no number; export the table with one separator, and no units in its cells", l.number, l.cells[cell], cell+1)
			}
		}
	}
	most := 0
	for _, names := range s.titles {
		roles := map[role]bool{unknownRole: true}
		for _, name := range names {
			roles[roleOf(name)] = true
		}
		if len(roles) > most && (s.separator != ' ' || len(names) == len(l.values)) {
			s.names, most = names, len(roles)
		}
	}
	axis := s.axisCell()
	s.regionCell = s.named(func(name string) bool { return strings.EqualFold(name, "roi") || strings.EqualFold(name, "region") })
	for cell := range s.columns {
		if cell < keptColumns || cell == axis || cell == len(s.columns)-1 {
			s.kept, s.columns[cell] = append(s.kept, cell), make([]float64, 0, s.room)
		}
	}
}

// named returns the first numeric cell whose name matches and that is no condition, or -1.
func (t *table) named(match func(name string) bool) int {
	for cell, numeric := range t.numeric {
		if numeric && t.names != nil && match(t.names[cell]) && !slices.Contains(t.conditionCells, cell) {
			return cell
		}
	}
	return -1
}

// axisCell returns the cell that is named as the axis, or -1.
func (t *table) axisCell() int {
	return t.named(func(name string) bool { return roleOf(name) == axisRole })
}

func (s *surveyor) other(l *line) error {
	if len(l.cells) == 0 {
		return nil
	}
	if s.rows == 0 {
		s.header(l)
	}
	if heading, start := s.headingIn(l); heading != nil && (s.rows == 0 || s.heading != nil && !l.comment) {
		return s.addHeading(l, heading, start)
	}
	if l.comment {
		return nil
	}
	s.others++
	if s.suspect = nil; s.looksLikeRow(l) {
		s.suspect = s.fault(l)
	}
	if s.rows > 0 && s.others == 1 {
		if len(s.numbers) == 1 || slices.ContainsFunc(l.values, isNumber) {
			s.stray = s.fault(l)
		}
		return s.suspect
	}
	return nil
}

// header notes what a line above the data says.
func (s *surveyor) header(l *line) {
	text := bytes.Join(l.cells, []byte(" "))
	s.decibels = s.decibels || statesDecibels.Match(text)
	if match := pointCount.FindSubmatch(text); match != nil && (l.comment || stem(string(match[0])) != "length") {
		s.claimed, _ = strconv.Atoi(string(match[1]))
	}
	names := make([]string, len(l.cells))
	for i, cell := range l.cells {
		names[i] = string(cell)
	}
	wordless := func(name string) bool { return name != "" && name != "%" && name != "[%]" && stem(name) == "" }
	switch full := len(names) >= len(s.numeric) && !slices.ContainsFunc(names, wordless); {
	case full && names[len(s.numeric)-1] != "":
		s.titles = append(s.titles[max(0, len(s.titles)-2):], names)
	case len(s.numeric) <= 2 || slices.ContainsFunc(l.values, isNumber):
		s.titles = nil
	}
}

// headingIn returns the numbers of a line that labels the columns with
// wavelengths, times or counts, and has no number in its corner. It also returns
// the cell under the first of them.
func (s *surveyor) headingIn(l *line) (heading []float64, start int) {
	start = slices.IndexFunc(l.values, isNumber)
	if start < 0 {
		return nil, 0
	}
	end := len(l.values)
	for !isNumber(l.values[end-1]) {
		end--
	}
	values, width := l.values[start:end], len(s.numeric)
	shifted := start == 0 && end == len(l.values) && end < width && end >= width-2
	namesFollow := len(values) >= sureLength && s.namesColumns(l, end)
	if end != width && !shifted && !namesFollow || slices.ContainsFunc(values, math.IsNaN) {
		return nil, 0
	}
	switch named := roleOf(string(l.cells[0])) == axisRole; {
	case len(values) >= sureLength && monotonic(values), even(values):
	case len(values) > 1 && (named || counts(values)):
	case values[0] == 0 && width == 2 && start == 1 && (named || len(l.cells[0]) == 0): // pandas' name for one column
	default:
		return nil, 0
	}
	if shifted {
		return values, width - end
	}
	return values, start
}

// namesColumns reports whether a line has a name over every column from one cell on, as
// a table has whose conditions follow its spectra.
func (s *surveyor) namesColumns(l *line, from int) bool {
	width := len(s.numeric)
	if from >= width || len(l.cells) < width {
		return false
	}
	return !slices.ContainsFunc(l.cells[from:width], func(cell []byte) bool { return !isName(cell) })
}

// isName tells a column's name, such as T1, from a damaged or missing number.
func isName(cell []byte) bool {
	return stem(string(cell)) != "" && leadingDigits(string(cell)) == 0 && !missing.Match(cell)
}

func (s *surveyor) addHeading(l *line, heading []float64, start int) error {
	s.suspect, s.stray = nil, nil
	switch {
	case slices.Equal(heading, s.heading):
		s.headings++
	case s.rows == 0 && (s.heading == nil || likeness(heading) >= likeness(s.heading)):
		s.heading, s.corner, s.headings = slices.Clone(heading), string(l.cells[0]), 1
		s.headingStart = start
		s.labels = make([]string, len(l.cells))
		for cell, text := range l.cells {
			if !isNumber(l.values[cell]) {
				s.labels[cell] = string(text)
			}
		}
		s.headingLine = l.number
	case s.rows > 0 && !counts(heading):
		return fmt.Errorf("line %d starts a table with other wavelengths; export one region to a file", l.number)
	}
	return nil
}

// looksLikeRow tells a damaged row from a title, a setting or a total.
func (s *surveyor) looksLikeRow(l *line) bool {
	present := 0
	for _, cell := range s.numbers {
		if cell < len(l.cells) && s.standsForNumber(l.cells[cell]) {
			present++
		}
	}
	lead := l.cells[min(s.numbers[0], len(l.cells)-1)]
	digits, letters := census(lead)
	switch {
	case len(lead) > 0 && len(bytes.Trim(lead, "-")) == 0 && !slices.ContainsFunc(l.values, isNumber): // a rule
		return false
	case s.standsForNumber(lead) && s.rows > 0:
		return true
	case s.rows > 0 && !s.numeric[0] && len(l.cells) > 1 && present > 0 && len(s.numbers) > 3:
		return true
	case 2*present < len(s.numbers), present == 1 && len(l.cells) < len(s.numeric):
		return false
	case slices.Contains([]string{"total", "sum", "mean", "average"}, stem(string(lead))):
		return false
	}
	setting := letters > 0 && !missing.Match(lead) && (digits == 0 || bytes.ContainsAny(lead, ":=("))
	return len(s.numbers) > 3 || !setting
}

func isNumber(value float64) bool { return !math.IsNaN(value) }
