package cli_test

import (
	"github.com/laseflow/laseflow/pkg/cli"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/steps"
)

type Count struct {
	Modes int `metric:""`
}

func countModes(_ task.Context, in struct{ Data steps.Modes }, _ task.None) (Count, error) {
	return Count{len(in.Data.Wavelengths)}, nil
}

// This is the whole of a program that is laseflow with one more kind.
func ExampleMain() {
	cli.Main(task.Define("count-modes", "Count the modes that were found.", countModes))
}
