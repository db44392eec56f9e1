package steps

import "github.com/laseflow/laseflow/pkg/flow/task"

// Figure is the result of every plot- kind.
type Figure struct {
	Outputs   []task.Output // The figure as PDF, SVG and PNG, and the plotted data as CSV.
	Caption   string
	Simulated bool
	NarrowSVG []byte `name:"narrow_svg" added:""` // a wide figure in one column, which the report shows on a phone
}
