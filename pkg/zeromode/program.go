package zeromode

import (
	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"

	"github.com/laseflow/laseflow/internal/backend"
)

type float interface{ float32 | float64 }

// array is an input of a graph.
type array[T float] struct {
	values *[]T
	shape  shapes.Shape
}

func newArray[T float](values *[]T, dimensions ...int) array[T] {
	return array[T]{values, shapes.Make(dtypes.FromGenericsType[T](), dimensions...)}
}

// A program is a GoMLX graph, with the backend that runs it.
type program[T float] struct {
	backend compute.Backend
	exec    *graph.Exec
}

func newProgram[T float](backendName string, build func(inputs []*graph.Node) []*graph.Node) (*program[T], error) {
	b, err := backend.Open(backendName)
	if err != nil {
		return nil, err
	}
	exec, err := graph.NewExec(b, build)
	if err != nil {
		b.Finalize()
		return nil, err
	}
	return &program[T]{b, exec}, nil
}

func (p *program[T]) close() {
	p.exec.Finalize()
	p.backend.Finalize()
}

// run returns the graph's outputs, flattened.
func (p *program[T]) run(inputs ...array[T]) ([][]T, error) {
	operands := make([]backend.Operand[T], len(inputs))
	for i, input := range inputs {
		operands[i] = backend.Operand[T]{Values: *input.values, Dimensions: input.shape.Dimensions}
	}
	return backend.Call(p.backend, p.exec, operands)
}

func widened(values []float32) []float64 {
	wide := make([]float64, len(values))
	for i, value := range values {
		wide[i] = float64(value)
	}
	return wide
}
