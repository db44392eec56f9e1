package steps

import "github.com/laseflow/laseflow/pkg/flow/task"

// Best is what a step that picks a point of a sweep adds to that point's result.
type Best struct {
	Choice Choice `preview:""`
}

// Choice says which point was picked, and why.
type Choice struct {
	Index   int           // among the points, from 0
	Point   string        // its place, such as "rate = 0.01, seed = 2"
	Metric  string        // by which it was picked
	Value   float64       // of that metric: the point's own, or the mean of its group
	Outputs []task.Output // the ranking as ".txt"
}

// Chosen makes the step a [task.Chooser].
func (b Best) Chosen() int { return b.Choice.Index }
