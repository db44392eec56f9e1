package flow

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// spaceFor gives a step a space for large arrays, none of which outlasts it. A user's kind may keep its
// inputs, or leave a goroutine at work on them, so it gets one only by tagging an input as readonly.
func (e *Engine) spaceFor(ctx context.Context, k *kind) (_ context.Context, closeSpace func()) {
	if k.isBuiltIn() || slices.ContainsFunc(k.inputs, func(in *input) bool { return in.Has("readonly") }) {
		return e.Store.Spill(ctx)
	}
	return ctx, func() {}
}

// execute calls a step's function, and returns what is to be stored. That may lie in the context's space.
func (e *Engine) execute(ctx context.Context, g *Graph, req request, resumable bool) (store.Record, []hdf5.Dataset, error) {
	n, began := req.node, time.Now()
	record := store.Record{Recipe: req.recipe, Made: store.Making{
		Workflow: g.Workflow.Name, Step: n.Name, Files: map[string]string{}, Build: e.Build, Backend: e.Backend,
	}}
	params, err := n.params()
	if err != nil {
		return record, nil, err
	}
	for _, r := range req.readings {
		r.path.Files = slices.Clone(r.path.Files)
		params.FieldByIndex(r.param.Index).Set(reflect.ValueOf(r.path))
		record.Made.Files[r.param.Key] = r.path.Written
	}
	inputs, err := e.load(ctx, req)
	if err != nil {
		return record, nil, err
	}
	host := &stepContext{Context: ctx, engine: e, graph: g, request: req, resumable: resumable, saved: began}
	if n.kind.runsProgram() {
		host.tracker = e.prober(g).Track()
	}
	result, err := call(n.kind.Func, reflect.ValueOf(host), inputs, params)
	if changed := host.unchanged(); changed != nil {
		return record, nil, changed
	}
	if err != nil {
		return record, nil, err
	}
	if ctx.Err() != nil { // the step may have cut its work short without saying so
		return record, nil, ctx.Err()
	}
	if err := host.restOnRecords(&record); err != nil {
		return record, nil, err
	}
	if n.kind.runsProgram() {
		if err := host.restOnUses(&record); err != nil {
			return record, nil, err
		}
	}
	datasets, err := storeResult(&record, result)
	if err != nil {
		return record, nil, err
	}
	if observation, ok := result.Interface().(task.Observation); !ok || !observation.Observed() {
		for from := range n.sources {
			record.Simulated = record.Simulated || req.inputs(from).Simulated
		}
	}
	record.Simulated = record.Simulated || slices.ContainsFunc(datasets, saysSimulated)
	record.Warnings, record.Made.Time, record.Made.Seconds = host.warnings, time.Now().UTC(), time.Since(began).Seconds()
	if choice, ok := result.Interface().(task.Chooser); ok {
		if datasets, err = e.passOn(ctx, req, choice.Chosen(), &record, datasets); err != nil {
			return record, nil, err
		}
	}
	return record, datasets, checkOutputs(record.Outputs)
}

// storeResult turns what a step's function returned into datasets, and notes its metrics and outputs in its record.
func storeResult(record *store.Record, result reflect.Value) ([]hdf5.Dataset, error) {
	if made, ok := result.Interface().(dynamic.Result); ok {
		return storeMade(record, made)
	}
	datasets, err := hdf5.Marshal(result.Interface())
	if err != nil {
		return nil, fmt.Errorf("its result cannot be stored: %w", err)
	}
	for _, f := range previews(result.Type()) {
		record.Previews = append(record.Previews, f.Key)
	}
	return datasets, summarise(record, "", result)
}

func saysSimulated(d hdf5.Dataset) bool {
	return path.Base(d.Name) == "simulated" && d.Type == hdf5.Uint8 && slices.Contains(d.Bytes(), 1)
}

// call turns a panic into an error that says where it happened.
func call(function reflect.Value, arguments ...reflect.Value) (result reflect.Value, err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			_, stack, _ := strings.Cut(string(debug.Stack()), "\npanic(")
			stack, _, _ = strings.Cut(stack, "\nreflect.Value.call(")
			frames := strings.SplitN(stack, "\n", 3) // the first two lines are the runtime's own
			err = fmt.Errorf("panic: %v\n%s", spill.Explain(cause), frames[len(frames)-1])
		}
	}()
	returned := function.Call(arguments)
	err, _ = returned[1].Interface().(error)
	return returned[0], err
}

// load reads a step's inputs. Those that are damaged or gone are cleared, so that the next pass computes them.
func (e *Engine) load(ctx context.Context, req request) (reflect.Value, error) {
	inputs := reflect.New(req.node.kind.inputType).Elem()
	if req.node.kind.runsProgram() {
		inputs.Set(reflect.ValueOf(dynamic.Inputs{}))
	}
	var lost []error
	for _, link := range req.node.Links {
		in := req.node.kind.input(link.Input)
		for _, from := range link.From {
			result := req.inputs(from)
			value, err := in.valueOf(ctx, from, result)
			if err == nil && in.adapts(from.kind) {
				value, err = adapt(from.kind.adaptedBy.Adapter, value)
			}
			switch {
			case isMissing(err) || errors.Is(err, hdf5.ErrDamaged):
				lost = append(lost, fmt.Errorf("input %s: %w; computing it again", from.Name, err), e.Store.Discard(result.Key))
			case err != nil:
				return inputs, fmt.Errorf("input %s: %w", from.Name, err)
			default:
				in.put(inputs, value)
			}
		}
	}
	if lost != nil {
		return inputs, setback{errors.Join(lost...)}
	}
	return inputs, nil
}

// put adds one result to a step's inputs.
func (in *input) put(inputs, value reflect.Value) {
	if in.takes == sourceType {
		addSource(inputs.Interface().(dynamic.Inputs), in, value.Interface().(dynamic.Source))
		return
	}
	into := inputs.FieldByIndex(in.Index)
	if in.gathers {
		value = reflect.Append(into, value)
	}
	into.Set(value)
}

// adapt gives what stands for a result behind an interface.
func adapt(adapter, result reflect.Value) (adapted reflect.Value, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic in its adapter: %v", cause)
		}
	}()
	return adapter.Call([]reflect.Value{result})[0], nil
}

func pointOf(n *Node, result store.Result) task.Point {
	point := task.Point{At: slices.Clone(n.At), Simulated: result.Simulated}
	for _, m := range result.Metrics {
		point.Metrics = append(point.Metrics, task.Metric{Name: m.Name, Value: float64(m.Value), Test: isTestMetric(n.kind.resultType, m.Name)})
	}
	return point
}

// isTestMetric goes by the result's type and not by its record, which an older release may have pinned.
func isTestMetric(result reflect.Type, name string) bool {
	return slices.ContainsFunc(field.List(result), func(f field.Field) bool {
		if rest, inGroup := strings.CutPrefix(name, f.Key+"_"); inGroup && f.Type.Kind() == reflect.Struct {
			return isTestMetric(f.Type, rest)
		}
		return f.Key == name && f.Tag.Get("metric") == "test"
	})
}

// valueOf reads a node's result as the input takes it.
func (in *input) valueOf(ctx context.Context, n *Node, result store.Result) (reflect.Value, error) {
	switch in.takes {
	case pointType:
		return reflect.ValueOf(pointOf(n, result)), nil
	case sourceType:
		source, err := sourceOf(ctx, n, result, in.gathers)
		return reflect.ValueOf(source), err
	case datasetsType:
		source, err := sourceOf(ctx, n, result, false)
		all := task.Datasets{Simulated: source.Simulated}
		for _, d := range source.Datasets {
			all.All = append(all.All, task.Dataset{Name: d.Name, Unit: d.Unit, Floats: d.Floats})
		}
		return reflect.ValueOf(all), err
	}
	value := reflect.New(n.kind.resultType)
	read := result.Load
	if in.Has("readonly") {
		read = result.Map
	}
	datasets, err := read(ctx)
	if n.kind.runsProgram() { // its type may have a field of the same name as its files
		datasets = slices.DeleteFunc(datasets, result.IsPreview)
	}
	if err == nil {
		err = hdf5.Unmarshal(datasets, value.Interface())
	}
	for _, f := range previews(n.kind.resultType) {
		value.Elem().FieldByIndex(f.Index).SetZero()
	}
	return value.Elem(), err
}

// previews lists the fields of a result that no other step is given.
func previews(result reflect.Type) []field.Field {
	return slices.DeleteFunc(slices.Clone(field.List(result)), func(f field.Field) bool { return !f.Has("preview") })
}

// summarise copies a result's metrics, and the list of its outputs, to its record.
func summarise(record *store.Record, group string, result reflect.Value) error {
	for _, f := range field.List(result.Type()) {
		v, name := result.FieldByIndex(f.Index), path.Join(group, f.Key)
		outputs, _ := v.Interface().([]task.Output)
		for i, output := range outputs {
			record.Outputs = append(record.Outputs, store.Output{Suffix: output.Suffix, Dataset: fmt.Sprintf("%s/%d/data", name, i), Sum: store.Sum(output.Data)})
		}
		switch floats := reflect.TypeFor[float64](); {
		case f.Has("metric") && v.CanConvert(floats):
			record.Metrics = append(record.Metrics, store.Metric{Name: strings.ReplaceAll(name, "/", "_"), Value: store.Float(v.Convert(floats).Float())})
		case f.Has("metric"):
			return fmt.Errorf("its metric %s is a %v, not a number", f.Name, f.Type)
		case v.Kind() == reflect.Struct:
			if err := summarise(record, name, v); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkOutputs(outputs []store.Output) error {
	taken := make(map[string]bool, len(outputs))
	for _, output := range outputs {
		if !ValidSuffix(output.Suffix) || taken[output.Suffix] {
			return fmt.Errorf("its output %q repeats another, or would not lie under the step's name", output.Suffix)
		}
		taken[output.Suffix] = true
	}
	return nil
}

// ValidSuffix reports whether a step's name and an output's suffix make a path that stays under that name.
func ValidSuffix(suffix string) bool {
	name := "step" + suffix
	return suffix != "" && filepath.IsLocal(name) && path.Clean(name) == name && !strings.ContainsAny(name, "\\\x00")
}
