package zeromode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// A background is what the training images share. Training works as if it had been dimmed until
// the images stand out from it as much as handwriting does, so a camera's bias or white paper does no harm.
type background struct {
	direction []float64 // the mean image at unit length, or 0 where the images cancel
	dimming   float64   // the factor on that direction, up to 1
	remainder float64   // the share of an image's root mean square that the dimming leaves
}

func (e Examples) background() background {
	const usual = 0.5 // contrast: the images' distance from their mean, over its length
	count := float64(len(e.Images))
	b := background{make([]float64, len(e.Images[0])), 1, 1}
	for _, image := range e.Images {
		floats.Add(b.direction, image)
	}
	length, variance := floats.Norm(b.direction, 2), 0.0
	if length == 0 {
		return b
	}
	mean := floats.ScaleTo(make([]float64, len(b.direction)), 1/count, b.direction)
	for _, image := range e.Images {
		distance := floats.Distance(image, mean, 2) / (length / count)
		variance += distance * distance / count
	}
	floats.Scale(1/length, b.direction)
	if contrast := math.Sqrt(variance); 0 < contrast && contrast < usual {
		b.dimming = contrast / usual
		b.remainder = math.Hypot(b.dimming, contrast) / math.Hypot(1, contrast)
	}
	return b
}

// shrink scales each row's component along the background, in place.
func (b background) shrink(rows []float64, factor float64) []float64 {
	for row := range slices.Chunk(rows, len(b.direction)) {
		floats.AddScaled(row, (factor-1)*floats.Dot(row, b.direction), b.direction)
	}
	return rows
}

// damping is what [background.damp] keeps of the background, after its dimming.
const damping = 0.2

// damp shrinks each row's component along the mean image, in place. All images share
// that direction, so the loss is far stiffer along it than any other. Adam works in
// coordinates where it is shrunk, much as if the images had been centred.
func (b background) damp(rows []float64) []float64 { return b.shrink(rows, damping*b.dimming) }

// undamp is the inverse of damp.
func (b background) undamp(rows []float64) []float64 { return b.shrink(rows, 1/(damping*b.dimming)) }

// FirstTransform returns the start of training on some examples: (1 + 0.5·normal)/20,
// which pumps the lattice almost evenly, after any dimming of their background.
func (e Examples) FirstTransform(cavities, seed int) *mat.Dense {
	b, rng := e.background(), stream(seed, startStream, 0)
	entries := make([]float64, cavities*len(b.direction))
	for i := range entries {
		entries[i] = (1 + 0.5*rng.NormFloat64()) / 20
	}
	return mat.NewDense(cavities, len(b.direction), b.shrink(entries, b.dimming))
}
