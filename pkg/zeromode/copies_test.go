package zeromode

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestCopiesAreThoseThatComparingEveryPairFinds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var images [][]float64
	for i := range 600 {
		image := make([]float64, 12)
		if i >= 200 {
			floats.ScaleTo(image, 0.5+rng.Float64(), images[rng.IntN(i)])
			addNoise(image, 0.03*rng.Float64(), rng)
		} else {
			for j := range image {
				image[j] = rng.Float64()
			}
		}
		images = append(images, image)
	}
	radius := copyRadius(images)
	var want Copies
	var originals []int
	for i, image := range images {
		first := slices.IndexFunc(originals, func(at int) bool {
			return floats.Distance(unitLength(nil, image), unitLength(nil, images[at]), 2) <= radius
		})
		if first < 0 {
			first = len(originals)
			originals = append(originals, i)
		}
		want = append(want, originals[first])
	}
	got := FindCopies(images, func(int) bool { return true })
	if !slices.Equal(got, want) || got.Count() < 200 {
		t.Errorf("found %d copies, and comparing every pair finds %d", got.Count(), want.Count())
	}
}
