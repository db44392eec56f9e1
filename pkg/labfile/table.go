package labfile

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/laseflow/laseflow/internal/lazy"
)

const (
	sampleBytes = 8 << 20 // the start of a table, from which its form is worked out
	sampleRows  = 64
	maxLine     = 1 << 27
	keptColumns = 8       // a survey keeps this many columns from the left, where an axis can be,
	keptRows    = 1 << 20 // down to this row
)

// missing matches what programs write in place of a number.
var missing = lazy.Regexp(`(?i)^([-+]?(nan|inf|infinity|∞)|n/?a|null|none|-+|\?|[-+]?1\.#\w+|#(n/a|div/0!|value!|ref!|name\?|num!|null!))$`)

// A table is rows of numbers in a text, with any other lines around them. A
// small one is held in memory, and a large one is read again for its values.
type table struct {
	open func() (io.Reader, error)
	dialect
	truths  bool         // 1 and 0 are written True and False
	chunk   int          // bytes to scan at a time
	skip    int          // lines to pass over at the start
	numeric []bool       // by cell, up to the last that holds numbers
	filled  map[int]bool // has the cells without numbers that the first rows reach; true for those with words
	region  *cellValue
	room    int // for rows, at first

	labVIEW   bool // it is an .lvm file
	classCell int  // holds classes, which are words even where they look like numbers; -1 for none

	conditionCells []int // that are no part of the spectra
	clockCells     []int // LabVIEW's X_Value, where that is no axis

	survey
}

// A cellValue selects the rows that have a value in a cell.
type cellValue struct {
	cell  int
	value float64
}

// A line is one that is not empty.
type line struct {
	number  int
	text    []byte
	cells   [][]byte  // may be left out of a row that holds only numbers
	values  []float64 // by cell; NaN where it is no number
	comment bool
	data    bool // its numbers stand where the table's do
}

func (l *line) hasNumber() bool { return slices.ContainsFunc(l.values, isNumber) }

var errNoRows = errors.New("the file holds no rows of numbers")

// readTable surveys the text that open returns, which is about size bytes long.
func readTable(ctx context.Context, open func() (io.Reader, error), size int64, format Format) (*table, error) {
	t := &table{skip: format.SkipLines, classCell: format.classWords - 1, open: func() (io.Reader, error) {
		r, err := open()
		if size > sampleBytes {
			r = bufio.NewReaderSize(r, 1<<18)
		}
		return filling{transform.NewReader(r, unicode.BOMOverride(transform.Nop))}, err
	}}
	r, err := t.open()
	if err != nil {
		return nil, damaged(err)
	}
	start := bytes.NewBuffer(make([]byte, 0, min(size, sampleBytes)+bytes.MinRead))
	if _, err := start.ReadFrom(io.LimitReader(r, sampleBytes)); err != nil {
		return nil, damaged(err)
	}
	text := start.Bytes()
	if isBinary(text) {
		return nil, errBinary
	}
	t.labVIEW = bytes.HasPrefix(text, []byte("LabVIEW Measurement"))
	if len(text) < sampleBytes {
		t.open = func() (io.Reader, error) { return bytes.NewReader(text), nil }
	} else if end := bytes.LastIndexAny(text, "\r\n"); end > 0 {
		text = text[:end]
	}
	t.room = min(keptRows, 1+bytes.Count(text, []byte("\n")))
	t.truths, t.chunk = endsInTruths(text), min(max(len(text)/4, 1<<12), 1<<18)
	lines := t.dataLines(text)
	if t.dialect, err = findDialect(lines, format.decimalMark()); err != nil {
		return nil, err
	}
	blank := t.findColumns(lines)
	if len(t.numeric) > 0 {
		err = t.surveyWithout(ctx, blank)
	}
	switch {
	case t.rows == 0 && err == nil && len(lines) > 0:
		return nil, fmt.Errorf("%w between tabs, commas, semicolons or spaces, but lines such as %.40q", errNoRows, lines[len(lines)/2])
	case t.rows == 0 && err == nil:
		return nil, errNoRows
	}
	return t, err
}

// findColumns sees which cells hold numbers, in the rows of the width that holds most of them.
// It returns those of them that are blank: they only ever hold a mark such as N/A.
func (t *table) findColumns(lines [][]byte) (blank []int) {
	type tally struct {
		rows, weight int
		numbers      []int // by cell, how many rows have a number or a mark in its place
		marks        []int // by cell, how many have the mark
		filled       map[int]bool
	}
	tallies, best := map[int]*tally{}, &tally{}
	var cells [][]byte
	isFilled := func(cell int) bool { return cell != t.classCell && t.standsForNumber(cells[cell]) }
	for _, text := range lines[:min(len(lines), sampleRows)] {
		cells = t.split(cells, text)
		width := len(cells)
		for width > 0 && !isFilled(width-1) {
			width--
		}
		if tallies[width] == nil {
			tallies[width] = &tally{numbers: make([]int, width), marks: make([]int, width), filled: map[int]bool{}}
		}
		same := tallies[width]
		same.rows++
		for cell := width; cell < len(cells); cell++ {
			same.filled[cell] = same.filled[cell] || len(cells[cell]) > 0
		}
		for cell := range width {
			if !isFilled(cell) {
				same.filled[cell] = same.filled[cell] || len(cells[cell]) > 0
				continue
			}
			same.numbers[cell]++
			same.weight++
			if _, ok := t.number(cells[cell]); !ok {
				same.marks[cell]++
			}
		}
		if same.weight >= best.weight {
			best = same
		}
	}
	t.filled = best.filled
	for cell, n := range best.numbers {
		t.numeric = append(t.numeric, 4*n >= best.rows)
		if best.marks[cell] == best.rows {
			blank = append(blank, cell)
		}
	}
	return blank
}

// surveyWithout passes over the blank columns where the titles show that they are no frames, as
// LightField's time stamps are none. Otherwise they are frames that failed, and so an error.
func (t *table) surveyWithout(ctx context.Context, blank []int) error {
	all := t.numeric
	if len(blank) > 0 && len(blank) < len(t.numericCells()) {
		t.numeric = slices.Clone(all)
		for _, cell := range blank {
			t.numeric[cell] = false
		}
		for !t.numeric[len(t.numeric)-1] {
			t.numeric = t.numeric[:len(t.numeric)-1]
		}
		if err := t.takeSurvey(ctx); err != nil {
			return err
		}
		isSignal := func(cell int) bool { return t.role(cell) == spectraRole }
		mayBeNeeded := func(cell int) bool { return cell >= len(t.names) || isSignal(cell) || t.role(cell) == axisRole }
		if t.findCell(isSignal) >= 0 && !slices.ContainsFunc(blank, mayBeNeeded) {
			return nil
		}
	}
	t.numeric = all
	return t.takeSurvey(ctx)
}

func (t *table) standsForNumber(cell []byte) bool {
	_, ok := t.number(cell)
	return ok || missing().Match(cell)
}

// walk visits every line that is not empty. The line is valid only during the visit.
// Ahead, which may be nil, can take whole lines from the text before each.
func (t *table) walk(ctx context.Context, ahead func(text []byte, number int) (length, lines int), visit func(l *line) error) error {
	lines, err := t.lines()
	if err != nil {
		return err
	}
	var l line
	if ahead != nil {
		lines.Split(func(text []byte, atEOF bool) (int, []byte, error) {
			taken, count := ahead(text, l.number)
			l.number += count
			advance, content, err := t.splitLine(text[taken:], atEOF)
			return taken + advance, content, err
		})
	}
	for l.number = 1; lines.Scan(); l.number++ {
		if l.number%256 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if l.number <= t.skip || !t.skim(&l, lines.Bytes()) && !t.parse(&l, lines.Bytes()) {
			continue
		}
		if l.data && t.region != nil && l.values[t.region.cell] != t.region.value {
			continue
		}
		if err := visit(&l); err != nil {
			return err
		}
	}
	return damaged(lines.Err())
}

// skim takes a line of a wide table for a row if it starts like one and has
// as many separators. Its other cells are parsed, and checked, only for their values.
func (t *table) skim(l *line, text []byte) bool {
	if !t.skimming || len(l.values) != len(t.numeric) {
		return false
	}
	rest, plain := t.plainRow(l.values[:keptColumns], text)
	l.cells, l.comment, l.data = l.cells[:0], false, true
	return plain && bytes.Count(bytes.TrimSuffix(rest, []byte{t.separator}), []byte{t.separator}) == len(t.numeric)-keptColumns-1
}

// parse fills l from text, and reports whether any cell holds something.
func (t *table) parse(l *line, text []byte) bool {
	l.values = resize(l.values, len(t.numeric))
	l.text = text
	if rest, plain := t.plainRow(l.values, text); plain && len(rest) == 0 {
		l.cells, l.comment, l.data = l.cells[:0], false, true
		return true
	}
	l.cells = t.split(l.cells, text)
	if !slices.ContainsFunc(l.cells, func(cell []byte) bool { return len(cell) > 0 }) {
		return false
	}
	first := l.cells[0]
	if l.comment = len(first) > 0 && (first[0] == '#' || first[0] == '%') && !missing().Match(first); l.comment {
		l.cells = t.split(l.cells, bytes.TrimLeft(text, "#% "))
	}
	l.comment = l.comment || t.labVIEW && isLabVIEWHeader(text)
	l.data = !l.comment && len(l.cells) >= len(t.numeric)
	l.values = l.values[:0]
	for i, cell := range l.cells {
		value, ok := t.number(cell)
		if !ok {
			value = math.NaN()
		}
		lacksNumber := t.holdsNumbers(i) && !ok
		isSurplus := i >= len(t.numeric) && ok && i != t.classCell
		if lacksNumber || isSurplus {
			l.data = false
		}
		l.values = append(l.values, value)
	}
	return true
}

// rowFetcher gives the rows, each with a value for every cell up to the last numeric one.
func (t *table) rowFetcher() func(box, *buffer) (func() error, error) {
	width := len(t.numeric)
	if width <= keptColumns && t.rows <= keptRows {
		return func(b box, buf *buffer) (func() error, error) {
			buf.values = resize(buf.values, product(b.shape...))
			for cell, column := range t.columns {
				for i, v := range column[b.offset/width:][:len(buf.values)/width] {
					buf.values[i*width+cell] = v
				}
			}
			return decoded, nil
		}
	}
	var (
		lines  *bufio.Scanner
		number int
		spans  []span
	)
	return func(b box, buf *buffer) (_ func() error, err error) {
		if b.offset == 0 {
			if lines, err = t.lines(); err != nil {
				return nil, err
			}
			number, spans = 0, t.spans
		}
		buf.raw, buf.lines = buf.raw[:0], buf.lines[:0]
		for rows := product(b.shape...) / width; len(buf.lines) < rows; {
			if !lines.Scan() {
				return nil, cmp.Or(damaged(lines.Err()), errChanged)
			}
			if number++; number == spans[0].end() {
				spans = spans[1:]
			}
			if number >= spans[0].first {
				buf.raw, buf.lines = append(append(buf.raw, lines.Bytes()...), '\n'), append(buf.lines, number)
			}
		}
		return func() error { return t.parseRows(buf) }, nil
	}
}

func (t *table) parseRows(buf *buffer) error {
	var l line
	buf.values = buf.values[:0]
	for text := range bytes.Lines(buf.raw) {
		if l.number = buf.lines[len(buf.values)/len(t.numeric)]; !t.parse(&l, text[:len(text)-1]) {
			return errChanged
		}
		if !l.data {
			return t.fault(&l)
		}
		buf.values = append(buf.values, l.values[:len(t.numeric)]...)
	}
	return nil
}

var errChanged = errors.New("the file changed while it was read")

func (t *table) holdsNumbers(cell int) bool { return cell < len(t.numeric) && t.numeric[cell] }

// numericCells lists the cells that hold numbers.
func (t *table) numericCells() []int {
	var cells []int
	for cell, numeric := range t.numeric {
		if numeric {
			cells = append(cells, cell)
		}
	}
	return cells
}
