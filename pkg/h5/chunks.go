package h5

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// A filter is a stage in the compression of a chunk, by its registered number.
type filter int

const (
	deflate filter = 1
	shuffle filter = 2
	lzf     filter = 32000
)

func (f filter) unknown() bool { return f != deflate && f != shuffle && f != lzf }

// A chunk is a piece of a dataset as its file holds it.
type chunk struct {
	at      []int  // in its box
	skipped uint32 // a bit for each filter that was not applied to it
	data    []byte
}

// An expander holds one box's chunks. Without reuse, their garbage would grow as large as the dataset.
type expander struct {
	chunks   []chunk
	stored   []byte    // their data
	plain    [2][]byte // a filter reads one and fills the other
	inflater io.Reader
}

var expanders = sync.Pool{New: func() any { return new(expander) }}

var errChunk = errors.New("a compressed chunk is damaged; copy or save the file again")

func (b *Boxes) chunkBytes() int { return size(b.Chunk) * b.Type.Size() }

// expand undoes the filters, and puts the chunks in their box.
func (e *expander) expand(b *Boxes, shape []int, into []byte) error {
	const bestCompression = 1032
	for _, c := range e.chunks {
		data, ok := c.data, len(c.data)*bestCompression >= b.chunkBytes()
		for i, f := range slices.Backward(b.filters) {
			if ok && c.skipped>>i&1 == 0 {
				e.plain[0], e.plain[1] = slices.Grow(e.plain[1][:0], b.chunkBytes())[:b.chunkBytes()], e.plain[0]
				data, ok = e.plain[0], e.undo(f, e.plain[0], data, b.Type.Size())
			}
		}
		if !ok || len(data) != b.chunkBytes() {
			return fmt.Errorf("%s: reading %q: %w", b.file.path, b.Name, errChunk)
		}
		place(into, shape, data, b.Chunk, c.at)
	}
	return nil
}

// undo reports whether src stands for exactly as many bytes as dst has. A value has width bytes.
func (e *expander) undo(f filter, dst, src []byte, width int) bool {
	switch f {
	case lzf:
		return undoLZF(dst, src)
	case deflate:
		return e.inflate(dst, bytes.NewReader(src))
	}
	if len(src) != len(dst) {
		return false
	}
	for k, count := 0, len(src)/width; k < width; k++ { // byte k of every value stands together
		for i, c := range src[k*count:][:count] {
			dst[i*width+k] = c
		}
	}
	return true
}

func (e *expander) inflate(dst []byte, src io.Reader) bool {
	var err error
	if used, ok := e.inflater.(zlib.Resetter); ok {
		err = used.Reset(src, nil)
	} else {
		e.inflater, err = zlib.NewReader(src)
	}
	if err != nil {
		e.inflater = nil
		return false
	}
	_, short := io.ReadFull(e.inflater, dst)
	more, err := io.Copy(io.Discard, e.inflater) // checks the sum
	return short == nil && more == 0 && err == nil
}

// undoLZF follows control bytes. One below 32 announces that many literals and one more.
// Any other has the length of a repeat in its top three bits, and then its distance.
func undoLZF(dst, src []byte) bool {
	out := 0
	for len(src) > 1 {
		control := int(src[0])
		length := control>>5 + 2
		switch src = src[1:]; {
		case control < 32:
			if length = control + 1; length > len(src) || out+length > len(dst) {
				return false
			}
			out, src = out+copy(dst[out:], src[:length]), src[length:]
			continue
		case length == 9 && len(src) > 1:
			length, src = length+int(src[0]), src[1:]
		}
		distance := control&31<<8 + int(src[0]) + 1
		if src = src[1:]; distance > out || out+length > len(dst) {
			return false
		}
		for end := out + length; out < end; out++ { // a repeat may overlap its source
			dst[out] = dst[out-distance]
		}
	}
	return len(src) == 0 && out == len(dst)
}

// place copies what fits of a chunk into a box, from the given corner on.
func place(box []byte, boxShape []int, chunk []byte, chunkShape, at []int) {
	to, from := len(box)/boxShape[0], len(chunk)/chunkShape[0]
	if len(at) == 1 {
		copy(box[at[0]*to:], chunk)
		return
	}
	for i := range min(chunkShape[0], boxShape[0]-at[0]) {
		place(box[(at[0]+i)*to:][:to], boxShape[1:], chunk[i*from:][:from], chunkShape[1:], at[1:])
	}
}
