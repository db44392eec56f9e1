package task_test

import (
	"fmt"
	"math"

	"github.com/laseflow/laseflow/internal/project"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

type ringParams struct {
	Diameter   float64 `default:"10" above:"0"`  // in µm
	GroupIndex float64 `default:"1.9" above:"0"` // of the waveguide
}

type Ring struct {
	Period float64 `unit:"nm" metric:""`
}

func ring(_ task.Context, _ task.None, p ringParams) (Ring, error) {
	const wavelength = 628
	return Ring{wavelength * wavelength / (p.GroupIndex * math.Pi * 1000 * p.Diameter)}, nil
}

func ExampleDefine() {
	kinds, _ := project.Kinds(task.Define("ring", "A ring's free spectral range.", ring))
	described, _ := kinds.Describe("ring")
	for _, p := range described.Params {
		fmt.Println(p.Name, p.Default, p.Allowed)
	}
	// Output:
	// diameter 10 above 0
	// group_index 1.9 above 0
}
