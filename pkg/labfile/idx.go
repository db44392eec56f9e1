package labfile

import (
	"encoding/binary"
	"errors"
	"io"
)

// IDX is the format of MNIST and its kin: two zero bytes, a byte for the type, a byte for the
// rank, a length of four bytes for each dimension, and then the values. All is big-endian.

// idxTypes maps the third byte to an element's code.
var idxTypes = map[byte]string{0x08: "u1", 0x09: "i1", 0x0b: "i2", 0x0c: "i4", 0x0d: "f4", 0x0e: "f8"}

// isIDX reports whether the stream that open returns begins as an IDX file does.
func isIDX(open func() (io.Reader, error)) bool {
	r, err := open()
	if err != nil {
		return false
	}
	_, _, err = idxHeader(r)
	return !errors.Is(err, errNotIDX)
}

var errNotIDX = errors.New("this is no IDX file")

func idxHeader(r io.Reader) (shape []int, e element, err error) {
	var magic [4]byte
	if _, err := io.ReadFull(r, magic[:]); err != nil {
		return nil, e, errNotIDX
	}
	e = element{code: idxTypes[magic[2]], bigEndian: true}
	rank := int(magic[3])
	if magic[0] != 0 || magic[1] != 0 || e.code == "" || rank < 1 || rank > maxRank {
		return nil, e, errNotIDX
	}
	lengths := make([]uint32, rank)
	if err := binary.Read(r, binary.BigEndian, lengths); err != nil {
		return nil, e, err
	}
	for _, length := range lengths {
		shape = append(shape, int(length))
	}
	return shape, e, nil
}

// readIDX adds the array in a stream of at most the given size.
func (f *file) readIDX(open func() (io.Reader, error), size int64) error {
	r, err := open()
	if err != nil {
		return damaged(err)
	}
	shape, e, err := idxHeader(r)
	if err != nil {
		return damaged(err)
	}
	headerSize := int64(4 + 4*len(shape))
	claimed := product(product(shape...), e.size())
	if claimed == 0 {
		return nil
	}
	if err := checkClaim(shape, claimed, size-headerSize); err != nil {
		return err
	}
	f.parts = append(f.parts, packed(soleName, shape, false, e, func() (io.Reader, error) {
		r, err := open()
		if err == nil {
			_, _, err = idxHeader(r)
		}
		return io.MultiReader(io.LimitReader(r, int64(claimed)), expectEnd{r}), err
	}))
	return nil
}

// expectEnd fails if its stream goes on, as that of two joined files does. To read the first alone would lose data.
type expectEnd struct{ stream io.Reader }

func (e expectEnd) Read([]byte) (int, error) {
	if _, err := io.ReadFull(e.stream, make([]byte, 1)); err != nil {
		return 0, err
	}
	return 0, errors.New("it holds more values than its IDX header states")
}
