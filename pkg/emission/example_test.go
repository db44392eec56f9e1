package emission_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/laseflow/laseflow/pkg/emission"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// A chain of three lases in its zero mode when its ends are pumped, and off zero when its middle is.
func Example() {
	chain := lattice.Rectangle{Rows: 1, Cols: 3, KappaX: 1, Gamma: 0.2}.Lattice()
	exposure := emission.Exposure{Wait: 2000, Resolution: 0.01, Spontaneous: 1e-8}
	for _, gain := range [][]float64{{0.21, 0, 0.21}, {0, 0.42, 0}} {
		light, err := emission.Observe(context.Background(), chain, gain, exposure, rand.New(rand.NewPCG(1, 0)))
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.0f%% passes the filter\n", 100*light.Within(0.05))
	}
	// Output:
	// 100% passes the filter
	// 0% passes the filter
}
