package inputs

import (
	"context"

	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
)

// LargeArray is [h5.NewArray] for n entries of some shape that may not fit in memory. It lies in the step's space: see package spill.
func LargeArray[T h5.Number](ctx context.Context, n int, shape ...int) (h5.Array[T], error) {
	size := n
	for _, length := range shape {
		size *= length
	}
	data, err := spill.Make[T](ctx, size)
	return h5.Array[T]{Shape: append([]int{n}, shape...), Data: data}, err
}
