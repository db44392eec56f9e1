// Package models holds the kinds that learn a laser from its modes, and design patterns with what they learnt.
package models

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("acquire-rounds", "Take shots in rounds, each chosen for what a gain model least knows, until its profiles are certain enough.", acquireRounds).KeptOnceMeasured(),
		task.Define("compare-models", "Compare the modes, thresholds and profiles of two days or chips, in a table and a figure.", compareModels).Placed(task.Light),
		task.Define("design-patterns", "Design a pump pattern for each wanted set of modes, and optionally for a ratio of their heights or for the least pump.", designPatterns),
		task.Define("evaluate-sn", "Score a spectral network on the test shots, beside always-off and a linear model.", evaluateSN),
		task.Define("fit-gain-model", "Fit each mode's gain profile, threshold and competition to the heights of the peaks.", fitGainModel).WithAdapter(gainDesigner),
		task.Define("predict", "Predict the modes and the spectrum under any patterns. Given shots, check that the model still holds.", predict),
		task.Define("register-sample", "Find how far the sample has moved and turned, and carry a gain model along.", registerSample).WithAdapter(registeredDesigner),
		task.Define("refine-patterns", "Improve a design's patterns on the device, within a budget of shots.", refinePatterns),
		task.Define("train-sn", "Train the spectral network that predicts which modes lase.", trainSN),
		task.Define("train-tnn", "Train the tandem network that turns wanted modes into a pump pattern.", trainTNN).WithAdapter(tandemDesigner),
		task.Define("unfold", "Read each mode's gain profile from the weights of a spectral network.", unfold).Placed(task.Light).WithAdapter(profileDesigner),
	}
}
