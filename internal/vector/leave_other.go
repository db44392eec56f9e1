//go:build !goexperiment.simd || !amd64

package vector

// Leave has nothing to clear in this build.
func Leave() {}
