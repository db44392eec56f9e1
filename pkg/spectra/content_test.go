package spectra

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestFramesAreSortedByAllOfTheirCounts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	frames := make([]frame, 300)
	for i := range frames {
		frames[i].counts = make([]float32, 60-i%2)
		for range 2 { // past a masked edge, and so sparse that many frames start alike
			frames[i].counts[10+random.IntN(49)] = float32(random.IntN(3) - 1)
		}
	}
	sorted := sortedByContent(frames)
	if len(sorted) != len(frames) || !slices.IsSortedFunc(sorted, func(a, b frame) int { return slices.Compare(a.counts, b.counts) }) {
		t.Error("they are out of order")
	}
}
