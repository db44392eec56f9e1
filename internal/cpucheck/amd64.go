//go:build goexperiment.simd && amd64

package cpucheck

import "simd/archsimd"

// width is the value of GODEBUG's simd. A + waives carry-less multiplication, and 0 asks for emulation.
func width() string {
	switch {
	case !archsimd.X86.AVX2() || !archsimd.X86.FMA():
		return "0"
	case archsimd.X86.AVX512():
		return "+512"
	}
	return "+256"
}
