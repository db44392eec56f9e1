//go:build nocuda

package backend

import (
	"errors"

	"github.com/gomlx/compute"
)

// The GPU's kernels are a third of a binary, which a notebook links anew for every cell.
func openGPU() (compute.Backend, error) {
	return nil, errors.New("this program was built with the tag nocuda; in a notebook, a cell with the line `%goflags -tags=` brings the backend in")
}
