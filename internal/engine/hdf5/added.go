package hdf5

import (
	"fmt"
	"reflect"
	"strconv"

	"github.com/laseflow/laseflow/internal/field"
)

// addedTag marks a field that older files lack. Its value is what the field then reads as.
const addedTag = "added"

// isAdded reports whether a field of a struct type may be missing from a file:
// it has the tag, or an embedded struct through which it is reached has.
func isAdded(t reflect.Type, f field.Field) bool {
	for depth := range f.Index {
		if _, tagged := t.FieldByIndex(f.Index[:depth+1]).Tag.Lookup(addedTag); tagged {
			return true
		}
	}
	return false
}

// setDefault gives a field the value that its tag states, or else its zero value.
// The fields of a struct each get their own.
func setDefault(f field.Field, v reflect.Value) error {
	v.SetZero()
	if stated := f.Tag.Get(addedTag); stated != "" {
		return parseInto(v, stated)
	}
	if layoutOf(v.Type()) != group {
		return nil
	}
	for _, inner := range field.List(v.Type()) {
		if err := setDefault(inner, v.FieldByIndex(inner.Index)); err != nil {
			return err
		}
	}
	return nil
}

func parseInto(v reflect.Value, text string) error {
	var value any
	var err error
	switch {
	case v.CanFloat():
		value, err = strconv.ParseFloat(text, v.Type().Bits())
	case v.CanInt():
		value, err = strconv.ParseInt(text, 10, v.Type().Bits())
	case v.CanUint():
		value, err = strconv.ParseUint(text, 10, v.Type().Bits())
	case v.Kind() == reflect.Bool:
		value, err = strconv.ParseBool(text)
	case v.Kind() == reflect.String:
		value = text
	default:
		return fmt.Errorf(`only a number, a bool or a string can state a default; tag a %v with added:""`, v.Type())
	}
	if err != nil {
		return fmt.Errorf("its default %q is not a %v", text, v.Type())
	}
	v.Set(reflect.ValueOf(value).Convert(v.Type()))
	return nil
}
