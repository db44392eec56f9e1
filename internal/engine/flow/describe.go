package flow

import (
	"reflect"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Description is the reference entry of a kind.
type Description struct {
	Name     string  `json:"name"`
	Subject string `json:"subject"`
	Summary  string  `json:"summary"`
	Inputs   []Field `json:"inputs"`
	Params   []Field `json:"parameters"`
	Datasets []Field `json:"datasets"`
	Metrics  []Field `json:"metrics"`
}

// Field describes an input, a parameter, a dataset or a metric.
type Field struct {
	Name     string `json:"name"`
	Type     string `json:"type,omitempty"` // for an input, the kinds that can feed it
	Required bool   `json:"required,omitempty"`
	Default  string `json:"default,omitempty"`
	Allowed  string `json:"allowed,omitempty"`
	Unit     string `json:"unit,omitempty"`
	Comment  string `json:"comment,omitempty"`
}

// Describe returns the entry of a kind, from its declaration and the comments on that.
func (ks *Kinds) Describe(name string) (Description, error) {
	k := ks.byName[name]
	if k == nil {
		return Description{}, Problemf("unknown kind %q%s", name, phrase.Suggest(name, ks.Names()))
	}
	d := Description{Name: k.Name, Subject: k.Subject, Summary: k.Summary}
	describe := func(f field.Field) Field {
		return Field{Name: f.Key, Unit: f.Tag.Get("unit"), Comment: library.Comments(f.Owner, k.Func, k.Source)[f.Name]}
	}
	for _, in := range k.inputs {
		f := describe(in.Field)
		f.Required = !in.optional
		f.Type = strings.Join(ks.feeding(in), " or ")
		if in.takesAny() {
			f.Type = "any step"
		}
		if in.gathers {
			f.Type += ", gathered"
		}
		d.Inputs = append(d.Inputs, f)
	}
	if k.runsProgram() {
		d.Inputs = []Field{{Name: "NAME", Type: "any step", Comment: "Any number of inputs, under names of your own. One that is written as a list is gathered."}}
	}
	for _, p := range k.params {
		f := describe(p.Field)
		f.Type, f.Required, f.Allowed, f.Default = typeName(p.Type), p.required, p.allowed(), p.Tag.Get("default")
		if f.Default == "" && (p.form == boolean || p.form == whole || p.form == number) && !p.required {
			f.Default = canonical(reflect.Zero(p.Type))
		}
		d.Params = append(d.Params, f)
	}
	var list func(prefix string, t reflect.Type)
	list = func(prefix string, t reflect.Type) {
		for _, member := range field.List(t) {
			f := describe(member)
			switch f.Name = prefix + f.Name; {
			case member.StandsInstead():
			case member.Has("metric"):
				f.Name = strings.ReplaceAll(f.Name, "/", "_")
				d.Metrics = append(d.Metrics, f)
			case member.Type == reflect.TypeFor[[]task.Output]():
				f.Type = "files for the output folder"
				d.Datasets = append(d.Datasets, f)
			case hdf5.Storable(member.Type) == nil:
				list(f.Name+"/", member.Type)
			case member.Type.Kind() == reflect.Map:
				f.Name += "/NAME"
				d.Datasets = append(d.Datasets, f)
			default:
				d.Datasets = append(d.Datasets, f)
			}
		}
	}
	list("", k.resultType)
	return d, nil
}

func typeName(t reflect.Type) string {
	if t == dynamicParamsType {
		return "mapping"
	}
	if formOf(t) == list {
		return typeName(t.Elem()) + " or a list"
	}
	return map[form]string{boolean: "true or false", whole: "whole number", number: "number", text: "text", file: "path"}[formOf(t)]
}
