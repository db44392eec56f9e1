//go:build !goexperiment.simd || !amd64

package laser

// Without vectors, the portable loops do everything.

func sumVectors(_, _ []float64, _ []int) int { return 0 }

func digitiseVectors(_, _ []float32, _ converter) int { return 0 }
