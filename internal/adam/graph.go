package adam

import "github.com/gomlx/gomlx/core/graph"

// Block is a block of weights with its moments, in a GoMLX graph.
type Block struct{ Weights, Mean, Square *graph.Node }

// Step is [State.StepL2] for a GPU, which then keeps the weights to itself. The scalars stride and floor
// hold the step's [Corrections]. A GPU is not slowed by denormal numbers, so nothing is flushed to zero.
func (b Block) Step(gradient, stride, floor *graph.Node, l2 float64) Block {
	if l2 > 0 {
		gradient = graph.Add(gradient, graph.MulScalar(b.Weights, 2*l2))
	}
	mean := graph.Add(graph.MulScalar(b.Mean, beta1), graph.MulScalar(gradient, 1-beta1))
	square := graph.Add(graph.MulScalar(b.Square, beta2), graph.MulScalar(graph.Square(gradient), 1-beta2))
	move := graph.Div(graph.Mul(stride, mean), graph.Add(graph.Sqrt(square), floor))
	return Block{Weights: graph.Sub(b.Weights, move), Mean: mean, Square: square}
}
