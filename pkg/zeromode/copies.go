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
	originals := newGallery(copyRadius(compared))
	for i, s := range sketchAll(compared) {
		if first := originals.find(compared[i], s); first >= 0 {
			copies[positions[i]] = first
			continue
		}
		originals.add(exhibit{sketch: s, image: compared[i], position: positions[i]})
	}
	return copies
}

// Unseen lists the positions of the images that are no copy of any test image.
func Unseen(images, test [][]float64) []int {
	tested := newGallery(copyRadius(images))
	for i, s := range sketchAll(test) {
		tested.add(exhibit{sketch: s, image: test[i], position: i})
	}
	var unseen []int
	for i, s := range sketchAll(images) {
		if tested.find(images[i], s) < 0 {
			unseen = append(unseen, i)
		}
	}
	return unseen
}

// A gallery finds the images that lie within a radius of another, both at unit length. It files them in
// a grid by their sketches, so that a search looks into only a cell and its neighbours.
type gallery struct {
	radius float64
	cells  map[cell][]exhibit
}

// A cell is as wide as two sketches can differ, along each of their first few coordinates.
type cell [4]int32

type exhibit struct {
	sketch   sketch
	image    []float64
	position int
}

func newGallery(radius float64) gallery { return gallery{radius, map[cell][]exhibit{}} }

// reach is how far apart the sketches of an image and its copy may lie. Their squared distance
// is that of the images times χ² with 8 degrees of freedom.
func (g gallery) reach() float64 {
	const largest = 50 // χ² exceeds it once in 2·10⁷
	return math.Sqrt(largest) * g.radius
}

func (g gallery) cellOf(s sketch) (c cell) {
	for k := range c {
		c[k] = int32(math.Floor(s[k] / g.reach()))
	}
	return c
}

func (g gallery) add(e exhibit) {
	c := g.cellOf(e.sketch)
	g.cells[c] = append(g.cells[c], e)
}

// find returns the lowest position of an image within the radius, or −1.
func (g gallery) find(image []float64, s sketch) int {
	const neighbours = 3 * 3 * 3 * 3
	centre, reach, first := g.cellOf(s), g.reach(), -1
	for neighbour := range int32(neighbours) {
		c := centre
		for k := range c { // the neighbour's digits in base 3 are its offsets
			c[k] += neighbour%3 - 1
			neighbour /= 3
		}
		exhibits := g.cells[c]
		for i := range exhibits {
			e := &exhibits[i]
			if first >= 0 && e.position > first || !s.isWithin(&e.sketch, reach) {
				continue
			}
			if floats.Distance(unitLength(nil, image), unitLength(nil, e.image), 2) <= g.radius {
				first = e.position
			}
		}
	}
	return first
}

// unitLength scales a copy of an image, in the memory of dst. A blank image stays blank.
func unitLength(dst, image []float64) []float64 {
	dst = append(dst[:0], image...)
	if length := lengthOf(image); length > 0 {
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

func (s *sketch) isWithin(other *sketch, reach float64) bool {
	squares := 0.0
	for k := range s {
		difference := s[k] - other[k]
		squares += difference * difference
	}
	return squares <= reach*reach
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
