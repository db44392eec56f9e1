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
	save(n Network)
}

// newOptimiser takes each block's moments, and the weight of its Σw² in the loss.
func newOptimiser(s *stepper, moments []adam.State[float32], l2 []float64) (optimiser, error) {
	if s.backend.HasSharedBuffers() {
		return newHostOptimiser(s, moments, l2)
	}
	return newDeviceOptimiser(s, moments, l2)
}

// hostOptimiser takes the gradients from a backend that shares its memory, and moves the weights in place.
type hostOptimiser struct {
	*stepper
	moments []adam.State[float32]
	l2      []float64
	exec    *graph.Exec
	spent   []*tensors.Tensor // the last step's gradients
}

func newHostOptimiser(s *stepper, moments []adam.State[float32], l2 []float64) (o *hostOptimiser, err error) {
	o = &hostOptimiser{stepper: s, moments: moments, l2: l2}
	for _, w := range s.weights {
		o.spent = append(o.spent, tensors.FromShape(w.Shape()))
	}
	o.exec, err = graph.NewExec(s.backend, func(args []*graph.Node) []*graph.Node {
		loss, gradients := s.differentiate(args[0], args[1], args[2:2+len(s.weights)])
		return append(gradients, loss)
	})
	return o, err
}

// gradients returns a batch's loss and its gradient by each block, which lasts until the next call.
func (o *hostOptimiser) gradients(batch examples) (float64, []*tensors.Tensor, error) {
	// A finalised tensor would go to the garbage collector, and a donated one is used again.
	outputs, err := o.call(o.exec, batch, o.weights, o.spent)
	if err != nil {
		return 0, nil, err
	}
	o.spent = outputs[:len(o.weights)]
	return takeScalar(outputs[len(o.weights)]), o.spent, nil
}

func (o *hostOptimiser) step(batch examples, rate float64) (float64, error) {
	loss, gradients, err := o.gradients(batch)
	for i, g := range gradients {
		tensors.MustConstFlatData(g, func(gradient []float32) {
			tensors.MustMutableFlatData(o.weights[i], func(weights []float32) { o.moments[i].StepL2(weights, gradient, rate, o.l2[i]) })
		})
	}
	return loss, err
}

func (o *hostOptimiser) save(n Network) { o.copyTo(n) }
