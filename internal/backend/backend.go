// Package backend opens the GoMLX backend that a step computes on. It links only
// backends that are complete as built, so nothing is ever downloaded.
package backend

import (
	"fmt"

	"github.com/gomlx/compute"
	_ "github.com/gomlx/compute/gobackend" // registers "go"
)

// Default is the backend that runs on the processor, and needs nothing installed.
const Default = "go"

// GPU is the backend that needs an NVIDIA card.
const GPU = "cuda"

// GPUNeeds is what that backend's kernels ask for: they are PTX 8.4, for the target sm_75.
const GPUNeeds = "an NVIDIA card of sm_75 (Turing) or later, a driver for CUDA 12.4 or later, and cuBLAS"

// Open starts the named backend: "go", which "" also means, or "cuda". The
// caller finalises it.
func Open(name string) (compute.Backend, error) {
	switch name {
	case "", Default:
		return compute.NewWithConfig(Default)
	case GPU:
		return openGPU()
	}
	return nil, fmt.Errorf("unknown backend %q; choose %q or %q", name, Default, GPU)
}

// OpenSerial is [Open] for a caller that spreads its own calls over the cores. On the processor each call
// then keeps to one thread, so that its rounding does not depend on how many there are.
func OpenSerial(name string) (compute.Backend, error) {
	if name == "" || name == Default {
		return compute.NewWithConfig(Default + ":intra_call_parallelism=1")
	}
	return Open(name)
}

// SIMD reports whether this binary was built with GOEXPERIMENT=simd. Without it,
// the "go" backend trains about ten times slower.
func SIMD() bool { return builtWithSIMD }
