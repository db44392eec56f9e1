package backend

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
)

// Operand is an input of a graph.
type Operand[T float32 | float64] struct {
	Values     []T
	Dimensions []int
}

// Call runs a graph, and returns its outputs flattened. It hands all buffers back to the backend for the next call.
func Call[T float32 | float64](b compute.Backend, exec *graph.Exec, operands []Operand[T]) ([][]T, error) {
	args := make([]any, len(operands))
	for i, operand := range operands {
		buffer, err := b.BufferFromFlatData(0, operand.Values, shapes.Make(dtypes.FromGenericsType[T](), operand.Dimensions...))
		if err != nil {
			return nil, err
		}
		tensor, err := tensors.FromBuffer(buffer)
		if err != nil {
			return nil, err
		}
		defer tensor.MustFinalizeAll()
		args[i] = tensor
	}
	results, err := exec.Call(args...)
	if err != nil {
		return nil, err
	}
	outputs := make([][]T, len(results))
	for i, result := range results {
		defer result.MustFinalizeAll()
		outputs[i], err = tensors.CopyFlatData[T](result)
		if err != nil {
			return nil, err
		}
	}
	return outputs, nil
}
