package gain

import (
	"cmp"
	"math"
	"slices"
)

// Match pairs the modes of two tables of one laser, whose wavelengths may differ by a shift that all share.
// For each mode of the first it gives its place in the second, or −1. Tables of different lasers have no pairs.
func Match(first, second []float64, lineWidth float64) []int {
	// A line that lies just where it should scores 1. Those of another laser score about 0.4 by chance.
	const leastScore, farthest = 0.55, 40 // of the shorter table; line widths
	nearest := func(table []float64, nm float64) int {
		at := slices.MinFunc(table, func(a, b float64) int { return cmp.Compare(math.Abs(a-nm), math.Abs(b-nm)) })
		return slices.Index(table, at)
	}
	best, shift := math.Inf(-1), 0.0
	for step := -10 * farthest; step <= 10*farthest; step++ {
		tried := float64(step) / 10 * lineWidth
		score := -1e-3 * math.Abs(float64(step)) // so that of like shifts the least wins
		for _, nm := range first {
			score += math.Exp(-square((second[nearest(second, nm+tried)] - nm - tried) / (lineWidth / 2)))
		}
		if score > best {
			best, shift = score, tried
		}
	}
	places := slices.Repeat([]int{-1}, len(first))
	if best < leastScore*float64(min(len(first), len(second))) {
		return places
	}
	for m, nm := range first {
		n := nearest(second, nm+shift)
		if nearest(first, second[n]-shift) == m && math.Abs(second[n]-nm-shift) < lineWidth {
			places[m] = n
		}
	}
	return places
}
