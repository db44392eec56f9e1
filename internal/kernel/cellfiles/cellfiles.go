// Package cellfiles names the files through which the kernel's relay tells a cell's programs about that cell.
package cellfiles

// The environment variables that hold the files' paths.
const (
	Code        = "LASEFLOW_CELL"        // has the running cell as it was typed
	Interrupted = "LASEFLOW_INTERRUPTED" // exists once that cell has been interrupted
)
