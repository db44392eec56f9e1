package nets

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/adam"
)

// An optimiser applies Adam to a stepper's weights.
type optimiser interface {
	// step moves the weights, and returns the batch's loss before that.
	step(batch examples, rate float64) (float64, error)
	// save fills n with the current weights, and brings up to date the moments that the optimiser started from.
	save(n Network) error
}

// hostOptimiser takes the gradients from a backend that shares its memory, and moves the weights in place.
type hostOptimiser struct {
	*stepper
	moments  []adam.State[float32] // of each block
	l2       []float64             // the weight of each block's Σw² in the loss
	operands []*tensors.Tensor     // what the loss is differentiated by
	spent    []*tensors.Tensor     // the last step's gradients
	exec     *graph.Exec
}

// newHostOptimiser usually has the stepper's weights for operands, and [forward] for through.
func newHostOptimiser(s *stepper, moments []adam.State[float32], l2 []float64, operands []*tensors.Tensor,
	through func(inputs *graph.Node, operands []*graph.Node) pass) (o *hostOptimiser, err error) {
	o = &hostOptimiser{stepper: s, moments: moments, l2: l2, operands: operands}
	for _, operand := range operands {
		o.spent = append(o.spent, tensors.FromShape(operand.Shape()))
	}
	o.exec, err = graph.NewExec(s.backend, func(args []*graph.Node) []*graph.Node {
		inputs, wanted := s.batchOf(args)
		loss, gradients := s.differentiate(inputs, wanted, through(inputs, args[2:2+len(operands)]))
		return append(gradients, loss)
	})
	return o, err
}

// gradients returns a batch's loss and its gradient by each operand, which lasts until the next call.
func (o *hostOptimiser) gradients(batch examples) (float64, []*tensors.Tensor, error) {
	// A finalised tensor would go to the garbage collector, and a donated one is used again.
	outputs, err := o.call(o.exec, batch, o.operands, o.spent)
	if err != nil {
		return 0, nil, err
	}
	o.spent = outputs[:len(o.operands)]
	return takeScalar(outputs[len(o.operands)]), o.spent, nil
}

func (o *hostOptimiser) step(batch examples, rate float64) (float64, error) {
	loss, gradients, err := o.gradients(batch)
	for block, gradient := range gradients {
		o.move(block, gradient, rate)
	}
	return loss, err
}

func (o *hostOptimiser) move(block int, gradient *tensors.Tensor, rate float64) {
	tensors.MustConstFlatData(gradient, func(gradient []float32) {
		tensors.MustMutableFlatData(o.weights[block], func(weights []float32) {
			o.moments[block].StepL2(weights, gradient, rate, o.l2[block])
		})
	})
}

func (o *hostOptimiser) save(n Network) error { return o.copyTo(n) }
