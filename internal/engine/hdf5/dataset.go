package hdf5

import (
	"context"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/laseflow/laseflow/internal/dims"
	"github.com/laseflow/laseflow/pkg/h5"
)

// maxBytes is the size of the largest dataset that is read or written.
const maxBytes = 64 << 30

// Type is a dataset's element type, under its NumPy name.
type Type string

// The element types.
const (
	Int8    Type = "int8"
	Int16   Type = "int16"
	Int32   Type = "int32"
	Int64   Type = "int64"
	Uint8   Type = "uint8"
	Uint16  Type = "uint16"
	Uint32  Type = "uint32"
	Uint64  Type = "uint64"
	Float32 Type = "float32"
	Float64 Type = "float64"
	String  Type = "str"
	Other   Type = "other" // compounds, references and the like, in other programs' files
)

// elements are the Go types in which values are held.
var elements = map[Type]reflect.Type{
	Int8: reflect.TypeFor[int8](), Int16: reflect.TypeFor[int16](), Int32: reflect.TypeFor[int32](), Int64: reflect.TypeFor[int64](),
	Uint8: reflect.TypeFor[uint8](), Uint16: reflect.TypeFor[uint16](), Uint32: reflect.TypeFor[uint32](), Uint64: reflect.TypeFor[uint64](),
	Float32: reflect.TypeFor[float32](), Float64: reflect.TypeFor[float64](), String: reflect.TypeFor[string](),
}

// element is the Go type in which values of this type are held, or nil.
func (t Type) element() reflect.Type { return elements[t] }

// Size is the number of bytes in a number of this type.
func (t Type) Size() int { return int(t.element().Size()) }

// typeOf is the Type that has the same layout in memory as t, or Other.
func typeOf(t reflect.Type) Type {
	switch t.Kind() {
	case reflect.Bool:
		return Uint8
	case reflect.Int:
		return Type(fmt.Sprint("int", t.Bits()))
	case reflect.Uint:
		return Type(fmt.Sprint("uint", t.Bits()))
	case reflect.String:
		return String
	}
	if name := Type(t.Kind().String()); elements[name] != nil {
		return name
	}
	return Other
}

// Info describes a dataset.
type Info struct {
	Name  string // a path from the root, without a leading slash
	Type  Type
	Shape []int // empty for a scalar
	Unit  string
}

// Len is the number of values.
func (i Info) Len() int { return dims.Size(i.Shape) }

// Dataset is a named array of any element type.
type Dataset struct {
	Info
	values reflect.Value // a flat slice of elements[Type]
}

// NewDataset views flat, row-major values as a dataset, whose Type follows from them.
func NewDataset[T h5.Number | string](info Info, values []T) Dataset {
	return newDataset(info, reflect.ValueOf(values))
}

// ReadDataset reads numbers as they lie in memory, which [Dataset.Bytes] gives, into the context's space.
func ReadDataset(ctx context.Context, info Info, file *os.File) (Dataset, error) {
	if info.Type.element() == nil || info.Type == String || info.Len() < 0 || info.Len() > maxBytes/info.Type.Size() {
		return Dataset{}, fmt.Errorf("dataset %q is %s of shape %v; a dataset holds real numbers, and at most %d GiB", info.Name, info.Type, info.Shape, maxBytes>>30)
	}
	datasets, err := LoadEntries(ctx, Entry{Info: info, file: file})
	if err != nil {
		return Dataset{}, err
	}
	return datasets[0], nil
}

// newDataset views a flat slice as a dataset, without copying it.
func newDataset(info Info, flat reflect.Value) Dataset {
	info.Type = typeOf(flat.Type().Elem())
	return Dataset{info, reinterpret(flat, info.Type.element())}
}

// reinterpret views a slice as one of another element type with the same layout.
func reinterpret(flat reflect.Value, element reflect.Type) reflect.Value {
	if flat.Len() == 0 {
		return reflect.Zero(reflect.SliceOf(element))
	}
	return reflect.SliceAt(element, flat.UnsafePointer(), flat.Len())
}

// Values is the flat, row-major slice of the dataset's Type: []float32, []string and so on.
func (d Dataset) Values() any { return d.values.Interface() }

// Text is value i in the shortest form that reads back the same.
func (d Dataset) Text(i int) string {
	switch v := d.values.Index(i); {
	case v.CanFloat():
		return strconv.FormatFloat(v.Float(), 'g', -1, v.Type().Bits())
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	case v.CanUint():
		return strconv.FormatUint(v.Uint(), 10)
	default:
		return v.String()
	}
}

// Bytes is a view of the numbers as they lie in memory. It is nil for strings.
func (d Dataset) Bytes() []byte {
	if d.Type == String {
		return nil
	}
	return unsafe.Slice((*byte)(d.values.UnsafePointer()), d.values.Len()*d.Type.Size())
}

// Floats converts a dataset of numbers.
func (d Dataset) Floats() (h5.Array[float64], error) {
	out := h5.NewArray[float64](d.Shape...)
	return out, d.floatsInto(out.Data)
}

func (d Dataset) floatsInto(into []float64) error {
	switch values := d.Values().(type) {
	case []int8:
		widen(into, values)
	case []int16:
		widen(into, values)
	case []int32:
		widen(into, values)
	case []int64:
		widen(into, values)
	case []uint8:
		widen(into, values)
	case []uint16:
		widen(into, values)
	case []uint32:
		widen(into, values)
	case []uint64:
		widen(into, values)
	case []float32:
		widen(into, values)
	case []float64:
		copy(into, values)
	default:
		return fmt.Errorf("%q holds text, not numbers", d.Name)
	}
	return nil
}

func widen[T h5.Number](into []float64, values []T) {
	for i, v := range values {
		into[i] = float64(v)
	}
}

// check finds what would make the file differ from the dataset.
func (d Dataset) check() error {
	if slices.ContainsFunc(d.Shape, func(n int) bool { return n < 0 }) || d.Len() != d.values.Len() {
		return fmt.Errorf("dataset %q has shape %v but %d values", d.Name, d.Shape, d.values.Len())
	}
	if n := len(d.Bytes()); n > maxBytes {
		return fmt.Errorf("dataset %q has %d bytes; the limit is %d GiB", d.Name, n, maxBytes>>30)
	}
	texts, _ := d.Values().([]string)
	return checkText(append([]string{d.Name, d.Unit}, texts...)...)
}

func checkText(texts ...string) error {
	for _, s := range texts {
		if !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
			return fmt.Errorf("HDF5 holds only UTF-8 text without NUL, which %.40q is not", s)
		}
	}
	return nil
}
