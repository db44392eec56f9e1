package labfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/lazy"
)

// A dialect is the way in which a table spells its cells.
type dialect struct {
	separator byte // ' ' stands for any run of spaces and tabs
	decimal   byte
	grouped   bool // the other mark may stand between thousands
}

var (
	numeral     = lazy.Regexp(`^[-+]?(\d+([.,]\d+)*\.?|[.,]\d+)([eE][-+]?\d+)?$`)
	byCommas    = lazy.Regexp(`^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$`)
	byPoints    = lazy.Regexp(`^[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?$`)
	twoIntegers = lazy.Regexp(`^\s*(\d+),(\d+)(,|\s*$)`)

	// typography undoes the minus sign, the spaces and apostrophes between thousands, and the unit of "1515 nm".
	typography = strings.NewReplacer("\u2212", "-", "\u00a0", "", "\u202f", "", "\u2009", "", "'", "", "\u2019", "", " nm", "", "nm", "", " NM", "")
)

// isNumeral reports whether text is a number in some dialect.
func isNumeral(text string) bool {
	_, short := dialect{decimal: '.'}.shortNumber([]byte(text))
	return short > 0 && short == len(text) || numeral().MatchString(text)
}

// findDialect works the dialect out from lines that look like data. The user's
// decimal mark, if any, decides where the lines allow both.
func findDialect(lines [][]byte, decimal byte) (dialect, error) {
	d := dialect{separator: findSeparator(lines), decimal: '.'}
	if d.separator == ',' {
		return commaDialect(lines, decimal)
	}
	return d.withDecimal(lines, decimal)
}

// findSeparator picks the separator that leaves most digits in cells that are numbers.
func findSeparator(lines [][]byte) byte {
	best, most := byte(0), -1
	var cells [][]byte
	lines = lines[:min(len(lines), sampleRows)]
	lines = lines[max(0, len(lines)-8):]
	for _, separator := range []byte("\t;|, ") {
		if separator != '\t' && !slices.ContainsFunc(lines, func(line []byte) bool { return bytes.IndexByte(line, separator) >= 0 }) {
			continue
		}
		covered := 0
		for _, line := range lines {
			cells = dialect{separator: separator}.split(cells, line[:min(len(line), 1024)])
			for _, cell := range cells {
				// A whole line of commas and digits is a row, not a number with separators.
				whole := len(cells) == 1 && bytes.IndexByte(cell, ',') >= 0
				if !whole && isNumeral(typography.Replace(string(cell))) {
					digits, _ := census(cell)
					covered += digits
				}
			}
		}
		if covered > most {
			best, most = separator, covered
		}
	}
	return best
}

// commaDialect tells commas between cells from decimal commas in lines such as 627,18.
func commaDialect(lines [][]byte, decimal byte) (dialect, error) {
	columns, single := dialect{separator: ',', decimal: '.'}, dialect{separator: '\t', decimal: ','}
	var whole, joined []float64
	pairs := true
	for _, line := range lines[:min(len(lines), sampleRows)] {
		match := twoIntegers().FindSubmatch(line[:min(len(line), 64)])
		if match == nil {
			return columns.withDecimal(lines, decimal)
		}
		w, _ := single.number(match[1])
		j, _ := single.number(slices.Concat(match[1], []byte(","), match[2]))
		whole, joined = append(whole, w), append(joined, j)
		pairs = pairs && string(match[3]) != ","
	}
	splitAxis := len(joined) >= sureLength && strictlyMonotonic(joined) && !strictlyMonotonic(whole)
	switch {
	case decimal == '.':
	case pairs && (splitAxis || decimal == ','):
		return single, nil
	case splitAxis:
		return columns, fmt.Errorf("in %.40q, commas seem to be both the separator and the decimal mark; export with tabs or semicolons, or set `decimal` to point if these are whole numbers", lines[0])
	case pairs && len(whole) > 1 && !strictlyMonotonic(whole):
		return columns, fmt.Errorf("%.40q is two numbers, or one with a decimal comma; set `decimal` to point or comma", lines[0])
	}
	return columns.withDecimal(lines, decimal)
}

// withDecimal finds the decimal mark by a vote of the cells that can be read in only one way.
func (d dialect) withDecimal(lines [][]byte, decimal byte) (dialect, error) {
	var (
		cells    [][]byte
		votes    ['.' + 1]int
		doubts   ['.' + 1]string // by its mark, a cell such as 1,234
		inTitles byte            // the mark of "1515.5 nm"
		plain    bool            // thousands stand without separators

		before []byte // the last cell that was looked at closely, and what it gave
		mark   byte
		sure   bool
	)
	for _, line := range lines {
		if votes['.']+votes[','] >= 16 {
			break
		}
		cells = d.split(cells, line)
		for _, cell := range cells {
			if !bytes.ContainsAny(cell, ".,") {
				digits, letters := census(cell)
				plain = plain || digits > 3 && digits == len(cell) && letters == 0
				continue
			}
			if !sameForm(cell, before) {
				before = cell
				mark, sure = decimalMark(typography.Replace(string(cell)))
			}
			switch {
			case bytes.HasSuffix(cell, []byte("nm")): // a spreadsheet leaves such text in its own dialect
				inTitles = cmp.Or(mark, inTitles)
			case sure:
				votes[mark]++
			case mark != 0 && doubts[mark] == "":
				doubts[mark] = string(cell)
			}
		}
	}
	d.grouped = true
	switch {
	case votes[','] > votes['.']:
		d.decimal = ','
	case votes['.'] > 0:
	case d.separator == ',' && doubts['.'] != "" && doubts[','] != "":
	case decimal != 0:
		d.decimal = decimal
	case doubts[','] == "" && doubts['.'] == "" && inTitles == ',' && d.separator != ',':
		d.decimal = ','
	case doubts[','] == "" && (doubts['.'] == "" || d.separator != ';' || plain || noWavelength(doubts['.'])):
		d.grouped = false
	case doubts['.'] == "" && (plain || noWavelength(doubts[','])):
		d.decimal = ','
	default:
		return d, fmt.Errorf("the mark in %q is a decimal mark or separates thousands; set `decimal` to point or comma", cmp.Or(doubts[','], doubts['.']))
	}
	return d, nil
}

// sameForm reports whether two cells differ only in digits after their first character.
func sameForm(a, b []byte) bool {
	return len(a) == len(b) && a[0] == b[0] && a[0]-'0' <= 9 && slices.EqualFunc(a, b, func(x, y byte) bool { return x == y || x-'0' <= 9 && y-'0' <= 9 })
}

// noWavelength reports whether the first marked cell, such as 627,182, is too
// large for a wavelength or a 16-bit count unless its mark is the decimal one.
func noWavelength(cell string) bool {
	digits, _ := census([]byte(cell))
	return digits == 6
}

// decimalMark returns the decimal mark that a number implies, or else the mark that it holds.
func decimalMark(text string) (mark byte, sure bool) {
	if !isNumeral(text) {
		return 0, false
	}
	mark = text[strings.LastIndexAny(text, ".,")]
	other, grouped := byte(','), byPoints
	if mark == ',' {
		other, grouped = '.', byCommas
	}
	switch repeated := strings.Count(text, string(mark)) > 1; {
	case !grouped().MatchString(text):
		if repeated { // a date
			return 0, false
		}
		return mark, true
	case repeated:
		return other, true
	}
	return mark, false
}
