//go:build goexperiment.simd && amd64

package cpucheck

import (
	"os"
	"simd/archsimd"
)

func init() {
	if archsimd.X86.AVX2() && archsimd.X86.FMA() {
		return
	}
	settings := os.Getenv("GODEBUG")
	Restore = func() { _ = os.Setenv("GODEBUG", settings) }
	_ = os.Setenv("GODEBUG", settings+",simd=0")
}
