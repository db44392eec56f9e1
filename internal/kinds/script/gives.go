package script

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"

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
	// The folder in which it runs. Without this it is that of the file in which the step stands.
	Folder string `paths:"" here:""`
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
func conform(ctx task.Context, gives string, m made, simulated bool) (any, error) {
	if len(m.datasets) == 0 {
		return nil, errors.New("it saved no dataset; a script does that with step.save, and a command in a file such as result.h5")
	}
	result := emptyResult(gives)
	ancestors := ancestryOf(m.inputs)
	defaults, err := hdf5.Marshal(struct {
		Origin    steps.Origin
		Drift     float64 `name:"drift_nm"` // these two metrics of modes are not known to be 0
		Bleaching float64
	}{ancestors.origin, math.NaN(), math.NaN()})
	if err != nil {
		return nil, err
	}
	defaults = slices.DeleteFunc(defaults, func(d hdf5.Dataset) bool { return hasDataset(m.datasets, d.Name) })
	unused, err := hdf5.Adapt(append(defaults, m.datasets...), result)
	if err != nil {
		return nil, err
	}
	for _, name := range unused {
		if hasDataset(m.datasets, name) && !m.cameWithInput(name) {
			return nil, fmt.Errorf("that type has no dataset %q%s", name, phrase.Suggest(name, datasetNames(gives)))
		}
	}
	var origin *steps.Origin
	var wavelengths []float64
	switch r := result.(type) {
	case *steps.Shots:
		r.Simulated = r.Simulated || simulated
		err = completeShots(r, givenAs[steps.Shots](m.inputs))
	case *steps.Modes:
		origin, wavelengths = &r.Origin, r.Wavelengths
		err = completeModes(ctx, r, givenAs[steps.Modes](m.inputs))
	case *steps.Profiles:
		origin, wavelengths = &r.Origin, r.Wavelengths
		err = completeProfiles(r)
	case *steps.Design:
		origin, wavelengths = &r.Origin, r.Wavelengths
		err = completeDesign(r)
	case *steps.Patterns:
		err = completePumps(&r.Pumps, anyLength)
	case *steps.Images:
		err = checkImages(r)
	}
	if err == nil && origin != nil {
		ancestors.completeOrigin(ctx, origin, wavelengths, simulated)
	}
	return reflect.ValueOf(result).Elem().Interface(), err
}

func datasetNames(gives string) []string {
	datasets, _ := hdf5.Marshal(emptyResult(gives)) // every result type can be stored
	var names []string
	for _, d := range datasets {
		names = append(names, d.Name)
	}
	return names
}
