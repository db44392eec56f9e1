package hdf5

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/dims"
	"github.com/laseflow/laseflow/internal/field"
)

// Marshal turns a struct, or a pointer to one, into datasets that may share its memory.
//
// A field's dataset is named by its `name` tag, or else by its own name in snake
// case, and takes its unit from the `unit` tag. Numbers, bools (as uint8), strings,
// rectangular slices of those, h5.Array and *mat.Dense are one dataset each. A struct
// is a group, unless it is embedded; an Array that is embedded beside other fields is the
// member "array". Any other slice is a group with members 0, 1, …, and a map is a group
// with a member for each key; see [CheckKey]. A member that would hold no dataset holds
// an empty one named "(nil)" or "(empty)". An Array tagged `instead:""` shares the dataset of
// the Array before it, and takes that one's place unless it is empty.
//
// All of a value comes back from [Unmarshal], but for the difference between nil and
// empty in a slice, a map, an Array or a matrix.
func Marshal(value any) ([]Dataset, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if err := Storable(v.Type()); err != nil {
		return nil, err
	}
	var e encoder
	if err := e.value(Info{}, v); err != nil {
		return nil, err
	}
	return e.datasets, nil
}

// encoder gathers the datasets of a value. Its methods are told the name and unit of the part that they store.
type encoder struct{ datasets []Dataset }

func (e *encoder) value(at Info, v reflect.Value) error {
	switch layoutOf(v.Type()) {
	case nested:
		shape, flat, err := flatten(v)
		if err != nil {
			return fmt.Errorf("dataset %q: %w", at.Name, err)
		}
		return e.dataset(at, shape, flat)
	case shaped:
		array := arrayIn(v)
		shape := array.FieldByName("Shape").Interface().([]int)
		flat := array.FieldByName("Data")
		if len(shape) == 0 && flat.Len() == 0 {
			shape = []int{0}
		}
		return e.dataset(at, shape, flat)
	case matrix:
		var dense mat.Dense
		if m := v.Interface().(*mat.Dense); m != nil && !m.IsEmpty() {
			dense.CloneFrom(m) // drops the stride of a view
		}
		raw := dense.RawMatrix()
		return e.dataset(at, []int{raw.Rows, raw.Cols}, reflect.ValueOf(raw.Data))
	case optional:
		if v.IsNil() {
			return nil
		}
		return e.present(at, v.Elem())
	case numbered:
		return e.elements(at, v)
	case keyed:
		return e.entries(at, v)
	}
	return e.fields(at, v)
}

func (e *encoder) dataset(at Info, shape []int, flat reflect.Value) error {
	at.Shape = shape
	d := newDataset(at, flat)
	e.datasets = append(e.datasets, d)
	return d.check()
}

// present stores a value so that its name is in the file, even if it holds no dataset.
func (e *encoder) present(at Info, v reflect.Value) error {
	before := len(e.datasets)
	if err := e.value(at, v); err != nil || len(e.datasets) > before {
		return err
	}
	placeholder := emptyPlaceholder
	if v.Kind() == reflect.Pointer {
		placeholder = nilPlaceholder
	}
	return e.dataset(Info{Name: path.Join(at.Name, placeholder)}, []int{0}, reflect.ValueOf([]uint8{}))
}

func (e *encoder) fields(at Info, v reflect.Value) error {
	isFilled := func(f field.Field) bool { return elementsOf(v.FieldByIndex(f.Index)).Len() > 0 }
	for _, f := range standing(v.Type(), isFilled) {
		member := Info{Name: path.Join(at.Name, f.Key), Unit: f.Tag.Get("unit")}
		if member.Unit == "" && isEmbeddedArray(f.StructField) {
			member.Unit = at.Unit
		}
		if err := e.value(member, v.FieldByIndex(f.Index)); err != nil {
			return err
		}
	}
	return nil
}

func (e *encoder) elements(at Info, v reflect.Value) error {
	for i := range v.Len() {
		member := Info{Name: path.Join(at.Name, strconv.Itoa(i)), Unit: at.Unit}
		if err := e.present(member, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// entries stores a map's members in the order of their keys.
func (e *encoder) entries(at Info, v reflect.Value) error {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		if err := CheckKey(key.String()); err != nil {
			return fmt.Errorf("a key of %q: %w", at.Name, err)
		}
		member := Info{Name: path.Join(at.Name, key.String()), Unit: at.Unit}
		if err := e.present(member, v.MapIndex(key)); err != nil {
			return err
		}
	}
	return nil
}

// flatten lays nested slices out in row-major order.
func flatten(v reflect.Value) (shape []int, flat reflect.Value, err error) {
	rank, leaf := nesting(v.Type())
	if rank == 1 && v.Kind() == reflect.Slice {
		return []int{v.Len()}, v, nil
	}
	shape = make([]int, rank)
	for axis, first := 0, v; axis < rank && first.Len() > 0; axis, first = axis+1, first.Index(0) {
		shape[axis] = first.Len()
	}
	flat = reflect.MakeSlice(reflect.SliceOf(leaf), dims.Size(shape), dims.Size(shape))
	var fill func(to, from reflect.Value, shape []int) bool
	fill = func(to, from reflect.Value, shape []int) bool {
		switch {
		case len(shape) == 0:
			to.Index(0).Set(from)
		case from.Len() != shape[0]:
			return false
		case len(shape) == 1 && from.Kind() == reflect.Slice:
			reflect.Copy(to, from)
		default:
			for i, n := 0, dims.Size(shape[1:]); i < shape[0]; i++ {
				if !fill(to.Slice(i*n, (i+1)*n), from.Index(i), shape[1:]) {
					return false
				}
			}
		}
		return true
	}
	if !fill(flat, v, shape) {
		return nil, flat, fmt.Errorf("its rows differ in length; use a slice of structs for those")
	}
	return shape, flat, nil
}
