// Package field names struct fields as workflows and result files spell them.
package field

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// Field is a struct field and its outward name.
type Field struct {
	reflect.StructField
	Key   string
	Owner reflect.Type // the struct that declares it, which may be an embedded one
}

// Has reports whether the field carries the tag, with any value.
func (f Field) Has(tag string) bool {
	_, ok := f.Tag.Lookup(tag)
	return ok
}

// StandsInstead reports whether the field is another form of the one before it, whose dataset it shares.
func (f Field) StandsInstead() bool { return f.Has("instead") }

// List returns the fields of a struct type, with embedded structs flattened and
// those tagged name:"-" left out. An embedded h5.Array stays one field.
func List(t reflect.Type) []Field {
	fields, known := lists.Load(t)
	if !known {
		fields, _ = lists.LoadOrStore(t, list(t))
	}
	return slices.Clone(fields.([]Field))
}

// lists holds each type's fields, which every start and every result ask for many times.
var lists sync.Map

func list(t reflect.Type) []Field {
	var fields []Field
	for i := range t.NumField() {
		f := t.Field(i)
		key, named := f.Tag.Lookup("name")
		switch {
		case key == "-":
		case f.Anonymous && !named && f.Type.Kind() == reflect.Struct && !IsArray(f.Type):
			for _, inner := range List(f.Type) {
				inner.Index = append([]int{i}, inner.Index...)
				fields = append(fields, inner)
			}
		case named:
			fields = append(fields, Field{f, key, t})
		default:
			fields = append(fields, Field{f, snake(f.Name), t})
		}
	}
	return fields
}

// IsArray reports whether t is an h5.Array itself, and not a struct that embeds one.
func IsArray(t reflect.Type) bool {
	return t.PkgPath() == "github.com/laseflow/laseflow/pkg/h5" && strings.HasPrefix(t.Name(), "Array[")
}

// snake turns TestFraction into test_fraction, SNLoss into sn_loss and MacroF1 into macro_f1.
func snake(name string) string {
	var b strings.Builder
	letters := []rune(name)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && (!unicode.IsUpper(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
