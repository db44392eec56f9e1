package laser

import (
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"
)

// The normal distribution is cut into cells of equal probability.
const (
	cellBits  = 12
	cells     = 1 << cellBits
	perWord   = 64 / cellBits
	tailCells = 2 // on each side; too wide for their middles to stand for them
)

// cellMiddles is NaN for the tails.
var cellMiddles = sync.OnceValue(func() *[cells]float32 {
	var middles [cells]float32
	for i := range middles {
		middles[i] = float32(distuv.UnitNormal.Quantile((float64(i) + 0.5) / cells))
		if i < tailCells || i >= cells-tailCells {
			middles[i] = float32(math.NaN())
		}
	}
	return &middles
})

// fillNormal draws standard normal values, five from each random word. Within 3.3σ
// they are rounded to the middle of their cell. The tails, which decide how often
// noise passes for a peak, are drawn exactly.
func fillNormal(values []float32, source *rand.PCG) {
	middles := cellMiddles()
	for len(values) >= perWord {
		word := source.Uint64()
		a, b, c := middles[word%cells], middles[word>>cellBits%cells], middles[word>>(2*cellBits)%cells]
		d, e := middles[word>>(3*cellBits)%cells], middles[word>>(4*cellBits)%cells]
		values[0], values[1], values[2], values[3], values[4] = a, b, c, d, e
		if math.IsNaN(float64(a + b + c + d + e)) {
			fillCarefully(values[:perWord], word, source)
		}
		values = values[perWord:]
	}
	fillCarefully(values, source.Uint64(), source)
}

// fillCarefully gives each value the cell that its part of word names, be that in a tail.
func fillCarefully(values []float32, word uint64, source *rand.PCG) {
	for i := range values {
		cell := word >> (i * cellBits) % cells
		if values[i] = cellMiddles()[cell]; math.IsNaN(float64(values[i])) {
			within := (float64(source.Uint64()>>32) + 0.5) / (1 << 32)
			values[i] = float32(distuv.UnitNormal.Quantile((float64(cell) + within) / cells))
		}
	}
}
