package adam

import "github.com/gomlx/gomlx/core/graph"

// Block is a block of weights and its moments, in a graph.
type Block struct{ Weights, Mean, Square *graph.Node }

// Step is [State.StepL2] in a graph, given the step's [Corrections]. A GPU is not slowed by denormal numbers.
func (b Block) Step(gradient, stride, floor *graph.Node, l2 float64) Block {
	blend := func(old, next *graph.Node, beta float64) *graph.Node {
		return graph.Add(graph.MulScalar(old, beta), graph.MulScalar(next, 1-beta))
	}
	gradient = graph.Add(gradient, graph.MulScalar(b.Weights, 2*l2))
	b.Mean, b.Square = blend(b.Mean, gradient, beta1), blend(b.Square, graph.Square(gradient), beta2)
	b.Weights = graph.Sub(b.Weights, graph.Div(graph.Mul(stride, b.Mean), graph.Add(graph.Sqrt(b.Square), floor)))
	return b
}
