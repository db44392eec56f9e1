// Package backend opens the GoMLX backend that a step computes on. It links only
// backends that are complete as built, so nothing is ever downloaded.
package backend

import (
	"fmt"

	"github.com/gomlx/compute"
	cuda "github.com/gomlx/compute-cuda"
	_ "github.com/gomlx/compute/gobackend" // registers "go"
)

// Default is the backend that runs on the processor, and needs nothing installed.
const Default = "go"

// Open starts the named backend: "go", which "" also means, or "cuda". The
// caller finalises it.
func Open(name string) (compute.Backend, error) {
	switch name {
	case "", Default:
		return compute.NewWithConfig(Default)
	case cuda.BackendName:
		// TF32 keeps 10 bits of a product's mantissa, too few to share a cache with "go".
		b, err := cuda.New("notf32")
		if err != nil {
			return nil, fmt.Errorf("backend %q found no usable NVIDIA GPU; install its driver and cuBLAS, or use --backend %s\n%w", name, Default, err)
		}
		return b, nil
	}
	return nil, fmt.Errorf("unknown backend %q; choose %q or %q", name, Default, cuda.BackendName)
}

// SIMD reports whether this binary was built with GOEXPERIMENT=simd. Without it,
// the "go" backend trains about ten times slower.
func SIMD() bool { return builtWithSIMD }
