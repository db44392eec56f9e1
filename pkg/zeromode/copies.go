package zeromode

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Copies gives, for each image, the position of the first one that is the same to a classifier, or nearly.
// That is blind to an image's scale, since the pump |M·I| is turned up until a mode lases.
type Copies []int

// nearShare is how far a copy may lie from its original, as a share of the usual distance between two images.
const nearShare = 0.05

// FindCopies compares the images at the positions that counts accepts. Each of the others stands alone.
// A copy is near its original itself, so a chain of small steps does not join different images.
func FindCopies(images [][]float64, counts func(position int) bool) Copies {
	copies := make(Copies, len(images))
	var positions []int
	var shapes [][]float64
	for i, image := range images {
		copies[i] = i
		if counts(i) {
			positions = append(positions, i)
			shapes = append(shapes, unitLength(image))
		}
	}
	if len(shapes) == 0 {
		return copies
	}
	const rounding = 1e-6 // of single precision
	radius := max(nearShare*usualDistance(shapes), rounding)
	sketches := sketchAll(shapes)
	var originals []int
	for i, shape := range shapes {
		first := slices.IndexFunc(originals, func(j int) bool {
			return sketches[i].mayBeWithin(&sketches[j], radius) && floats.Distance(shape, shapes[j], 2) <= radius
		})
		if first >= 0 {
			copies[positions[i]] = positions[originals[first]]
		} else {
			originals = append(originals, i)
		}
	}
	return copies
}

func unitLength(image []float64) []float64 {
	shape := make([]float64, len(image))
	if length := floats.Norm(image, 2); length > 0 {
		floats.ScaleTo(shape, 1/length, image)
	}
	return shape
}

// usualDistance is the root mean square over all pairs, which is √2 times that from the mean.
func usualDistance(shapes [][]float64) float64 {
	mean := make([]float64, len(shapes[0]))
	for _, shape := range shapes {
		floats.AddScaled(mean, 1/float64(len(shapes)), shape)
	}
	squares := 0.0
	for _, shape := range shapes {
		distance := floats.Distance(shape, mean, 2)
		squares += distance * distance
	}
	return math.Sqrt(2 * squares / float64(len(shapes)))
}

// A sketch is an image's products with fixed vectors of standard normal numbers. It spares most pairs a full comparison.
type sketch [8]float64

func sketchAll(shapes [][]float64) []sketch {
	random := rand.New(rand.NewPCG(1, 1))
	sketches := make([]sketch, len(shapes))
	weights := make([]float64, len(shapes[0]))
	for k := range len(sketch{}) {
		for pixel := range weights {
			weights[pixel] = random.NormFloat64()
		}
		for i, shape := range shapes {
			sketches[i][k] = floats.Dot(shape, weights)
		}
	}
	return sketches
}

// mayBeWithin uses that the squared distance of two sketches is that of their images times χ² with 8 degrees of freedom.
func (s *sketch) mayBeWithin(other *sketch, radius float64) bool {
	const largest = 50 // χ² exceeds it once in 2·10⁷
	squares := 0.0
	for k := 0; k < len(s); k += 4 {
		a, b, c, d := s[k]-other[k], s[k+1]-other[k+1], s[k+2]-other[k+2], s[k+3]-other[k+3]
		squares += a*a + b*b + c*c + d*d
		if squares > largest*radius*radius {
			return false
		}
	}
	return true
}

// Count is how many images repeat an earlier one.
func (c Copies) Count() int { return len(c) - len(c.originals()) }

func (c Copies) originals() []int {
	var originals []int
	for i, first := range c {
		if first == i {
			originals = append(originals, i)
		}
	}
	return originals
}

// Split applies a split to the different images, and sends each copy the way of its original,
// so that no image is both learnt and tested. It returns ascending positions.
func (c Copies) Split(classes []int, split func(classes []int) (training, test []int, err error)) (training, test []int, err error) {
	originals := c.originals()
	theirClasses := make([]int, len(originals))
	for i, at := range originals {
		theirClasses[i] = classes[at]
	}
	training, test, err = split(theirClasses)
	if err != nil && len(originals) < len(c) {
		err = fmt.Errorf("among the %d images that are no copy of an earlier one, %w", len(originals), err)
	}
	withCopies := func(chosen []int) (positions []int) {
		for i, first := range c {
			rank, _ := slices.BinarySearch(originals, first)
			if _, found := slices.BinarySearch(chosen, rank); found {
				positions = append(positions, i)
			}
		}
		return positions
	}
	return withCopies(training), withCopies(test), err
}
