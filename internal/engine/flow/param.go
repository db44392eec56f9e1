package flow

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/internal/phrase"
)

// param is a field of a kind's parameter struct.
type param struct {
	field.Field
	form     form
	initial  *yaml.Node // nil for the zero value
	required bool
	bounds   []bound
	choices  []string
	entry    string // where it stands for one entry of a mapping, that entry's name
}

// bound is a limit on a number, from the tag of that name.
type bound struct {
	relation
	limit float64
}

type relation struct {
	tag, words, schema string
	holds              func(value, limit float64) bool
}

var relations = []relation{
	{"min", "at least", "minimum", func(v, limit float64) bool { return v >= limit }},
	{"above", "above", "exclusiveMinimum", func(v, limit float64) bool { return v > limit }},
	{"max", "at most", "maximum", func(v, limit float64) bool { return v <= limit }},
	{"below", "below", "exclusiveMaximum", func(v, limit float64) bool { return v < limit }},
}

func newParam(f field.Field) (*param, error) {
	p := &param{Field: f, form: formOf(f.Type), required: f.Has("required"), choices: strings.Fields(f.Tag.Get("oneof"))}
	if p.form == unwritable {
		return nil, fmt.Errorf("parameter %s is a %v; use bool, int, float64, string, task.Path or a slice", f.Name, f.Type)
	}
	for _, r := range relations {
		if written, ok := f.Tag.Lookup(r.tag); ok {
			limit, err := strconv.ParseFloat(written, 64)
			if err != nil {
				return nil, fmt.Errorf("parameter %s: its %s tag is not a number", f.Name, r.tag)
			}
			p.bounds = append(p.bounds, bound{r, limit})
		}
	}
	written, ok := f.Tag.Lookup("default")
	if !ok || written == "" {
		return p, nil
	}
	var err error
	if p.initial, err = p.parse(written); err == nil {
		err = p.read(p.initial, reflect.New(f.Type).Elem())
	}
	if err != nil {
		return nil, fmt.Errorf("the default of parameter %s %w", f.Name, err)
	}
	return p, nil
}

// parse reads a value from a command line or a tag. Text needs no quotes there, whatever it holds.
func (p *param) parse(written string) (*yaml.Node, error) {
	if (p.form == text || p.form == file) && !strings.HasPrefix(written, `"`) || decimal.MatchString(written) {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: written}, nil
	}
	if p.form == custom && strings.IndexAny(written, `[{"'`) != 0 {
		return overridingValue(written), nil // such as a title, in which # starts no comment
	}
	var reader parser
	if node := reader.document([]byte(written)); node != nil {
		return node, nil
	}
	return nil, fmt.Errorf("cannot be read from %q", written)
}

// read decodes a node into v, and checks the bounds.
func (p *param) read(node *yaml.Node, v reflect.Value) error {
	if err := decode(node, v); err != nil {
		return err
	}
	return p.check(v)
}

func (p *param) check(v reflect.Value) error {
	value := math.NaN()
	switch formOf(v.Type()) {
	case list:
		for i := range v.Len() {
			if err := p.check(v.Index(i)); err != nil {
				return err
			}
		}
	case text:
		if len(p.choices) > 0 && !slices.Contains(p.choices, v.String()) {
			return fmt.Errorf("cannot be %q%s", v.String(), phrase.Suggest(v.String(), p.choices))
		}
	case whole:
		value = float64(v.Int())
	case number:
		value = v.Float()
	}
	if !math.IsNaN(value) && slices.ContainsFunc(p.bounds, func(b bound) bool { return !b.holds(value, b.limit) }) {
		return fmt.Errorf("must be %s, not %s", p.allowed(), canonical(v))
	}
	return nil
}

// allowed puts the bounds or choices in words.
func (p *param) allowed() string {
	if len(p.choices) > 0 {
		return strings.Join(p.choices, " or ")
	}
	var words []string
	for _, b := range p.bounds {
		format := byte('f')
		if size := math.Abs(b.limit); size > 1e9 || size != 0 && size < 1e-4 {
			format = 'g'
		}
		words = append(words, b.words+" "+strconv.FormatFloat(b.limit, format, -1, 64))
	}
	return strings.Join(words, " and ")
}

// written is a setting's value or, with no setting, the default. It is nil for the zero value.
func (p *param) written(s *setting) (*yaml.Node, error) {
	switch {
	case s == nil:
		return p.initial, nil
	case s.raw:
		return p.parse(s.value.Value)
	}
	return s.value, nil
}

// set gives the parameter its value in a parameter struct.
func (p *param) set(params reflect.Value, s *setting) error {
	node, err := p.written(s)
	if node == nil {
		return err
	}
	if p.entry != "" {
		node = withEntry(nil, p.entry, node)
	}
	return p.read(node, params.FieldByIndex(p.Index))
}
