package h5

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/field"
)

// layout is how a Go type is stored.
type layout int

const (
	unsupported layout = iota
	nested             // a number, bool or string, or rectangular slices of those: one dataset
	shaped             // an Array: one dataset
	matrix             // a *mat.Dense: one dataset
	group              // a struct: a group with a member for each field
	numbered           // any other slice: a group with members 0, 1, …
	keyed              // a map with string keys: a group with a member for each key
	optional           // a pointer: what it points to, or nothing
)

func (Array[T]) isArray() {}

func layoutOf(t reflect.Type) layout {
	switch _, leaf := nesting(t); {
	case typeOf(leaf) != Other:
		return nested
	case t == reflect.TypeFor[*mat.Dense]():
		return matrix
	case t.Kind() == reflect.Pointer:
		return optional
	case t.Implements(reflect.TypeFor[interface{ isArray() }]()):
		return shaped
	case t.Kind() == reflect.Struct:
		return group
	case t.Kind() == reflect.Slice:
		return numbered
	case t.Kind() == reflect.Map && t.Key().Kind() == reflect.String:
		return keyed
	}
	return unsupported
}

// nesting counts the slices and arrays around an element type.
func nesting(t reflect.Type) (rank int, leaf reflect.Type) {
	for ; t.Kind() == reflect.Slice || t.Kind() == reflect.Array; t = t.Elem() {
		rank++
	}
	return rank, t
}

// Storable says why values of a struct type cannot be marshalled, or returns nil.
func Storable(t reflect.Type) error {
	if layoutOf(t) != group {
		return fmt.Errorf("%v is not a struct with named fields", t)
	}
	return storable(t, t.Name(), nil)
}

func storable(t reflect.Type, place string, within []reflect.Type) error {
	if slices.Contains(within, t) {
		return fmt.Errorf("%s contains itself", place)
	}
	within = append(within, t)
	switch layoutOf(t) {
	case unsupported:
		return fmt.Errorf("%s is a %v, which cannot be stored; use numbers, strings, slices, structs, maps with string keys, h5.Array or *mat.Dense", place, t)
	case numbered, keyed, optional:
		return storable(t.Elem(), place, within)
	case group:
		taken := map[string]bool{}
		for _, f := range field.List(t) {
			switch {
			case !f.IsExported():
				return fmt.Errorf(`%s.%s would be lost; give it a capital letter, or tag it name:"-"`, place, f.Name)
			case taken[f.Key]:
				return fmt.Errorf("%s has two fields named %q", place, f.Key)
			}
			taken[f.Key] = true
			if err := storable(f.Type, place+"."+f.Name, within); err != nil {
				return err
			}
			if stated := f.Tag.Get(addedTag); stated != "" {
				if err := parseInto(reflect.New(f.Type).Elem(), stated); err != nil {
					return fmt.Errorf("%s.%s: %w", place, f.Name, err)
				}
			}
		}
	}
	return nil
}

// Marshal turns a struct, or a pointer to one, into datasets that may share its memory.
//
// A field's dataset is named by its `name` tag, or else by its own name in snake
// case, and takes its unit from the `unit` tag. Numbers, bools (as uint8), strings,
// rectangular slices of those, [Array] and *mat.Dense are one dataset each. A struct
// is a group, unless it is embedded. Any other slice is a group with members 0, 1, …,
// and a map is a group with a member for each key; see [CheckKey].
func Marshal(value any) ([]Dataset, error) {
	v := reflect.Indirect(reflect.ValueOf(value))
	if err := Storable(v.Type()); err != nil {
		return nil, err
	}
	return marshal(nil, Info{}, v)
}

func marshal(out []Dataset, at Info, v reflect.Value) (_ []Dataset, err error) {
	var flat reflect.Value
	switch layoutOf(v.Type()) {
	case nested:
		if at.Shape, flat, err = flatten(v); err != nil {
			return nil, fmt.Errorf("dataset %q: %w", at.Name, err)
		}
	case shaped:
		at.Shape, flat = v.FieldByName("Shape").Interface().([]int), v.FieldByName("Data")
		if len(at.Shape) == 0 && flat.Len() == 0 {
			at.Shape = []int{0}
		}
	case matrix:
		var dense mat.Dense
		if m := v.Interface().(*mat.Dense); m != nil && !m.IsEmpty() {
			dense.CloneFrom(m) // drops the stride of a view
		}
		raw := dense.RawMatrix()
		at.Shape, flat = []int{raw.Rows, raw.Cols}, reflect.ValueOf(raw.Data)
	case optional:
		if v.IsNil() {
			return out, nil
		}
		return marshal(out, at, v.Elem())
	case numbered:
		for i := 0; i < v.Len() && err == nil; i++ {
			out, err = marshal(out, Info{Name: path.Join(at.Name, strconv.Itoa(i)), Unit: at.Unit}, v.Index(i))
		}
		return out, err
	case keyed:
		return marshalKeyed(out, at, v)
	default:
		for _, f := range field.List(v.Type()) {
			if out, err = marshal(out, Info{Name: path.Join(at.Name, f.Key), Unit: f.Tag.Get("unit")}, v.FieldByIndex(f.Index)); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	d := newDataset(at, flat)
	return append(out, d), d.check()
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
	flat = reflect.MakeSlice(reflect.SliceOf(leaf), size(shape), size(shape))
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
			for i, n := 0, size(shape[1:]); i < shape[0]; i++ {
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

// Unmarshal fills the struct that into points to from datasets that [Marshal] made,
// and may share their memory. A field without a dataset is an error, unless it is tagged
// as added since older files were written: `added:"NaN"` then reads as that number (or bool,
// or string), and `added:""` as the zero value. A struct can be added as a whole.
func Unmarshal(datasets []Dataset, into any) error {
	v := reflect.ValueOf(into).Elem()
	if err := Storable(v.Type()); err != nil {
		return err
	}
	members := tree{}
	for _, d := range datasets {
		members[d.Name] = &d
		for name := d.Name; strings.Contains(name, "/"); {
			name = path.Dir(name)
			members[name] = nil
		}
	}
	return members.unmarshal("", v)
}

// tree holds a file's datasets by name, and nil for each group.
type tree map[string]*Dataset

func (t tree) has(name string) bool {
	_, ok := t[name]
	return ok
}

func (t tree) unmarshal(name string, v reflect.Value) error {
	switch layoutOf(v.Type()) {
	case group:
		for _, f := range field.List(v.Type()) {
			member, into := path.Join(name, f.Key), v.FieldByIndex(f.Index)
			var err error
			if !t.has(member) && isAdded(v.Type(), f) {
				err = setDefault(f, into)
			} else {
				err = t.unmarshal(member, into)
			}
			if err != nil {
				return err
			}
		}
		return nil
	case keyed:
		return t.unmarshalKeyed(name, v)
	case numbered:
		v.SetZero()
		for i := 0; t.has(path.Join(name, strconv.Itoa(i))); i++ {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			if err := t.unmarshal(path.Join(name, strconv.Itoa(i)), v.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case optional:
		if v.SetZero(); !t.has(name) {
			return nil
		}
		v.Set(reflect.New(v.Type().Elem()))
		return t.unmarshal(name, v.Elem())
	}
	d := t[name]
	if d == nil {
		return fmt.Errorf("there is no dataset %q", name)
	}
	if !d.assign(v) {
		return fmt.Errorf("dataset %q is %s of shape %v, which does not fit %v", name, d.Type, d.Shape, v.Type())
	}
	return nil
}

// assign sets v to the dataset, and reports whether their types and ranks agree.
func (d Dataset) assign(v reflect.Value) bool {
	switch layoutOf(v.Type()) {
	case shaped:
		data := v.FieldByName("Data")
		if typeOf(data.Type().Elem()) != d.Type {
			return false
		}
		v.FieldByName("Shape").Set(reflect.ValueOf(d.Shape))
		data.Set(d.values)
		return true
	case matrix:
		if d.Type != Float64 || len(d.Shape) != 2 {
			return false
		}
		if v.SetZero(); d.Len() > 0 {
			v.Set(reflect.ValueOf(mat.NewDense(d.Shape[0], d.Shape[1], d.Values().([]float64))))
		}
		return true
	}
	rank, leaf := nesting(v.Type())
	return typeOf(leaf) == d.Type && rank == len(d.Shape) && unflatten(v, reinterpret(d.values, leaf), d.Shape)
}

func unflatten(v, flat reflect.Value, shape []int) bool {
	switch {
	case len(shape) == 0:
		v.Set(flat.Index(0))
		return true
	case v.Kind() == reflect.Array && v.Len() != shape[0]:
		return false
	case v.Kind() == reflect.Slice && len(shape) == 1:
		v.Set(flat.Convert(v.Type()))
		return true
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), shape[0], shape[0]))
	}
	for i, n := 0, size(shape[1:]); i < shape[0]; i++ {
		if !unflatten(v.Index(i), flat.Slice3(i*n, (i+1)*n, (i+1)*n), shape[1:]) {
			return false
		}
	}
	return true
}
