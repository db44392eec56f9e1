package hdf5

// #cgo LDFLAGS: -lhdf5
// #cgo linux CFLAGS: -I/usr/include/hdf5/serial
// #cgo linux,amd64 LDFLAGS: -L/usr/lib/x86_64-linux-gnu/hdf5/serial
// #cgo linux,arm64 LDFLAGS: -L/usr/lib/aarch64-linux-gnu/hdf5/serial
// #cgo darwin,arm64 CFLAGS: -I/opt/homebrew/include
// #cgo darwin,arm64 LDFLAGS: -L/opt/homebrew/lib
// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"gonum.org/v1/hdf5"
)

// library guards the C library, since not every build of it is thread-safe.
var library sync.Mutex

// locked runs calls into the C library, on a thread whose errors are kept and not printed.
func locked(calls func() error) error {
	library.Lock()
	defer library.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.lf_watch_errors()
	return calls()
}

// Version is that of the C library.
func Version() (version string) {
	_ = locked(func() error {
		v, err := hdf5.LibVersion() // cannot fail once the library is open
		version = v.String()
		return err
	})
	return version
}

// explain replaces gonum's bare error code with the library's text.
func explain(err error) error {
	if text := C.GoString(C.lf_last_error()); err != nil && text != "" {
		return errors.New(text)
	}
	return err
}

func status[T ~int32 | ~int64](code T) error {
	if code < 0 {
		return explain(errors.New("the HDF5 library failed"))
	}
	return nil
}

// wrap hands gonum an identifier from our own C code. Its only constructor that
// takes one is NewDatatype, whose C type cannot be named from this package.
func wrap[ID ~int64](newDatatype func(ID) *hdf5.Datatype, id C.hid_t) *hdf5.Datatype {
	return newDatatype(ID(id))
}

func adoptFile(id C.hid_t) (*hdf5.File, error) {
	if err := status(id); err != nil {
		return nil, err
	}
	defer C.H5Fclose(id) // File takes a reference of its own
	return wrap(hdf5.NewDatatype, id).File(), nil
}

func openUnlocked(path string) (*hdf5.File, error) {
	name := C.CString(path)
	defer C.free(unsafe.Pointer(name))
	return adoptFile(C.lf_open_unlocked(name))
}

// inMemory builds a file of about the expected size, and lends its bytes to use.
// Place runs after build, when the image can grow no more, and may only reserve room.
// So the image may end before the file's length does.
func inMemory(expected int, build, place func(*hdf5.File) error, use func(image []byte, length int) error) error {
	image := (*C.lf_buffer)(C.calloc(1, C.sizeof_lf_buffer))
	defer func() {
		C.free(unsafe.Pointer(image.data))
		C.free(unsafe.Pointer(image))
	}()
	var length C.ssize_t
	err := locked(func() error {
		file, err := adoptFile(C.lf_create_in_memory(image, C.size_t(expected)))
		if err != nil {
			return err
		}
		// The flush gives all that was built its place. A later one would grow the image to the file's length.
		err = errors.Join(build(file), explain(file.Flush(hdf5.F_SCOPE_LOCAL)))
		image.is_fixed = 1
		if err == nil {
			err = place(file)
		}
		length = C.H5Fget_file_image(C.hid_t(file.ID()), nil, 0)
		return errors.Join(err, status(length), explain(file.Close()))
	})
	if err != nil {
		return err
	}
	return use(unsafe.Slice((*byte)(unsafe.Pointer(image.data)), min(int(length), int(image.size))), int(length))
}

// reserve gives a dataset its place in the file, and returns that offset.
func reserve(file *hdf5.File, d Dataset) (int, error) {
	dataset, err := file.OpenDataset(d.Name)
	if err != nil {
		return 0, explain(err)
	}
	defer dataset.Close()
	offset := C.lf_reserve(C.hid_t(dataset.ID()), C.hid_t(datatypeOf(d.Type).ID()), unsafe.Pointer(unsafe.SliceData(d.Bytes())))
	return int(offset), status(offset)
}

// textType is variable-length UTF-8. The caller closes it.
func textType() *hdf5.Datatype { return wrap(hdf5.NewDatatype, C.lf_text_type()) }

// storage is how a dataset or attribute lies in its file.
type storage struct {
	element   Type
	width     int   // bytes a value, in the file
	stored    int   // bytes that its values take up
	offset    int64 // where those begin; negative unless they are in one piece
	filtered  bool  // compressed, most likely
	elsewhere bool  // the values are in other files
}

func describe(object hdf5.Identifier) storage {
	var s C.lf_storage
	C.lf_describe(C.hid_t(object.ID()), &s)
	element := Other
	switch bits := 8 * int(s.width); {
	case s.class == C.H5T_STRING:
		element = String
	case s.class == C.H5T_FLOAT:
		element = Type(fmt.Sprint("float", min(max(bits, 32), 64)))
	case s.class == C.H5T_INTEGER && s.is_signed != 0:
		element = Type(fmt.Sprint("int", bits))
	case s.class == C.H5T_INTEGER:
		element = Type(fmt.Sprint("uint", bits))
	}
	if element.element() == nil {
		element = Other
	}
	return storage{element, int(s.width), int(s.stored), int64(s.offset), s.is_filtered != 0, s.is_elsewhere != 0}
}

// readFloats converts an attribute's numbers, of which there are as many as into holds.
func readFloats(attribute *hdf5.Attribute, into []float64) error {
	return status(C.H5Aread(C.hid_t(attribute.ID()), C.hid_t(datatypeOf(Float64).ID()), unsafe.Pointer(unsafe.SliceData(into))))
}

// collect splits the NUL-terminated texts that fill produces.
func collect(fill func(*C.lf_buffer) C.herr_t) ([]string, error) {
	var buffer C.lf_buffer
	err := status(fill(&buffer))
	defer C.free(unsafe.Pointer(buffer.data))
	if err != nil || buffer.size == 0 {
		return nil, err
	}
	return strings.Split(string(unsafe.Slice((*byte)(unsafe.Pointer(buffer.data)), buffer.size-1)), "\x00"), nil
}

func readTexts(object hdf5.Identifier, count int) ([]string, error) {
	return collect(func(b *C.lf_buffer) C.herr_t { return C.lf_read_texts(C.hid_t(object.ID()), C.size_t(count), b) })
}

// listLinks returns the names of the objects in a file, and its soft and external links.
func listLinks(file *hdf5.File) (names []string, links []Link, err error) {
	texts, err := collect(func(b *C.lf_buffer) C.herr_t { return C.lf_list_links(C.hid_t(file.ID()), b) })
	for fields := range slices.Chunk(texts, 3) {
		link := Link{Name: fields[0], Target: fields[1], File: fields[2]}
		if link.Target == "" {
			names = append(names, link.Name)
		} else {
			links = append(links, link)
		}
	}
	return names, links, err
}

func isNamedType(file *hdf5.File, name string) bool {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return C.lf_is_named_type(C.hid_t(file.ID()), text) != 0
}

func listAttributes(object hdf5.Identifier) ([]string, error) {
	return collect(func(b *C.lf_buffer) C.herr_t { return C.lf_list_attributes(C.hid_t(object.ID()), b) })
}

func writeTexts(object hdf5.Identifier, texts []string) error {
	pointers := make([]*C.char, len(texts))
	for i, text := range texts {
		pointers[i] = C.CString(text)
		defer C.free(unsafe.Pointer(pointers[i]))
	}
	return status(C.lf_write_texts(C.hid_t(object.ID()), unsafe.SliceData(pointers)))
}

var datatypes = map[Type]*hdf5.Datatype{
	Int8: hdf5.T_NATIVE_INT8, Int16: hdf5.T_NATIVE_INT16, Int32: hdf5.T_NATIVE_INT32, Int64: hdf5.T_NATIVE_INT64,
	Uint8: hdf5.T_NATIVE_UINT8, Uint16: hdf5.T_NATIVE_UINT16, Uint32: hdf5.T_NATIVE_UINT32, Uint64: hdf5.T_NATIVE_UINT64,
	Float32: hdf5.T_NATIVE_FLOAT, Float64: hdf5.T_NATIVE_DOUBLE,
}

// datatypeOf is the library's type for a number, or nil.
func datatypeOf(t Type) *hdf5.Datatype { return datatypes[t] }
