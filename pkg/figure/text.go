package figure

import (
	"bytes"
	"image/color"
	"math"
	"slices"
	"sort"
	"strings"
	"unicode"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"
	"gonum.org/v1/plot/vg"
)

// typeface is the two faces of a figure. Its size is the unit of every margin.
type typeface struct {
	regular, bold font.Face
	em            vg.Length
}

func newTypeface(serif bool, size vg.Length) typeface {
	fonts := font.NewCache(liberation.Collection())
	name := font.Font{Typeface: "Liberation", Variant: "Sans"}
	if serif {
		name.Variant = "Serif"
	}
	regular := fonts.Lookup(name, size)
	name.Weight = xfont.WeightBold
	return typeface{regular, fonts.Lookup(name, size*9/8), size}
}

// small is the face of ticks, legends and notes.
func (t typeface) small() font.Face {
	face := t.regular
	face.Font.Size *= 7.0 / 8
	return face
}

// Where a line of text stands against its point, as a share of its width or of its capitals' height.
const (
	start  = 0
	middle = 0.5
	end    = 1
)

// label is one line of text.
type label struct {
	text    string
	face    font.Face
	colour  color.Color // nil for black
	upright bool        // it reads from bottom to top
}

// run is a stretch of a label at one size and height.
type run struct {
	text string
	face font.Face
	rise vg.Length
}

// runs sets superscripts as small, raised characters, since the fonts lack some of them.
func (l label) runs() []run {
	const superscripts, plain = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+−"
	var runs []run
	for _, r := range printable(l.text) {
		next := run{text: string(r), face: l.face}
		if i := slices.Index([]rune(superscripts), r); i >= 0 {
			next.text, next.rise = string([]rune(plain)[i]), 0.33*l.face.Font.Size
			next.face.Font.Size *= 0.7
		}
		if last := len(runs) - 1; last >= 0 && runs[last].rise == next.rise {
			runs[last].text += next.text
		} else {
			runs = append(runs, next)
		}
	}
	return runs
}

// advance is the width of a run. It has no kerning, which the PDF and the embedded fonts lack.
func (r run) advance() (width vg.Length) {
	for _, char := range drawable(r.face, r.text) {
		width += r.face.Width(string(char))
	}
	return width
}

func (l label) width() (width vg.Length) {
	for _, r := range l.runs() {
		width += r.advance()
	}
	return width
}

func (l label) height() vg.Length { return 0.7 * l.face.Font.Size }

// within shrinks a label a little, and then cuts it short, until it fits.
func (l label) within(room vg.Length) label {
	const longest = 400 // characters
	runes := []rune(l.text)
	if len(runes) > longest {
		runes = append(runes[:longest], '…')
		l.text = string(runes)
	}
	if width := l.width(); width > room {
		l.face.Font.Size *= max(0.999*room/width, 0.75)
	}
	if l.text != "" && l.width() > room {
		cut := func(n int) label { l.text = string(runes[:n]) + "…"; return l }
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
	for _, r := range l.runs() {
		c.FillString(r.face, vg.Point{X: at.X, Y: at.Y + r.rise}, r.text)
		at.X += r.advance()
	}
}

// printable puts text on one line, without the characters that XML forbids.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, text)
}

// fontFile returns a private copy of a face's TrueType file.
func fontFile(face font.Face) ([]byte, error) {
	var file bytes.Buffer
	_, err := face.Face.WriteSourceTo(nil, &file)
	return file.Bytes(), err
}

// drawable puts a question mark for each character that the face lacks.
func drawable(face font.Face, text string) string {
	return strings.Map(func(r rune) rune {
		if glyph, err := face.Face.GlyphIndex(nil, r); err != nil || glyph == 0 {
			return '?'
		}
		return r
	}, text)
}
