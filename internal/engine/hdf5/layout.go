package hdf5

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/field"
)

// layout is how a Go type is stored.
type layout int

const (
	unsupported layout = iota
	nested             // a number, bool or string, or rectangular slices of those: one dataset
	shaped             // an Array, or a struct that embeds one and has no other field: one dataset
	matrix             // a *mat.Dense: one dataset
	group              // a struct: a group with a member for each field
	numbered           // any other slice: a group with members 0, 1, …
	keyed              // a map with string keys: a group with a member for each key
	optional           // a pointer: what it points to, or nothing
)

// A file is a list of datasets, so a group exists only through the datasets in it. A value
// that has none, and whose absence would mean something else, gets a placeholder of one of these names.
const (
	nilPlaceholder   = "(nil)"   // a nil pointer in a slice or a map
	emptyPlaceholder = "(empty)" // any other element of those, or what a pointer points to
)

func layoutOf(t reflect.Type) layout {
	switch _, leaf := nesting(t); {
	case typeOf(leaf) != Other:
		return nested
	case t == reflect.TypeFor[*mat.Dense]():
		return matrix
	case t.Kind() == reflect.Pointer:
		return optional
	case field.IsArray(t), wrapsArray(t):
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

// wrapsArray reports whether t is a struct whose only stored field is an embedded Array.
func wrapsArray(t reflect.Type) bool {
	if t.Kind() != reflect.Struct {
		return false
	}
	fields := field.List(t)
	return len(fields) == 1 && isEmbeddedArray(fields[0].StructField)
}

func isEmbeddedArray(f reflect.StructField) bool { return f.Anonymous && field.IsArray(f.Type) }

// arrayIn returns the Array of a value whose layout is shaped.
func arrayIn(v reflect.Value) reflect.Value {
	if field.IsArray(v.Type()) {
		return v
	}
	return v.FieldByIndex(field.List(v.Type())[0].Index)
}

// nesting counts the slices and arrays around an element type.
func nesting(t reflect.Type) (rank int, leaf reflect.Type) {
	const highestRank = 32 // HDF5's limit, which also ends the count for a slice of itself
	for rank < highestRank && (t.Kind() == reflect.Slice || t.Kind() == reflect.Array) {
		t = t.Elem()
		rank++
	}
	return rank, t
}

// Storable says why values of a struct type would not come back whole from [Marshal]
// and [Unmarshal], or returns nil.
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
	case optional:
		if layoutOf(t.Elem()) == optional {
			return fmt.Errorf("%s is a pointer to a pointer, and a file cannot say which of them is nil; use one pointer", place)
		}
		return storable(t.Elem(), place, within)
	case numbered, keyed:
		return storable(t.Elem(), place, within)
	case group:
		return storableFields(field.List(t), place, within)
	}
	return nil
}

func storableFields(fields []field.Field, place string, within []reflect.Type) error {
	for i, f := range fields {
		if !f.IsExported() {
			return fmt.Errorf(`%s.%s would be lost; give it a capital letter, or tag it name:"-"`, place, f.Name)
		}
		for part := range strings.SplitSeq(f.Key, "/") { // a name tag may be a path
			if err := CheckKey(part); err != nil {
				return fmt.Errorf("the name of %s.%s: %w", place, f.Name, err)
			}
		}
		if f.StandsInstead() {
			if !mayStandInstead(fields, i) {
				return fmt.Errorf("%s.%s is tagged instead, so it must be an Array that follows one of the same name and another type", place, f.Name)
			}
			continue
		}
		for _, earlier := range fields[:i] {
			if earlier.Key == f.Key {
				return fmt.Errorf("%s has two fields named %q", place, f.Key)
			}
			if strings.HasPrefix(f.Key, earlier.Key+"/") || strings.HasPrefix(earlier.Key, f.Key+"/") {
				return fmt.Errorf("%s has fields named %q and %q, of which one lies inside the other; rename one", place, earlier.Key, f.Key)
			}
		}
		if err := storable(f.Type, place+"."+f.Name, within); err != nil {
			return err
		}
		if stated := f.Tag.Get(addedTag); stated != "" {
			if err := parseInto(reflect.New(f.Type).Elem(), stated); err != nil {
				return fmt.Errorf("%s.%s: %w", place, f.Name, err)
			}
		}
	}
	return nil
}

// CheckKey says why a map's key cannot name a member of a group, or returns nil.
// A member's name is also part of a path, in HDF5 and in an exported NPZ file.
func CheckKey(key string) error {
	switch {
	case slices.Contains([]string{"", ".", "..", nilPlaceholder, emptyPlaceholder}, key):
		return fmt.Errorf("%q cannot name a dataset; use a word", key)
	case strings.ContainsAny(key, `/\`):
		return fmt.Errorf("%q cannot name a dataset; leave out the slash", key)
	case !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl):
		return fmt.Errorf("%q cannot name a dataset; use printable UTF-8 text", key)
	}
	return nil
}
