// Package analysis holds the kinds that read spectra: the mode table, thresholds and measured control, with their own figures.
package analysis

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("evaluate-control", "Fire a design's patterns, and measure how well each suppresses the side modes.", EvaluateControl),
		task.Define("evaluate-shots", "Do what evaluate-control does, on shots of a design's patterns that you fired and imported.", evaluateShots),
		task.Define("fit-thresholds", "Find the threshold and slope of each mode and of the whole laser, and draw light and line width against the pump.", fitThresholds).Placed(task.Light),
		task.Define("plot-tracks", "Draw all the shots as an image, with each mode's track on top.", plotTracks).Placed(task.Light),
		task.Define("preprocess", "Find the modes in raw spectra, follow their lines, and label each shot with those that lase.", Preprocess),
	}
}
