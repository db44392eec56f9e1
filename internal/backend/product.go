package backend

import "github.com/gomlx/gomlx/core/graph"

// smallProduct is the number of multiplications below which GoMLX's Go backend
// uses its kernels for small matrices.
const smallProduct = 4 << 20

// Product multiplies matrix a by matrix b, contracting a's columns with the given
// axis of b. It and its gradient by a have the same bits at any number of threads,
// which takes care in two cases where the Go backend's rounding follows the way
// that it shares out rows.
func Product(a, b *graph.Node, axis int) *graph.Node {
	rows := a.Shape().Dim(0)
	switch {
	case !a.Graph().Backend().HasSharedBuffers(): // a GPU has no such cases
	case rows%2 == 1:
		// A thread that is left with a single row takes another kernel for it.
		even := graph.Concatenate([]*graph.Node{a, graph.Slice(a, graph.AxisElem(0))}, 0)
		return graph.Slice(Product(even, b, axis), graph.AxisRange(0, rows))
	case rows*b.Shape().Size() < smallProduct:
		// Small kernels round by a row's place in its share, but a batch is shared out by whole matrices.
		twice := graph.DotGeneral(graph.BroadcastPrefix(a, 2), []int{2}, []int{0}, graph.BroadcastPrefix(b, 2), []int{axis + 1}, []int{0})
		return graph.Squeeze(graph.Slice(twice, graph.AxisElem(0)), 0)
	}
	return graph.DotGeneral(a, []int{1}, nil, b, []int{axis}, nil)
}
