package zeromode

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Noise is how a real set-up departs from the design, in the order that the light
// meets it. The zero value is a perfect one.
type Noise struct {
	// Image is the standard deviation of the normal noise on each pixel, over the
	// image's root mean square.
	Image float64
	// Levels counts the modulator's evenly spaced levels, from dark to the pattern's
	// brightest cavity. Under 2 the modulator is continuous.
	Levels int
	// Pump multiplies each cavity's pump by its own max(0, 1 + Pump·normal), afresh for each shot.
	Pump float64
	// Chip is the disorder, which stays with a chip.
	Chip lattice.Spread
}

// shot is one showing of an image to a chip.
type shot struct {
	chip     lattice.Lattice
	image    []float64
	rounding []float64 // what the modulator adds to |M·image|
	flicker  []float64 // the factor on that sum
	pump     []float64 // as it reaches the cavities
}

// fabricate draws a chip of the given design.
func (n Noise) fabricate(design lattice.Lattice, rng *rand.Rand) lattice.Lattice {
	if n.Chip == (lattice.Spread{}) {
		return design
	}
	return design.Chip(n.Chip, rng)
}

// shoot draws the same random numbers at any strength of noise, so that a sweep
// compares like with like.
func (n Noise) shoot(c Classifier, chip lattice.Lattice, image []float64, rng *rand.Rand) shot {
	s := shot{chip: chip, image: slices.Clone(image)}
	addNoise(s.image, n.Image, rng)
	s.pump = c.Pump(s.image)
	s.rounding, s.flicker = make([]float64, len(s.pump)), make([]float64, len(s.pump))
	peak := slices.Max(s.pump)
	for j, ideal := range s.pump {
		if n.Levels > 1 && peak > 0 {
			level := peak / float64(n.Levels-1)
			s.pump[j] = level * math.Round(ideal/level)
		}
		s.rounding[j], s.flicker[j] = s.pump[j]-ideal, max(0, 1+n.Pump*rng.NormFloat64())
		s.pump[j] *= s.flicker[j]
	}
	return s
}

// addNoise adds normal noise to an image, in proportion to its root mean square.
func addNoise(image []float64, strength float64, rng *rand.Rand) {
	deviation := strength * lengthOf(image) / math.Sqrt(float64(len(image)))
	for j := range image {
		image[j] += deviation * rng.NormFloat64()
	}
}

// lengthOf is the Euclidean norm. It takes gonum's slow care for the range of a float64 only where that is needed.
func lengthOf(image []float64) float64 {
	square := floats.Dot(image, image)
	if 1e-200 < square && square < 1e200 {
		return math.Sqrt(square)
	}
	return floats.Norm(image, 2)
}

// Trial is a run of images through one imperfect set-up. Its seed and number choose
// the chip and the noise, and never those that training met.
type Trial struct {
	Noise
	Seed, Number int
}

// GapsIn is [Classifier.Gaps] in an imperfect set-up.
func (c Classifier) GapsIn(ctx context.Context, t Trial, images [][]float64) ([]float64, error) {
	return c.readIn(ctx, t, 0, images, c.gap)
}

// PumpsIn returns each image's pump as it would reach the cavities in a trial, with the noise that [Classifier.GapsIn] meets.
func (c Classifier) PumpsIn(t Trial, images [][]float64) [][]float64 {
	shoot := c.shooter(t, 0, images)
	pumps := make([][]float64, len(images))
	for i := range pumps {
		pumps[i] = shoot(i).pump
	}
	return pumps
}

func (c Classifier) readIn(ctx context.Context, t Trial, member int, images [][]float64, read func(modes []complex128) float64) ([]float64, error) {
	if err := c.check(images); err != nil {
		return nil, err
	}
	return readAll(ctx, len(images), c.shooter(t, member, images), read)
}

// shooter gives each member of a committee its own shots, on the trial's one chip.
func (c Classifier) shooter(t Trial, member int, images [][]float64) func(image int) shot {
	rng := stream(t.Seed, trialStream, t.Number)
	shotSeed := rng.Int()
	chip := t.fabricate(c.Lattice, rng)
	return func(i int) shot {
		return t.shoot(c, chip, images[i], stream(shotSeed, shotStream, member*len(images)+i))
	}
}
