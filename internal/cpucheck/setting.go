//go:build goexperiment.simd && (amd64 || arm64)

package cpucheck

import "os"

func init() {
	settings, wasSet := os.LookupEnv("GODEBUG")
	Restore = func() {
		if wasSet {
			_ = os.Setenv("GODEBUG", settings)
		} else {
			_ = os.Unsetenv("GODEBUG")
		}
	}
	// Of two settings the later counts, so the user's own choice of a width stands.
	_ = os.Setenv("GODEBUG", "simd="+width()+","+settings)
}
