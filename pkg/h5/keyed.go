package h5

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// CheckKey says why a map's key cannot name a member of a group, or returns nil.
// A member's name is also part of a path, in HDF5 and in an exported NPZ file.
func CheckKey(key string) error {
	switch {
	case key == "" || key == "." || key == "..":
		return fmt.Errorf("%q cannot name a dataset; use a word", key)
	case strings.ContainsAny(key, `/\`):
		return fmt.Errorf("%q cannot name a dataset; leave out the slash", key)
	case !utf8.ValidString(key) || strings.ContainsFunc(key, unicode.IsControl):
		return fmt.Errorf("%q cannot name a dataset; use printable UTF-8 text", key)
	}
	return nil
}

// marshalKeyed stores a map as a group, with its members in the order of their keys.
func marshalKeyed(out []Dataset, at Info, v reflect.Value) (_ []Dataset, err error) {
	keys := v.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		if err := CheckKey(key.String()); err != nil {
			return nil, fmt.Errorf("a key of %q: %w", at.Name, err)
		}
		value := reflect.New(v.Type().Elem()).Elem() // addressable, as a struct's field or a slice's element is
		value.Set(v.MapIndex(key))
		before := len(out)
		out, err = marshal(out, Info{Name: path.Join(at.Name, key.String()), Unit: at.Unit}, value)
		if err != nil {
			return nil, err
		}
		if len(out) == before {
			return nil, fmt.Errorf("the key %q of %q would be lost, since its value holds no dataset; leave it out", key.String(), at.Name)
		}
	}
	return out, nil
}

// unmarshalKeyed fills a map from the members of a group. With none, the map is nil.
func (t tree) unmarshalKeyed(name string, v reflect.Value) error {
	v.SetZero()
	if t[name] != nil {
		return fmt.Errorf("%q is a dataset, where %v needs a group", name, v.Type())
	}
	var members []string
	for member := range t {
		if path.Dir(member) == name {
			members = append(members, member)
		}
	}
	if len(members) == 0 {
		return nil
	}
	slices.Sort(members) // so that the first error is always the same one
	v.Set(reflect.MakeMap(v.Type()))
	for _, member := range members {
		value := reflect.New(v.Type().Elem()).Elem()
		if err := t.unmarshal(member, value); err != nil {
			return err
		}
		v.SetMapIndex(reflect.ValueOf(path.Base(member)).Convert(v.Type().Key()), value)
	}
	return nil
}
