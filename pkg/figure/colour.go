package figure

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/palette/moreland"
)

// Colour is an ink. Its zero value is black.
type Colour uint32

// The colours of Okabe and Ito, which readers with any common colour blindness can tell apart, and greys.
const (
	Black     Colour = 0x000000
	Blue      Colour = 0x0072b2
	Vermilion Colour = 0xd55e00
	Green     Colour = 0x009e73
	Purple    Colour = 0xcc79a7
	Orange    Colour = 0xe69f00
	SkyBlue   Colour = 0x56b4e9
	Magenta   Colour = 0xc0288c // a stronger Purple, for tints
	Grey      Colour = 0x707070
	LightGrey Colour = 0xc4c4c4
	White     Colour = 0xffffff
)

// RGBA lets a Colour stand wherever the image packages take one.
func (c Colour) RGBA() (r, g, b, a uint32) {
	return color.RGBA{uint8(c >> 16), uint8(c >> 8), uint8(c), 0xff}.RGBA()
}

// Tint is the colour at a share of its strength, on white.
func (c Colour) Tint(share float64) Colour {
	var tint Colour
	for shift := 0; shift < 24; shift += 8 {
		tint |= Colour(math.Round(255-share*float64(255-uint8(c>>shift)))) << shift
	}
	return tint
}

// Nth is the colour of series i.
func Nth(i int) Colour {
	colours := [...]Colour{Blue, Vermilion, Green, Purple, Orange, SkyBlue, Black}
	return colours[i%len(colours)]
}

// Ramp is the colour of one of a run of ordered series, from light at 0 to dark at 1.
func Ramp(share float64) color.Color {
	colours := colourMap(blues)
	return colours[int((0.3+0.7*share)*float64(len(colours)-1))]
}

// Scale turns values into colours. Maps that point to one Scale share its range and its colour bar.
type Scale struct {
	Label  string
	Signed bool     // blue through white to red, with white at 0
	Grey   bool     // white to black, which leaves the hues to a map's tints
	Min    float64  // where a scale of positive values begins; a signed one ignores it
	Max    float64  // 0 for the largest magnitude in the maps
	Levels []string // names the values 0, 1, …, where there are no others
}

// shades is odd, so that a signed scale has a middle.
const shades = 255

// colouring is a Scale with its range.
type colouring struct {
	Scale
	low, high float64
	colours   color.Palette
	blank     Colour // of a cell that is not finite
}

// colouringsOf settles each scale over all the maps that use it.
func colouringsOf(blocks []Block, e Edits) (map[*Scale]*colouring, error) {
	extents, cells := map[*Scale]extent{}, 0
	for _, panel := range panelsOf(blocks) {
		if m, ok := mapOf(*panel); ok {
			values := extents[m.Scale] // starts at 0, which every scale holds
			values.add(m.Values...)
			extents[m.Scale], cells = values, cells+len(m.Values)
		}
	}
	switch {
	case cells > maxCells:
		return nil, fmt.Errorf("the maps have %d cells, and may have %.0f million: draw fewer of them", cells, maxCells/1e6)
	case e.ColourMap != "" && colourMap(e.ColourMap) == nil:
		return nil, fmt.Errorf("there is no colour map %q", e.ColourMap)
	case cells == 0 && (e.ColourMap != "" || e.ColourMax != 0):
		return nil, errors.New("the figure has no map: leave colour_map and colour_max out")
	}
	colourings := map[*Scale]*colouring{}
	for scale, values := range extents {
		colourings[scale] = newColouring(*scale, values, e)
	}
	return colourings, nil
}

func newColouring(s Scale, values extent, e Edits) *colouring {
	s.Signed, s.Max = s.Signed || e.ColourMap == purpleOrange, cmp.Or(e.ColourMax, s.Max)
	c := &colouring{Scale: s, low: min(0, values.low), high: max(0, values.high), blank: LightGrey.Tint(0.65)}
	if s.Max > 0 {
		c.high = s.Max
	} else if s.Signed {
		c.high = max(c.high, -c.low)
	}
	if 0 < s.Min && s.Min < c.high {
		c.low = s.Min
	}
	if c.high-c.low < 1/huge {
		c.high = 1
	}
	ink := Blue
	if e.ColourMap == grey {
		ink, c.blank = Black, SkyBlue.Tint(0.3)
	}
	switch n := len(s.Levels); {
	case n > 0:
		c.low, c.high = -0.5, float64(n)-0.5
		for i := range n {
			c.colours = append(c.colours, ink.Tint(0.06+0.6*float64(i)/float64(max(n-1, 1))))
		}
	case s.Signed:
		c.low, c.colours = -c.high, colourMap(cmp.Or(e.ColourMap, blueRed))
	case s.Grey:
		c.colours = colourMap(cmp.Or(e.ColourMap, grey))
	default:
		c.colours = colourMap(cmp.Or(e.ColourMap, blues))
	}
	return c
}

// shade is the place of a finite value among the colours.
func (c *colouring) shade(value float64) uint8 {
	n := float64(len(c.colours))
	return uint8(max(0, min(n-1, (value-c.low)/(c.high-c.low)*n)))
}

// The colour maps that the code names.
const blues, grey, blueRed, purpleOrange = "blues", "grey", "blue-red", "purple-orange"

// colourMap runs from low values to high ones, evenly in lightness. It is nil for an unknown name.
func colourMap(name string) color.Palette {
	switch name {
	case blues:
		return reversed(lightening(0x081d58, 0x225ea8, 0x41b6c4, 0xc7e9b4, White))
	case grey:
		return reversed(lightening(Black, White))
	case "viridis":
		return lightening(0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725)
	case "inferno":
		return lightening(0x000004, 0x210c4a, 0x57106e, 0x8a226a, 0xbc3754, 0xe45a31, 0xf98e09, 0xf9cb35, 0xfcffa4)
	case blueRed:
		return diverging(lightening(0x053061, 0x2166ac, 0x92c5de, White), lightening(0x67001f, 0xb2182b, 0xf4a582, White))
	case purpleOrange:
		return diverging(lightening(0x542788, 0x8073ac, 0xb2abd2, White), lightening(0x6b2f06, 0xb35806, 0xfdb863, White))
	}
	return nil
}

// diverging joins two maps at their light ends.
func diverging(negative, positive color.Palette) color.Palette {
	colours := make(color.Palette, shades)
	for i := range shades/2 + 1 {
		colours[i], colours[shades-1-i] = negative[2*i], positive[2*i]
	}
	return colours
}

// lightening passes through colours of rising lightness.
func lightening(through ...Colour) color.Palette {
	controls := make([]color.Color, len(through))
	for i, c := range through {
		controls[i] = c
	}
	ramp, err := moreland.NewLuminance(controls)
	if err != nil {
		panic(err) // the colours are constants
	}
	ramp.SetMax(1)
	return ramp.Palette(shades).Colors()
}

// reversed stands in for palette.Reverse, which leaves the middle of an odd number nil.
func reversed(colours color.Palette) color.Palette {
	slices.Reverse(colours)
	return colours
}

// inkOn is black or white, whichever reads better on a background.
func inkOn(background color.Color) Colour {
	if light, _, _, _ := color.Gray16Model.Convert(background).RGBA(); light < 0x8000 {
		return White
	}
	return Black
}

func orBlack(c color.Color) color.Color {
	if c == nil {
		return Black
	}
	return c
}
