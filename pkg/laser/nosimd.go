//go:build !goexperiment.simd

package laser

// digitiseVectors leaves every point to the portable loop.
func digitiseVectors(_, _ []float32, _ converter) int { return 0 }
