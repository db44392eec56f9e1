package labfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"codeberg.org/sbinet/npyio/npy/float16"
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
			for a, b := i, i+size-1; a < b; a, b = a+1, b-1 {
				raw[a], raw[b] = raw[b], raw[a]
			}
		}
	}
	le := binary.LittleEndian
	switch e.code {
	case "b1", "u1":
		fill(dst, func(i int) float64 { return float64(raw[i]) })
	case "i1":
		fill(dst, func(i int) float64 { return float64(int8(raw[i])) })
	case "u2":
		fill(dst, func(i int) float64 { return float64(le.Uint16(raw[2*i:])) })
	case "i2":
		fill(dst, func(i int) float64 { return float64(int16(le.Uint16(raw[2*i:]))) })
	case "u4":
		fill(dst, func(i int) float64 { return float64(le.Uint32(raw[4*i:])) })
	case "i4":
		fill(dst, func(i int) float64 { return float64(int32(le.Uint32(raw[4*i:]))) })
	case "u8":
		fill(dst, func(i int) float64 { return float64(le.Uint64(raw[8*i:])) })
	case "i8":
		fill(dst, func(i int) float64 { return float64(int64(le.Uint64(raw[8*i:]))) })
	case "f2":
		fill(dst, func(i int) float64 { return float64(float16.Float16Frombits(le.Uint16(raw[2*i:])).Float32()) })
	case "f4":
		fill(dst, func(i int) float64 { return float64(math.Float32frombits(le.Uint32(raw[4*i:]))) })
	case "f8":
		fill(dst, func(i int) float64 { return math.Float64frombits(le.Uint64(raw[8*i:])) })
	}
}

func fill(dst []float64, value func(i int) float64) {
	for i := range dst {
		dst[i] = value(i)
	}
}

// packed describes an array whose values follow each other in the stream that open
// returns. The stream is read to its end, where an archive checks its sum.
func packed(name string, shape []int, columnMajor bool, e element, open func() (io.Reader, error)) part {
	if len(shape) == 0 {
		shape = []int{1}
	}
	run := shape[len(shape)-1]
	if columnMajor {
		run = shape[0]
	}
	return part{name: name, stored: shape, columnMajor: columnMajor, scan: func(yield func([]float64) error) error {
		r, err := open()
		if err != nil {
			return damaged(err)
		}
		left := product(shape...)
		block := make([]float64, min(left, run*runsPerBlock(run)))
		raw := make([]byte, len(block)*e.size())
		for ; left > 0; left -= len(block) {
			block = block[:min(left, len(block))]
			raw = raw[:len(block)*e.size()]
			if _, err := io.ReadFull(r, raw); err != nil {
				return damaged(err)
			}
			e.decode(block, raw)
			if err := yield(block); err != nil {
				return err
			}
		}
		_, err = io.Copy(io.Discard, r)
		return damaged(err)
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
