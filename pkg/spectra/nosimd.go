//go:build !goexperiment.simd || !amd64

package spectra

import "math"

// Without vectors, the portable loops do everything.

func highestVectors([]float32) (top, zero float32, done int) { return -math.MaxFloat32, 0, 0 }

func widenVectors([]float64, []float32, float64) int { return 0 }

func thirdDifferenceVectors(_, _ []float64, _ int) int { return 0 }

func appendFromVectors(places []int, _ []float64, _ float64) ([]int, int) { return places, 0 }
