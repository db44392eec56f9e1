package figure

import (
	"image/color"
	"math"
	"slices"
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

func (l label) width() vg.Length  { return l.face.Width(printable(l.text)) }
func (l label) height() vg.Length { return 0.7 * l.face.Font.Size }

// within shrinks a label a little, and then cuts it short, until it fits.
func (l label) within(room vg.Length) label {
	if width := l.width(); width > room {
		l.face.Font.Size *= max(0.999*room/width, 0.75)
	}
	const longest = 400
	runes := []rune(l.text)
	for n := min(len(runes), longest); n > 0 && l.width() > room; n-- {
		l.text = string(runes[:n-1]) + "…"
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
	c.FillString(l.face, vg.Point{X: at.X - along*l.width(), Y: at.Y - up*l.height()}, printable(l.text))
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
	var file strings.Builder
	_, err := face.Face.WriteSourceTo(nil, &file)
	return slices.Clip([]byte(file.String())), err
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
