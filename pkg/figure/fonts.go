package figure

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusans"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/font/liberation"
	"gonum.org/v1/plot/vg"

	"github.com/laseflow/laseflow/internal/phrase"
)

// typeface is the two faces of a figure. Its size is the unit of every margin.
type typeface struct {
	regular, bold face
	em            vg.Length
}

// face is a font at a size.
type face struct {
	font.Face
	*typesetter
}

// typesetter is what a figure's faces share: fonts for the characters that they lack, and notes on the texts that were drawn.
type typesetter struct {
	fallbacks  []*sfnt.Font
	buffer     sfnt.Buffer
	undrawable map[string][]rune // by the text that holds them
	cut        map[string]bool
}

func newTypeface(style Style) (typeface, error) {
	setter := &typesetter{undrawable: map[string][]rune{}, cut: map[string]bool{}}
	for _, file := range [][]byte{style.FallbackFont, dejavusans.TTF} {
		if len(file) == 0 {
			continue
		}
		collection, err := sfnt.ParseCollection(file)
		var first *sfnt.Font
		if err == nil {
			first, err = collection.Font(0)
		}
		if err != nil {
			return typeface{}, fmt.Errorf("fallback_font cannot be read (%w): give a .ttf, .otf or .ttc file", err)
		}
		setter.fallbacks = append(setter.fallbacks, first)
	}
	fonts, name := font.NewCache(liberation.Collection()), font.Font{Typeface: "Liberation", Variant: "Sans"}
	if style.Serif {
		name.Variant = "Serif"
	}
	t := typeface{em: vg.Points(style.FontSize)}
	t.regular = face{fonts.Lookup(name, t.em), setter}
	name.Weight = xfont.WeightBold
	t.bold = face{fonts.Lookup(name, t.em*9/8), setter}
	return t, nil
}

// small is the face of ticks, legends and notes.
func (t typeface) small() face {
	small := t.regular
	small.Font.Size *= 7.0 / 8
	return small
}

// fontFor returns the first font that has a character, or nil, and the character's width in ems.
func (f face) fontFor(char rune) (*sfnt.Font, vg.Length) {
	if needsShaping(char) {
		return nil, 0
	}
	for _, candidate := range append([]*sfnt.Font{f.Face.Face}, f.fallbacks...) {
		em := fixed.Int26_6(candidate.UnitsPerEm())
		glyph, _ := candidate.GlyphIndex(&f.buffer, char)
		if glyph == 0 {
			continue
		}
		if _, advance, err := candidate.GlyphBounds(&f.buffer, glyph, em, xfont.HintingNone); err == nil { // a coloured emoji has no outline
			return candidate, vg.Length(advance) / vg.Length(em)
		}
	}
	return nil, 0
}

// needsShaping reports whether a character would be wrong if it were simply put after the one before:
// it is written from right to left, or is a sign that reorders or joins the letters around it.
func needsShaping(char rune) bool {
	const virama = 9 // a combining class
	properties, _ := bidi.LookupRune(char)
	return properties.Class() == bidi.R || properties.Class() == bidi.AL ||
		unicode.Is(unicode.Mc, char) || norm.NFC.PropertiesString(string(char)).CCC() == virama
}

// fault names the texts that could not be drawn, if any.
func (t *typesetter) fault() error {
	if len(t.undrawable) == 0 {
		return nil
	}
	texts := slices.Sorted(maps.Keys(t.undrawable))
	chars := t.undrawable[texts[0]]
	if i := slices.IndexFunc(chars, needsShaping); i >= 0 {
		return fmt.Errorf("%#U is of a script that cannot be set letter by letter from the left, so %s cannot be drawn: give other words with rename", chars[i], someOf(texts))
	}
	return fmt.Errorf("no font has %#U, so %s cannot be drawn: give a font file that has it as fallback_font, or other words with rename", chars[0], someOf(texts))
}

// outline is the shape of a character. Drawn so, a font of any format serves, and no file has to embed it.
func outline(f font.Face, char rune, at vg.Point) (path vg.Path) {
	const units = 1000 // to the em
	glyph, _ := f.Face.GlyphIndex(nil, char)
	segments, _ := f.Face.LoadGlyph(nil, glyph, fixed.I(units), nil) // fontFor has tried it
	var last vg.Point
	for _, segment := range segments {
		var p [3]vg.Point
		for i, point := range segment.Args {
			p[i] = at.Add(vg.Point{X: vg.Length(point.X), Y: -vg.Length(point.Y)}.Scale(f.Font.Size / vg.Length(fixed.I(units))))
		}
		switch segment.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(p[0])
		case sfnt.SegmentOpLineTo:
			path.Line(p[0])
		case sfnt.SegmentOpQuadTo: // PDF has only cubic curves
			path.CubeTo(last.Add(p[0].Scale(2)).Scale(1.0/3), p[1].Add(p[0].Scale(2)).Scale(1.0/3), p[1])
		case sfnt.SegmentOpCubeTo:
			path.CubeTo(p[0], p[1], p[2])
		}
		last = path[len(path)-1].Pos
	}
	return path
}

// fontFile returns a private copy of a face's TrueType file.
func fontFile(f font.Face) ([]byte, error) {
	var file bytes.Buffer
	_, err := f.Face.WriteSourceTo(nil, &file)
	return file.Bytes(), err
}

// someOf lists the first of some texts.
func someOf(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = fmt.Sprintf("%.200q", text)
	}
	return phrase.List(quoted, 20)
}
