package spectra_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/laseflow/laseflow/pkg/spectra"
)

func ExampleAnalyse() {
	// Two modes take turns, and drift by 0.2 nm over 200 shots.
	var run spectra.Run
	for i := range 400 {
		run.Axis = append(run.Axis, 620+0.025*float64(i))
	}
	noise := rand.New(rand.NewPCG(1, 2))
	for shot := range 200 {
		centre := []float64{623, 627}[shot%2] + 0.001*float64(shot)
		spectrum := make([]float32, len(run.Axis))
		for i, nm := range run.Axis {
			u := (nm - centre) / 0.1
			spectrum[i] = float32(600 + 5000*math.Exp2(-4*u*u) + 5*noise.NormFloat64())
		}
		run.Spectra = append(run.Spectra, spectrum)
	}

	a, err := spectra.Analyse(context.Background(), run, spectra.Edits{})
	if err != nil {
		log.Fatal(err)
	}
	last := a.Shots[199]
	fmt.Printf("modes at %.2f nm, %.2f nm wide\n", a.Wavelengths, a.LineWidth)
	fmt.Printf("last shot: drift %.2f nm, lasing %v and %v\n", last.Drift, a.Lases(199, 0), a.Lases(199, 1))
	// Output:
	// modes at [623.00 627.00] nm, 0.10 nm wide
	// last shot: drift 0.20 nm, lasing false and true
}
