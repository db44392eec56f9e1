//go:build !goexperiment.simd

package vector

func addFourVectors([]float32, [4]float32, *[4][]float32) int { return 0 }

func addVectorHalves(_, _ []float32, _ float32, _ []uint32) int { return 0 }

func gramVectors(_, _ []float32, _, _ int) bool { return false }
