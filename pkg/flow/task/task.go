// Package task is what the author of a step kind needs, and no more.
//
// A kind is one function of a [Context], a struct of inputs and a struct of
// parameters, which returns a struct: the result. Names in workflows and files
// are the fields' names in snake case, or a field's `name` tag. Embedded structs
// are flattened.
//
// # Inputs
//
// Each field is the result type of another kind, or an interface that results
// implement, themselves or through an adapter (see [Kind.WithAdapter]).
// A slice takes a list of steps, and gathers a sweep; so does []Point. [Datasets] takes any result.
// An input tagged `optional:""` may be left out, and is then the zero value.
// Every input is a private copy. With the tag `readonly:""` its large arrays stay in their file, and
// writing to one fails the step. A kind with such an input may be given arrays that are larger than
// memory, by any input and by any function that takes its context. They last only until its result is stored.
//
// # Parameters
//
// A field is a bool, an int, a float64, a string, a [Path], a slice of those, or a
// type whose pointer has UnmarshalYAML(func(any) error) error. A slice also
// accepts a single value. The field's comment is its documentation. Its tags are:
//
//	default:"0.25"     the value where none is given, in YAML; without it, the zero value
//	required:""        there is no default
//	min:"1" max:"100"  inclusive bounds, on each element of a slice
//	above:"0" below:"1" exclusive bounds
//	oneof:"fast paper" the allowed strings
//	fired:"spectra"    a Path of images that gave that parameter's files; see "Fired designs" in docs/instruments.md
//
// A parameter struct may have a method Check() error for rules that span fields.
// It is called before anything runs.
//
// # Results
//
// A result is stored in HDF5. A number, a bool, a string, a rectangular slice of those,
// an h5.Array or a *mat.Dense is a dataset. A struct, any other slice, or a map with
// string keys is a group. A field of type []Output holds files for the output
// folder, and its comment is their caption in the report. The tags are:
//
//	unit:"nm"    the dataset's unit
//	metric:""    the number also appears in the closing table and in --json
//	metric:"test" the same, for one that is measured on test data or against a simulator's truth, and must not choose settings
//	preview:""   a field of the result itself that only people see: other steps get it empty, and do not rerun for it
//	instead:""   an h5.Array that is stored in place of the one before it, of the same name, unless it is empty
//	added:"NaN"  older files lack the field, and read as this number, bool or string
//	added:""     older files read as the zero value; in a struct, each field as its own tag says
//
// A metric's comment gives its name in words, its unit and its meaning, for the report and for
// `laseflow steps`. The report prints the unit "share" as a percentage. No key holds a comment.
//
//	// Bright patterns (share): those in which more than half of the pixels are lit.
//	Bright float64 `metric:""`
//
// A file that lacks any other dataset cannot be read. So once results are pinned, tag each
// new field as added, and keep the name and type of the others.
//
// A kind must be a pure function of its inputs, its parameters and the files
// that its Path parameters name. Every random choice comes from a seed parameter.
package task

import (
	"context"
	"fmt"
	"io/fs"
	"reflect"
	"slices"
	"time"

	"github.com/laseflow/laseflow/pkg/h5"
)

// Kind is a named, typed step function.
type Kind struct {
	Name    string
	Summary string
	Subject string // see About
	Func    reflect.Value
	Source  fs.FS // see WithSource

	Placement Placement     // see Placed
	Adapter   reflect.Value // see WithAdapter
	Kept      bool          // see KeptOnceMeasured
}

// Placement says where the steps of a kind run when a cluster is used.
type Placement int

// The placements.
const (
	Anywhere Placement = iota // they go to the cluster
	Light                     // they are quick at any size, and stay on the submitting machine unless they state resources
	Attached                  // they stand for hardware, so they and the steps that take their results never leave that machine
)

// Placed says where a kind's steps run. It is no part of their keys.
func (k Kind) Placed(p Placement) Kind {
	k.Placement = p
	return k
}

// About puts kinds under one heading in the list of all kinds. Those without one stand under "Your own".
func About(subject string, kinds ...Kind) []Kind {
	kinds = slices.Clone(kinds)
	for i := range kinds {
		kinds[i].Subject = subject
	}
	return kinds
}

// KeptOnceMeasured is for a kind that chooses its shots as it measures, and whose result is no [Fireable]. Other
// code would choose other shots, of which there is no record. So its result is kept with the measurements, as a Fireable is.
func (k Kind) KeptOnceMeasured() Kind {
	k.Kept = true
	return k
}

// Define declares a kind. The function must not capture variables, since no
// source shows their values.
func Define[Inputs, Params, Result any](name, summary string, run func(Context, Inputs, Params) (Result, error)) Kind {
	return Kind{Name: name, Summary: summary, Func: reflect.ValueOf(run)}
}

// WithSource gives a kind from outside laseflow its own source, so that it runs again
// only when code that it reaches has changed. Without that, it does after any change
// to the program. Embed every Go file of its package, and of your packages that it uses:
//
//	//go:embed *.go optics/*.go
//	var source embed.FS
func (k Kind) WithSource(source fs.FS) Kind {
	k.Source = source
	return k
}

// WithAdapter lets the kind's result type, which stays a plain value, serve for an interface. The
// adapter is a named function from that type to the interface, such as func(Lens) Optic. It serves
// every kind that gives the type, and its code counts in the key of each step that it is called for.
func (k Kind) WithAdapter(adapter any) Kind {
	k.Adapter = reflect.ValueOf(adapter)
	return k
}

// None stands for no inputs, or no parameters.
type None struct{}

// Context is a running step's line to the engine. It ends when the run is interrupted.
type Context interface {
	context.Context

	// Progress reports how much of the work is done. It is cheap, and safe from any goroutine.
	Progress(done, total int)
	// Loss adds a point to the step's live loss curve.
	Loss(value float64)
	// Notice tells the user something that matters only now, such as what the step waits for.
	Notice(text string)
	// Warn tells the user something that they should know about the result. It is
	// kept with the result, and said again whenever that comes from the cache.
	Warn(format string, args ...any)

	// Resume fills state, a pointer to a struct, from this step's last checkpoint,
	// and reports whether there was one.
	Resume(state any) bool
	// Checkpoint offers state for saving. Call it after every epoch: it saves only
	// every few seconds, and when the run is interrupted, whose error it then returns.
	Checkpoint(state any) error

	// Key is the cache key of this step, in hexadecimal.
	Key() string
	// Backend names the GoMLX backend to compute on.
	Backend() string
	// Lab says where measurements are kept, and whether new ones may be taken.
	Lab() Lab
}

// Measurements is the folder, beside a workflow, that holds a folder of HDF5 files for each record.
const Measurements = "measurements"

// Fireable marks a result that is tried on a device. Once it has been, it is kept with the
// measurements, and answers for its step while the workflow is unchanged.
type Fireable interface{ Fireable() }

// Evidence marks a result that a device gave. A step that takes one has tried its [Fireable] inputs.
type Evidence interface{ Evidence() }

// Lab is a run's access to real instruments.
type Lab struct {
	Dir     string // the workflow's folder
	Measure bool   // the user passed --measure

	// Used tells the engine that the step's result rests on the measurement in a folder, whose first
	// shot was taken at the given time. The key then holds that record's content. It may be nil.
	Used func(folder string, began time.Time) error
	// Firing tells the engine of the measurement that the step is about to add shots to, so that they can be shown. It may be nil.
	Firing func(folder string)
}

// Path is a parameter that names a file, a folder or a glob, relative to the
// workflow. The key holds the files' contents, not their place.
type Path struct {
	Written string   // as the user wrote it; empty where it was left out
	Folder  string   // the folder, where it names one
	Files   []string // the files that it stands for, sorted; a step reads no others but Linked
	Linked  []string // where it stands for one HDF5 file, the files into which that has links
}

// One is the file of a parameter that takes a single one, or empty where it was left out.
func (p Path) One(parameter string) (string, error) {
	switch len(p.Files) {
	case 0:
		return "", nil
	case 1:
		return p.Files[0], nil
	}
	return "", fmt.Errorf("`%s` must name one file, but %s stands for %d", parameter, p.Written, len(p.Files))
}

// Output is a file that a run copies to its output folder.
type Output struct {
	Suffix string // follows the step's name: ".pdf", or "/0001.bmp" for a folder
	Data   []byte
}

// Datasets is an input that takes a result of any type, as it is stored.
type Datasets struct {
	All       []Dataset
	Simulated bool // it, or something that it came from, was simulated
}

// Dataset is one array of a result.
type Dataset struct {
	Name, Unit string
	Floats     func() (h5.Array[float64], error) // it fails for text
}

// Point is one gathered step, of any kind: where it lies in a sweep, and its metrics.
type Point struct {
	At        []Coordinate
	Metrics   []Metric
	Simulated bool // it, or something that it came from, was simulated
}

// Chooser marks the result of a kind that chooses a point of a sweep. The kind's first input is the
// []Point that it ranks. An optional second one is another step of that sweep, with a Point for each
// of the first. The step then stands for the chosen point of the second input, or else of the first:
// it holds a copy of that result, and other steps take it as that type. Tag its own fields as previews.
type Chooser interface {
	// Chosen is the index of the point.
	Chosen() int
}

// Observation marks a result that may have been read from a real instrument. It is then not marked as
// simulated, even where a simulation chose what the instrument was shown.
type Observation interface {
	// Observed reports whether it was.
	Observed() bool
}

// Coordinate is the value of one swept parameter.
type Coordinate struct {
	Axis  string // "seed", or "sn.seed" where several steps sweep a seed
	Value string // as canonical YAML
}

// Metric is a named figure of a result.
type Metric struct {
	Name  string
	Value float64
	Test  bool // its field is tagged metric:"test"
}
