package figure

import (
	"image"
	"image/color"

	"gonum.org/v1/plot/vg"
)

// tint recolours the cells of a map, whose palette ends with the colour of a blank. The plain
// cells and each tint share the palette equally, so each has fewer shades than before.
func tint(cells *image.Paletted, tints []Colour, tinted []uint8) {
	plain, blank := cells.Palette[:len(cells.Palette)-1], cells.Palette[len(cells.Palette)-1]
	const enough = 32 // shades, which leaves a preview colours to spare for text
	each := min(shades/(len(tints)+1), enough)
	var palette color.Palette
	for i := range each {
		palette = append(palette, plain[i*(len(plain)-1)/(each-1)])
	}
	for _, hue := range tints {
		for i := range each {
			palette = append(palette, hue.shaded(float64(i)/float64(each-1)))
		}
	}
	var coarse [shades]uint8
	for shade := range plain {
		coarse[shade] = uint8(shade * each / len(plain))
	}
	for i, shade := range cells.Pix {
		if int(shade) == len(plain) {
			cells.Pix[i] = uint8(len(palette))
		} else {
			cells.Pix[i] = tinted[i]*uint8(each) + coarse[shade]
		}
	}
	palette = append(palette, blank)
	cells.Palette = palette
}

// shaded runs from a pale tint at 0, which still shows on white, through the colour to a dark one at 1.
func (c Colour) shaded(depth float64) Colour {
	const palest, full, darkest = 0.2, 0.65, 0.78
	if depth <= full {
		return c.Tint(palest + (1-palest)*depth/full)
	}
	kept := 1 - (1-darkest)*(depth-full)/(1-full)
	var dark Colour
	for shift := 0; shift < 24; shift += 8 {
		dark |= Colour(kept*float64(uint8(c>>shift))) << shift
	}
	return dark
}

// Tinted names some of a map's tints in the legend, and gives the CSV the points that they mark. It draws nothing.
type Tinted struct {
	Name    string
	Colours []Colour
	X, Y, Z []float64
	ZLabel  string
}

func (t Tinted) data() series {
	return series{name: t.Name, x: t.X, y: t.Y, z: t.Z, zLabel: t.ZLabel, swatch: func(f *frame, at vg.Point) {
		box := swatchBox(f, at)
		stripe := box.Size().X / vg.Length(len(t.Colours))
		for _, colour := range t.Colours {
			f.SetColor(colour)
			f.Fill(box.Path())
			box.Min.X += stripe
		}
	}}
}

func (Tinted) draw(*frame) {}
