package labfile

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/zlib"
)

// A version 5 file is a header and then elements, each a type, a size and that
// many bytes. A variable is a matrix element, alone in a compressed one or bare.
const (
	matHeaderSize = 128

	matMatrix     = 14
	matCompressed = 15

	matCellClass   = 1
	matStructClass = 2
	matCharClass   = 4
	matSparseClass = 5
	matFirstNumber = 6 // double
	matLastNumber  = 15
	matOpaqueClass = 17
	matComplex     = 0x800

	matMaxDepth = 16
	matMaxParts = 1 << 20
)

var errMalformedMatrix = errors.New("a MATLAB variable is malformed")

// matStream reads the elements of one variable. Its first error sticks.
type matStream struct {
	open   func() (io.Reader, error) // the variable, from its start
	room   int64                     // the most bytes that it can hold
	order  binary.ByteOrder
	r      io.Reader
	offset int64
	end    int64 // of the variable
	err    error
}

func (f *file) readMAT5(src *io.SectionReader, bigEndian bool) error {
	var order binary.ByteOrder = binary.LittleEndian
	if bigEndian {
		order = binary.BigEndian
	}
	for at := int64(matHeaderSize); at < src.Size(); {
		var tag struct{ Type, Size uint32 }
		if err := binary.Read(from(src, at), order, &tag); err != nil {
			return damaged(err)
		}
		start, size := at, int64(tag.Size)
		if at += 8 + size; at > src.Size() {
			return damaged(io.ErrUnexpectedEOF)
		}
		s := &matStream{order: order, room: 8 + size, open: func() (io.Reader, error) {
			return bufio.NewReader(io.NewSectionReader(src, start, 8+size)), nil
		}}
		if tag.Type == matCompressed {
			s.room, s.open = size*maxInflation, func() (io.Reader, error) {
				return zlib.NewReader(io.NewSectionReader(src, start+8, size))
			}
		}
		s.r, s.err = s.open()
		var err error
		if s.end, err = f.addMatrix(s, ""); err != nil {
			return err
		}
	}
	return nil
}

// addMatrix adds the matrix that comes next, or what it holds as name.field,
// name(i).field or name{i}, and returns the offset of its end. A variable brings its own name.
func (f *file) addMatrix(s *matStream, name string) (end int64, err error) {
	kind, size, _ := s.tag()
	if end = s.offset + size; s.err != nil || kind != matMatrix || size == 0 {
		return end, damaged(s.err)
	}
	flags := s.integers()
	if len(flags) == 0 || flags[0]&0xff == matOpaqueClass {
		f.skip(name, "a table, string or other object; save a plain array, as table2array gives")
		return end, damaged(s.err)
	}
	shape := s.integers()
	name += string(s.element())
	switch class := flags[0] & 0xff; {
	case s.err != nil || name == "": // MATLAB keeps its objects' data without a name
	case strings.Count(name, ".")+strings.Count(name, "{") >= matMaxDepth:
		f.skip(name, "nested too deeply")
	case len(f.parts)+len(f.skipped) > matMaxParts:
		return end, fmt.Errorf("it holds more than %d arrays; join them with cat", matMaxParts)
	case class == matStructClass:
		return end, f.addFields(s, name, product(shape...))
	case class == matCellClass:
		for i := 1; i <= product(shape...) && err == nil; i++ {
			err = f.addMember(s, fmt.Sprintf("%s{%d}", name, i))
		}
		return end, err
	case class == matCharClass && namesUnit(name):
		f.noteUnit(name, s.shortText())
		f.skip(name, notNumbers)
	case (class == matSparseClass || flags[0]&matComplex != 0) && product(shape...) > 1:
		f.skipArray(name, notNumbers)
	case class < matFirstNumber || class > matLastNumber || flags[0]&matComplex != 0 || product(shape...) == 0:
		f.skip(name, notNumbers)
	default:
		return end, f.addNumbers(s, name, shape)
	}
	return end, damaged(s.err)
}

func (f *file) addFields(s *matStream, name string, count int) error {
	width, fields := s.integers(), s.element()
	if len(width) != 1 || width[0] <= 0 {
		return damaged(errMalformedMatrix)
	}
	for i := 1; i <= count && len(fields) > 0; i++ {
		owner := name
		if count > 1 {
			owner = fmt.Sprintf("%s(%d)", name, i)
		}
		for padded := range slices.Chunk(fields, width[0]) {
			field, _, _ := bytes.Cut(padded, []byte{0})
			if err := f.addMember(s, owner+"."+string(field)); err != nil {
				return err
			}
		}
	}
	return damaged(s.err)
}

func (f *file) addMember(s *matStream, name string) error {
	end, err := f.addMatrix(s, name)
	s.skipTo(end)
	return cmp.Or(err, damaged(s.err))
}

// addNumbers adds values that may be stored in a narrower type than their class.
func (f *file) addNumbers(s *matStream, name string, shape []int) error {
	kind, size, _ := s.tag()
	code := map[int]string{1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}[kind]
	e := element{code: code, bigEndian: s.order == binary.BigEndian}
	if s.err != nil || e.size() == 0 {
		return damaged(errors.Join(s.err, errMalformedMatrix))
	}
	start := s.offset
	if err := checkClaim(shape, product(product(shape...), e.size()), min(size, s.room-start)); err != nil {
		return err
	}
	f.parts = append(f.parts, packed(name, shape, true, e, func() (io.Reader, error) {
		if s.err != nil || s.offset > start { // otherwise it goes on, or each cell would be inflated for all that follow
			s.offset = 0
			s.r, s.err = s.open()
		}
		if s.skipTo(start); s.end-start-size < 8 { // the last array reads on to the checksum
			return s, s.err
		}
		return io.LimitReader(s, size), s.err
	}))
	return nil
}

func (s *matStream) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.offset += int64(n)
	return n, err
}

// tag reads an element's type and size, and returns the offset of the next element.
// One of up to four bytes shares its first word between type and size.
func (s *matStream) tag() (kind int, size, next int64) {
	word := s.order.Uint32(s.read(4))
	if word>>16 != 0 {
		return int(word & 0xffff), int64(word >> 16), s.offset + 4
	}
	size = int64(s.order.Uint32(s.read(4)))
	return int(word), size, s.offset + (size+7)&^7
}

// element reads one of the short elements that describe a matrix.
func (s *matStream) element() []byte {
	_, size, next := s.tag()
	if s.err == nil && size > 1<<20 {
		s.err = errMalformedMatrix
	}
	if s.err != nil {
		return nil
	}
	data := s.read(size)
	s.skipTo(next)
	return data
}

// shortText reads the characters of a char array, and gives "" where there are many.
func (s *matStream) shortText() string {
	kind, size, _ := s.tag()
	if size > maxNoteBytes {
		return ""
	}
	const uint16Type, utf16Type, utf32Type = 4, 17, 18
	width := map[int]int{uint16Type: 2, utf16Type: 2, utf32Type: 4}[kind]
	return decodeNote(s.read(size), max(1, width), s.order)
}

func (s *matStream) integers() []int {
	var values []int
	for data := s.element(); len(data) >= 4; data = data[4:] {
		values = append(values, int(int32(s.order.Uint32(data))))
	}
	return values
}

func (s *matStream) read(n int64) []byte {
	data := make([]byte, n)
	if s.err == nil {
		_, s.err = io.ReadFull(s.r, data)
	}
	s.offset += n
	return data
}

func (s *matStream) skipTo(offset int64) {
	if s.err == nil && offset < s.offset {
		s.err = errMalformedMatrix
	}
	if s.err == nil {
		_, s.err = io.CopyN(io.Discard, s.r, offset-s.offset)
	}
	s.offset = offset
}
