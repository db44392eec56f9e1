package figure

import (
	"cmp"
	"image/color"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// Where a line of text stands against its point, as a share of its width or of its capitals' height.
const (
	start  = 0
	middle = 0.5
	end    = 1
)

// label is one line of text.
type label struct {
	text    string
	face    face
	colour  color.Color // nil for black
	upright bool        // it reads from bottom to top
	whole   string      // what text is a part of, if anything
	short   bool        // the rest is left out
}

// run is a stretch of a label in one font, at one size and height. It has no kerning, which the PDF and the embedded fonts lack.
type run struct {
	text        string
	face        font.Face // without a font where none has the characters
	rise, width vg.Length
}

// runs sets superscripts as small, raised characters, since the fonts lack some of them.
// A character from a fallback font is a run of its own.
func (l label) runs() []run {
	const superscripts, plain = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+−"
	var runs []run
	for _, char := range printable(l.text) {
		next := run{face: l.face.Face}
		if i := slices.Index([]rune(superscripts), char); i >= 0 {
			char, next.rise = []rune(plain)[i], 0.33*l.face.Font.Size
			next.face.Font.Size *= 0.7
		}
		var ems vg.Length
		next.face.Face, ems = l.face.fontFor(char)
		next.text, next.width = string(char), ems*next.face.Font.Size
		if last := len(runs) - 1; last >= 0 && runs[last].face == next.face && !slices.Contains(l.face.fallbacks, next.face.Face) {
			runs[last].text, runs[last].width = runs[last].text+next.text, runs[last].width+next.width
		} else {
			runs = append(runs, next)
		}
	}
	return runs
}

func (l label) width() (width vg.Length) {
	for _, r := range l.runs() {
		width += r.width
	}
	return width
}

func (l label) height() vg.Length { return 0.7 * l.face.Font.Size }

// within shrinks a label a little, and then cuts it short, until it fits.
func (l label) within(room vg.Length) label {
	const longest = 400 // characters
	runes := []rune(l.text)
	if l.whole = cmp.Or(l.whole, l.text); len(runes) > longest {
		runes = append(runes[:longest], '…')
		l.text, l.short = string(runes), true
	}
	if width := l.width(); width > room {
		l.face.Font.Size *= max(0.999*room/width, 0.75)
	}
	if l.text != "" && l.width() > room {
		cut := func(n int) label { l.text, l.short = string(runes[:n])+"…", true; return l }
		return cut(sort.Search(len(runes)-1, func(n int) bool { return cut(n+1).width() > room }))
	}
	return l
}

func (l label) draw(c vg.Canvas, at vg.Point, along, up vg.Length) {
	if l.text == "" {
		return
	}
	c.SetColor(orBlack(l.colour))
	if l.upright {
		c.Push()
		defer c.Pop()
		c.Translate(at)
		c.Rotate(math.Pi / 2)
		at = vg.Point{}
	}
	at = at.Sub(vg.Point{X: along * l.width(), Y: up * l.height()})
	if l.short {
		l.face.cut[l.whole] = true
	}
	for _, r := range l.runs() {
		switch pen := (vg.Point{X: at.X, Y: at.Y + r.rise}); r.face.Face {
		case nil:
			l.face.undrawable[cmp.Or(l.whole, l.text)] = []rune(r.text)
		case l.face.Face.Face:
			c.FillString(r.face, pen, r.text)
		default:
			c.Fill(outline(r.face, []rune(r.text)[0], pen))
		}
		at.X += r.width
	}
}

// printable puts text on one line, with accents joined to their letters, and without the characters that XML forbids.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, norm.NFC.String(text))
}
