package hdf5

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/dims"
	"github.com/laseflow/laseflow/internal/field"
)

// Unmarshal fills the struct that into points to from datasets that [Marshal] made,
// and may share their memory. A field without a dataset is an error, unless it is tagged
// as added since older files were written: `added:"NaN"` then reads as that number (or bool,
// or string), and `added:""` as the zero value. A struct can be added as a whole.
func Unmarshal(datasets []Dataset, into any) error {
	v := reflect.ValueOf(into).Elem()
	if err := Storable(v.Type()); err != nil {
		return err
	}
	return newTree(datasets).value("", v)
}

// tree is a file's datasets and groups, each by its path. Its methods fill a value from what has the given path.
type tree struct {
	datasets map[string]Dataset
	members  map[string][]string // the names in each group
	adapted  map[string]bool     // the datasets that Adapt has taken; nil for Unmarshal
}

func newTree(datasets []Dataset) tree {
	t := tree{datasets: map[string]Dataset{}, members: map[string][]string{}}
	for _, d := range datasets {
		t.datasets[d.Name] = d
		for name := d.Name; ; name = path.Dir(name) {
			parent := path.Dir(name)
			known := t.has(parent)
			t.members[parent] = append(t.members[parent], path.Base(name))
			if known || parent == "." || parent == "/" {
				break
			}
		}
	}
	return t
}

func (t tree) isDataset(name string) bool {
	_, ok := t.datasets[name]
	return ok
}

func (t tree) has(name string) bool { return t.isDataset(name) || len(t.members[name]) > 0 }

func (t tree) value(name string, v reflect.Value) error {
	switch layoutOf(v.Type()) {
	case group:
		return t.fields(name, v)
	case keyed:
		return t.entries(name, v)
	case numbered:
		return t.elements(name, v)
	case optional:
		v.SetZero()
		if !t.has(name) || t.has(path.Join(name, nilPlaceholder)) {
			return nil
		}
		v.Set(reflect.New(v.Type().Elem()))
		return t.value(name, v.Elem())
	}
	d, ok := t.datasets[name]
	if !ok {
		return fmt.Errorf("there is no dataset %q", name)
	}
	if t.adapts() {
		var err error
		if d, err = d.adaptTo(v.Type()); err != nil {
			return err
		}
		t.adapted[name] = true
	}
	if !d.assign(v) {
		return fmt.Errorf("dataset %q is %s of shape %v, which does not fit %v", name, d.Type, d.Shape, v.Type())
	}
	return nil
}

func (t tree) fields(name string, v reflect.Value) error {
	if array, ok := v.Type().FieldByName("Array"); ok && isEmbeddedArray(array) && t.isDataset(name) {
		// An older file holds only the array of a struct that embeds one.
		if into, err := v.FieldByIndexErr(array.Index); err == nil {
			return t.value(name, into)
		}
	}
	hasItsType := func(f field.Field) bool {
		d, ok := t.datasets[path.Join(name, f.Key)]
		return ok && t.suits(d, elementOfArray(f.Type))
	}
	for _, f := range standing(v.Type(), hasItsType) {
		member := path.Join(name, f.Key)
		into := v.FieldByIndex(f.Index)
		var err error
		if !t.has(member) && (t.adapts() || isAdded(v.Type(), f)) {
			err = setDefault(f, into)
		} else {
			err = t.value(member, into)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// elements fills a slice up to the highest member. An older file has no placeholders, and so may skip numbers.
func (t tree) elements(name string, v reflect.Value) error {
	const mostSkipped = 1 << 20 // so that a wrong name cannot ask for all the memory
	v.SetZero()
	highest := -1
	for _, member := range t.members[name] {
		if i, err := strconv.Atoi(member); err == nil {
			highest = max(highest, i)
		}
	}
	if highest < 0 {
		return nil
	}
	if highest > len(t.members[name])+mostSkipped {
		return fmt.Errorf("%q has %d members, but one of them is numbered %d", name, len(t.members[name]), highest)
	}
	v.Set(reflect.MakeSlice(v.Type(), highest+1, highest+1))
	for i := range v.Len() {
		if err := t.value(path.Join(name, strconv.Itoa(i)), v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// entries fills a map from the members of a group. With none, the map is nil.
func (t tree) entries(name string, v reflect.Value) error {
	v.SetZero()
	if t.isDataset(name) {
		return fmt.Errorf("%q is a dataset, where %v needs a group", name, v.Type())
	}
	if !t.has(name) || t.has(path.Join(name, emptyPlaceholder)) {
		return nil
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, key := range slices.Sorted(slices.Values(t.members[name])) { // so that the first error is always the same one
		value := reflect.New(v.Type().Elem()).Elem()
		if err := t.value(path.Join(name, key), value); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), value)
	}
	return nil
}

// assign sets v to the dataset, and reports whether their types and ranks agree.
func (d Dataset) assign(v reflect.Value) bool {
	switch layoutOf(v.Type()) {
	case shaped:
		array := arrayIn(v)
		data := array.FieldByName("Data")
		if typeOf(data.Type().Elem()) != d.Type {
			return false
		}
		array.FieldByName("Shape").Set(reflect.ValueOf(d.Shape))
		data.Set(d.values)
		return true
	case matrix:
		if d.Type != Float64 || len(d.Shape) != 2 {
			return false
		}
		v.SetZero()
		if d.Len() > 0 {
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
	case v.Kind() == reflect.Slice && shape[0] == 0:
		v.SetZero()
		return true
	case v.Kind() == reflect.Slice && len(shape) == 1:
		v.Set(flat.Convert(v.Type()))
		return true
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), shape[0], shape[0]))
	}
	for i, n := 0, dims.Size(shape[1:]); i < shape[0]; i++ {
		if !unflatten(v.Index(i), flat.Slice3(i*n, (i+1)*n, (i+1)*n), shape[1:]) {
			return false
		}
	}
	return true
}
