package labfile

import (
	"archive/zip"
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"

	"codeberg.org/sbinet/npyio/npy"
)

func (f *file) readNPY(src *io.SectionReader) error {
	return f.addNPY(soleName, src.Size(), func() (io.Reader, error) { return from(src, 0), nil })
}

func (f *file) readNPZ(src *io.SectionReader) error {
	archive, err := zip.NewReader(src, src.Size())
	if err != nil {
		return fmt.Errorf("the archive is truncated or damaged: %w", err)
	}
	for _, member := range archive.File {
		name, ok := strings.CutSuffix(member.Name, ".npy")
		if !ok {
			continue
		}
		size := min(member.UncompressedSize64, uint64(src.Size())*maxInflation)
		if err := f.addNPY(name, int64(size), func() (io.Reader, error) { return member.Open() }); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
	}
	if len(f.parts)+len(f.skipped) == 0 {
		return errors.New("the archive holds no NumPy arrays; unpack it, or save a spreadsheet as CSV")
	}
	return nil
}

// addNPY adds the array in a stream of the given size. Only its header goes
// through npyio, which would load the values whole and only as their own type.
func (f *file) addNPY(name string, size int64, open func() (io.Reader, error)) error {
	start := func() (*bufio.Reader, npy.Header, int, error) {
		stream, err := open()
		if err != nil {
			return nil, npy.Header{}, 0, err
		}
		r := bufio.NewReader(stream)
		header, length, err := npyHeader(r)
		return r, header, length, err
	}
	_, header, length, err := start()
	if err != nil {
		return damaged(err)
	}
	shape, code := header.Descr.Shape, strings.Trim(header.Descr.Type, `'"`)
	e := element{code: strings.TrimLeft(code, "<>|="), bigEndian: strings.HasPrefix(code, ">")}
	if e.size() == 0 || product(shape...) == 0 {
		f.skip(name, "empty, or not real numbers")
		return nil
	}
	if err := checkClaim(shape, product(product(shape...), e.size()), size-int64(length)); err != nil {
		return err
	}
	f.parts = append(f.parts, packed(name, shape, header.Descr.Fortran, e, func() (io.Reader, error) {
		r, _, _, err := start()
		return r, err
	}))
	return nil
}

// npyHeader reads the header and returns its length. npyio trusts a header: it
// allocates the length that it states, and panics where its text is malformed.
func npyHeader(r *bufio.Reader) (header npy.Header, length int, err error) {
	start, err := r.Peek(12)
	if err != nil {
		return header, 0, err
	}
	length = 10 + int(binary.LittleEndian.Uint16(start[8:]))
	if major := start[6]; major > 1 {
		length = 12 + int(binary.LittleEndian.Uint32(start[8:]))
	}
	malformed := errors.New("its NumPy header is truncated or malformed")
	if length > 1<<20 {
		return header, 0, malformed
	}
	defer func() {
		if recover() != nil {
			err = malformed
		}
	}()
	reader, err := npy.NewReader(r)
	if err != nil {
		return header, 0, err
	}
	return reader.Header, length, nil
}
