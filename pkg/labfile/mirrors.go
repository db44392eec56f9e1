package labfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// Mirrors says how a pattern lies on a digital micromirror device: it is flipped,
// then rotated, and each of its pixels becomes a block of mirrors, a superpixel.
type Mirrors struct {
	Superpixel     image.Point  // mirrors across and down; zero for the largest that fits and is square on the device
	Offset         *image.Point // of the top left corner; nil centres the pattern
	FlipHorizontal bool         // swaps left and right
	FlipVertical   bool
	QuarterTurns   int  // clockwise
	Invert         bool // a mirror that pumps is black, and all others are white
}

// places maps a device of the given size to a pattern: the mirror (x, y) shows
// pixel down[y] + across[x], or none where that is negative. It also returns the superpixel.
func (m Mirrors) places(device image.Point, rows, cols int) (down, across []int, superpixel image.Point, err error) {
	vertical, horizontal := direction{rows, cols, m.FlipVertical}, direction{cols, 1, m.FlipHorizontal}
	for range m.QuarterTurns & 3 { // the left edge, read from the bottom up, becomes the top
		vertical.reversed = !vertical.reversed
		vertical, horizontal = horizontal, vertical
	}
	if superpixel = m.Superpixel; superpixel == (image.Point{}) {
		superpixel = m.largestSquare(device, image.Pt(horizontal.length, vertical.length))
	}
	size := image.Pt(product(superpixel.X, horizontal.length), product(superpixel.Y, vertical.length))
	corner := device.Sub(size).Div(2)
	if m.Offset != nil {
		corner = *m.Offset
	}
	if area := (image.Rectangle{corner, corner.Add(size)}); area.Empty() || !area.In(image.Rectangle{Max: device}) {
		return nil, nil, superpixel, fmt.Errorf("%d rows of %d superpixels take %d×%d mirrors from (%d, %d), and do not fit on %d×%d; change `superpixel`, `offset` or `rotate`",
			rows, cols, size.X, size.Y, max(0, corner.X), max(0, corner.Y), device.X, device.Y)
	}
	return vertical.places(device.Y, corner.Y, superpixel.Y), horizontal.places(device.X, corner.X, superpixel.X), superpixel, nil
}

// A direction is one way through a pattern.
type direction struct {
	length, stride int
	reversed       bool
}

func (l direction) places(mirrors, offset, superpixel int) []int {
	places := make([]int, mirrors)
	for i := range places {
		switch pixel := (i - offset) / superpixel; {
		case i < offset || pixel >= l.length:
			places[i] = nowhere
		case l.reversed:
			places[i] = (l.length - 1 - pixel) * l.stride
		default:
			places[i] = pixel * l.stride
		}
	}
	return places
}

// Draw shows a pattern, with cols to a row, on a device of the given size.
// The image has two colours, so that package png writes it with one bit a mirror.
func (m Mirrors) Draw(device image.Point, pixels pattern.Binary, cols int) (*image.Paletted, error) {
	down, across, _, err := m.places(device, len(pixels)/cols, cols)
	if err != nil {
		return nil, err
	}
	picture := image.NewPaletted(image.Rectangle{Max: device}, color.Palette{color.Black, color.White})
	for y, base := range down {
		row := picture.Pix[y*picture.Stride:][:device.X]
		if y > 0 && base == down[y-1] { // within a superpixel, rows repeat
			copy(row, picture.Pix[(y-1)*picture.Stride:])
			continue
		}
		for x, place := range across {
			if pumps := base+place >= 0 && pixels[base+place] != 0; pumps != m.Invert {
				row[x] = 1
			}
		}
	}
	return picture, nil
}

// DrawGrey is [Mirrors.Draw] for a modulator with 256 levels.
func (m Mirrors) DrawGrey(device image.Point, levels pattern.Grey, cols int) (*image.Gray, error) {
	down, across, _, err := m.places(device, len(levels)/cols, cols)
	if err != nil {
		return nil, err
	}
	picture := image.NewGray(image.Rectangle{Max: device})
	for y, base := range down {
		for x, place := range across {
			var shade uint8
			if base+place >= 0 {
				shade = uint8(math.Round(math.MaxUint8 * float64(levels[base+place])))
			}
			if m.Invert {
				shade = math.MaxUint8 - shade
			}
			picture.Pix[y*picture.Stride+x] = shade
		}
	}
	return picture, nil
}

// DrawDithered is [Mirrors.Draw] for grey levels on mirrors that are on or off: each superpixel
// turns on that share of its mirrors, spread evenly over it.
func (m Mirrors) DrawDithered(device image.Point, levels pattern.Grey, cols int) (*image.Paletted, error) {
	down, across, superpixel, err := m.places(device, len(levels)/cols, cols)
	if err != nil {
		return nil, err
	}
	turns := ditherOrder(superpixel)
	picture := image.NewPaletted(image.Rectangle{Max: device}, color.Palette{color.Black, color.White})
	for y, base := range down {
		for x, place := range across {
			// Any block of a superpixel's size holds each turn once, wherever the pattern's corner lies.
			turn := turns[y%superpixel.Y*superpixel.X+x%superpixel.X]
			pumps := base+place >= 0 && float64(turn)+0.5 < float64(levels[base+place])*float64(len(turns))
			if pumps != m.Invert {
				picture.Pix[y*picture.Stride+x] = 1
			}
		}
	}
	return picture, nil
}

// ditherOrder gives the turn at which each mirror of a superpixel comes on as its level rises. Mirrors are
// ranked by the fraction of x/ρ + y/ρ², with ρ the plastic number, which keeps those of any one level far apart.
func ditherOrder(superpixel image.Point) []int {
	const plastic = 1.324717957244746
	phases := make([]float64, superpixel.X*superpixel.Y)
	for i := range phases {
		_, phases[i] = math.Modf(float64(i%superpixel.X)/plastic + float64(i/superpixel.X)/(plastic*plastic))
	}
	mirrors, turns := make([]int, len(phases)), make([]int, len(phases))
	floats.Argsort(phases, mirrors)
	for turn, mirror := range mirrors {
		turns[mirror] = turn
	}
	return turns
}

// EncodeBMP writes an image from [Mirrors.Draw] with one bit a mirror, as DMD
// controllers take it. Package bmp writes no fewer than eight.
func EncodeBMP(picture *image.Paletted) []byte {
	const headerSize, dotsPerMetre = 14 + 40 + 8, 2835
	size := picture.Rect.Size()
	stride := (size.X + 31) / 32 * 4
	file := bytes.NewBufferString("BM")
	for _, word := range []int{
		headerSize + stride*size.Y, 0, headerSize,
		40, size.X, size.Y, 1<<16 | 1, 0, stride * size.Y, dotsPerMetre, dotsPerMetre, 2, 2, // one plane of one bit, uncompressed
		0x000000, 0xffffff,
	} {
		file.Write(binary.LittleEndian.AppendUint32(nil, uint32(word)))
	}
	file.Grow(stride * size.Y)
	row, packed := make([]byte, stride), []uint8(nil)
	for y := size.Y - 1; y >= 0; y-- {
		if mirrors := picture.Pix[y*picture.Stride:][:size.X]; !bytes.Equal(mirrors, packed) {
			clear(row)
			for x, on := range mirrors {
				row[x/8] |= on << (7 - x%8)
			}
			packed = mirrors
		}
		file.Write(row)
	}
	return file.Bytes()
}
