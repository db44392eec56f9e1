package flow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/laseflow/laseflow"
	"github.com/laseflow/laseflow/internal/engine/code"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// library identifies the code of kinds.
var library = code.New(laseflow.Module, laseflow.Source)

// Kinds are the step kinds that workflows may use.
type Kinds struct {
	byName   map[string]*kind
	subjects []string // in the order of their first kinds
}

// kind is a task.Kind whose types were checked.
type kind struct {
	task.Kind
	inputType, paramType, resultType reflect.Type
	inputs                           []*input
	params                           []*param
	adaptedBy                        *kind // the kind that declares the adapter of resultType, if any does
	declared                         *kind // this kind, or the one of which it is a step's own copy
	typedBy                          *kind // a kind whose function returns resultType
	chooses                          bool  // its function returns a task.Chooser
}

// isBuiltIn reports whether laseflow comes with the kind.
func (k *kind) isBuiltIn() bool {
	return strings.HasPrefix(runtime.FuncForPC(k.Func.Pointer()).Name(), laseflow.Module+"/internal/kinds/")
}

// input is a field of a kind's input struct.
type input struct {
	field.Field
	takes    reflect.Type // of one result
	gathers  bool
	optional bool
}

var (
	pointType    = reflect.TypeFor[task.Point]()
	datasetsType = reflect.TypeFor[task.Datasets]()
)

func (in *input) accepts(k *kind) bool {
	return in.takesAny() || k.resultType.AssignableTo(in.takes) || in.adapts(k)
}

// takesAny reports whether an input takes every type of result. It is then told the result's metrics.
func (in *input) takesAny() bool {
	return in.takes == pointType || in.takes == sourceType || in.takes == datasetsType
}

// adapts reports whether a kind's result reaches the input through an adapter.
func (in *input) adapts(k *kind) bool {
	if k.adaptedBy == nil || in.takesAny() || k.resultType.AssignableTo(in.takes) {
		return false
	}
	return k.adaptedBy.Adapter.Type().Out(0).AssignableTo(in.takes)
}

// NewKinds checks the declarations of kinds.
func NewKinds(declared ...task.Kind) (*Kinds, error) {
	library.Prepare()
	ks := &Kinds{byName: map[string]*kind{}}
	adapters := map[reflect.Type]*kind{}
	for _, d := range declared {
		k, err := newKind(d)
		if err != nil {
			return nil, Problemf("kind %q: %v", d.Name, err)
		}
		if ks.byName[d.Name] != nil {
			return nil, Problemf("there are two kinds named %q", d.Name)
		}
		ks.byName[d.Name] = k
		if !slices.Contains(ks.subjects, k.Subject) {
			ks.subjects = append(ks.subjects, k.Subject)
		}
		if !d.Adapter.IsValid() {
			continue
		}
		if other := adapters[k.resultType]; other != nil {
			return nil, Problemf("kinds %q and %q both have an adapter for %v; keep one, which serves both", other.Name, d.Name, k.resultType)
		}
		adapters[k.resultType] = k
	}
	for _, k := range ks.byName {
		k.adaptedBy = adapters[k.resultType]
	}
	return ks, nil
}

func newKind(d task.Kind) (*kind, error) {
	if !validName(d.Name) {
		return nil, fmt.Errorf("that cannot name a kind; %s", nameRule)
	}
	d.Subject = cmp.Or(d.Subject, "Your own")
	t := d.Func.Type()
	k := &kind{Kind: d, inputType: t.In(1), paramType: t.In(2), resultType: t.Out(0)}
	k.declared = k
	k.typedBy = k
	declaredInputs := k.inputType
	if k.runsProgram() {
		declaredInputs = reflect.TypeFor[task.None]()
		k.resultType = reflect.TypeFor[untyped]()
	}
	inputs, err := settable("inputs", declaredInputs)
	if err != nil {
		return nil, err
	}
	for _, f := range inputs {
		in := &input{Field: f, takes: f.Type, gathers: f.Type.Kind() == reflect.Slice, optional: f.Has("optional")}
		if in.gathers {
			in.takes = f.Type.Elem()
		}
		if in.takes.Kind() != reflect.Struct && in.takes.Kind() != reflect.Interface {
			return nil, fmt.Errorf("input %s is a %v; use another kind's result type, an interface or a slice of those", f.Name, f.Type)
		}
		k.inputs = append(k.inputs, in)
	}
	params, err := settable("parameters", k.paramType)
	if err != nil {
		return nil, err
	}
	for _, f := range params {
		p, err := newParam(f)
		if err != nil {
			return nil, err
		}
		k.params = append(k.params, p)
	}
	k.chooses = k.resultType.Implements(reflect.TypeFor[task.Chooser]())
	if k.chooses && (len(k.inputs) == 0 || slices.ContainsFunc(k.inputs, func(in *input) bool { return in.takes != pointType || !in.gathers })) {
		return nil, errors.New("it chooses, so its inputs must be []task.Point")
	}
	if err := hdf5.Storable(k.resultType); err != nil {
		return nil, fmt.Errorf("its result: %w", err)
	}
	if d.Adapter.IsValid() && !isAdapter(d.Adapter.Type(), k.resultType) {
		return nil, fmt.Errorf("its adapter is a %v; use a function from %v to an interface", d.Adapter.Type(), k.resultType)
	}
	return k, nil
}

func isAdapter(t, result reflect.Type) bool {
	if t.Kind() != reflect.Func || t.NumIn() != 1 || t.NumOut() != 1 {
		return false
	}
	return t.In(0) == result && t.Out(0).Kind() == reflect.Interface
}

func settable(what string, t reflect.Type) ([]field.Field, error) {
	if t.Kind() != reflect.Struct {
		return nil, fmt.Errorf("its %s are a %v; use a struct, or task.None", what, t)
	}
	fields := field.List(t)
	for i, f := range fields {
		if !f.IsExported() {
			return nil, fmt.Errorf("%s of its %s needs a capital letter", f.Name, what)
		}
		if slices.Contains(keys(fields[:i]), f.Key) {
			return nil, fmt.Errorf("two of its %s are named %q", what, f.Key)
		}
	}
	return fields, nil
}

func keys(fields []field.Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Key
	}
	return names
}

// Names lists the kinds in alphabetical order.
func (ks *Kinds) Names() []string { return slices.Sorted(maps.Keys(ks.byName)) }

// Subjects lists the headings under which the kinds stand.
func (ks *Kinds) Subjects() []string { return ks.subjects }

// feeding lists the kinds whose results an input accepts.
func (ks *Kinds) feeding(in *input) []string {
	return slices.DeleteFunc(ks.Names(), func(name string) bool { return !in.accepts(ks.byName[name]) })
}

func (k *kind) gathers() bool {
	return slices.ContainsFunc(k.inputs, func(in *input) bool { return in.gathers })
}

func (k *kind) input(name string) *input {
	if i := slices.IndexFunc(k.inputs, func(in *input) bool { return in.Key == name }); i >= 0 {
		return k.inputs[i]
	}
	return nil
}

func (k *kind) param(name string) *param {
	if i := slices.IndexFunc(k.params, func(p *param) bool { return p.Key == name }); i >= 0 {
		return k.params[i]
	}
	return k.entryParam(name)
}
