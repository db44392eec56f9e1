package labfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"codeberg.org/sbinet/npyio/npy/float16"

	"github.com/laseflow/laseflow/pkg/h5"
)

// maxInflation is the most that DEFLATE can expand its input.
const maxInflation = 1032

// An element is a type of packed number, named as NumPy does: u2 is an unsigned
// integer of two bytes.
type element struct {
	code      string
	bigEndian bool
}

// size is in bytes, and 0 for a type that is no real number.
func (e element) size() int {
	switch e.code {
	case "b1", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8":
		return int(e.code[1] - '0')
	}
	return 0
}

// decode converts raw, which it may reorder, to len(dst) values.
func (e element) decode(dst []float64, raw []byte) {
	if size := e.size(); e.bigEndian {
		for i := 0; i < len(raw); i += size {
			slices.Reverse(raw[i : i+size])
		}
	}
	switch e.code {
	case "b1", "u1":
		widen[uint8](dst, raw)
	case "i1":
		widen[int8](dst, raw)
	case "u2":
		widen[uint16](dst, raw)
	case "i2":
		widen[int16](dst, raw)
	case "u4":
		widen[uint32](dst, raw)
	case "i4":
		widen[int32](dst, raw)
	case "u8":
		widen[uint64](dst, raw)
	case "i8":
		widen[int64](dst, raw)
	case "f2":
		widen[uint16](dst, raw)
		fill(dst, func(i int) float64 { return float64(float16.Float16Frombits(uint16(dst[i])).Float32()) })
	case "f4":
		widen[float32](dst, raw)
	case "f8":
		widen[float64](dst, raw)
	}
}

// widen reads raw as it lies in memory, which is little-endian wherever laseflow runs.
func widen[T h5.Number](dst []float64, raw []byte) {
	values := unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(raw))), len(raw)/int(unsafe.Sizeof(T(0))))
	for i, v := range values[:len(dst)] {
		dst[i] = float64(v)
	}
}

// decodeAll converts a buffer's raw bytes to its values.
func (e element) decodeAll(buf *buffer) {
	buf.values = resize(buf.values, len(buf.raw)/e.size())
	e.decode(buf.values, buf.raw)
}

func fill(dst []float64, value func(i int) float64) {
	for i := range dst {
		dst[i] = value(i)
	}
}

// packed describes an array whose values follow each other in the stream that open
// returns. The stream is read to its end, where an archive checks its sum.
func packed(name string, shape []int, columnMajor bool, e element, open func() (io.Reader, error)) part {
	isScalar := len(shape) == 0
	if isScalar {
		shape = []int{1}
	}
	var r io.Reader
	return part{name: name, stored: shape, isScalar: isScalar, columnMajor: columnMajor, fetch: func(b box, buf *buffer) (_ func() error, err error) {
		if b.offset == 0 {
			r, err = open()
		}
		n := product(b.shape...)
		if buf.raw = resize(buf.raw, n*e.size()); err == nil {
			_, err = io.ReadFull(r, buf.raw)
		}
		if err == nil && b.offset+n == product(shape...) {
			_, err = io.Copy(io.Discard, r)
			r = nil // and with it, a decompressor's memory
		}
		return func() error { e.decodeAll(buf); return nil }, damaged(err)
	}}
}

// damaged words an error that came up in the middle of a file.
func damaged(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the file ends early: it is truncated; copy or save it again")
	}
	return fmt.Errorf("the file is damaged (%w); copy or save it again", err)
}

// checkClaim refuses a header that describes more than there is room for.
func checkClaim(shape []int, bytes int, room int64) error {
	if int64(bytes) > room {
		return fmt.Errorf("the header claims %s values, which do not fit in the %d bytes that follow: the file is truncated or damaged; copy or save it again",
			sizeText(shape), max(0, room))
	}
	return nil
}
