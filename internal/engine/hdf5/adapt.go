package hdf5

import (
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/laseflow/laseflow/internal/field"
)

// Adapt is [Unmarshal] for datasets that a user's program wrote. Numbers are converted to each field's
// type where they fit it, a list may come as a row or a column, and a field without a dataset
// gets its default. It returns the names of the datasets that have no field.
func Adapt(datasets []Dataset, into any) (unused []string, err error) {
	t := newTree(datasets)
	t.adapted = map[string]bool{}
	if err := t.value("", reflect.ValueOf(into).Elem()); err != nil {
		return nil, err
	}
	for _, d := range datasets {
		if !t.adapted[d.Name] {
			unused = append(unused, d.Name)
		}
	}
	return unused, nil
}

func (t tree) adapts() bool { return t.adapted != nil }

// suits reports whether a dataset belongs in a field that may stand instead of another.
func (t tree) suits(d Dataset, element reflect.Type) bool {
	isFloat := func(t Type) bool { return t == Float32 || t == Float64 }
	return d.Type == typeOf(element) || t.adapts() && isFloat(d.Type) && isFloat(typeOf(element))
}

// adaptTo gives the dataset the type and the rank with which a Go type is stored.
func (d Dataset) adaptTo(t reflect.Type) (Dataset, error) {
	rank, element := nesting(t)
	switch layoutOf(t) {
	case matrix:
		element = reflect.TypeFor[float64]()
	case shaped:
		element = elementOfArray(t)
		if d.Len() == 0 || len(d.Shape) == 0 {
			d.Shape = []int{d.Len()}
		}
	case nested:
		long := slices.DeleteFunc(slices.Clone(d.Shape), func(n int) bool { return n == 1 })
		if d.Len() == 0 && rank > 0 {
			d.Shape = make([]int, rank)
		} else if len(long) <= rank && rank <= 1 {
			d.Shape = []int{d.Len()}[:rank]
		}
		if len(d.Shape) != rank {
			return d, fmt.Errorf("%s has the shape %v, but must be %s", d.Name, d.Shape, []string{"one value", "a list", "a table"}[min(rank, 2)])
		}
	}
	if element.Kind() == reflect.String && d.Type != String && d.Len() > 0 {
		return d, fmt.Errorf("%s holds numbers, not text", d.Name)
	}
	if d.Type == typeOf(element) && element.Kind() != reflect.Bool {
		return d, nil
	}
	converted := reflect.MakeSlice(reflect.SliceOf(element), d.Len(), d.Len())
	if d.Len() == 0 {
		return newDataset(d.Info, converted), nil
	}
	numbers, isFloat64 := d.Values().([]float64)
	if !isFloat64 {
		array, err := d.Floats()
		if err != nil {
			return d, err
		}
		numbers = array.Data
	}
	for i := narrow(converted.Interface(), numbers); i < len(numbers); i++ {
		if allowed := setNumber(converted.Index(i), numbers[i]); allowed != "" {
			return d, fmt.Errorf("%s holds %g, but takes only %s", d.Name, numbers[i], allowed)
		}
	}
	return newDataset(d.Info, converted), nil
}

func elementOfArray(t reflect.Type) reflect.Type {
	if !field.IsArray(t) {
		t = field.List(t)[0].Type
	}
	data, _ := t.FieldByName("Data")
	return data.Type.Elem()
}

// narrow is a quick [setNumber] for the slices in which spectra and patterns lie. It
// stops at the first number that may not fit, and returns how many it has set.
func narrow(slice any, numbers []float64) int {
	switch to := slice.(type) {
	case []float32:
		for i, number := range numbers {
			if math.Abs(number) > math.MaxFloat32 {
				return i
			}
			to[i] = float32(number)
		}
	case []uint8:
		for i, number := range numbers {
			to[i] = uint8(number)
			if float64(to[i]) != number {
				return i
			}
		}
	default:
		return 0
	}
	return len(numbers)
}

// setNumber sets v, or else says which numbers it can hold.
func setNumber(v reflect.Value, number float64) (allowed string) {
	isWhole := number == math.Trunc(number) && math.Abs(number) <= 1<<53
	switch {
	case v.CanFloat() && v.OverflowFloat(number):
		return "numbers up to 3e38"
	case v.CanFloat():
		v.SetFloat(number)
	case v.CanInt() && (!isWhole || v.OverflowInt(int64(number))):
		return "whole numbers"
	case v.CanInt():
		v.SetInt(int64(number))
	case v.CanUint() && (!isWhole || number < 0 || v.OverflowUint(uint64(number))):
		return "small whole numbers from 0 up"
	case v.CanUint():
		v.SetUint(uint64(number))
	case number != 0 && number != 1:
		return "0 and 1"
	default:
		v.SetBool(number == 1)
	}
	return ""
}
