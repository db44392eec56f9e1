package labfile

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/laseflow/laseflow/internal/lazy"
)

// sortNaturally orders items by their names as people count: shot2 before shot10,
// spec_10.25 before spec_10.5, 500uW before 1mW, and T=-5 before T=0. The sort is stable.
func sortNaturally[T any](items []T, nameOf func(T) string) {
	type keyed struct {
		item   T
		name   string
		pieces []piece
	}
	all := make([]keyed, len(items))
	var fractions []fractionsSeen // by the place of a piece in its name
	for i, item := range items {
		name := nameOf(item)
		all[i] = keyed{item, name, piecesOf(name)}
		for place, p := range all[i].pieces {
			if place == len(fractions) {
				fractions = append(fractions, fractionsSeen{})
			}
			fractions[place].add(p.fraction)
		}
	}
	slices.SortStableFunc(all, func(a, b keyed) int {
		for place := range min(len(a.pieces), len(b.pieces)) {
			if order := a.pieces[place].compare(b.pieces[place], fractions[place].areCounts()); order != 0 {
				return order
			}
		}
		return cmp.Or(cmp.Compare(len(a.pieces), len(b.pieces)), strings.Compare(a.name, b.name))
	})
	for i := range items {
		items[i] = all[i].item
	}
}

func itself(name string) string { return name }

// A piece of a name is text in lower case, and the number that follows it, if any.
type piece struct {
	text     string
	negative bool
	whole    string // digits
	fraction string // the digits after a decimal mark
	exponent string // such as "e-05"
	decades  int    // of the prefix of its unit: -3 in 5mW
}

// afterDigits matches the rest of 10.25, 10,25, 10p25 and 2.5e-03.
var afterDigits = lazy.Regexp(`^(?:[.,p](\d+))?(e[-+]\d+)?`)

// prefixedUnit matches the rest of 500uW and "20 mA", in lower case. Its group is the prefix.
var prefixedUnit = lazy.Regexp(`^ ?([fpnuµμmkg]?)([wavjsm]|hz)(?:[^a-z]|$)`)

var prefixDecades = map[string]int{"f": -15, "p": -12, "n": -9, "u": -6, "µ": -6, "μ": -6, "m": -3, "k": 3, "g": 9}

var extension = lazy.Regexp(`\.([a-z][a-z0-9]*(\.gz)?)$`)

func piecesOf(name string) []piece {
	var pieces []piece
	// The extension's dot sorts before all else, so that s.txt precedes "s (1).txt" and s-1.txt.
	rest := extension().ReplaceAllString(strings.ToLower(name), "\x00$1")
	for rest != "" {
		start := strings.IndexAny(rest, "0123456789")
		if start < 0 {
			return append(pieces, piece{text: rest})
		}
		end := start + leadingDigits(rest[start:])
		p := piece{text: rest[:start], whole: rest[start:end]}
		rest = rest[end:]

		// The numbers of a date such as 2026.3.11 are all whole.
		tail := afterDigits().FindStringSubmatch(rest)
		inDottedList := p.text == "." && len(pieces) > 0 || startsDotted(rest[len(tail[0]):])
		if !inDottedList {
			p.fraction, p.exponent = tail[1], tail[2]
			rest = rest[len(tail[0]):]
		}
		if unit := prefixedUnit().FindStringSubmatch(rest); unit != nil && unit[1] != "" {
			p.decades = prefixDecades[unit[1]]
			if unit[1]+unit[2] == "mhz" {
				p.decades = 6
			}
			rest = strings.Replace(rest, unit[1], "", 1)
		}
		if before, dashed := strings.CutSuffix(p.text, "-"); dashed && precedesSign(before, len(pieces) == 0) {
			p.text = before
			p.negative = true
		}
		pieces = append(pieces, p)
	}
	return pieces
}

func startsDotted(text string) bool {
	return strings.HasPrefix(text, ".") && leadingDigits(text[1:]) > 0
}

// precedesSign tells the dash of "T=-5" and "scan_-5" from that of "scan-5".
func precedesSign(text string, startsName bool) bool {
	if text == "" {
		return startsName
	}
	return strings.ContainsAny(text[len(text)-1:], "_=/(")
}

// compare takes the fractions for counts where it is told to.
func (p piece) compare(q piece, fractionsCount bool) int {
	// Texts compare as if each went on with a digit where a number follows.
	if order := strings.Compare(p.text+"0"[:min(1, len(p.whole))], q.text+"0"[:min(1, len(q.whole))]); order != 0 {
		return order
	}
	if p.negative || q.negative || p.exponent != "" || q.exponent != "" || p.decades != q.decades {
		return cmp.Compare(p.value(), q.value())
	}
	if fractionsCount {
		return cmp.Or(compareWhole(p.whole, q.whole), compareWhole(p.fraction, q.fraction))
	}
	return cmp.Or(compareWhole(p.whole, q.whole), strings.Compare(strings.TrimRight(p.fraction, "0"), strings.TrimRight(q.fraction, "0")))
}

func (p piece) value() float64 {
	value, _ := strconv.ParseFloat(p.whole+"."+p.fraction+p.exponent, 64) // one that is too large is infinite
	value *= math.Pow10(p.decades)
	if p.negative {
		return -value
	}
	return value
}

// compareWhole compares numbers of any length, such as time stamps.
func compareWhole(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// fractionsSeen sums up the digits after the mark, at one place in every name.
type fractionsSeen struct {
	endsInZero bool // as in 1.10
	startsZero bool // as in 1.05
}

func (f *fractionsSeen) add(digits string) {
	if len(digits) > 1 {
		f.endsInZero = f.endsInZero || strings.HasSuffix(digits, "0")
		f.startsZero = f.startsZero || strings.HasPrefix(digits, "0")
	}
}

// areCounts tells run1.9, run1.10, run1.11 from decimals. A program that writes 10.5 beside
// 10.25 drops the zeros at the end. If it keeps them, all are as long, and sort alike either way.
func (f fractionsSeen) areCounts() bool { return f.endsInZero && !f.startsZero }
