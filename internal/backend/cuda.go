//go:build !nocuda

package backend

import (
	"fmt"

	"github.com/gomlx/compute"
	cuda "github.com/gomlx/compute-cuda"
)

func openGPU() (compute.Backend, error) {
	// TF32 keeps 10 bits of a product's mantissa, too few to share a cache with "go".
	b, err := cuda.New("notf32")
	if err != nil {
		return nil, fmt.Errorf("backend %q found no usable NVIDIA GPU; it needs %s. Install those, or use --backend %s\n%w", GPU, GPUNeeds, Default, err)
	}
	return b, nil
}
