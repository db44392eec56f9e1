package script

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/laseflow/laseflow/internal/engine/dynamic"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

// programParams are those that both kinds have.
type programParams struct {
	// The program's own parameters, which reach it as data. A sweep or --set names one as params.NAME.
	Params dynamic.Params
	// The type of its result, which is then checked, and which later steps take. Without it the result is any datasets.
	Gives string `gives:"" oneof:"shots modes profiles patterns design images"`
}

// ResultType implements [dynamic.Typed].
func (p programParams) ResultType() reflect.Type {
	if empty := emptyResult(p.Gives); empty != nil {
		return reflect.TypeOf(empty).Elem()
	}
	return nil
}

// emptyResult points to a new value of the type that has a name under gives.
func emptyResult(gives string) any {
	return map[string]any{
		"shots": new(steps.Shots), "modes": new(steps.Modes), "profiles": new(steps.Profiles),
		"patterns": new(steps.Patterns), "design": new(steps.Design), "images": new(steps.Images),
	}[gives]
}

// conform makes a result of one of our types from a program's datasets. It checks what is there, and fills in the rest.
func conform(ctx task.Context, gives string, m made, inputs dynamic.Inputs, simulated bool) (any, error) {
	result := emptyResult(gives)
	origin, err := originDatasets(inputs)
	if err != nil {
		return nil, err
	}
	origin = slices.DeleteFunc(origin, func(d hdf5.Dataset) bool { return m.has(d.Name) })
	unused, err := hdf5.Adapt(append(origin, m.datasets...), result)
	if err != nil {
		return nil, err
	}
	for _, name := range unused {
		if m.has(name) && !m.inherited[name] && !strings.HasPrefix(path.Base(name), "(") {
			return nil, fmt.Errorf("that type has no dataset %q%s", name, phrase.Suggest(name, datasetNames(gives)))
		}
	}
	switch r := result.(type) {
	case *steps.Shots:
		r.Simulated = r.Simulated || simulated
		err = completeShots(r)
	case *steps.Modes:
		r.Origin.Simulated = r.Origin.Simulated || simulated
		err = completeModes(ctx, r)
	case *steps.Profiles:
		r.Origin.Simulated = r.Origin.Simulated || simulated
		err = completeProfiles(r)
	case *steps.Design:
		r.Origin.Simulated = r.Origin.Simulated || simulated
		err = completeDesign(r)
	case *steps.Patterns:
		err = completePumps(&r.Pumps, anyLength)
	case *steps.Images:
		err = checkImages(r)
	}
	return reflect.ValueOf(result).Elem().Interface(), err
}

func (m made) has(name string) bool {
	_, has := m.inherited[name]
	return has
}

func datasetNames(gives string) []string {
	datasets, _ := hdf5.Marshal(emptyResult(gives)) // every result type can be stored
	var names []string
	for _, d := range datasets {
		names = append(names, d.Name)
	}
	return names
}

// originDatasets gives the origin that a result has unless its program says otherwise: that of the
// input which has seen the most shots. Later measurements align to it, and fire at its settings.
func originDatasets(inputs dynamic.Inputs) ([]hdf5.Dataset, error) {
	var oldest struct{ Origin steps.Origin }
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		for _, source := range inputs[name].Sources {
			origin := originOf(source.Datasets)
			knowsMore := origin.Shots == oldest.Origin.Shots && origin.LineWidth > 0 && oldest.Origin.LineWidth == 0
			if origin.Shots > oldest.Origin.Shots || knowsMore {
				oldest.Origin = origin
			}
		}
	}
	return hdf5.Marshal(oldest)
}

// originOf is the origin that a result holds or, for shots, the one that they start. It is empty for any other.
func originOf(datasets []hdf5.Dataset) steps.Origin {
	var derived struct{ Origin steps.Origin }
	if hdf5.Unmarshal(datasets, &derived) == nil {
		return derived.Origin
	}
	var shots steps.Shots
	if hdf5.Unmarshal(datasets, &shots) != nil || len(shots.Axis) == 0 {
		return steps.Origin{}
	}
	origin := steps.Origin{
		Axis: slices.Clone(shots.Axis), Shots: shots.Spectra.Len(),
		Settings: shots.Settings, Ranges: shots.Ranges, Saturation: shots.Saturation,
	}
	if shots.References.Len() > 0 {
		origin.Reference = slices.Clone(shots.References.Row(0))
	}
	if !slices.IsSorted(origin.Axis) {
		slices.Reverse(origin.Axis)
		slices.Reverse(origin.Reference)
	}
	return origin
}
