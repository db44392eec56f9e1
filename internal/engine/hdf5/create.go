package hdf5

import (
	"os"

	"github.com/laseflow/laseflow/internal/atomicfile"
)

// Create writes a read-only, sealed file durably. It appears whole or not at all.
// A file that is already there stays, and the error then wraps fs.ErrExist.
func Create(path string, contents Contents) error {
	return atomicfile.Create(path, func(w *os.File) error { return Write(w, contents) })
}
