package labfile

import (
	"bytes"
	"errors"
	"math"
	"strconv"
	"strings"
)

// split cuts a line into trimmed, unquoted cells, reusing the slice.
func (d dialect) split(cells [][]byte, line []byte) [][]byte {
	cells = cells[:0]
	blank := func(c byte) bool { return c == ' ' || c == '\t' && d.separator != '\t' }
	for i := 0; i <= len(line); i++ {
		for i < len(line) && blank(line[i]) {
			i++
		}
		if i == len(line) && d.separator == ' ' {
			break
		}
		start := i
		if i < len(line) && line[i] == '"' {
			i += 1 + closingQuote(line[i+1:])
		}
		for i < len(line) && line[i] != d.separator && (d.separator != ' ' || line[i] != '\t') {
			i++
		}
		end := i
		for end > start && blank(line[end-1]) {
			end--
		}
		if end-start >= 2 && line[start] == '"' && line[end-1] == '"' {
			cells = append(cells, undoubleQuotes(bytes.TrimSpace(line[start+1:end-1])))
		} else {
			cells = append(cells, line[start:end])
		}
	}
	return cells
}

// closingQuote is the place of the quote that ends a cell, or 0. Two in a row stand for one within it.
func closingQuote(text []byte) int {
	for i := 0; i < len(text); i++ {
		if text[i] != '"' {
			continue
		}
		if i+1 == len(text) || text[i+1] != '"' {
			return i
		}
		i++
	}
	return 0
}

func undoubleQuotes(cell []byte) []byte {
	if bytes.IndexByte(cell, '"') < 0 {
		return cell
	}
	return bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
}

// number reads a finite number.
func (d dialect) number(cell []byte) (float64, bool) {
	if value, n := d.shortNumber(cell); n > 0 && n == len(cell) {
		return value, true
	}
	return d.longNumber(cell)
}

// shortNumber reads a plain decimal from the start of text, and returns its length or 0.
// Up to 15 digits are exact in a float64, as is their power of ten, so one division rounds correctly.
func (d dialect) shortNumber(text []byte) (value float64, n int) {
	sign := 1
	if len(text) > 0 && text[0] == '-' {
		sign, n = -1, 1
	}
	start, digits := n, 0
	for ; n < len(text) && text[n]-'0' <= 9; n++ {
		digits = 10*digits + int(text[n]-'0')
	}
	if n == start || n > 15 {
		return 0, 0
	}
	if n == len(text) || text[n] != d.decimal {
		return float64(sign * digits), n
	}
	scale := 1
	for n++; n < len(text) && text[n]-'0' <= 9; n++ {
		digits, scale = 10*digits+int(text[n]-'0'), 10*scale
	}
	if n > 16 {
		return 0, 0
	}
	return float64(sign*digits) / float64(scale), n
}

// shortLine fills row from a line of short numbers at the start of text, and returns
// its length with its end. That is 0 for any other line.
func (d dialect) shortLine(row []float64, text []byte) (length int) {
	for i := range row {
		value, n := d.shortNumber(text[length:])
		if row[i], length = value, length+n; n == 0 || length+2 >= len(text) {
			return 0
		}
		if text[length] == d.separator && d.separator != d.decimal {
			length++
		} else if i < len(row)-1 {
			return 0
		}
	}
	if text[length] == '\r' {
		length++
	}
	if text[length] != '\n' {
		return 0
	}
	return length + 1
}

// plainRow fills values from the start of a line that holds only numbers and separators,
// as nearly every line does. It reports whether the line does so, and returns the rest.
func (d dialect) plainRow(values []float64, text []byte) (rest []byte, ok bool) {
	long := false // as the cell before was
	for i := range values {
		value, n := 0.0, 0
		if !long {
			value, n = d.shortNumber(text)
		}
		if n == 0 || n < len(text) && text[n] != d.separator {
			for len(text) > 0 && text[0] == ' ' {
				text = text[1:]
			}
			if n = bytes.IndexByte(text, d.separator); n < 0 {
				n = len(text)
			}
			if long = n > 16; long {
				value, ok = d.longNumber(text[:n])
			} else {
				value, ok = d.number(text[:n])
			}
			if !ok {
				return nil, false
			}
		}
		values[i], text = value, text[min(n+1, len(text)):]
	}
	return text, d.separator != d.decimal
}

func (d dialect) longNumber(cell []byte) (float64, bool) {
	if len(cell) == 0 || isLetter(cell[0]) || cell[0] == '#' { // a header has many such cells
		return 0, false
	}
	value, err := 0.0, errors.ErrUnsupported
	if d.decimal == '.' {
		value, err = strconv.ParseFloat(string(cell), 64)
	}
	if err != nil {
		text := typography.Replace(string(cell))
		other, grouped := ",", byCommas
		if d.decimal == ',' {
			other, grouped = ".", byPoints
		}
		if strings.Contains(text, other) && (!d.grouped || !grouped().MatchString(text)) {
			return 0, false
		}
		value, err = strconv.ParseFloat(strings.Replace(strings.ReplaceAll(text, other, ""), ",", ".", 1), 64)
	}
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// census counts the ASCII digits and letters in text.
func census(text []byte) (digits, letters int) {
	for _, c := range text {
		if c-'0' <= 9 {
			digits++
		} else if isLetter(c) {
			letters++
		}
	}
	return digits, letters
}
