//go:build !goexperiment.simd

package adam

// applyVectors leaves every weight to the portable loop.
func applyVectors(*update[float32]) int { return 0 }
