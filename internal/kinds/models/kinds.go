// Package models holds the kinds that learn a laser from its modes, and design patterns with what they learnt.
package models

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("design-patterns", "Design a binary pump pattern for each wanted set of modes.", designPatterns),
		task.Define("evaluate-sn", "Score a spectral network on the test shots, beside always-off and a linear model.", evaluateSN),
		task.Define("fit-gain-model", "Fit each mode's gain profile, threshold and competition to the heights of the peaks.", fitGainModel).WithAdapter(gainDesigner),
		task.Define("refine-patterns", "Improve a design's patterns on the device, within a budget of shots.", refinePatterns),
		task.Define("train-sn", "Train the spectral network that predicts which modes lase.", trainSN),
		task.Define("train-tnn", "Train the tandem network that turns wanted modes into a pump pattern.", trainTNN).WithAdapter(tandemDesigner),
		task.Define("unfold", "Read each mode's gain profile from the weights of a spectral network.", unfold).Placed(task.Light),
	}
}
