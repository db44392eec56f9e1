package steps

import "github.com/laseflow/laseflow/pkg/flow/task"

// Figure is the result of every plot- kind.
type Figure struct {
	Outputs   []task.Output // ".pdf", ".svg", ".png", and the plotted data as ".csv"
	Caption   string
	Simulated bool
}
