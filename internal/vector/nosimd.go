//go:build !goexperiment.simd || !amd64

package vector

// Without vectors, the portable loops do everything.

func sumVectors(_, _ []float64, _ []int) int { return 0 }

func addVectors([]float64, float64, []float64) int { return 0 }

// Leave has nothing to clear in this build.
func Leave() {}
