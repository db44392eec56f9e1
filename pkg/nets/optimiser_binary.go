package nets

import (
	"context"
	"errors"
	"sync"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/adam"
	"github.com/laseflow/laseflow/internal/bitmatrix"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// binaryOptimiser is a hostOptimiser for inputs of 0 and 1. Nine tenths of an SN's arithmetic are two products with
// the batch X: the first layer's X·Kernelᵀ, and that kernel's gradient Xᵀ·slope. Package bitmatrix does those.
// GoMLX takes the first product as an input, and differentiates the loss by it and by all other weights.
type binaryOptimiser struct {
	*hostOptimiser
	pixels, units     int
	strips            []kernelStrip
	product           *tensors.Tensor // [shots, units]
	batch, transposed bitmatrix.Matrix
	spare             sync.Pool // of room for a strip's gradient
}

// kernelStrip is the part of the first kernel that feeds some neighbouring units, transposed to
// [pixels, bitmatrix.Width]. The columns of the last strip that have no unit stay zero.
type kernelStrip struct {
	first, units int
	weights      []float32
	moments      adam.State[float32]
	sums         []float32 // [shots, Width]: its part of the product, and then of the slope
}

func newBinaryOptimiser(s *stepper, moments []adam.State[float32], l2 []float64, shots int) (*binaryOptimiser, error) {
	o := &binaryOptimiser{units: s.weights[0].Shape().Dim(0), pixels: s.weights[0].Shape().Dim(1)}
	product, err := s.matrix(shots, o.units)
	if err != nil {
		return nil, err
	}
	o.product = product
	operands := append([]*tensors.Tensor{product}, s.weights[1:]...)
	o.hostOptimiser, err = newHostOptimiser(s, moments, l2, operands, func(_ *graph.Node, operands []*graph.Node) pass {
		return forwardFrom(nil, operands[0], operands[1:])
	})
	if err != nil {
		return nil, err
	}

	width := bitmatrix.Width()
	block := func() []float32 { return make([]float32, o.pixels*width) }
	o.spare.New = func() any { return new(block()) }
	moments[0].Prepare(o.units * o.pixels)
	for first := 0; first < o.units; first += width {
		o.strips = append(o.strips, kernelStrip{
			first: first, units: min(width, o.units-first), weights: block(), sums: make([]float32, shots*width),
			moments: adam.State[float32]{Steps: moments[0].Steps, Mean: block(), Square: block()},
		})
	}
	return o, o.pairRows(func(row, column []float32) {
		for pixel, value := range row {
			column[pixel*width] = value
		}
	})
}

// pairRows hands over each unit's row of the stepper's kernel and of its moments, with the same unit's
// column in its strip, whose values stand bitmatrix.Width apart.
func (o *binaryOptimiser) pairRows(move func(row, column []float32)) (err error) {
	tensors.MustMutableFlatData(o.weights[0], func(kernel []float32) {
		err = parallel.For(context.Background(), len(o.strips), func(i int) error {
			strip := &o.strips[i]
			for unit := range strip.units {
				from := (strip.first + unit) * o.pixels
				to := from + o.pixels
				move(kernel[from:to], strip.weights[unit:])
				move(o.moments[0].Mean[from:to], strip.moments.Mean[unit:])
				move(o.moments[0].Square[from:to], strip.moments.Square[unit:])
			}
			return nil
		})
	})
	return err
}

func (o *binaryOptimiser) step(batch examples, rate float64) (float64, error) {
	bits, err := pattern.Binaries(batch.inputs)
	if err != nil {
		return 0, err
	}
	var transposing sync.WaitGroup
	transposing.Go(func() { o.transposed.SetColumns(bits) })
	o.batch.SetRows(bits)
	transposing.Wait()
	tensors.MustMutableFlatData(o.product, func(product []float32) { err = o.multiply(product) })
	if err != nil {
		return 0, err
	}
	loss, gradients, err := o.gradients(batch)
	if err != nil {
		return 0, err
	}
	for block := 1; block < len(gradients); block++ {
		o.move(block, gradients[block], rate)
	}
	tensors.MustConstFlatData(gradients[0], func(slope []float32) { err = o.moveStrips(slope, rate) })
	return loss, err
}

// multiply fills product with (X − centre)·Kernelᵀ.
func (o *binaryOptimiser) multiply(product []float32) error {
	width := bitmatrix.Width()
	return parallel.For(context.Background(), len(o.strips), func(i int) error {
		strip := &o.strips[i]
		o.batch.Multiply(strip.sums, strip.weights, o.centre)
		for shot := range len(product) / o.units {
			copy(product[shot*o.units+strip.first:], strip.sums[shot*width:][:strip.units])
		}
		return nil
	})
}

// moveStrips takes the loss's slope by the product. Adam uses each strip's gradient while it is still in the cache.
func (o *binaryOptimiser) moveStrips(slope []float32, rate float64) error {
	width := bitmatrix.Width()
	return parallel.For(context.Background(), len(o.strips), func(i int) error {
		strip := &o.strips[i]
		for shot := range len(slope) / o.units {
			copy(strip.sums[shot*width:][:strip.units], slope[shot*o.units+strip.first:])
		}
		gradient := o.spare.Get().(*[]float32)
		defer o.spare.Put(gradient)
		o.transposed.Multiply(*gradient, strip.sums, o.centre)
		strip.moments.StepL2(strip.weights, *gradient, rate, o.l2[0])
		return nil
	})
}

func (o *binaryOptimiser) save(n Network) error {
	width := bitmatrix.Width()
	o.moments[0].Steps = o.strips[0].moments.Steps
	err := o.pairRows(func(row, column []float32) {
		for pixel := range row {
			row[pixel] = column[pixel*width]
		}
	})
	return errors.Join(err, o.hostOptimiser.save(n))
}
