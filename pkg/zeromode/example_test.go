package zeromode_test

import (
	"context"
	"fmt"
	"log"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

// The first pixel pumps the ends of a chain of three, where its zero mode lives,
// and the second pumps the middle.
func Example() {
	classifier := zeromode.Classifier{
		Lattice:   lattice.Rectangle{Rows: 1, Cols: 3, KappaX: 1, Gamma: 0.2}.Lattice(),
		Delta:     0.01,
		Transform: mat.NewDense(3, 2, []float64{1, 0, 0, 1, 1, 0}),
	}
	gaps, err := classifier.Gaps(context.Background(), [][]float64{{1, 0}, {0, 1}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%+.2f\n", gaps)
	// Output: [+0.10 -0.20]
}
