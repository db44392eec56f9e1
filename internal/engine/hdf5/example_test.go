package hdf5_test

import (
	"fmt"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
)

func ExampleMarshal() {
	datasets, _ := hdf5.Marshal(struct {
		Axis        []float64 `unit:"nm"`
		PeakHeights [][]float32
	}{[]float64{624.9, 627.8}, [][]float32{{900, 0}}})
	for _, d := range datasets {
		fmt.Println(d.Name, d.Type, d.Shape, d.Values())
	}
	// Output:
	// axis float64 [2] [624.9 627.8]
	// peak_heights float32 [1 2] [900 0]
}
