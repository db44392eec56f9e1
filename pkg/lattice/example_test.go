package lattice_test

import (
	"context"
	"fmt"
	"log"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Pumping both ends of a chain of three makes its zero mode lase.
func Example() {
	chain := lattice.Lattice{Rows: 1, Cols: 3, KappaX: 1, Gamma: 0.2}
	var solver lattice.Solver
	spectrum, err := solver.Threshold(context.Background(), chain, []float64{1, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("threshold %.2f, frequency %g\n", spectrum.Scale, real(spectrum.Modes[0]))
	// Output: threshold 0.20, frequency 0
}
