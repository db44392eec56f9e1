package labfile

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"errors"
	"io"
	"strings"
)

// A version 5 file is a header and then elements, each a type, a size and that
// many bytes. A variable is a matrix element, alone in a compressed one or bare.
const (
	matHeaderSize = 128

	matMatrix     = 14
	matCompressed = 15

	matStructClass = 2
	matFirstNumber = 6 // double
	matLastNumber  = 15
	matOpaqueClass = 17
	matComplex     = 0x800

	matMaxDepth = 16
)

var errMalformedMatrix = errors.New("a MATLAB variable is malformed")

// matStream reads the elements of one variable. Its first error sticks.
type matStream struct {
	open   func() (io.Reader, error) // the variable, from its start
	room   int64                     // the most bytes that it can hold
	order  binary.ByteOrder
	r      io.Reader
	offset int64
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
		if _, err := f.addMatrix(s, ""); err != nil {
			return err
		}
	}
	return nil
}

// addMatrix adds the matrix that comes next, or the fields of a struct as
// name.field, and returns the offset of its end. A variable brings its own name.
func (f *file) addMatrix(s *matStream, name string) (end int64, err error) {
	kind, size, _ := s.tag()
	if end = s.offset + size; s.err != nil || kind != matMatrix || size == 0 {
		return end, damaged(s.err)
	}
	flags := s.integers()
	if len(flags) == 0 || flags[0]&0xff == matOpaqueClass {
		f.skip(name, "a table, string or other object")
		return end, damaged(s.err)
	}
	shape := s.integers()
	name += string(s.element())
	switch class := flags[0] & 0xff; {
	case s.err != nil || name == "": // MATLAB keeps its objects' data without a name
	case class == matStructClass && product(shape...) == 1 && strings.Count(name, ".") < matMaxDepth:
		return end, f.addFields(s, name)
	case class < matFirstNumber || class > matLastNumber || flags[0]&matComplex != 0 || product(shape...) == 0:
		f.skip(name, "empty, or not a full array of real numbers")
	default:
		return end, f.addNumbers(s, name, shape)
	}
	return end, damaged(s.err)
}

func (f *file) addFields(s *matStream, name string) error {
	width, names := s.integers(), s.element()
	if len(width) != 1 || width[0] <= 0 {
		return damaged(errMalformedMatrix)
	}
	for ; len(names) >= width[0]; names = names[width[0]:] {
		field, _, _ := bytes.Cut(names[:width[0]], []byte{0})
		end, err := f.addMatrix(s, name+"."+string(field))
		if err != nil {
			return err
		}
		s.skipTo(end)
	}
	return damaged(s.err)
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
		r, err := s.open()
		if err == nil {
			_, err = io.CopyN(io.Discard, r, start)
		}
		return r, err
	}))
	return nil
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
