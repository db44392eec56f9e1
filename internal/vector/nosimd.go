//go:build !goexperiment.simd

package vector

// Bits is 0, since this build has no vectors.
func Bits() int { return 0 }

// Without vectors, the portable loops do everything.

func sumVectors(_, _ []float64, _ []int) int { return 0 }

func addVectors([]float64, float64, []float64) int { return 0 }
