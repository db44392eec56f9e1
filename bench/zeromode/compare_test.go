package main

import (
	"runtime"
	"strings"
	"testing"
)

func TestTheStructuredSolverAgreesWithGonum(t *testing.T) {
	if !strings.Contains(runtime.Version(), "simd") {
		t.Skip("without GOEXPERIMENT=simd there is only gonum")
	}
	tallies, err := compare(t.Context(), 0, 200)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"untrained", "trained", "disordered chip", "random"} {
		if got := tallies[name]; got.Pumps == 0 || got.Fallbacks > 0 {
			t.Errorf("%s pumps fall back on gonum: %+v", name, got)
		}
	}
}
