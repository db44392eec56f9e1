// Package steps holds laseflow's step kinds. It is the one package that knows
// both the engine and the physics: each kind is a parameter struct and a short
// call into a science package.
//
// A kind's key holds the declarations that it reaches here, and the whole of each
// package that those name. So a result type that other kinds take is made of plain
// values, and has no methods that name a science package.
package steps

import (
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
)

var shipped []task.Kind

// ship adds a kind to those that laseflow comes with.
func ship(kind task.Kind) { shipped = append(shipped, kind) }

// All returns the kinds that laseflow comes with.
func All() []task.Kind { return slices.Clone(shipped) }
