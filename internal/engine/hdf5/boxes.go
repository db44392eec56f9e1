package hdf5

// #include "shim.h"
import "C"

import (
	"fmt"
	"unsafe"

	"gonum.org/v1/hdf5"

	"github.com/laseflow/laseflow/internal/dims"
)

// Boxes reads a large dataset of numbers in pieces.
type Boxes struct {
	Info
	Chunk      []int // the shape of the pieces that the file keeps; nil where it keeps the values in order
	Attributes Attributes

	file *File
}

// Boxes prepares to read a dataset, if the file holds all that it claims of it.
func (f *File) Boxes(name string) (*Boxes, error) {
	b := &Boxes{file: f}
	return b, f.with(name, func(dataset *hdf5.Dataset) (err error) {
		var s storage
		b.Info, s, err = inspect(name, dataset)
		if err != nil {
			return err
		}
		if datatypeOf(b.Type) == nil {
			return fmt.Errorf("its type is %s", b.Type)
		}
		b.Attributes, err = readAttributes(dataset, dataset.Identifier)
		if err != nil {
			return err
		}
		creation := C.H5Dget_create_plist(C.hid_t(dataset.ID()))
		defer C.H5Pclose(creation)
		b.Chunk = chunkShape(creation, len(b.Shape))
		for i := range C.H5Pget_nfilters(creation) {
			filter := C.H5Pget_filter2(creation, C.uint(i), nil, nil, nil, 0, nil, nil)
			if C.H5Zfilter_avail(filter) <= 0 {
				return fmt.Errorf("the HDF5 library lacks its filter, number %d; save it with gzip", filter)
			}
		}
		return s.holds(b.Shape, b.Type.element())
	})
}

func chunkShape(creation C.hid_t, rank int) []int {
	chunk := make([]C.hsize_t, rank)
	if C.H5Pget_layout(creation) != C.H5D_CHUNKED || C.H5Pget_chunk(creation, C.int(rank), unsafe.SliceData(chunk)) <= 0 {
		return nil
	}
	shape := make([]int, rank)
	for d, n := range chunk {
		shape[d] = int(n)
	}
	return shape
}

// Read reads a box as row-major values of the dataset's Type. It is fastest where the box consists of whole chunks.
func (b *Boxes) Read(origin, shape []int, into []byte) error {
	if len(origin) != len(b.Shape) || len(shape) != len(b.Shape) || len(into) != dims.Size(shape)*b.Type.Size() {
		return fmt.Errorf("a box of %v at %v in %d bytes does not suit %q", shape, origin, len(into), b.Name)
	}
	return b.file.with(b.Name, func(dataset *hdf5.Dataset) error {
		err := status(C.lf_read_box(C.hid_t(dataset.ID()), C.hid_t(datatypeOf(b.Type).ID()), C.int(len(shape)),
			unsafe.SliceData(lengths(origin)), unsafe.SliceData(lengths(shape)), unsafe.Pointer(unsafe.SliceData(into))))
		if err != nil && b.Chunk != nil {
			return fmt.Errorf("a chunk is damaged (%w); copy or save the file again", err)
		}
		return err
	})
}

func lengths(shape []int) []C.hsize_t {
	converted := make([]C.hsize_t, len(shape))
	for d, n := range shape {
		converted[d] = C.hsize_t(n)
	}
	return converted
}
