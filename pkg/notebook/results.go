package notebook

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/engine/flow"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/internal/project/export"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Results are those of a run in which every step succeeded. A step is named as in the
// workflow, and one point of a sweep such as sn[seed=1].
type Results struct {
	workflow Workflow
	project  *project.Project // nil until the steps have been run
	steps    []string         // that were asked for
	outcomes []flow.Outcome
	byName   map[string][]flow.Outcome // of a step, and of each point of a sweep
	told     map[*flow.Node]bool       // whose warnings the cell has shown
}

// Points lists the names of a swept step's points.
func (r *Results) Points(step string) []string {
	var names []string
	for _, o := range r.find(step) {
		names = append(names, o.Node.Name)
	}
	return names
}

// Metric returns one of a step's metrics.
func (r *Results) Metric(step, name string) float64 {
	var known []string
	for _, m := range r.one(step).Result.Metrics {
		if m.Name == name {
			return float64(m.Value)
		}
		known = append(known, m.Name)
	}
	check(fmt.Errorf("step %s: unknown metric %q%s", step, name, phrase.Suggest(name, known)))
	return 0
}

// Array returns a dataset of numbers with its shape.
func (r *Results) Array(step, dataset string) h5.Array[float64] {
	file := r.open(step)
	defer file.Close()
	chosen, err := export.Choose(file.Entries, dataset)
	checkStep(step, err)
	readSimulated = readSimulated || r.one(step).Result.Simulated
	array, err := chosen[0].Floats()
	checkStep(step, err)
	return array
}

// Floats returns a dataset's numbers, row by row.
func (r *Results) Floats(step, dataset string) []float64 { return r.Array(step, dataset).Data }

// Matrix returns a dataset with a row for each entry along its first axis. Further axes are flattened.
func (r *Results) Matrix(step, dataset string) *mat.Dense {
	array := r.Array(step, dataset)
	if len(array.Data) == 0 {
		return &mat.Dense{}
	}
	rows := max(1, array.Len())
	return mat.NewDense(rows, len(array.Data)/rows, array.Data)
}

// Get returns a step's whole result as the type that its kind returns, such as steps.Profiles.
func Get[T any](r *Results, step string) T {
	var result T
	if is, asked := r.one(step).Node.ResultType(), reflect.TypeFor[T](); is != asked {
		checkStep(step, fmt.Errorf("its result is a %v, not a %v", is, asked))
	}
	readSimulated = readSimulated || r.one(step).Result.Simulated
	checkStep(step, hdf5.Unmarshal(r.load(step), &result))
	return result
}

// Export copies datasets of a result (with none named, all) to a .h5, .mat, .csv, .npy or .npz file, or a
// figure to a .pdf, .svg or .png. The only file that it replaces is an earlier export.
func (r *Results) Export(step, file string, datasets ...string) {
	result := r.one(step).Result
	checkStep(step, r.project.Export(context.Background(), result, file, datasets...))
}

func checkStep(step string, err error) {
	if err != nil {
		check(fmt.Errorf("step %s: %w", step, err))
	}
}

func (r *Results) keep(outcomes []flow.Outcome) {
	r.outcomes, r.byName = outcomes, map[string][]flow.Outcome{}
	for _, o := range outcomes {
		for _, name := range slices.Compact([]string{o.Node.Step, o.Node.Name}) {
			r.byName[name] = append(r.byName[name], o)
		}
	}
}

// ready runs the steps, if that was put off.
func (r *Results) ready() {
	if r.project == nil {
		r.project = r.workflow.open()
		r.update(false)
	}
}

// find returns the outcome of a step, or of each of its points.
func (r *Results) find(step string) []flow.Outcome {
	r.ready()
	found := r.byName[step]
	if len(found) == 0 {
		_, err := r.project.Graph.Find(step)
		check(err)
		check(fmt.Errorf("step %s was no part of this run; name it in Run too", step))
	}
	return found
}

func (r *Results) one(step string) flow.Outcome {
	found := r.find(step)
	if len(found) > 1 {
		check(fmt.Errorf("%s is a sweep of %d steps; name one, such as %q", step, len(found), found[0].Node.Name))
	}
	return found[0]
}

// load reads a step's datasets, and computes them again if they turn out to be damaged.
func (r *Results) load(step string) []hdf5.Dataset {
	result := r.one(step).Result
	datasets, err := r.project.Engine.Load(result)
	if errors.Is(err, hdf5.ErrDamaged) {
		table{Notes: []string{fmt.Sprintf("%s: %v; computing it again", step, err)}}.show()
		r.update(false)
		datasets, err = r.project.Engine.Load(r.one(step).Result)
	}
	checkStep(step, err)
	return datasets
}

// open is load for a result that need not be in memory at once.
func (r *Results) open(step string) *hdf5.Sealed {
	file, err := hdf5.OpenSealed(r.one(step).Result.Path)
	if errors.Is(err, hdf5.ErrDamaged) {
		r.load(step) // which mends it
		file, err = hdf5.OpenSealed(r.one(step).Result.Path)
	}
	checkStep(step, err)
	return file
}
