// Package zeromode classifies images with an array of nanolasers, after Tirabassi,
// Ji, Masoller and Yacomotti, "Binary image classification using collective optical
// modes of an array of nanolasers".
//
// An image I becomes the pump |M·I|, which is turned up until a mode lases. The
// answer is yes if that mode's frequency lies within δ of 0. Training finds the
// transform M, by a loss that GoMLX differentiates.
//
// Beyond the paper, a [Committee] tells many classes apart in one shot for each, and a
// [BandClassifier] in a single shot, by the band of frequencies in which the array lases.
package zeromode

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// Classifier is a lattice with the optics before and after it.
type Classifier struct {
	Lattice   lattice.Lattice
	Delta     float64    // δ, half the width of the detector's filter
	Transform *mat.Dense // M, [cavities, pixels]
}

// Pump is |M·image|.
func (c Classifier) Pump(image []float64) []float64 {
	pump := make([]float64, c.Transform.RawMatrix().Rows)
	for j := range pump {
		pump[j] = math.Abs(floats.Dot(c.Transform.RawRowView(j), image))
	}
	return pump
}

// Gaps returns the spectral gap of each image at its threshold. The answer is yes
// where that is positive.
func (c Classifier) Gaps(ctx context.Context, images [][]float64) ([]float64, error) {
	if err := c.check(images); err != nil {
		return nil, err
	}
	return readAll(ctx, len(images), func(i int) shot { return shot{chip: c.Lattice, pump: c.Pump(images[i])} }, c.gap)
}

func (c Classifier) gap(modes []complex128) float64 { return Gap(modes, c.Delta) }

// readAll returns what a detector reads from the modes of each shot at its threshold.
func readAll[T any](ctx context.Context, shots int, shoot func(i int) shot, read func(modes []complex128) T) ([]T, error) {
	readings := make([]T, shots)
	newSolver := func() *lattice.Solver { return new(lattice.Solver) }
	err := parallel.With(ctx, shots, newSolver, func(solver *lattice.Solver, i int) error {
		s := shoot(i)
		spectrum, err := solver.Threshold(ctx, s.chip, s.pump)
		if err != nil {
			return fmt.Errorf("image %d: %w", i, err)
		}
		readings[i] = read(spectrum.Modes)
		return nil
	})
	return readings, err
}

func (c Classifier) check(images [][]float64) error {
	if err := c.Lattice.Check(); err != nil {
		return err
	}
	cavities, pixels := c.Transform.Dims()
	if cavities != c.Lattice.Cavities() {
		return fmt.Errorf("the transform has %d rows: it needs one for each of the %d cavities", cavities, c.Lattice.Cavities())
	}
	return checkPixels(images, pixels)
}

func checkPixels(images [][]float64, pixels int) error {
	for i, image := range images {
		if len(image) != pixels {
			return fmt.Errorf("image %d has %d pixels, but the transform takes %d", i, len(image), pixels)
		}
	}
	return nil
}

// Gap is Eq. 6: the highest net gain among the modes with |Re ε| ≤ δ, less the
// highest among the others. It is −Inf where no mode is selected, as under a blank
// pump, and +Inf where all are. A tie, as under a uniform pump, is exactly 0, so
// that rounding never decides an answer.
func Gap(modes []complex128, delta float64) float64 {
	const tie = 1e-10 // relative to the spectrum's radius
	selected, others, radius := math.Inf(-1), math.Inf(-1), 0.0
	for _, e := range modes {
		if math.Abs(real(e)) <= delta {
			selected = max(selected, imag(e))
		} else {
			others = max(others, imag(e))
		}
		radius = max(radius, cmplx.Abs(e))
	}
	switch {
	case math.IsInf(selected, -1):
		return selected
	case math.Abs(selected-others) <= tie*radius:
		return 0
	}
	return selected - others
}

// Confusion counts answers: [label][answer], with 0 for no and 1 for yes.
type Confusion [2][2]int

// Score compares the answers that gaps give with the labels.
func Score(gaps []float64, labels []bool) Confusion {
	index := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	var c Confusion
	for i, gap := range gaps {
		c[index(labels[i])][index(gap > 0)]++
	}
	return c
}

// Accuracy is the share of right answers.
func (c Confusion) Accuracy() float64 {
	right := c[0][0] + c[1][1]
	return float64(right) / float64(right+c[0][1]+c[1][0])
}
