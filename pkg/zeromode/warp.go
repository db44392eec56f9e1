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

// apply resamples an image bilinearly into dst. Beyond its edges, the edge pixels go on.
func (w Warp) apply(dst, image []float64, rng *rand.Rand) {
	if w.Strength == 0 {
		copy(dst, image)
		return
	}
	rows, cols := len(image)/w.Cols, w.Cols
	var across, down [3]float64 // the shift for each unit of x, for each unit of y, and at the centre
	for k := range across {
		across[k], down[k] = w.Strength*rng.NormFloat64(), w.Strength*rng.NormFloat64()
	}
	width, height := float64(cols), float64(rows)
	// Along a row of dst, the place in the image moves by these many pixels at a step.
	colStep, rowStep := 1+across[0], down[0]*height/width
	for row := range rows {
		x, y := 1/width-1, float64(2*row+1)/height-1 // of the row's first pixel
		fromCol := (across[0]*x + across[1]*y + across[2]) * width / 2
		fromRow := (down[0]*x+down[1]*y+down[2])*height/2 + float64(row)
		line := dst[row*cols:][:cols]
		for col := range line {
			left, right, u := between(fromCol, cols)
			top, bottom, v := between(fromRow, rows)
			upper := blend(image[top*cols+left], image[top*cols+right], u)
			lower := blend(image[bottom*cols+left], image[bottom*cols+right], u)
			line[col] = blend(upper, lower, v)
			fromCol += colStep
			fromRow += rowStep
		}
	}
}

// between returns the two pixels of a line that a place lies between, with the weight of the second.
func between(place float64, length int) (first, second int, weight float64) {
	first = int(place)
	switch {
	case place <= 0:
		return 0, 0, 0
	case first >= length-1:
		return length - 1, length - 1, 0
	}
	return first, first + 1, place - float64(first)
}

func blend(first, second, weight float64) float64 { return first + weight*(second-first) }
