package report_test

import (
	"fmt"

	"github.com/laseflow/laseflow/internal/project/report"
)

func ExampleGraph() {
	drawing, err := report.Graph([]report.Box{
		{Step: "modes", Use: "preprocess", Points: 1, Cached: 1},
		{Step: "sn", Use: "train-sn", Points: 3, Inputs: []int{0}},
	})
	fmt.Println(drawing.Type, err)
	// Output: image/svg+xml <nil>
}
