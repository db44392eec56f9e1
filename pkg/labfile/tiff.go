package labfile

import (
	"encoding/binary"
	"errors"
	"image"
	"io"

	"golang.org/x/image/tiff"
)

// tiffPages returns a decoder for each page of a stack. Package tiff reads only the
// page that the header points to, so each page gets a header that points to it.
func tiffPages(src *io.SectionReader, first image.Config) ([]page, error) {
	var header [8]byte
	if _, err := src.ReadAt(header[:], 0); err != nil {
		return nil, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if header[0] == 'M' {
		order = binary.BigEndian
	}
	var pages []page
	seen := map[uint32]bool{}
	for at := order.Uint32(header[4:]); at != 0; {
		if seen[at] {
			return nil, errors.New("its pages form a loop")
		}
		seen[at] = true
		order.PutUint32(header[4:], at)
		file := tiffPage{src, header}
		config, err := tiff.DecodeConfig(io.NewSectionReader(file, 0, src.Size()))
		if err != nil {
			return nil, err
		}
		if config.Width != first.Width || config.Height != first.Height {
			return nil, errors.New("its pages differ in size")
		}
		pages = append(pages, func(*buffer) (raster, error) {
			picture, err := tiff.Decode(io.NewSectionReader(file, 0, src.Size()))
			return rasterOf(picture), err
		})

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
