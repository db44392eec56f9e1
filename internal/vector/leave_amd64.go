//go:build goexperiment.simd

package vector

import "simd/archsimd"

// Leave clears the registers' upper halves, which slow the scalar code that follows.
func Leave() {
	if archsimd.X86.AVX() {
		archsimd.ClearAVXUpperBits()
	}
}
