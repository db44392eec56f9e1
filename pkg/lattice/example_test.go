package lattice_test

import (
	"context"
	"fmt"
	"log"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Pumping both ends of a chain of three makes its zero mode lase.
func Example() {
	chain := lattice.Rectangle{Rows: 1, Cols: 3, KappaX: 1, Gamma: 0.2}.Lattice()
	var solver lattice.Solver
	spectrum, err := solver.Threshold(context.Background(), chain, []float64{1, 0, 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("threshold %.2f, frequency %g\n", spectrum.Scale, real(spectrum.Modes[0]))
	// Output: threshold 0.20, frequency 0
}

// A ring has two sublattices only if its length is even.
func ExampleNew() {
	for n := 3; n <= 4; n++ {
		var cavities []lattice.Cavity
		var bonds []lattice.Bond
		for j := range n {
			cavities = append(cavities, lattice.Cavity{Loss: 0.2})
			bonds = append(bonds, lattice.Bond{From: j, To: (j + 1) % n, Kappa: 1})
		}
		fmt.Println(n, lattice.New(cavities, bonds).Mirrored())
	}
	// Output:
	// 3 false
	// 4 true
}
