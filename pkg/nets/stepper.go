package nets

import (
	"slices"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// examples pair a network's inputs with what its loss compares them to. Labels are held as binary pumps are.
type examples struct{ inputs, wanted []pattern.Pump }

// lossFunc is the mean loss of a batch, given the trained network's logits.
type lossFunc func(inputs, wanted, logits *graph.Node) *graph.Node

// stepper computes losses and gradients on a backend, which holds the weights between steps.
type stepper struct {
	backend compute.Backend
	centre  float32                       // is taken from every input
	weights []*tensors.Tensor             // in the order of Network.blocks
	batches map[batchSlot]*tensors.Tensor // are used again
	lossOf  lossFunc
	loss    *graph.Exec
}

// batchSlot tells apart the tensors that carry batches.
type batchSlot struct {
	argument, rows int
	grey           bool
}

func newStepper(b compute.Backend, n Network, centre float32, loss lossFunc) (s *stepper, err error) {
	s = &stepper{backend: b, centre: centre, batches: map[batchSlot]*tensors.Tensor{}, lossOf: loss}
	for _, layer := range n {
		for _, dims := range [][2]int{{layer.outputs(), layer.inputs()}, {1, layer.outputs()}} {
			weights, err := s.matrix(dims[0], dims[1])
			if err != nil {
				return nil, err
			}
			s.weights = append(s.weights, weights)
		}
	}
	for i, block := range n.blocks() {
		tensors.MustMutableFlatData(s.weights[i], func(flat []float32) { copy(flat, block) })
	}
	s.loss, err = graph.NewExec(b, func(args []*graph.Node) *graph.Node {
		inputs, wanted := s.batchOf(args)
		return loss(inputs, wanted, forward(inputs, args[2:]).logits())
	})
	return s, err
}

// differentiate returns a batch's loss, and its gradient by each block of the weights in p.
func (s *stepper) differentiate(inputs, wanted *graph.Node, p pass) (loss *graph.Node, gradients []*graph.Node) {
	loss = s.lossOf(inputs, wanted, p.logits())
	return loss, p.gradients(loss)
}

// gradients differentiates loss by each kernel and bias. GoMLX differentiates it
// by the layers' sums. The last link of the chain is written out, because GoMLX's
// own transposes both factors where one is enough.
func (p pass) gradients(loss *graph.Node) []*graph.Node {
	var gradients []*graph.Node
	for l, slope := range autodiff.Gradient(loss, p.sums...) {
		kernel := slope // where the layer's product was given, and stands for its kernel
		if p.inputs[l] != nil {
			kernel = backend.Product(graph.Transpose(slope, 0, 1), p.inputs[l], 0)
		}
		gradients = append(gradients, kernel, backend.SumRows(slope))
	}
	return gradients
}

func (s *stepper) matrix(rows, cols int) (*tensors.Tensor, error) {
	return tensors.FromShapeForBackend(s.backend, 0, shapes.Make(dtypes.Float32, rows, cols))
}

// load copies rows into the tensor for one of a graph's arguments. Binary rows travel as bytes.
func (s *stepper) load(argument int, rows []pattern.Pump) (t *tensors.Tensor, err error) {
	slot := batchSlot{argument, len(rows), slices.ContainsFunc(rows, pattern.Pump.IsGrey)}
	t = s.batches[slot]
	if t == nil {
		shape := shapes.Make(dtypes.Uint8, len(rows), rows[0].Len())
		if slot.grey {
			shape.DType = dtypes.Float32
		}
		t, err = tensors.FromShapeForBackend(s.backend, 0, shape)
		if err != nil {
			return nil, err
		}
		s.batches[slot] = t
	}
	if slot.grey {
		return t, tensors.MutableFlatData(t, func(flat []float32) { flatten(flat, rows) })
	}
	return t, tensors.MutableFlatData(t, func(flat []uint8) {
		for r, row := range rows {
			bits, _ := row.Binary() // none is grey
			copy(flat[r*len(bits):], bits)
		}
	})
}

// batchOf turns the first two arguments of a graph into numbers, and centres the inputs.
func (s *stepper) batchOf(args []*graph.Node) (inputs, wanted *graph.Node) {
	inputs = graph.AddScalar(graph.ConvertDType(args[0], dtypes.Float32), -s.centre)
	return inputs, graph.ConvertDType(args[1], dtypes.Float32)
}

// call runs exec on a batch, the lent tensors and the donated ones, whose memory the backend then reuses.
func (s *stepper) call(exec *graph.Exec, batch examples, lent, donated []*tensors.Tensor) ([]*tensors.Tensor, error) {
	var args []any
	for argument, rows := range [][]pattern.Pump{batch.inputs, batch.wanted} {
		t, err := s.load(argument, rows)
		if err != nil {
			return nil, err
		}
		args = append(args, t)
	}
	for _, t := range lent {
		args = append(args, t)
	}
	for _, t := range donated {
		buffer, err := graph.DonateTensorBuffer(t, s.backend, 0)
		if err != nil {
			return nil, err
		}
		args = append(args, buffer)
	}
	return exec.Call(args...)
}

// meanLoss is the loss over a whole set, which leaves the weights as they are.
func (s *stepper) meanLoss(set examples) (float64, error) {
	sum, count := 0.0, len(set.inputs)
	for first := 0; first < count; first += paperBatch {
		end := min(first+paperBatch, count)
		outputs, err := s.call(s.loss, examples{set.inputs[first:end], set.wanted[first:end]}, s.weights, nil)
		if err != nil {
			return 0, err
		}
		sum += float64(end-first) * takeScalar(outputs[0])
	}
	return sum / float64(count), nil
}

func takeScalar(t *tensors.Tensor) float64 {
	defer t.MustFinalizeAll()
	return float64(tensors.ToScalar[float32](t))
}

// copyTo fills n with the current weights.
func (s *stepper) copyTo(n Network) error {
	for i, block := range n.blocks() {
		if err := s.fetch(block, s.weights[i]); err != nil {
			return err
		}
	}
	return nil
}

// fetch copies straight from the backend's memory, where the tensor would first make a copy of its own.
func (s *stepper) fetch(into []float32, t *tensors.Tensor) error {
	buffer, err := t.Buffer(s.backend, 0)
	if err != nil {
		return err
	}
	return buffer.ToFlatData(into)
}
