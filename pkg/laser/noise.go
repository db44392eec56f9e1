package laser

import (
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// The normal distribution is cut into cells of equal probability.
const (
	cellBits  = 12
	cells     = 1 << cellBits
	tailCells = 4 // on each side; too wide for their middles to stand for them
)

var cellMiddles = sync.OnceValue(func() *[cells]float32 {
	var middles [cells]float32
	for i := range middles {
		middles[i] = float32(distuv.UnitNormal.Quantile((float64(i) + 0.5) / cells))
	}
	return &middles
})

// fillNormal draws standard normal values, five from each random word. Within 3.1σ
// they are rounded to the middle of their cell. The tails, which decide how often
// noise passes for a peak, are drawn exactly.
func fillNormal(values []float32, random *rand.Rand) {
	middles := cellMiddles()
	var word uint64
	left := 0
	for i := range values {
		if left == 0 {
			word, left = random.Uint64(), 64/cellBits
		}
		cell := word % cells
		word >>= cellBits
		left--
		values[i] = middles[cell]
		if cell-tailCells >= cells-2*tailCells {
			within := (float64(random.Uint32()) + 0.5) / (1 << 32)
			values[i] = float32(distuv.UnitNormal.Quantile((float64(cell) + within) / cells))
		}
	}
}
