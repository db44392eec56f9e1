package labfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"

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
