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
	var compared [][]float64
	for i, image := range images {
		copies[i] = i
		if counts(i) {
			positions = append(positions, i)
			compared = append(compared, image)
		}
	}
	if len(compared) == 0 {
		return copies
	}
	radius := copyRadius(compared)
	var originals gallery
	var originalPositions []int
	for i, s := range sketchAll(compared) {
		if first := originals.find(compared[i], &s, radius); first >= 0 {
			copies[positions[i]] = originalPositions[first]
			continue
		}
		originals.images = append(originals.images, compared[i])
		originals.sketches = append(originals.sketches, s)
		originalPositions = append(originalPositions, positions[i])
	}
	return copies
}

// Unseen lists the positions of the images that are no copy of any test image.
func Unseen(images, test [][]float64) []int {
	radius := copyRadius(images)
	tested := gallery{test, sketchAll(test)}
	var unseen []int
	for i, s := range sketchAll(images) {
		if tested.find(images[i], &s, radius) < 0 {
			unseen = append(unseen, i)
		}
	}
	return unseen
}

// A gallery is images with their sketches.
type gallery struct {
	images   [][]float64
	sketches []sketch
}

// find returns the position of the first image within a radius of the given one, both at unit length, or −1.
func (g gallery) find(image []float64, s *sketch, radius float64) int {
	for j := range g.sketches {
		if s.mayBeWithin(&g.sketches[j], radius) && floats.Distance(unitLength(nil, image), unitLength(nil, g.images[j]), 2) <= radius {
			return j
		}
	}
	return -1
}

// unitLength scales a copy of an image, in the memory of dst. A blank image stays blank.
func unitLength(dst, image []float64) []float64 {
	dst = append(dst[:0], image...)
	if length := floats.Norm(image, 2); length > 0 {
		floats.Scale(1/length, dst)
	}
	return dst
}

// copyRadius is how far a copy may lie from its original. The usual distance between two images
// is the root mean square over all pairs, which is √2 times that from the mean.
func copyRadius(images [][]float64) float64 {
	const rounding = 1e-6 // of single precision
	var shape []float64
	mean := make([]float64, len(images[0]))
	for _, image := range images {
		shape = unitLength(shape, image)
		floats.AddScaled(mean, 1/float64(len(images)), shape)
	}
	squares := 0.0
	for _, image := range images {
		shape = unitLength(shape, image)
		distance := floats.Distance(shape, mean, 2)
		squares += distance * distance
	}
	return max(nearShare*math.Sqrt(2*squares/float64(len(images))), rounding)
}

// A sketch is the products of an image at unit length with fixed vectors of standard normal numbers.
// It spares most pairs a full comparison.
type sketch [8]float64

func sketchAll(images [][]float64) []sketch {
	random := rand.New(rand.NewPCG(1, 1))
	var weights [len(sketch{})][]float64
	for k := range weights {
		for range images[0] {
			weights[k] = append(weights[k], random.NormFloat64())
		}
	}
	sketches := make([]sketch, len(images))
	var shape []float64
	for i, image := range images {
		shape = unitLength(shape, image)
		for k := range weights {
			sketches[i][k] = floats.Dot(shape, weights[k])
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
