package matfile

import (
	"bufio"
	"encoding/binary"
)

// element is a tag, which gives a type and a length, and then either data or other elements.
type element struct {
	kind   int
	length int // in bytes, without the tag and the padding
	load   func() ([]byte, error)
	parts  []element
	small  bool // its four bytes of data share the eight of its tag
}

const alignment = 8

func plain(kind int, data []byte) element {
	return element{kind: kind, length: len(data), load: func() ([]byte, error) { return data, nil }}
}

func integers(kind int, values ...int) element {
	var data []byte
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(v))
	}
	return plain(kind, data)
}

// size is all that the element takes in the file.
func (e element) size() int {
	if e.small {
		return alignment
	}
	return alignment + e.length + e.padding()
}

func (e element) padding() int {
	if e.small {
		return 0
	}
	return (alignment - e.length%alignment) % alignment
}

// write returns only the errors of loading, since the writer keeps its own.
func (e element) write(w *bufio.Writer) error {
	tag := []uint32{uint32(e.kind), uint32(e.length)}
	if e.small {
		tag = []uint32{uint32(e.length<<16 | e.kind)}
	}
	_ = binary.Write(w, binary.LittleEndian, tag)
	for _, part := range e.parts {
		if err := part.write(w); err != nil {
			return err
		}
	}
	if e.load == nil {
		return nil
	}
	data, err := e.load()
	_, _ = w.Write(data)
	_, _ = w.Write(make([]byte, e.padding()))
	return err
}
