package labfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/klauspost/compress/zip"

	"github.com/laseflow/laseflow/internal/lazy"
)

func (f *file) readNPY(src *io.SectionReader) error {
	return f.addNPY(soleName, src.Size(), func() (io.Reader, error) { return from(src, 0), nil })
}

func (f *file) readNPZ(archive *zip.Reader, archiveSize int64) error {
	for _, member := range archive.File {
		name, ok := strings.CutSuffix(member.Name, ".npy")
		if !ok {
			continue
		}
		size := min(member.UncompressedSize64, uint64(archiveSize)*maxInflation)
		if err := f.addNPY(name, int64(size), func() (io.Reader, error) { return member.Open() }); err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
	}
	if len(f.parts)+len(f.skipped) == 0 {
		return errOtherArchive
	}
	return nil
}

// addNPY adds the array in a stream of the given size. npyio would load
// the values whole, and only as their own type.
func (f *file) addNPY(name string, size int64, open func() (io.Reader, error)) error {
	start := func() (*bufio.Reader, npyLayout, int, error) {
		stream, err := open()
		if err != nil {
			return nil, npyLayout{}, 0, err
		}
		r := bufio.NewReader(stream)
		header, length, err := npyHeader(r)
		return r, header, length, err
	}
	values, header, length, err := start()
	if err != nil {
		return damaged(err)
	}
	shape, code := header.shape, header.code
	e := element{code: strings.TrimLeft(code, "<>|="), bigEndian: strings.HasPrefix(code, ">")}
	if product(shape...) == 1 && namesUnit(name) {
		f.noteUnit(name, npyText(values, e))
	}
	if (e.code == "" || e.code[0] == 'c') && product(shape...) > 1 { // records or complex numbers
		f.skipArray(name, notNumbers)
		return nil
	}
	if e.size() == 0 || product(shape...) == 0 {
		f.skip(name, notNumbers)
		return nil
	}
	if err := checkClaim(shape, product(product(shape...), e.size()), size-int64(length)); err != nil {
		return err
	}
	f.parts = append(f.parts, packed(name, shape, header.fortran, e, func() (io.Reader, error) {
		r, _, _, err := start()
		return r, err
	}))
	return nil
}

// npyText reads an array that is one short string, and gives "" for any other.
func npyText(values io.Reader, e element) string {
	width := map[string]int{"S": 1, "U": 4}[strings.TrimRight(e.code, "0123456789")]
	raw, err := io.ReadAll(io.LimitReader(values, maxNoteBytes))
	if width == 0 || err != nil {
		return ""
	}
	if e.bigEndian {
		return decodeNote(raw, width, binary.BigEndian)
	}
	return decodeNote(raw, width, binary.LittleEndian)
}

// npyLayout is what a header says.
type npyLayout struct {
	code    string // such as "<f4"; empty for records
	fortran bool
	shape   []int
}

var (
	npyCode  = lazy.Regexp(`descr['"]\s*:\s*(?:['"]([^'"]*)|\[)`)
	npyOrder = lazy.Regexp(`fortran_order['"]\s*:\s*(True|False)`)
	npyShape = lazy.Regexp(`shape['"]\s*:\s*\(([\d\s,L]*)\)`)
)

// npyHeader reads the header and returns its length. It is a Python dictionary, which
// writers space as they like; npyio counts on NumPy's own spacing, and else drops a digit of the shape.
func npyHeader(r *bufio.Reader) (layout npyLayout, length int, err error) {
	start, err := r.Peek(12)
	if err != nil {
		return layout, 0, err
	}
	length = 10 + int(binary.LittleEndian.Uint16(start[8:]))
	if major := start[6]; major > 1 {
		length = 12 + int(binary.LittleEndian.Uint32(start[8:]))
	}
	malformed := errors.New("its NumPy header is truncated or malformed")
	text, err := io.ReadAll(io.LimitReader(r, int64(min(length, 1<<20))))
	if err != nil || len(text) < length {
		return layout, 0, malformed
	}
	code, order, shape := npyCode().FindSubmatch(text), npyOrder().FindSubmatch(text), npyShape().FindSubmatch(text)
	if code == nil || order == nil || shape == nil {
		return layout, 0, malformed
	}
	layout.code, layout.fortran = string(code[1]), string(order[1]) == "True"
	for digits := range bytes.FieldsFuncSeq(shape[1], func(c rune) bool { return !unicode.IsDigit(c) }) {
		n, err := strconv.Atoi(string(digits))
		if err != nil {
			return layout, 0, malformed
		}
		layout.shape = append(layout.shape, n)
	}
	return layout, length, nil
}
