package labfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"io"

	_ "golang.org/x/image/bmp" // registers the format
	"golang.org/x/image/tiff"
)

const maxPixels = 1 << 25

// readPicture gives an image as the part [pages, rows, columns].
func readPicture(src *io.SectionReader) ([]part, error) {
	config, format, err := image.DecodeConfig(from(src, 0))
	if err != nil {
		return nil, fmt.Errorf("cannot read the image (%w); save it again as PNG", err)
	}
	decode := []func() (image.Image, error){func() (image.Image, error) {
		picture, _, err := image.Decode(from(src, 0))
		return picture, err
	}}
	if format == "tiff" {
		if decode, err = tiffPages(src, config); err != nil {
			return nil, damaged(err)
		}
	}
	shape := []int{len(decode), config.Height, config.Width}
	pixels := product(config.Height, config.Width)
	if pixels == 0 || pixels > maxPixels {
		return nil, fmt.Errorf("the image is %d×%d pixels, and must have from 1 to %d", config.Width, config.Height, maxPixels)
	}
	// A blank page of one bit a pixel under fax coding, the densest there is, takes a bit a row.
	if err := checkClaim(shape, product(len(decode), pixels)/(32*maxInflation), src.Size()); err != nil {
		return nil, err
	}
	return []part{{name: soleName, stored: shape, along: len(shape), scan: func(yield func([]float64) error) error {
		row := make([]float64, config.Width)
		for _, page := range decode {
			picture, err := page()
			if err != nil {
				return damaged(err)
			}
			greyRow := greyRows(picture)
			for y := range config.Height {
				greyRow(row, y)
				if err := yield(row); err != nil {
					return err
				}
			}
		}
		return nil
	}}}, nil
}

// greyRows returns a reader of rows of grey levels: up to 65535 in 16-bit grey, and else 255.
func greyRows(picture image.Image) func(row []float64, y int) {
	grey := func(c color.Color) float64 { return float64(color.GrayModel.Convert(c).(color.Gray).Y) }
	switch p := picture.(type) {
	case *image.Gray:
		return func(row []float64, y int) { element{code: "u1"}.decode(row, p.Pix[y*p.Stride:]) }
	case *image.Gray16:
		return func(row []float64, y int) { fill(row, func(x int) float64 { return float64(p.Gray16At(x, y).Y) }) }
	case *image.Paletted:
		var levels [256]float64
		for i, c := range p.Palette[:min(len(p.Palette), len(levels))] {
			levels[i] = grey(c)
		}
		return func(row []float64, y int) { fill(row, func(x int) float64 { return levels[p.Pix[y*p.Stride+x]] }) }
	}
	return func(row []float64, y int) { fill(row, func(x int) float64 { return grey(picture.At(x, y)) }) }
}

// tiffPages returns a decoder for each page of a stack. Package tiff reads only the
// page that the header points to, so each page gets a header that points to it.
func tiffPages(src *io.SectionReader, first image.Config) ([]func() (image.Image, error), error) {
	var header [8]byte
	if _, err := src.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if header[0] == 'M' {
		order = binary.BigEndian
	}
	var pages []func() (image.Image, error)
	seen := map[uint32]bool{}
	for at := order.Uint32(header[4:]); at != 0; {
		if seen[at] {
			return nil, errors.New("its pages form a loop")
		}
		seen[at] = true
		order.PutUint32(header[4:], at)
		page := tiffPage{src, header}
		config, err := tiff.DecodeConfig(io.NewSectionReader(page, 0, src.Size()))
		if err != nil {
			return nil, err
		}
		if config.Width != first.Width || config.Height != first.Height {
			return nil, errors.New("its pages differ in size")
		}
		pages = append(pages, func() (image.Image, error) { return tiff.Decode(io.NewSectionReader(page, 0, src.Size())) })

		var entries uint16 // of 12 bytes each, followed by the place of the next page
		if err := binary.Read(from(src, int64(at)), order, &entries); err != nil {
			return nil, err
		}
		if err := binary.Read(from(src, int64(at)+2+12*int64(entries)), order, &at); err != nil {
			return nil, err
		}
	}
	if len(pages) == 0 {
		return nil, errors.New("it has no pages")
	}
	return pages, nil
}

// tiffPage is a file with another header.
type tiffPage struct {
	file   io.ReaderAt
	header [8]byte
}

func (t tiffPage) ReadAt(p []byte, offset int64) (int, error) {
	n, err := t.file.ReadAt(p, offset)
	if offset >= 0 && offset < int64(len(t.header)) {
		copy(p[:n], t.header[offset:])
	}
	return n, err
}
