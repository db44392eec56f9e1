// Package nets holds the neural networks of Ng et al., "Mode visualisation and
// control of complex lasers using neural networks", built in GoMLX.
//
// The spectral network (SN) learns which modes lase under a pump pattern, and
// [Network.Unfold] reads each mode's gain profile from its weights. The tandem
// network (TNN) trains a control network in front of the frozen SN, so that it
// turns a wanted set of modes into a pattern.
//
// Patterns are binary or grey, and labels are rows of 0 and 1. The same shots and [Options] give
// the same weights to the bit, at any number of threads and however often
// training is interrupted and resumed.
//
// GoMLX builds, differentiates and runs the graphs, but the training loop and Adam are
// our own, since GoMLX's trainer is slower on the processor. BenchmarkStep compares the two.
package nets

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Layer is the affine map x → Kernel·x + Bias.
type Layer struct {
	Kernel []float32 // [outputs, inputs], row-major
	Bias   []float32 // [outputs]
}

func (l Layer) outputs() int { return len(l.Bias) }
func (l Layer) inputs() int  { return len(l.Kernel) / len(l.Bias) }

// Network is a perceptron with a ReLU after each layer but the last, which has a sigmoid.
type Network []Layer

func (n Network) inputs() int  { return n[0].inputs() }
func (n Network) outputs() int { return n[len(n)-1].outputs() }

// newNetwork draws kernels as Glorot and Bengio do, and leaves the biases at zero.
func newNetwork(random *rand.Rand, sizes []int, gain float64) Network {
	n := make(Network, len(sizes)-1)
	for l := range n {
		in, out := sizes[l], sizes[l+1]
		n[l] = Layer{Kernel: make([]float32, out*in), Bias: make([]float32, out)}
		limit := float32(gain * math.Sqrt(6/float64(in+out)))
		for i := range n[l].Kernel {
			n[l].Kernel[i] = limit * (2*random.Float32() - 1)
		}
	}
	return n
}

func (n Network) clone() Network {
	copied := make(Network, len(n))
	for l, layer := range n {
		copied[l] = Layer{Kernel: slices.Clone(layer.Kernel), Bias: slices.Clone(layer.Bias)}
	}
	return copied
}

// blocks lists each layer's kernel, then its bias.
func (n Network) blocks() [][]float32 {
	var blocks [][]float32
	for _, layer := range n {
		blocks = append(blocks, layer.Kernel, layer.Bias)
	}
	return blocks
}

// absorb changes a network that takes x − centre into one that takes x.
func (n Network) absorb(centre float32) {
	first := n[0]
	for o := range first.Bias {
		sum := 0.0
		for _, w := range first.Kernel[o*first.inputs():][:first.inputs()] {
			sum += float64(w)
		}
		first.Bias[o] -= centre * float32(sum)
	}
}

// logits applies a frozen network, whose weights enter the graph as constants.
func (n Network) logits(x *graph.Node) *graph.Node {
	var weights []*graph.Node
	for _, layer := range n {
		weights = append(weights,
			graph.ConstTensor(x.Graph(), tensors.FromFlatDataAndDimensions(layer.Kernel, layer.outputs(), layer.inputs())),
			graph.ConstTensor(x.Graph(), tensors.FromFlatDataAndDimensions(layer.Bias, 1, layer.outputs())))
	}
	return forward(x, weights).logits()
}

// pass is a batch's way through a network.
type pass struct {
	inputs, sums []*graph.Node // of each layer; a sum is Kernel·input + Bias
}

// forward takes weights in the order of Network.blocks. It avoids GoMLX's fused
// dense layer, whose gradient adds up biases in arrival order, and is computed
// for inputs and frozen kernels too.
func forward(x *graph.Node, weights []*graph.Node) pass {
	return forwardFrom(x, backend.Product(x, weights[0], 1), weights[1:])
}

// forwardFrom starts from the first layer's product x·Kernelᵀ, and takes the weights that follow that kernel.
// If the product was not made in the graph, x is nil.
func forwardFrom(x, product *graph.Node, weights []*graph.Node) pass {
	p := pass{inputs: []*graph.Node{x}, sums: []*graph.Node{graph.Add(product, weights[0])}}
	for layer := range slices.Chunk(weights[1:], 2) {
		x = activation.Relu(p.logits())
		p.inputs = append(p.inputs, x)
		p.sums = append(p.sums, graph.Add(backend.Product(x, layer[0], 1), layer[1]))
	}
	return p
}

func (p pass) logits() *graph.Node { return p.sums[len(p.sums)-1] }

// flatten writes the levels of rows one after another.
func flatten(flat []float32, rows []pattern.Pump) {
	for r, row := range rows {
		spill.Glance()
		copy(flat[r*row.Len():], row.Levels())
	}
}

func checkRows(name string, rows []pattern.Pump, length int) error {
	for r, row := range rows {
		if row.Len() != length {
			return fmt.Errorf("%s %d has %d values, but the network needs %d", name, r, row.Len(), length)
		}
		if bits, err := row.Binary(); err == nil && slices.Max(bits) > 1 {
			return fmt.Errorf("%s %d holds the value %d, but only 0 and 1 are allowed", name, r, slices.Max(bits))
		}
	}
	return nil
}

// Unfold multiplies the kernels, W = W_HO·W_HH·W_IH or as many as there are. Row m
// of an SN's product estimates the gain profile of mode m, up to a scale.
func (n Network) Unfold() *mat.Dense {
	product := n[len(n)-1].matrix()
	for _, layer := range slices.Backward(n[:len(n)-1]) {
		var next mat.Dense
		next.Mul(product, layer.matrix())
		product = &next
	}
	return product
}

func (l Layer) matrix() *mat.Dense {
	values := make([]float64, len(l.Kernel))
	for i, w := range l.Kernel {
		values[i] = float64(w)
	}
	return mat.NewDense(l.outputs(), l.inputs(), values)
}
