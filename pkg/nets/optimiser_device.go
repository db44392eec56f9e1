package nets

import (
	"errors"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/adam"
)

// deviceOptimiser applies Adam inside the graph, for a backend with its own memory, such as a GPU.
// The weights and their moments stay there, so that a step sends only its batch and fetches only its loss.
type deviceOptimiser struct {
	*stepper
	moments        []adam.State[float32] // of each block, as at the last save
	means, squares []*tensors.Tensor     // the same, as they are now
	steps          int
	exec           *graph.Exec
}

func newDeviceOptimiser(s *stepper, moments []adam.State[float32], l2 []float64) (o *deviceOptimiser, err error) {
	o = &deviceOptimiser{stepper: s, moments: moments, steps: moments[0].Steps}
	for i, weights := range s.weights {
		moments[i].Prepare(weights.Size())
		dimensions := weights.Shape().Dimensions
		o.means = append(o.means, tensors.FromFlatDataAndDimensions(slices.Clone(moments[i].Mean), dimensions...))
		o.squares = append(o.squares, tensors.FromFlatDataAndDimensions(slices.Clone(moments[i].Square), dimensions...))
	}
	o.exec, err = graph.NewExec(s.backend, func(args []*graph.Node) []*graph.Node {
		inputs, wanted := s.batchOf(args)
		corrections := args[2]
		stride := graph.Slice(corrections, graph.AxisElem(0))
		floor := graph.Slice(corrections, graph.AxisElem(1))
		weights, means, squares := thirds(args[3:])
		loss, gradients := s.differentiate(inputs, wanted, forward(inputs, weights))
		moved := make([]*graph.Node, len(args[3:]))
		newWeights, newMeans, newSquares := thirds(moved)
		for i, gradient := range gradients {
			block := adam.Block{Weights: weights[i], Mean: means[i], Square: squares[i]}.Step(gradient, stride, floor, l2[i])
			newWeights[i], newMeans[i], newSquares[i] = block.Weights, block.Mean, block.Square
		}
		return append(moved, loss)
	})
	return o, err
}

// thirds parts the graph's state into the weights, the means and the squares.
func thirds[T any](state []T) (weights, means, squares []T) {
	blocks := len(state) / 3
	return state[:blocks], state[blocks : 2*blocks], state[2*blocks:]
}

func (o *deviceOptimiser) step(batch examples, rate float64) (float64, error) {
	o.steps++
	stride, floor := adam.Corrections[float32](o.steps, rate)
	corrections := tensors.FromFlatDataAndDimensions([]float32{stride, floor}, 2, 1)
	outputs, err := o.call(o.exec, batch, nil, slices.Concat([]*tensors.Tensor{corrections}, o.weights, o.means, o.squares))
	if err != nil {
		return 0, err
	}
	last := len(outputs) - 1
	o.weights, o.means, o.squares = thirds(outputs[:last])
	return takeScalar(outputs[last]), nil
}

func (o *deviceOptimiser) save(n Network) error {
	for i := range o.moments {
		o.moments[i].Steps = o.steps
		if err := errors.Join(o.fetch(o.moments[i].Mean, o.means[i]), o.fetch(o.moments[i].Square, o.squares[i])); err != nil {
			return err
		}
	}
	return o.copyTo(n)
}
