package notebook

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"runtime"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/store"
	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/phrase"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Results are those of a run in which every step succeeded. A step is named as in the
// workflow, and one point of a sweep such as sn[seed=1].
type Results struct {
	workflow Workflow
	steps    []string // that were asked for
	run      int      // what the engine knows them by; 0 until the steps have been run
}

// Show shows each step in the form that suits it:
//
//   - a figure with its caption, and a table as a table;
//   - a result of which the workflow draws figures, as those;
//   - a sweep as a table of its metrics;
//   - any other result as its metrics, its datasets and a sketch of its arrays.
func (r *Results) Show(steps ...string) { r.ask(cell.Call{Verb: cell.Show, Steps: steps}) }

// Browse lets the reader step through a result's shots, modes, designs or images, and zoom into their spectra.
// It takes those with the given numbers, counted from 1, or else up to 100 from the first to the last.
// They are kept in the cell's output, so it also works in a saved page, which loads nothing.
func (r *Results) Browse(step string, numbers ...int) {
	r.ask(cell.Call{Verb: cell.Browse, Step: step, Numbers: numbers})
}

// Points lists the names of a swept step's points.
func (r *Results) Points(step string) []string {
	return r.ask(cell.Call{Verb: cell.List, Step: step}).Points
}

// Metric returns one of a step's metrics.
func (r *Results) Metric(step, name string) float64 {
	var known []string
	for _, m := range r.find(step).Result.Metrics {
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
	file := read(r, step, func(result store.Result) (*hdf5.Sealed, error) { return hdf5.OpenSealed(result.Path) })
	defer file.Close()
	chosen, err := hdf5.Choose(file.Entries, dataset)
	checkStep(step, err)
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
	if is, asked := r.find(step).Type, reflect.TypeFor[T]().String(); is != asked {
		checkStep(step, fmt.Errorf("its result is a %v, not a %v", is, asked))
	}
	datasets := read(r, step, func(stored store.Result) ([]hdf5.Dataset, error) { return stored.Load(context.Background()) })
	checkStep(step, hdf5.Unmarshal(datasets, &result))
	return result
}

// Export copies datasets of a result (with none named, all) to a .h5, .mat, .csv, .npy or .npz file, or a
// figure to a .pdf, .svg or .png. The only file that it replaces is an earlier export.
func (r *Results) Export(step, file string, datasets ...string) {
	r.ask(cell.Call{Verb: cell.Export, Step: step, File: file, Datasets: datasets})
}

func checkStep(step string, err error) {
	if err != nil {
		check(fmt.Errorf("step %s: %w", step, err))
	}
}

// ask makes a call about the results. It first runs the steps, if that was put off.
func (r *Results) ask(call cell.Call) cell.Reply {
	if r.run == 0 {
		r.update(cell.RunQuietly)
	}
	call.Run = r.run
	defer runtime.KeepAlive(r)
	return ask(call)
}

// update runs the steps. The engine keeps what came of that for as long as r is in use.
func (r *Results) update(verb cell.Verb) {
	r.run = r.workflow.ask(verb, r.steps).Run
	runtime.AddCleanup(r, func(run int) { _, _ = answer(cell.Call{Verb: cell.Forget, Run: run}) }, r.run)
}

func (r *Results) find(step string) cell.Reply { return r.ask(cell.Call{Verb: cell.Find, Step: step}) }

// read opens a step's result in this process. The engine mends one that turns out to be damaged.
func read[Opened any](r *Results, step string, open func(store.Result) (Opened, error)) Opened {
	result := r.find(step).Result
	readSimulated = readSimulated || result.Simulated
	opened, err := open(result)
	if errors.Is(err, hdf5.ErrDamaged) {
		opened, err = open(r.ask(cell.Call{Verb: cell.Mend, Step: step}).Result)
	}
	checkStep(step, err)
	return opened
}
