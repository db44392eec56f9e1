// Package dynamic lets a kind run a user's own program. Go's types cannot declare the inputs and
// the result of such a kind, since each step chooses them.
//
// The kind's function takes [Inputs] and returns a [Result], and its context is a [Host]. Its
// parameters may implement [Typed]. The engine runs it only for a workflow that the user trusts.
package dynamic

import (
	"reflect"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/engine/uses"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

// Host is the context of a step that runs a program.
type Host interface {
	task.Context

	// Uses is told all that the program depends on, beside its inputs and parameters.
	Uses() *uses.Tracker
	// LogFile is the place for what the program prints. The file is kept only if the step fails.
	LogFile() string
	// Workshop is the place for a folder that only saves work, and that all steps share while the kind's
	// code stays the same. The kind makes it. It is empty where the cache is only read.
	Workshop() string
}

// Inputs are a step's inputs, under any names and of any types.
type Inputs map[string]Input

// Input is the result of one step or, where the workflow writes a list, those of all its steps and their points.
type Input struct {
	Gathered bool
	Sources  []Source
}

// Source is a private copy of a result, without its files.
type Source struct {
	task.Point // At is set only where the input is gathered
	Datasets   []hdf5.Dataset
}

// Typed is implemented by parameters that may promise a result type, in the one that is tagged `gives:""`.
type Typed interface {
	// ResultType is the promised type, or nil.
	ResultType() reflect.Type
}

// OutputGroup is the group of a result's file that holds its Outputs.
const OutputGroup = "outputs"

// Result is what a program made.
type Result struct {
	Typed     any            // a value of the promised type, or nil
	Datasets  []hdf5.Dataset // any others
	Metrics   []Metric
	Outputs   []task.Output // only people see these: no other step gets them, or runs again for them
	Simulated bool
}

// Metric is a figure that a program gave, with what it said of it for readers.
type Metric struct {
	Name                 string
	Value                float64
	Label, Unit, Meaning string // each may be empty
}
