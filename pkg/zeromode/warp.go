package zeromode

import "math/rand/v2"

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
	xs := make([]float64, w.Cols)
	for col := range xs {
		xs[col] = float64(2*col+1)/float64(w.Cols) - 1
	}
	for row := range rows {
		y := float64(2*row+1)/float64(rows) - 1
		for col, x := range xs {
			left, right, u := between(col, across[0]*x+across[1]*y+across[2], w.Cols)
			top, bottom, v := between(row, down[0]*x+down[1]*y+down[2], rows)
			upper, lower := image[top*w.Cols:], image[bottom*w.Cols:]
			warped[row*w.Cols+col] = (1-v)*((1-u)*upper[left]+u*upper[right]) + v*((1-u)*lower[left]+u*lower[right])
		}
	}
	return warped
}

// between moves a pixel by some half-lengths of its line, and returns the two pixels
// that it lands between, with the weight of the second.
func between(pixel int, shift float64, length int) (first, second int, weight float64) {
	place := float64(pixel) + shift*float64(length)/2
	switch {
	case place <= 0:
		return 0, 0, 0
	case place >= float64(length-1):
		return length - 1, length - 1, 0
	}
	return int(place), int(place) + 1, place - float64(int(place))
}
