package zeromode

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Copies gives, for each image, the position of the first one that is the same to a classifier.
// That is blind to an image's scale, since the pump |M·I| is turned up until a mode lases.
type Copies []int

// FindCopies compares the images at the positions that counts accepts. Each of the others stands alone.
func FindCopies(images [][]float64, counts func(position int) bool) Copies {
	copies, seen := make(Copies, len(images)), map[[sha256.Size]byte]int{}
	for i, image := range images {
		copies[i] = i
		if !counts(i) {
			continue
		}
		hash := shapeHash(image)
		if first, ok := seen[hash]; ok {
			copies[i] = first
		} else {
			seen[hash] = i
		}
	}
	return copies
}

// shapeHash identifies an image over its strongest pixel, to single precision.
func shapeHash(image []float64) [sha256.Size]byte {
	strongest := math.SmallestNonzeroFloat64
	for _, pixel := range image {
		strongest = max(strongest, math.Abs(pixel))
	}
	bits := make([]byte, 0, 4*len(image))
	for _, pixel := range image {
		relative := float32(pixel/strongest) + 0 // −0 + 0 is 0
		bits = binary.LittleEndian.AppendUint32(bits, math.Float32bits(relative))
	}
	return sha256.Sum256(bits)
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
