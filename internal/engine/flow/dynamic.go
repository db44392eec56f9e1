package flow

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// A kind that runs a user's program declares neither its inputs nor the type of its result. Each of its
// steps gets a copy of the kind in which both are filled in, so that it is checked and expanded like any other.

var (
	dynamicInputsType = reflect.TypeFor[dynamic.Inputs]()
	dynamicParamsType = reflect.TypeFor[dynamic.Params]()
	sourceType        = reflect.TypeFor[dynamic.Source]()
)

// untyped stands for the result of a program that promises no type.
type untyped struct{}

// runsProgram reports whether a kind runs a user's program.
func (k *kind) runsProgram() bool { return k.inputType == dynamicInputsType }

// fit makes the kind of one step that runs a program.
func (c *checker) fit(s *step, declared *kind) *kind {
	k := *declared
	for _, w := range s.inputs {
		if !validName(w.input.text) {
			c.fail(s, w.input.place, "%q cannot name an input; %s", w.input.text, nameRule)
		}
		in := &input{takes: sourceType, gathers: w.listed || len(w.from) > 1}
		in.Key = w.input.text
		k.inputs = append(k.inputs, in)
	}
	if promised := c.promisedType(s, declared); promised != nil {
		c.kinds.retype(&k, promised)
	}
	return &k
}

// retype gives a step's own kind a result type that other kinds declare.
func (ks *Kinds) retype(k *kind, result reflect.Type) {
	k.resultType = result
	for _, name := range ks.Names() {
		if other := ks.byName[name]; other.resultType == result {
			k.adaptedBy = other.adaptedBy
			k.typedBy = other
			return
		}
	}
}

// promisedType reads the parameter that is tagged gives. It is nil where that is not set, or is wrong.
func (c *checker) promisedType(s *step, k *kind) reflect.Type {
	gives := func(name word) bool { return k.param(name.text) != nil && k.param(name.text).Has("gives") }
	swept := s.swept()
	if i := slices.IndexFunc(swept, gives); i >= 0 {
		c.fail(s, swept[i].place, "%q cannot be swept, since later steps are checked against it; put it under with", swept[i].text)
	}
	params := reflect.New(k.paramType)
	for _, set := range s.with {
		if gives(set.param) && k.param(set.param.text).set(params.Elem(), &set) == nil {
			return params.Interface().(dynamic.Typed).ResultType()
		}
	}
	return nil
}

// placeInBlock gives the folder of a step's block to the parameter that is tagged here, unless the step sets that.
func (c *checker) placeInBlock(s *step, k *kind) {
	if s.scope.folder == "" || s.scope.folder == "." {
		return
	}
	set := s.swept()
	for _, setting := range s.with {
		set = append(set, setting.param)
	}
	for _, p := range k.params {
		if p.Has("here") && !slices.ContainsFunc(set, func(name word) bool { return name.text == p.Key }) {
			folder := &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: s.scope.folder}
			s.with = append(s.with, setting{param: word{text: p.Key, place: s.name.place}, value: folder})
		}
	}
}

// swept lists the parameters that stand under a step's sweep.
func (s *step) swept() []word {
	var names []word
	for _, a := range s.axes {
		for _, col := range a.columns {
			names = append(names, col.param)
		}
	}
	for _, f := range s.follows {
		names = append(names, f.param)
	}
	return names
}

// mappingParam is a parameter whose entries can be set and swept one by one.
type mappingParam interface {
	// Entry is the canonical form of one entry's value.
	Entry(name string) string
}

// entryParam is a parameter such as params.dark, which is one entry of a mapping. It is nil if the name is no such thing.
func (k *kind) entryParam(name string) *param {
	whole, entry, _ := strings.Cut(name, ".")
	if entry == "" || k.param(whole) == nil || !k.param(whole).Type.Implements(reflect.TypeFor[mappingParam]()) {
		return nil
	}
	p := *k.param(whole)
	p.entry = entry
	return &p
}

// withEntry adds an entry to a mapping, or to nothing. It takes the place of an earlier one of that name.
func withEntry(mapping *yaml.Node, name string, value *yaml.Node) *yaml.Node {
	added := &yaml.Node{Kind: yaml.MappingNode}
	if mapping != nil {
		for pair := range slices.Chunk(mapping.Content, 2) {
			if pair[0].Value != name {
				added.Content = append(added.Content, pair...)
			}
		}
	}
	added.Content = append(added.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, value)
	return added
}

// mergeEntries moves the settings of single entries into that of their mapping, so that the key does not tell the two apart.
func (n *Node) mergeEntries() {
	for _, name := range slices.Sorted(maps.Keys(n.settings)) {
		p := n.kind.entryParam(name)
		if p == nil {
			continue
		}
		whole, _ := n.kind.param(p.Key).written(n.settings[p.Key]) // the checker has read both
		value, _ := p.written(n.settings[name])
		n.settings[p.Key] = &setting{param: n.settings[name].param, value: withEntry(whole, p.entry, value)}
		delete(n.settings, name)
	}
}

// sourceOf is what a program is given of a result. It is told a point's place only where it gathers several.
func sourceOf(ctx context.Context, n *Node, result store.Result, gathered bool) (dynamic.Source, error) {
	source := dynamic.Source{Point: pointOf(n, result)}
	if !gathered {
		source.At = nil
	}
	datasets, err := result.Map(ctx)
	source.Datasets = slices.DeleteFunc(datasets, result.IsPreview)
	return source, err
}

// addSource puts a result among a program's inputs.
func addSource(inputs dynamic.Inputs, in *input, source dynamic.Source) {
	inputs[in.Key] = dynamic.Input{Gathered: in.gathers, Sources: append(inputs[in.Key].Sources, source)}
}

// storeMade turns what a program made into datasets, and notes its metrics and outputs in its record.
func storeMade(record *store.Record, made dynamic.Result) ([]hdf5.Dataset, error) {
	files := struct{ Outputs []task.Output }{made.Outputs}
	datasets := slices.Clone(made.Datasets)
	for _, part := range []any{made.Typed, files} {
		if part == nil {
			continue
		}
		stored, err := hdf5.Marshal(part)
		if err == nil {
			err = summarise(record, "", reflect.ValueOf(part))
		}
		if err != nil {
			return nil, fmt.Errorf("its result cannot be stored: %w", err)
		}
		datasets = append(datasets, stored...)
	}
	taken := map[string]bool{dynamic.OutputGroup: true}
	for _, d := range datasets {
		top, _, _ := strings.Cut(d.Name, "/")
		taken[top] = true
	}
	for _, m := range made.Metrics {
		if slices.Contains(metricNames(*record), m.Name) {
			return nil, fmt.Errorf("its type of result has a metric %q already; give yours another name", m.Name)
		}
		name := m.Name
		if taken[name] {
			name += " (metric)"
		}
		record.Metrics = append(record.Metrics, store.Metric{Name: m.Name, Value: store.Float(m.Value), Label: m.Label, Unit: m.Unit, Meaning: m.Meaning})
		datasets = append(datasets, hdf5.NewDataset(hdf5.Info{Name: name}, []float64{m.Value}))
	}
	record.Previews = []string{dynamic.OutputGroup}
	record.Simulated = record.Simulated || made.Simulated
	return datasets, nil
}
