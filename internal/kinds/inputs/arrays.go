package inputs

import (
	"context"

	"github.com/laseflow/laseflow/internal/dims"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
)

// LargeArray is [h5.NewArray] for n entries of some shape that may not fit in memory. It lies in the step's space: see package spill.
func LargeArray[T h5.Number](ctx context.Context, n int, shape ...int) (h5.Array[T], error) {
	data, err := spill.Make[T](ctx, n*dims.Size(shape))
	return h5.Array[T]{Shape: append([]int{n}, shape...), Data: data}, err
}
