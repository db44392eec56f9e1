package labfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	"image/png"
	"io"
	"slices"

	_ "golang.org/x/image/bmp" // registers the format
)

const maxPixels = 1 << 25

// A raster is a decoded image.
type raster struct {
	grey  func(row []float64, y int) // the levels as they are stored, in 8 bits or more
	bytes func(y int) []byte         // equal for equal rows; may be nil
}

// A page decodes one image, for which it may use the buffer's raw bytes.
type page func(*buffer) (raster, error)

// readPicture gives an image as the part [pages, rows, columns].
func readPicture(src *io.SectionReader) ([]part, error) {
	config, format, err := image.DecodeConfig(from(src, 0))
	if err != nil {
		return nil, fmt.Errorf("cannot read the image (%w); save it again as PNG", err)
	}
	only := func(buf *buffer) (raster, error) {
		buf.raw = resize(buf.raw, int(src.Size()))
		if _, err := src.ReadAt(buf.raw, 0); err != nil {
			return raster{}, err
		}
		return decodePicture(buf.raw, format, config)
	}
	p, err := stackOf([]page{only}, config.Width, config.Height, src.Size())
	return []part{p}, err
}

var errPixelKind = errors.New("this kind of image is not read; save it as grey or RGB, uncompressed or with LZW or Deflate")

// stackOf joins the pages of a file of the given size.
func stackOf(pages []page, width, height int, fileSize int64) (part, error) {
	shape := []int{len(pages), height, width}
	pixels := product(height, width)
	if pixels == 0 || pixels > maxPixels {
		return part{}, fmt.Errorf("the image is %d×%d pixels, and must have from 1 to %d", width, height, maxPixels)
	}
	// A blank page of one bit a pixel under fax coding, the densest there is, takes a bit a row.
	if err := checkClaim(shape, product(len(pages), pixels)/(32*maxInflation), fileSize); err != nil {
		return part{}, err
	}
	fetch := func(b box, buf *buffer) (func() error, error) {
		return func() error {
			r, err := pages[b.origin[0]](buf)
			if errors.Is(err, errPixelKind) {
				return err
			}
			if err == nil {
				r.fill(buf, height, width)
			}
			return damaged(err)
		}, nil
	}
	return part{name: soleName, stored: shape, along: len(shape), tile: []int{1, height, width}, fetch: fetch}, nil
}

// fill converts a row only once where it repeats, as it does within a superpixel.
func (r raster) fill(buf *buffer, height, width int) {
	buf.values = buf.values[:0]
	for y := range height {
		if y > 0 && r.bytes != nil && bytes.Equal(r.bytes(y), r.bytes(y-1)) {
			buf.times[len(buf.times)-1]++
			continue
		}
		at := len(buf.values)
		buf.values, buf.times = slices.Grow(buf.values, width)[:at+width], append(buf.times, 1)
		r.grey(buf.values[at:], y)
	}
}

// decodePicture leaves images of one bit a mirror packed. Unpacking all of one takes twenty times as long as the rest.
func decodePicture(file []byte, format string, config image.Config) (raster, error) {
	const pngDepth, pngInterlace, bmpDepth = 24, 28, 28 // in the header
	switch {
	case format == "png" && file[pngDepth] == 1 && file[pngInterlace] == 0 && string(file[12:16]) == "IHDR" && !bytes.Contains(file, []byte("tRNS")):
		// It is coded as an image of eight bits, an eighth as wide, would be.
		binary.BigEndian.PutUint32(file[16:], uint32(config.Width+7)/8)
		file[pngDepth] = 8
		binary.BigEndian.PutUint32(file[29:], crc32.ChecksumIEEE(file[12:29]))
		picture, err := png.Decode(bytes.NewReader(file))
		return bitRaster(rasterOf(picture).bytes, config), err
	case format == "bmp" && file[bmpDepth] == 1:
		start, stride := int(binary.LittleEndian.Uint32(file[10:])), (config.Width+31)/32*4
		if start+stride*config.Height > len(file) {
			return raster{}, io.ErrUnexpectedEOF
		}
		step := stride
		if bottomUp := int32(binary.LittleEndian.Uint32(file[22:])) > 0; bottomUp {
			start, step = start+stride*(config.Height-1), -stride
		}
		return bitRaster(func(y int) []byte { return file[start+y*step:][:stride] }, config), nil
	}
	picture, _, err := image.Decode(bytes.NewReader(file))
	return rasterOf(picture), err
}

func bitRaster(rows func(y int) []byte, config image.Config) raster {
	levels := &[256]float64{1: 255}
	if palette, ok := config.ColorModel.(color.Palette); ok {
		levels = greys(palette)
	}
	return raster{bytes: rows, grey: func(row []float64, y int) {
		bits := rows(y)
		fill(row, func(x int) float64 { return levels[bits[x>>3]>>(7-x&7)&1] })
	}}
}

func rasterOf(picture image.Image) raster {
	r := raster{grey: func(row []float64, y int) { fill(row, func(x int) float64 { return grey(picture.At(x, y)) }) }}
	rows := func(pixels []byte, stride int) func(int) []byte {
		return func(y int) []byte { return pixels[y*stride:][:stride] }
	}
	switch p := picture.(type) {
	case *image.Gray:
		r.bytes = rows(p.Pix, p.Stride)
		r.grey = func(row []float64, y int) { element{code: "u1"}.decode(row, r.bytes(y)) }
	case *image.Gray16:
		r.grey = func(row []float64, y int) { fill(row, func(x int) float64 { return float64(p.Gray16At(x, y).Y) }) }
	case *image.RGBA64, *image.NRGBA64:
		r.grey = func(row []float64, y int) {
			fill(row, func(x int) float64 { return float64(color.Gray16Model.Convert(p.At(x, y)).(color.Gray16).Y) })
		}
	case *image.Paletted:
		levels := greys(p.Palette)
		r.bytes = rows(p.Pix, p.Stride)
		r.grey = func(row []float64, y int) { fill(row, func(x int) float64 { return levels[p.Pix[y*p.Stride+x]] }) }
	case *image.RGBA:
		r.bytes = rows(p.Pix, p.Stride)
	case *image.NRGBA:
		r.bytes = rows(p.Pix, p.Stride)
	}
	return r
}

func grey(c color.Color) float64 { return float64(color.GrayModel.Convert(c).(color.Gray).Y) }

func greys(palette color.Palette) *[256]float64 {
	var levels [256]float64
	for i, c := range palette[:min(len(palette), len(levels))] {
		levels[i] = grey(c)
	}
	return &levels
}
