// Package sweep holds the kinds that gather a sweep's metrics into a table, a figure or a choice.
package sweep

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("pick-best", "Pick the point of a sweep with the best metric. Later steps take this step as they would that point.", pickBest).Placed(task.Light),
		task.Define("plot-sweep", "Draw a sweep's metrics against one of its axes, with error bars.", plotSweep).Placed(task.Light),
		task.Define("summarise", "Gather a sweep into a table of parameters and metrics, with mean and spread over the seeds.", summarise).Placed(task.Light),
	}
}
