package h5

/*
#include <hdf5.h>

#if H5_VERSION_GE(2, 0, 0)
#define read_raw H5Dread_chunk1
#else
#define read_raw H5Dread_chunk
#endif

static herr_t lf_read_chunk(hid_t dataset, const hsize_t *corner, uint32_t *skipped, void *out) {
	return read_raw(dataset, H5P_DEFAULT, corner, skipped, out);
}

static herr_t lf_read_box(hid_t dataset, hid_t as, int rank, const hsize_t *origin, const hsize_t *shape, void *out) {
	hid_t box = H5Screate_simple(rank, shape, NULL), space = H5Dget_space(dataset);
	herr_t status = rank == 0 ? 0 : H5Sselect_hyperslab(space, H5S_SELECT_SET, origin, NULL, shape, NULL);
	if (status >= 0) status = H5Dread(dataset, as, box, space, H5P_DEFAULT, out);
	H5Sclose(box);
	H5Sclose(space);
	return status;
}

// lf_lies_as tells whether a dataset's values need no conversion to a type.
static int lf_lies_as(hid_t dataset, hid_t as) {
	hid_t type = H5Dget_type(dataset), base = H5Tget_class(type) == H5T_ENUM ? H5Tget_super(type) : H5Tcopy(type);
	int same = H5Tequal(base, as) > 0;
	H5Tclose(base);
	H5Tclose(type);
	return same;
}
*/
import "C"

import (
	"fmt"
	"slices"
	"unsafe"

	"gonum.org/v1/hdf5"
)

// Boxes reads a large dataset of numbers in pieces. The library works on one core
// and lacks h5py's LZF, so the usual compressed chunks are expanded without it.
type Boxes struct {
	Info
	Chunk []int // the shape of the pieces that the file keeps; nil where it keeps the values in order

	file    *File
	filters []filter // in the order in which they were applied; nil where the library undoes them
}

// Boxes prepares to read a dataset, if the file holds all that it claims of it.
func (f *File) Boxes(name string) (*Boxes, error) {
	b := &Boxes{file: f}
	return b, f.with(name, func(dataset *hdf5.Dataset) (err error) {
		var s storage
		if b.Info, s, err = inspect(name, dataset); err != nil {
			return err
		}
		if datatypes[b.Type] == nil {
			return fmt.Errorf("its type is %s", b.Type)
		}
		creation := C.H5Dget_create_plist(C.hid_t(dataset.ID()))
		defer C.H5Pclose(creation)
		if chunk := lengths(b.Shape); C.H5Pget_layout(creation) == C.H5D_CHUNKED && C.H5Pget_chunk(creation, C.int(len(chunk)), unsafe.SliceData(chunk)) > 0 {
			for _, n := range chunk {
				b.Chunk = append(b.Chunk, int(n))
			}
			for i := range C.H5Pget_nfilters(creation) {
				b.filters = append(b.filters, filter(C.H5Pget_filter2(creation, C.uint(i), nil, nil, nil, 0, nil, nil)))
			}
		}
		if C.lf_lies_as(C.hid_t(dataset.ID()), C.hid_t(datatypes[b.Type].ID())) == 0 || slices.ContainsFunc(b.filters, filter.unknown) {
			if i := slices.IndexFunc(b.filters, func(f filter) bool { return C.H5Zfilter_avail(C.H5Z_filter_t(f)) <= 0 }); i >= 0 {
				return fmt.Errorf("the HDF5 library lacks its filter, number %d; save it with gzip", b.filters[i])
			}
			b.filters = nil
		}
		return s.holds(b.Shape, elements[b.Type])
	})
}

// Fetch starts to read a box, which begins at the corner of a chunk, as row-major
// values of the dataset's Type. They are there once finish has run, which needs no lock.
func (b *Boxes) Fetch(origin, shape []int, into []byte) (finish func() error, err error) {
	if len(origin) != len(b.Shape) || len(shape) != len(b.Shape) || len(into) != size(shape)*b.Type.Size() {
		return nil, fmt.Errorf("a box of %v at %v in %d bytes does not suit %q", shape, origin, len(into), b.Name)
	}
	e := expanders.Get().(*expander)
	err = b.file.with(b.Name, func(dataset *hdf5.Dataset) error {
		id := C.hid_t(dataset.ID())
		if e.chunks = b.rawChunks(id, origin, shape, e); e.chunks != nil {
			return nil
		}
		return status(C.lf_read_box(id, C.hid_t(datatypes[b.Type].ID()), C.int(len(shape)),
			unsafe.SliceData(lengths(origin)), unsafe.SliceData(lengths(shape)), unsafe.Pointer(unsafe.SliceData(into))))
	})
	if err != nil {
		return nil, err
	}
	return func() error {
		defer expanders.Put(e)
		return e.expand(b, shape, into)
	}, nil
}

// rawChunks reads the chunks of a box as they are stored. It gives none where
// the box is the library's work, as when a chunk was never written.
func (b *Boxes) rawChunks(dataset C.hid_t, origin, shape []int, e *expander) (chunks []chunk) {
	if b.filters == nil {
		return nil
	}
	e.stored = e.stored[:0]
	for at := make([]int, len(shape)); at[0] < shape[0]; {
		corner := lengths(origin)
		for d := range corner {
			corner[d] += C.hsize_t(at[d])
		}
		var stored C.hsize_t
		if C.H5Dget_chunk_storage_size(dataset, &corner[0], &stored) < 0 || stored == 0 || stored > C.hsize_t(2*b.chunkBytes()+1024) {
			return nil
		}
		start := len(e.stored)
		e.stored = slices.Grow(e.stored, int(stored))[:start+int(stored)]
		c := chunk{at: slices.Clone(at), data: e.stored[start:]}
		var skipped C.uint32_t
		if C.lf_read_chunk(dataset, &corner[0], &skipped, unsafe.Pointer(&c.data[0])) < 0 {
			return nil
		}
		c.skipped = uint32(skipped)
		chunks = append(chunks, c)
		for d := len(at) - 1; ; d-- {
			if at[d] += b.Chunk[d]; at[d] < shape[d] || d == 0 {
				break
			}
			at[d] = 0
		}
	}
	return chunks
}

func lengths(shape []int) []C.hsize_t {
	converted := make([]C.hsize_t, len(shape))
	for d, n := range shape {
		converted[d] = C.hsize_t(n)
	}
	return converted
}
