package zeromode

import (
	"math"
	"math/rand/v2"
)

// Warp is a small random shift, turn, stretch and shear of a picture, such as
// leaves its class as it was. The zero value leaves an image alone.
type Warp struct {
	Cols int // of the image
	// Strength is the standard deviation of each entry of the affine map, less the
	// identity, in coordinates that run from −1 to 1 across the image.
	Strength float64
}

// apply resamples an image bilinearly. Beyond its edges, the edge pixels go on.
func (w Warp) apply(image []float64, rng *rand.Rand) []float64 {
	if w.Strength == 0 {
		return image
	}
	rows := len(image) / w.Cols
	var across, down [3]float64
	for k := range across {
		across[k], down[k] = w.Strength*rng.NormFloat64(), w.Strength*rng.NormFloat64()
	}
	warped := make([]float64, len(image))
	for i := range warped {
		row, col := i/w.Cols, i%w.Cols
		x, y := float64(2*col+1)/float64(w.Cols)-1, float64(2*row+1)/float64(rows)-1
		left, right, u := between(col, across[0]*x+across[1]*y+across[2], w.Cols)
		top, bottom, v := between(row, down[0]*x+down[1]*y+down[2], rows)
		upper, lower := image[top*w.Cols:], image[bottom*w.Cols:]
		warped[i] = (1-v)*((1-u)*upper[left]+u*upper[right]) + v*((1-u)*lower[left]+u*lower[right])
	}
	return warped
}

// between moves a pixel by some half-lengths of its line, and returns the two pixels
// that it lands between, with the weight of the second.
func between(pixel int, shift float64, length int) (first, second int, weight float64) {
	whole, weight := math.Modf(min(max(float64(pixel)+shift*float64(length)/2, 0), float64(length-1)))
	return int(whole), min(int(whole)+1, length-1), weight
}
