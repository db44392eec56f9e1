//go:build goexperiment.simd && arm64

package cpucheck

// width is the value of GODEBUG's simd. Every such processor has Neon, and the + waives carry-less multiplication.
func width() string { return "+128" }
