package nets

import (
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/adam"
)

// optimiser applies Adam to a stepper's weights, on the host. A backend that does not share
// its memory, such as a GPU, sends the gradients and fetches the weights at each step.
type optimiser struct {
	*stepper
	moments []adam.State[float32] // of each block
	l2      []float64             // the weight of each block's Σw²
	exec    *graph.Exec
	spent   []*tensors.Tensor // the last step's gradients
}

func newOptimiser(s *stepper, moments []adam.State[float32], l2 []float64) (o *optimiser, err error) {
	o = &optimiser{stepper: s, moments: moments, l2: l2}
	for _, w := range s.weights {
		o.spent = append(o.spent, tensors.FromShape(w.Shape()))
	}
	o.exec, err = graph.NewExec(s.backend, func(args []*graph.Node) []*graph.Node {
		loss, gradients := s.differentiate(args)
		return append(gradients, loss)
	})
	return o, err
}

// gradients returns a batch's loss and its gradient by each block, which lasts until the next call.
func (o *optimiser) gradients(batch examples) (float64, []*tensors.Tensor, error) {
	// On the host a finalised tensor would go to the garbage collector, and a donated one is used again.
	// A backend with its own memory has nothing to gain by that.
	if !o.backend.HasSharedBuffers() {
		for _, gradient := range o.spent {
			gradient.MustFinalizeAll()
		}
		o.spent = nil
	}
	outputs, err := o.call(o.exec, batch, o.weights, o.spent)
	if err != nil {
		return 0, nil, err
	}
	o.spent = outputs[:len(o.weights)]
	return takeScalar(outputs[len(o.weights)]), o.spent, nil
}

// step moves the weights, and returns the batch's loss before that.
func (o *optimiser) step(batch examples, rate float64) (float64, error) {
	loss, gradients, err := o.gradients(batch)
	for i, g := range gradients {
		tensors.MustConstFlatData(g, func(gradient []float32) {
			tensors.MustMutableFlatData(o.weights[i], func(weights []float32) { o.moments[i].StepL2(weights, gradient, rate, o.l2[i]) })
		})
	}
	return loss, err
}
