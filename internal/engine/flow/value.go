package flow

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// form is what a parameter's value is written as.
type form int

const (
	unwritable form = iota
	boolean
	whole
	number
	text
	file
	list
	custom // the type reads itself
)

func formOf(t reflect.Type) form {
	if isPredeclared := t.Name() != "" && t.PkgPath() == ""; !isPredeclared { // those are the most, and have no methods to search
		if _, ok := reflect.PointerTo(t).MethodByName("UnmarshalYAML"); ok {
			return custom
		}
	}
	switch t.Kind() {
	case reflect.Bool:
		return boolean
	case reflect.Int, reflect.Int64:
		return whole
	case reflect.Float64:
		return number
	case reflect.String:
		return text
	case reflect.Slice:
		if inner := formOf(t.Elem()); inner != unwritable && inner != file {
			return list
		}
	}
	if t == reflect.TypeFor[task.Path]() {
		return file
	}
	return unwritable
}

// decimal is stricter than YAML, for which 010 is eight and 1:30 is ninety.
var decimal = regexp.MustCompile(`^[-+]?(\d[\d_]*\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// parseNumber's errors, and those of decode, follow the name of what was to be read.
func parseNumber(node *yaml.Node) (float64, error) {
	if n, err := strconv.ParseUint(node.Value, 10, 32); err == nil && node.Kind == yaml.ScalarNode { // the usual case, which needs no pattern
		return float64(n), nil
	}
	if node.Kind == yaml.ScalarNode && decimal.MatchString(node.Value) {
		if value, err := strconv.ParseFloat(strings.ReplaceAll(node.Value, "_", ""), 64); err == nil {
			return value, nil
		}
	}
	if decimal.MatchString(strings.Replace(node.Value, ",", ".", 1)) && strings.Contains(node.Value, ",") {
		return 0, fmt.Errorf("must be a number, not %s; write a decimal point, and no comma between thousands", shown(node))
	}
	return 0, fmt.Errorf("must be a number, not %s", shown(node))
}

func parseWhole(node *yaml.Node) (int64, error) {
	if n, err := strconv.ParseInt(node.Value, 10, 64); err == nil {
		return n, nil
	}
	value, err := parseNumber(node)
	if err != nil && strings.Contains(node.Value, ",") {
		return 0, err
	}
	if err != nil || value != math.Trunc(value) || math.Abs(value) > 1<<53 {
		return 0, fmt.Errorf("must be a whole number, not %s", shown(node))
	}
	return int64(value), nil
}

func shown(node *yaml.Node) string {
	switch node.Kind {
	case yaml.SequenceNode:
		return "a list; to try several values, put it under sweep"
	case yaml.MappingNode:
		return "a mapping"
	}
	if wholeReference().MatchString(node.Value) {
		return fmt.Sprintf("%.60q; to share a value, give it under params", node.Value)
	}
	return fmt.Sprintf("%.60q", node.Value)
}

// decode reads a node into v.
func decode(node *yaml.Node, v reflect.Value) error {
	if isNull(node) {
		return errors.New("has no value; give it one, or leave it out for the default")
	}
	switch formOf(v.Type()) {
	case custom:
		if err := node.Decode(v.Addr().Interface()); err != nil {
			return fmt.Errorf("is wrong: %s", strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: unmarshal errors:")), " "))
		}
	case boolean:
		truth := slices.Contains([]string{"true", "yes", "on"}, strings.ToLower(node.Value))
		if !truth && !slices.Contains([]string{"false", "no", "off"}, strings.ToLower(node.Value)) {
			return fmt.Errorf("must be true or false, not %s", shown(node))
		}
		v.SetBool(truth)
	case whole:
		n, err := parseWhole(node)
		v.SetInt(n)
		return err
	case number:
		value, err := parseNumber(node)
		v.SetFloat(value)
		return err
	case text:
		if node.Kind != yaml.ScalarNode {
			return fmt.Errorf("must be text, not %s", shown(node))
		}
		v.SetString(node.Value)
	case file:
		if node.Kind == yaml.SequenceNode {
			return errors.New("must be one path, not a list; a folder, or a glob such as shots/*.csv, names several files")
		}
		return decode(node, v.FieldByName("Written"))
	case list:
		entries := items(node)
		v.Set(reflect.MakeSlice(v.Type(), len(entries), len(entries)))
		for i, item := range entries {
			if err := decode(item, v.Index(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

// canonical writes a value as YAML, in one way for each value.
func canonical(v reflect.Value) string {
	var parts []string
	switch v.Kind() {
	case reflect.String:
		if isWord(v.String(), "./-") && !strings.EqualFold(v.String(), "null") {
			return v.String()
		}
		return strconv.Quote(v.String())
	case reflect.Bool:
		return strconv.FormatBool(v.Bool())
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64: // a String method may give two values one name
		return strconv.FormatInt(v.Int(), 10)
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return strconv.FormatUint(v.Uint(), 10)
	case reflect.Float32, reflect.Float64:
		return strconv.FormatFloat(v.Float(), 'g', -1, 64)
	case reflect.Pointer, reflect.Interface:
		if v.IsNil() {
			return "null"
		}
		return canonical(v.Elem())
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			parts = append(parts, canonical(v.Index(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts = append(parts, canonical(key)+": "+canonical(value))
		}
		slices.Sort(parts)
	case reflect.Struct:
		if v.Type() == dynamicParamsType {
			return v.Interface().(dynamic.Params).Canonical()
		}
		if v.Type() == reflect.TypeFor[task.Path]() {
			return canonical(v.FieldByName("Written"))
		}
		for i := range v.NumField() {
			if !v.Field(i).IsZero() {
				parts = append(parts, strings.ToLower(v.Type().Field(i).Name)+": "+canonical(v.Field(i)))
			}
		}
	default:
		return fmt.Sprint(v)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
