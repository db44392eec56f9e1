package backend

import (
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
)

// SumRows adds up the rows of a matrix into one, with the same bits in every run. A GPU's reductions
// add their parts in the order in which they finish, but its matrix products keep to one order.
func SumRows(x *graph.Node) *graph.Node {
	if x.Graph().Backend().HasSharedBuffers() {
		return graph.ReduceAndKeep(x, graph.ReduceSum, 0)
	}
	ones := graph.Ones(x.Graph(), shapes.Make(x.DType(), 1, x.Shape().Dim(0)))
	return Product(ones, x, 0)
}

// Sum adds up all of a matrix, with the same bits in every run.
func Sum(x *graph.Node) *graph.Node {
	if x.Graph().Backend().HasSharedBuffers() {
		return graph.ReduceAllSum(x)
	}
	column := graph.Reshape(SumRows(x), -1, 1)
	return graph.Reshape(SumRows(column))
}

// Mean is the mean of all of a matrix, with the same bits in every run.
func Mean(x *graph.Node) *graph.Node { return graph.DivScalar(Sum(x), x.Shape().Size()) }
