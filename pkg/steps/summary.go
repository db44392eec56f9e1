package steps

import (
	"strings"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Summary is a sweep's metrics: at each point, and over each group of points that differ only in their seeds.
type Summary struct {
	Metrics   []string // [m]
	Points    SweepPoints
	Groups    SweepGroups
	Simulated bool
	// The sweep's metrics, each as the mean of n runs with their standard deviation.
	Outputs []task.Output
}

// SweepAxis is a swept parameter, with its value in each row of a table.
type SweepAxis struct {
	Name   string
	Values []string
}

// SweepPoints has a row for each gathered step.
type SweepPoints struct {
	Axes   []SweepAxis
	Values h5.Array[float64] // [points, m]
}

// SweepGroups has a row for each combination of the axes that were not averaged over.
type SweepGroups struct {
	Axes  []SweepAxis
	Over  []string          // the other axes
	Count []int             // [groups]
	Mean  h5.Array[float64] // [groups, m]; NaN if any point's value is
	SD    h5.Array[float64] `name:"sd"` // [groups, m], the sample standard deviation; NaN for a single point
}

// IsCalled reports whether a name means this axis: seed also means sn.seed.
func (a SweepAxis) IsCalled(name string) bool {
	return a.Name == name || strings.HasSuffix(a.Name, "."+name)
}
