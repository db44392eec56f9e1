//go:build thincell

package notebook

import (
	"os/exec"

	"github.com/laseflow/laseflow/internal/kernel/cell"
)

// The kernel builds a cell with this tag where it can, and the engine then runs in a program of its own.
// That cannot call a cell's functions, so there is no Kind here, and a cell that needs it is built without the tag.
var answer = (&cell.Process{Command: exec.Command("cellhost")}).Answer
