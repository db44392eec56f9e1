// Package simulator holds the simulated microring array, and the kinds that alone read its truth.
package simulator

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("microring-array", "Simulate a disordered array of microring lasers, with its pump and spectrometer.", MicroringArray).Placed(task.Light).WithAdapter(Device),
		task.Define("score-modes", "Compare a mode table and its labels with a simulated device's truth, leaving out the labels of modes at their threshold.", ScoreModes).Placed(task.Light),
		task.Define("score-profiles", "Compare gain profiles with a simulated device's truth.", ScoreProfiles).Placed(task.Light),
	}
}
