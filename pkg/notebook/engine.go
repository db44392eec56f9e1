//go:build !thincell

package notebook

import (
	"github.com/laseflow/laseflow/internal/kernel/cell"
	"github.com/laseflow/laseflow/internal/project/host"
	"github.com/laseflow/laseflow/pkg/flow/task"
)

var answer = host.Answer

// Kind makes a function from a cell a step kind; package task says what it may take and return.
// Its steps run again when the function changes, or any declaration that it reaches in any cell.
func Kind[Inputs, Params, Result any](name string, run func(task.Context, Inputs, Params) (Result, error)) Option {
	return option(func(w *cell.Workflow) {
		kind := task.Define(name, "Defined in a notebook.", run)
		if source := cellSource(); source != nil {
			kind = kind.WithSource(source)
		}
		w.Kinds = append(w.Kinds, kind)
	})
}
