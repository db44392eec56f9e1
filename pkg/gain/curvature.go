package gain

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/vector"
)

// A quadratic is the curvature of the negative log posterior in some terms, with the loss at its best.
type quadratic struct {
	curvature [][]float64
	means     []float64 // the weighted mean of the net gain's slope against each term
	total     float64   // the sum of the weights
}

// leading is the quadratic of the first n terms, with the rest held still.
func (q quadratic) leading(n int) quadratic {
	rows := make([][]float64, n)
	for k := range rows {
		rows[k] = q.curvature[k][:n]
	}
	return quadratic{rows, q.means[:n], q.total}
}

// A workspace lends its memory to one quadratic after another.
type workspace struct{ curvature, others []float64 }

func zeros(memory *[]float64, n int) []float64 {
	*memory = slices.Grow((*memory)[:0], n)[:n]
	clear(*memory)
	return *memory
}

// expand builds the quadratic of the working terms, which are in order.
func (r *regression) expand(w *workspace, working []int) quadratic {
	size := len(working)
	pixels, _ := slices.BinarySearch(working, len(r.pixels))
	order, weights := r.byWeight()
	// After the terms come two more directions: the profile's total, and the offset.
	total, offset := size, size+1
	lower := slices.Collect(slices.Chunk(zeros(&w.curvature, (size+2)*(size+2)), size+2))

	// For each shot, a row has the weighted slopes in the directions that are no pixel's.
	slopes := make([]float64, size+2-pixels)
	width := vector.Padded(len(slopes))
	rows := zeros(&w.others, len(order)*width)
	for at, i := range order {
		for k, term := range working[pixels:] {
			slopes[k] = -r.column(term)[i]
		}
		slopes[total-pixels], slopes[offset-pixels] = r.easing[i], 1
		unscale := 1 / r.scale[i]
		for k, slope := range slopes {
			if slope != 0 {
				rows[at*width+k] = weights[at/band] * unscale * slope
				floats.AddScaled(lower[pixels+k][pixels:][:k+1], rows[at*width+k]*unscale, slopes[:k+1])
			}
		}
	}

	// Patterns are binary, so shots of like weight are packed into words, and the products of pixels become bit counts.
	packed, starts, sum := make([][2]uint64, pixels*len(weights)), make([]int, len(order)), make([]float64, width)
	for k, pixel := range working[:pixels] {
		own := packed[k*len(weights):][:len(weights)]
		vector.SumRows(sum, rows, starts[:pack(own, starts, r.pixels[pixel], order, width)])
		for j, product := range sum[:len(slopes)] {
			lower[pixels+j][k] = product
		}
		overlaps(lower[k][:k+1], own, packed, weights)
	}

	// Each pixel adds to the total.
	if r.saturation != 0 {
		withTotal := lower[total]
		withTotal[offset] = lower[offset][total]
		for k, row := range lower[:pixels] {
			floats.Add(row[:k+1], withTotal[:k+1])
			floats.AddConst(withTotal[k]+withTotal[total], row[:k+1])
		}
		for k := pixels; k <= offset; k++ {
			floats.AddConst(withTotal[k], lower[k][:pixels])
		}
	}

	q := quadratic{lower, lower[offset], lower[offset][offset] + 1e-3/square(r.typical[r.mode])}.leading(size)
	floats.Scale(1/q.total, q.means)
	const rounding = 1e-8 // which must not make the matrix indefinite
	for k, row := range q.curvature {
		row[k] += rounding*row[k] + r.stiff[working[k]]
		vector.AddScaled(row[:k+1], -q.total*q.means[k], q.means[:k+1])
	}
	mirror(q.curvature)
	return q
}

// pack sets a bit for each of the ordered shots that pumped a pixel, lists where their rows start, and counts them.
func pack(words [][2]uint64, starts []int, pumped []uint8, order []int, width int) (count int) {
	for first := 0; first < len(order); first += 64 {
		word, start := uint64(0), first*width
		for _, i := range order[first:min(first+64, len(order))] { // without a branch, which random patterns would defeat
			on := pumped[i]
			word, starts[count] = 2*word+uint64(on), start
			count, start = count+int(on), start+width
		}
		words[first/band][first%band/64] = word
	}
	return count
}

// band is how many shots share one weight in a quadratic. Its slopes are exact all the same.
const band = 128

// overlaps finds the weight of the shots that a pixel shares with each of the first packed ones.
func overlaps(into []float64, own, packed [][2]uint64, weights []float64) {
	own = own[:len(weights)]
	for j := range into {
		other, sum := packed[j*len(weights):][:len(weights)], 0.0
		for b, weight := range weights {
			sum += weight * float64(bits.OnesCount64(own[b][0]&other[b][0])+bits.OnesCount64(own[b][1]&other[b][1]))
		}
		into[j] = sum
	}
}

// mirror copies the lower triangle into the upper, in strips that stay in the cache.
func mirror(a [][]float64) {
	const strip = 16
	for first := 0; first < len(a); first += strip {
		end := min(first+strip, len(a))
		for j, row := range a[:end] {
			for k := max(first, j+1); k < end; k++ {
				row[k] = a[k][j]
			}
		}
	}
}

// byWeight orders the shots that bear on the fit, and gives the mean weight of each band.
func (r *regression) byWeight() (order []int, weights []float64) {
	weight := func(i int) float64 { return r.weight[i] * square(r.scale[i]) }
	keys := make([]uint64, 0, len(r.shots)) // the weight above the shot, since plain integers sort fastest
	for i := range r.shots {
		if r.weight[i]*square(r.sigma[i]) > 1e-3 {
			keys = append(keys, uint64(^math.Float32bits(float32(weight(i))))<<32|uint64(i))
		}
	}
	slices.Sort(keys)
	order = make([]int, 0, len(keys))
	for keys := range slices.Chunk(keys, band) {
		sum := 0.0
		for _, key := range keys {
			i := int(uint32(key))
			order, sum = append(order, i), sum+weight(i)
		}
		weights = append(weights, sum/float64(len(keys)))
	}
	return order, weights
}
