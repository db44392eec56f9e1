package hdf5

import (
	"reflect"

	"github.com/laseflow/laseflow/internal/field"
)

// standing lists a struct's fields, with one of each two that share a dataset: the one
// that is tagged as standing instead if it is preferred, and otherwise the one before it.
func standing(t reflect.Type, preferred func(field.Field) bool) []field.Field {
	var fields []field.Field
	for _, f := range field.List(t) {
		switch {
		case !f.StandsInstead():
			fields = append(fields, f)
		case preferred(f):
			fields[len(fields)-1] = f
		}
	}
	return fields
}

// elementsOf gives the data of an Array.
func elementsOf(array reflect.Value) reflect.Value { return array.FieldByName("Data") }

// mayStandInstead reports whether field i follows an Array of the same name and another element type.
func mayStandInstead(fields []field.Field, i int) bool {
	if i == 0 {
		return false
	}
	before, f := fields[i-1], fields[i]
	return before.Key == f.Key && field.IsArray(before.Type) && field.IsArray(f.Type) && before.Type != f.Type
}
