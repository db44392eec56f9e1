package flow

import (
	"cmp"
	"reflect"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/internal/lazy"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Description is the reference entry of a kind.
type Description struct {
	Name     string  `json:"name"`
	Subject  string  `json:"subject"`
	Summary  string  `json:"summary"`
	Inputs   []Field `json:"inputs"`
	Params   []Field `json:"parameters"`
	Datasets []Field `json:"datasets"`
	Metrics  []Field `json:"metrics"`
}

// Field describes an input, a parameter, a dataset or a metric.
type Field struct {
	Name     string `json:"name"`
	Label    string `json:"label,omitempty"` // a metric's name in words
	Type     string `json:"type,omitempty"`  // for an input, the kinds that can feed it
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
	for _, in := range k.inputs {
		f := k.describe(in.Field)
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
	d.Params = k.describeParams()
	d.Datasets, d.Metrics = k.describeResult("", k.resultType)
	return d, nil
}

func (k *kind) describe(f field.Field) Field {
	return Field{Name: f.Key, Unit: f.Tag.Get("unit"), Comment: library.Comments(f.Owner, k.Func, k.Source)[f.Name]}
}

func (k *kind) describeParams() []Field {
	var params []Field
	for _, p := range k.params {
		f := k.describe(p.Field)
		f.Type, f.Required, f.Allowed, f.Default = typeName(p.Type), p.required, p.allowed(), p.Tag.Get("default")
		if f.Default == "" && (p.form == boolean || p.form == whole || p.form == number) && !p.required {
			f.Default = canonical(reflect.Zero(p.Type))
		}
		params = append(params, f)
	}
	return params
}

// describeResult lists what a group of the kind's result holds.
func (k *kind) describeResult(prefix string, group reflect.Type) (datasets, metrics []Field) {
	for _, member := range field.List(group) {
		f := k.typedBy.describe(member)
		f.Name = prefix + f.Name
		switch {
		case member.StandsInstead():
		case member.Has("metric"):
			f.Name = strings.ReplaceAll(f.Name, "/", "_")
			metrics = append(metrics, labelled(f))
		case member.Type == reflect.TypeFor[[]task.Output]():
			f.Type = "files for the output folder"
			datasets = append(datasets, f)
		case hdf5.Storable(member.Type) == nil:
			innerDatasets, innerMetrics := k.describeResult(f.Name+"/", member.Type)
			datasets = append(datasets, innerDatasets...)
			metrics = append(metrics, innerMetrics...)
		case member.Type.Kind() == reflect.Map:
			f.Name += "/NAME"
			datasets = append(datasets, f)
		default:
			datasets = append(datasets, f)
		}
	}
	return datasets, metrics
}

// metricComment matches "Name in words (unit): what it means", in which the unit may be left out.
var metricComment = lazy.Regexp(`^([^\p{Ll}:][^:.]{0,69}?)(?: \(([^():]+)\))?: (.+)$`)

// labelled takes a metric's name in words and its unit out of its comment. No key holds a comment, so these can be reworded freely.
func labelled(metric Field) Field {
	if parts := metricComment().FindStringSubmatch(metric.Comment); parts != nil {
		metric.Label = parts[1]
		metric.Unit = cmp.Or(metric.Unit, parts[2])
		metric.Comment = phrase.Capitalised(parts[3])
	}
	return metric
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
