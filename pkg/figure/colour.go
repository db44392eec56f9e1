package figure

import (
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
	colours := sequential()
	return colours[int((0.3+0.7*share)*float64(len(colours)-1))]
}

// Scale turns values into colours. Maps that point to one Scale share its range and its colour bar.
type Scale struct {
	Label  string
	Signed bool     // blue through white to red, with white at 0
	Max    float64  // 0 for the largest magnitude in the maps
	Levels []string // names the values 0, 1, …, where there are no others
}

// shades is odd, so that a signed scale has a middle.
const shades = 255

// colouring is a Scale with its range.
type colouring struct {
	*Scale
	low, high float64
	colours   color.Palette
}

func newColouring(s *Scale, values extent) colouring {
	c := colouring{Scale: s, low: min(0, values.low), high: max(0, values.high)}
	if s.Max > 0 {
		c.high = s.Max
	} else if s.Signed {
		c.high = max(c.high, -c.low)
	}
	if c.high-c.low < 1/huge {
		c.high = 1
	}
	switch n := len(s.Levels); {
	case n > 0:
		c.low, c.high = -0.5, float64(n)-0.5
		for i := range n {
			c.colours = append(c.colours, Blue.Tint(0.06+0.6*float64(i)/float64(max(n-1, 1))))
		}
	case s.Signed:
		c.low, c.colours = -c.high, diverging()
	default:
		c.colours = sequential()
	}
	return c
}

// shade is the place of a finite value among the colours.
func (c colouring) shade(value float64) uint8 {
	n := float64(len(c.colours))
	return uint8(max(0, min(n-1, (value-c.low)/(c.high-c.low)*n)))
}

// sequential runs from white to dark blue, evenly in lightness.
func sequential() color.Palette {
	return fading(Colour(0x081d58), Colour(0x225ea8), Colour(0x41b6c4), Colour(0xc7e9b4), White)
}

// diverging runs from blue through white to red, evenly in lightness on each side.
func diverging() color.Palette {
	blue := fading(Colour(0x053061), Colour(0x2166ac), Colour(0x92c5de), White)
	red := fading(Colour(0x67001f), Colour(0xb2182b), Colour(0xf4a582), White)
	colours := make(color.Palette, shades)
	for i := range shades/2 + 1 {
		colours[shades/2-i], colours[shades/2+i] = blue[2*i], red[2*i]
	}
	return colours
}

// fading passes through colours of rising lightness, from the last to the first.
func fading(through ...color.Color) color.Palette {
	ramp, err := moreland.NewLuminance(through)
	if err != nil {
		panic(err) // the colours are constants
	}
	ramp.SetMax(1)
	colours := ramp.Palette(shades).Colors()
	slices.Reverse(colours) // palette.Reverse leaves the middle of an odd number nil
	return colours
}

// inkOn is black or white, whichever reads better on a background.
func inkOn(background color.Color) Colour {
	if grey, _, _, _ := color.Gray16Model.Convert(background).RGBA(); grey < 0x8000 {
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
