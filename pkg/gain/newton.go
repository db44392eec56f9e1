package gain

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
)

// step moves the terms towards the most probable ones, and returns how many are in effect free.
func (r *regression) step() (freedom float64) {
	slopes := r.slopes()
	working := r.workingSet(slopes)
	q := r.expand(working)
	// The loss has no bound, so it follows the other terms in closed form.
	offset := floats.Sum(r.pull) / q.total
	residual, lowest := make([]float64, len(working)), make([]float64, len(working))
	for k, term := range working {
		residual[k], lowest[k] = slopes[term]-q.total*q.means[k]*offset, -r.terms[term]
	}
	lowest[len(working)-1] = math.Inf(-1)
	moves := q.minimise(residual, lowest)
	offset -= floats.Dot(q.means, moves)

	change := make([]float64, len(r.terms))
	for k, term := range working {
		change[term] = moves[k]
	}
	r.advance(change, offset)
	for k, term := range working {
		if r.terms[term] != 0 {
			freedom += 1 - r.stiff[term]/q.curvature[k][k]
		}
	}
	return freedom + 1
}

// slopes is the gradient of the log posterior.
func (r *regression) slopes() []float64 {
	scaled, negated := make([]float32, len(r.pull)), make([]float32, len(r.pull))
	for i, pull := range r.pull {
		scaled[i], negated[i] = float32(pull)*r.scale[i], float32(-pull)
	}
	slopes := make([]float64, len(r.terms))
	for term := range slopes {
		by := negated
		if term < len(r.pixels) {
			by = scaled
		}
		slopes[term] = float64(blas32.Implementation().Sdot(len(by), r.column(term), 1, by, 1)) - r.stiff[term]*(r.terms[term]-r.expected[term])
	}
	return slopes
}

// workingSet lists, in order, the terms that are off their bound or most want to leave it. Bleaching is the last.
func (r *regression) workingSet(slopes []float64) []int {
	var free, entering []int
	for term, value := range r.terms[:r.bleachingTerm()] {
		switch {
		case term == len(r.pixels)+r.mode:
		case value > 0 || slopes[term] > 0 && term >= len(r.pixels):
			free = append(free, term)
		case slopes[term] > 0:
			entering = append(entering, term)
		}
	}
	slices.SortStableFunc(entering, func(a, b int) int { return cmp.Compare(slopes[b], slopes[a]) })
	free = append(free, entering[:min(len(entering), 40+len(free))]...)
	slices.Sort(free)
	return append(free, r.bleachingTerm())
}

// advance takes as much of a step as raises the posterior. Offset is the change in the net gain of every shot.
func (r *regression) advance(change []float64, offset float64) {
	pumped, lost := r.combine(change)
	shift := func(i int) float64 { return float64(r.scale[i]*pumped[i]-lost[i]) + offset }
	cost := func(length float64) (sum float64) {
		for i, net := range r.net {
			value, _, _ := r.surprise(i, net+length*shift(i))
			sum += value
		}
		for term, value := range r.terms {
			sum += r.stiff[term] * square(value+length*change[term]-r.expected[term]) / 2
		}
		return sum
	}
	for before, length := cost(0), 1.0; length > 1e-3; length /= 2 {
		if cost(length) <= before {
			floats.AddScaled(r.terms, length, change)
			r.loss -= length * offset
			for i := range r.net {
				r.net[i] += length * shift(i)
				r.pumped[i] += float32(length) * pumped[i]
			}
			return
		}
	}
}

// A quadratic is the curvature of the negative log posterior in some terms, with the loss at its best.
type quadratic struct {
	curvature [][]float64
	means     []float64 // the weighted mean of the net gain's slope against each term
	total     float64   // the sum of the weights
}

// expand builds the quadratic of the working terms. Patterns are binary, so shots of
// like weight are packed into words, and the products of pixels become bit counts.
func (r *regression) expand(working []int) quadratic {
	pixels, _ := slices.BinarySearch(working, len(r.pixels))
	order, weights := r.byWeight()
	size := len(working)
	q := quadratic{curvature: slices.Collect(slices.Chunk(make([]float64, size*size), size)), means: make([]float64, size)}
	packed := make([][2]uint64, pixels*len(weights))
	for k, pixel := range working[:pixels] {
		own, column := packed[k*len(weights):][:len(weights)], r.pixels[pixel]
		for at, i := range order {
			own[at/band][at%band/64] |= uint64(int32(column[i])) << (at % 64)
		}
		for j := range k + 1 {
			q.curvature[k][j] = weighedOverlap(own, packed[j*len(weights):], weights)
		}
	}

	// products weighs a column by the same weights, and multiplies it with each working term's.
	scaled, negated := make([]float32, len(r.shots)), make([]float32, len(r.shots))
	products := func(into []float64, value func(i int) float64) (sum float64) {
		for at, i := range order {
			weighted := weights[at/band] / square(float64(r.scale[i])) * value(i)
			scaled[i], negated[i], sum = float32(weighted)*r.scale[i], float32(-weighted), sum+weighted
		}
		for k := range into {
			by := negated
			if k < pixels {
				by = scaled
			}
			into[k] = blas32.Implementation().Dsdot(len(by), r.column(working[k]), 1, by, 1) // centring cancels most digits
		}
		return sum
	}
	for k := pixels; k < size; k++ {
		column := r.column(working[k])
		products(q.curvature[k][:k+1], func(i int) float64 { return -float64(column[i]) })
	}
	q.total = products(q.means, func(int) float64 { return 1 }) + 1e-3/square(r.typical[r.mode])
	floats.Scale(1/q.total, q.means)

	const rounding = 1e-8 // of the weights, which must not make the matrix indefinite
	for k, row := range q.curvature {
		row[k] += rounding*row[k] + r.stiff[working[k]]
		for j := range k + 1 {
			row[j] -= q.total * q.means[k] * q.means[j]
			q.curvature[j][k] = row[j]
		}
	}
	return q
}

// band is how many shots share one weight in a quadratic. Its slopes are exact all the same.
const band = 128

func weighedOverlap(a, b [][2]uint64, weights []float64) (sum float64) {
	a, b = a[:len(weights)], b[:len(weights)]
	for w, weight := range weights {
		sum += weight * float64(bits.OnesCount64(a[w][0]&b[w][0])+bits.OnesCount64(a[w][1]&b[w][1]))
	}
	return sum
}

// byWeight orders the shots that bear on the fit, and gives the mean weight of each band.
func (r *regression) byWeight() (order []int, weights []float64) {
	weight := make([]float64, len(r.shots))
	for i := range weight {
		if weight[i] = r.weight[i] * square(float64(r.scale[i])); r.weight[i]*square(r.sigma[i]) > 1e-3 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(weight[j], weight[i]), i-j) })
	for shots := range slices.Chunk(order, band) {
		sum := 0.0
		for _, i := range shots {
			sum += weight[i]
		}
		weights = append(weights, sum/float64(len(shots)))
	}
	return order, weights
}
