package nets

import (
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/adam"
)

// optimiser applies Adam to a stepper's weights, in the place where they lie.
type optimiser interface {
	// step moves the weights, and returns the batch's loss before that.
	step(batch examples, rate float64) (float64, error)
	// flush brings the moments that the optimiser was made with up to date.
	flush()
}

// onHost serves a backend that shares its memory. Adam is faster in our own vector loop than in a graph there.
type onHost struct {
	*stepper
	moments []adam.State[float32]
	l2      []float64 // of each block
	exec    *graph.Exec
	spent   []*tensors.Tensor // the last step's gradients
}

func newOnHost(s *stepper, moments []adam.State[float32], l2 []float64) (o *onHost, err error) {
	o = &onHost{stepper: s, moments: moments, l2: l2}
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
func (o *onHost) gradients(batch examples) (float64, []*tensors.Tensor, error) {
	// A finalised tensor would go to the garbage collector. A donated one is used again.
	outputs, err := o.call(o.exec, batch, o.weights, o.spent)
	if err != nil {
		return 0, nil, err
	}
	o.spent = outputs[:len(o.weights)]
	return takeScalar(outputs[len(o.weights)]), o.spent, nil
}

func (o *onHost) step(batch examples, rate float64) (float64, error) {
	loss, gradients, err := o.gradients(batch)
	for i, g := range gradients {
		tensors.MustConstFlatData(g, func(gradient []float32) {
			tensors.MustMutableFlatData(o.weights[i], func(weights []float32) { o.moments[i].StepL2(weights, gradient, rate, o.l2[i]) })
		})
	}
	return loss, err
}

func (*onHost) flush() {}

// onDevice serves a GPU. Weights and moments stay there, so that only a batch and its loss cross in a step.
type onDevice struct {
	*stepper
	moments        []adam.State[float32]
	means, squares []*tensors.Tensor
	steps          int
	exec           *graph.Exec
}

func newOnDevice(s *stepper, moments []adam.State[float32], l2 []float64) (o *onDevice, err error) {
	o = &onDevice{stepper: s, moments: moments, steps: moments[0].Steps}
	for i, w := range s.weights {
		m := &moments[i]
		if m.Steps == 0 {
			m.Mean, m.Square = make([]float32, w.Size()), make([]float32, w.Size())
		}
		o.means = append(o.means, tensors.FromFlatDataAndDimensions(m.Mean, w.Shape().Dimensions...))
		o.squares = append(o.squares, tensors.FromFlatDataAndDimensions(m.Square, w.Shape().Dimensions...))
	}
	// After the batch come the weights, the means and the squares, which are also the results, and then the corrections.
	o.exec, err = graph.NewExec(s.backend, func(args []*graph.Node) []*graph.Node {
		n := len(s.weights)
		loss, gradients := s.differentiate(args)
		held, stride, floor := slices.Clone(args[2:2+3*n]), args[2+3*n], args[3+3*n]
		for i, gradient := range gradients {
			b := adam.Block{Weights: held[i], Mean: held[n+i], Square: held[2*n+i]}.Step(gradient, stride, floor, l2[i])
			held[i], held[n+i], held[2*n+i] = b.Weights, b.Mean, b.Square
		}
		return append(held, loss)
	})
	return o, err
}

func (o *onDevice) step(batch examples, rate float64) (float64, error) {
	o.steps++
	stride, floor := adam.Corrections[float32](o.steps, rate)
	corrections := []*tensors.Tensor{tensors.FromScalar(stride), tensors.FromScalar(floor)}
	outputs, err := o.call(o.exec, batch, nil, slices.Concat(o.weights, o.means, o.squares, corrections))
	if err != nil {
		return 0, err
	}
	n := len(o.weights)
	o.weights, o.means, o.squares = outputs[:n], outputs[n:2*n], outputs[2*n:3*n]
	return takeScalar(outputs[3*n]), nil
}

func (o *onDevice) flush() {
	for i := range o.moments {
		o.moments[i].Steps = o.steps
		fetch(o.moments[i].Mean, o.means[i])
		fetch(o.moments[i].Square, o.squares[i])
	}
}
