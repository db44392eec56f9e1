package labfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/laseflow/laseflow/internal/phrase"
)

// A typedTable is a small table that somebody typed: a line of names, and then a row of numbers for each thing.
type typedTable struct {
	Values map[string][]float64 // by name, in lower case and with _ for a space
	Lines  []int                // the line of each row, counted from 1
}

// noteColumn names the column that may hold anything.
const noteColumn = "note"

// readTypedTable reads a text, or a workbook's first sheet, whose columns have some of the given names. Nothing is
// guessed: it refuses another name, and a cell that is no number. It passes over empty lines, those that start
// with #, empty columns, one of notes, and a first column without a name, in which pandas counts the rows.
func readTypedTable(ctx context.Context, path string, known []string) (typedTable, error) {
	text, err := typedText(ctx, path)
	if err != nil {
		return typedTable{}, inFile(path, err)
	}
	c := typedTable{Values: map[string][]float64{}}
	var d dialect
	var names []string
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		trimmed := strings.Trim(line, " \t,;")
		switch {
		case trimmed == "" || trimmed[0] == '#' || strings.HasPrefix(trimmed, "sep="): // the last is a hint to Excel
		case names == nil:
			d.separator = separatorOfNames(line)
			names, err = columnNames(d.split(nil, []byte(line)), known)
		default:
			c.Lines = append(c.Lines, i+1)
			err = c.addRow(names, d.split(nil, []byte(line)), d.separator)
		}
		if err != nil {
			return typedTable{}, fmt.Errorf("%s: line %d: %w", path, i+1, err)
		}
	}
	if len(c.Lines) == 0 {
		return typedTable{}, fmt.Errorf("%s: there are no rows; write a line of names from %s, and numbers under them", path, list(known))
	}
	return c, nil
}

// typedText is a file's text in UTF-8, or that of its first sheet.
func typedText(ctx context.Context, path string) (string, error) {
	const maxBytes = 16 << 20
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxBytes+1))
	switch {
	case err != nil:
		return "", err
	case len(content) > maxBytes:
		return "", fmt.Errorf("the file is over %d MB, which is the limit for a table of this kind", maxBytes>>20)
	case bytes.HasPrefix(content, []byte("PK\x03\x04")):
		content, err = firstSheetText(ctx, content)
	default:
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err == nil && isBinary(content) {
		err = errors.New("this is no text and no workbook; save the table as CSV")
	}
	return string(content), err
}

func firstSheetText(ctx context.Context, content []byte) ([]byte, error) {
	workbook, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: 256 << 20})
	if err != nil {
		return nil, damaged(err)
	}
	defer workbook.Close()
	return sheetText(ctx, workbook, workbook.GetSheetName(0))
}

func separatorOfNames(line string) byte {
	if i := strings.IndexAny(line, "\t;,|"); i >= 0 {
		return line[i]
	}
	if strings.Contains(strings.TrimSpace(line), " ") {
		return ' '
	}
	return '\t' // there is one column
}

func columnNames(cells [][]byte, known []string) ([]string, error) {
	var names []string
	for _, cell := range withoutEmptyEnd(cells) {
		words := strings.FieldsFunc(strings.ToLower(string(cell)), func(r rune) bool { return strings.ContainsRune(" _()[]", r) })
		name := strings.Join(words, "_")
		switch {
		case isNumeral(name):
			return nil, fmt.Errorf("the table starts with numbers; put a line of names above them, from %s", list(known))
		case name == "" || name == noteColumn:
		case slices.Contains(names, name):
			return nil, fmt.Errorf("two columns are named %q; keep one", name)
		case !slices.Contains(known, name):
			return nil, fmt.Errorf("a column is named %.40q%s", name, phrase.Suggest(name, append(slices.Clip(known), noteColumn)))
		}
		names = append(names, name)
	}
	return names, nil
}

func withoutEmptyEnd(cells [][]byte) [][]byte {
	for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
		cells = cells[:len(cells)-1]
	}
	return cells
}

func (c typedTable) addRow(names []string, cells [][]byte, separator byte) error {
	cells = withoutEmptyEnd(cells)
	if len(cells) == len(names)-1 && names[len(cells)] == noteColumn {
		names = names[:len(cells)]
	}
	if len(cells) != len(names) {
		return fmt.Errorf("there are %d cells under %d names; give each column one number, and use a decimal point where commas separate them", len(cells), len(names))
	}
	for i, cell := range cells {
		if names[i] == noteColumn || names[i] == "" && (i == 0 || len(cell) == 0) {
			continue
		}
		if names[i] == "" {
			return fmt.Errorf("column %d holds %.40q, but has no name; give it one", i+1, cell)
		}
		d := dialect{separator: separator, decimal: '.'}
		if bytes.IndexByte(cell, ',') >= 0 {
			d.decimal = ','
		}
		value, isNumber := d.number(cell)
		if !isNumber {
			return fmt.Errorf("%s is %.40q; write a finite number, without a unit or a mark between thousands", names[i], cell)
		}
		c.Values[names[i]] = append(c.Values[names[i]], value)
	}
	return nil
}
