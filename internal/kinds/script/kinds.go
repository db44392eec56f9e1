// Package script holds the kinds that run a user's own program as a step: a Python script, or any command.
//
// A program gets copies of its inputs in a scratch folder, and leaves its result there. While
// it runs, a tracker is told of everything else that it uses, so that this enters its key.
package script

import "github.com/laseflow/laseflow/pkg/flow/task"

// Kinds lists this package's kinds.
func Kinds() []task.Kind {
	return []task.Kind{
		task.Define("command", "Run any program, such as MATLAB, Octave or Julia, on the results of other steps.", command),
		task.Define("python", "Run a Python script on the results of other steps, and again whenever something that it used has changed.", runPython),
	}
}
