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

func zeros[T any](memory *[]T, n int) []T {
	*memory = slices.Grow((*memory)[:0], n)[:n]
	clear(*memory)
	return *memory
}

// expand builds the quadratic of the working terms, which are in order. With xᵢ for the slopes of shot i's
// net gain against those terms, its curvature is Σ weightᵢ·(xᵢ − x̄)(xᵢ − x̄)ᵀ plus the prior's precisions.
func (r *regression) expand(working []int) quadratic {
	p := r.newProducts(working)
	p.addOthers(r)
	p.addPixels(r)
	p.addGrey(r)
	if r.saturation != 0 {
		p.foldTotalIntoPixels()
	}
	// The products with the offset are the weighted sums of the slopes, and its own is the sum of the weights.
	sums := p.lower[p.offset]
	total := sums[p.offset] + 1e-3/square(r.typical[r.mode])
	q := quadratic{curvature: p.lower, means: sums, total: total}.leading(len(working))
	floats.Scale(1/q.total, q.means)
	rounding := 1e-8 // which must not make the matrix indefinite
	if len(r.greyShots) > 0 {
		rounding = 1e-6 // in single precision
	}
	for k, row := range q.curvature {
		row[k] += rounding*row[k] + r.priorPrecision[working[k]]
		vector.AddScaled(row[:k+1], -q.total*q.means[k], q.means[:k+1])
	}
	mirror(q.curvature)
	return q
}

// products sums weightᵢ·xᵢ·xᵢᵀ over the shots. The directions of x are, in order, the working pixels, the
// other working terms, the profile's total, and an offset of the net gain. All but the pixels are the others.
type products struct {
	lower [][]float64 // the sums, in the lower triangle

	pixels, others []int // the working terms of each kind
	total, offset  int   // the places of the last two directions
	placeOf        []int // among the others, of each term after the pixels'; −1 if it is not working

	order   []int     // the binary shots that bear on the fit, by falling weight
	weights []float64 // the mean, over each band of those shots, of weight·dGainDPumped²

	// For each of those shots, a row of the given width has weight·dGainDPumped times the other slopes.
	rows  []float64
	width int
}

func (r *regression) newProducts(working []int) *products {
	pixels, _ := slices.BinarySearch(working, r.pixels)
	size := len(working) + 2
	p := &products{
		lower:  slices.Collect(slices.Chunk(zeros(&r.curvature, size*size), size)),
		pixels: working[:pixels],
		others: working[pixels:],
		total:  size - 2,
		offset: size - 1,
	}
	p.placeOf = slices.Repeat([]int{-1}, len(r.terms)-r.pixels)
	for k, term := range p.others {
		p.placeOf[term-r.pixels] = k
	}
	p.order, p.weights = r.byWeight()
	return p
}

// addOthers finds the products of the others with each other over the binary shots, and fills the rows.
func (p *products) addOthers(r *regression) {
	first := len(p.pixels)
	slopes := make([]float64, len(p.lower)-first)
	p.width = vector.Padded(len(slopes))
	p.rows = zeros(&r.others, len(p.order)*p.width)
	for at, i := range p.order {
		p.otherSlopes(slopes, r, i)
		perPumped := 1 / r.dGainDPumped[i]
		row := p.rows[at*p.width:]
		for k, slope := range slopes {
			if slope != 0 {
				row[k] = p.weights[at/band] * perPumped * slope
				floats.AddScaled(p.lower[first+k][first:][:k+1], row[k]*perPumped, slopes[:k+1])
			}
		}
	}
}

// otherSlopes fills in the slopes of one shot's net gain against the others.
func (p *products) otherSlopes(slopes []float64, r *regression, shot int) {
	clear(slopes)
	set := func(other int, slope float64) {
		if k := p.placeOf[other]; k >= 0 {
			slopes[k] = slope
		}
	}
	for _, rival := range r.inShot[shot] {
		set(int(rival.mode), -rival.height())
	}
	set(len(r.modes), -r.dLossDBleaching[shot])
	set(len(r.modes)+1, -r.dLossDSaturation[shot])
	slopes[p.total-len(p.pixels)] = r.dGainDTotal[shot]
	slopes[p.offset-len(p.pixels)] = 1
}

// addGrey adds all the products of the grey shots, as XᵀX for rows of √weightᵢ·xᵢ. It takes a batch at
// a time, which stays in the cache. Heights are counted in typical ones, to keep single precision in its range.
func (p *products) addGrey(r *regression) {
	const batch = 256
	shots, weights := r.thinned()
	if len(shots) == 0 {
		return
	}
	typical := r.typical[r.mode]
	units := slices.Repeat([]float64{1 / typical}, len(p.lower))
	for k := range p.others {
		units[len(p.pixels)+k] = 1
	}
	width := vector.Padded(len(p.lower))
	rows, gram := zeros(&r.greySlopes, batch*width), zeros(&r.gram, width*width)
	others := make([]float64, len(p.lower)-len(p.pixels))
	for first := 0; first < len(shots); first += batch {
		own := shots[first:min(first+batch, len(shots))]
		for at, i := range own {
			row, levels, root := rows[at*width:][:width], r.grey[i], math.Sqrt(weights[first+at])
			perLevel := float32(root * typical * r.dGainDPumped[i])
			for k, pixel := range p.pixels {
				row[k] = perLevel * levels[pixel]
			}
			p.otherSlopes(others, r, i)
			others[p.total-len(p.pixels)] *= typical
			others[p.offset-len(p.pixels)] *= typical
			for k, slope := range others {
				row[len(p.pixels)+k] = float32(root * slope)
			}
		}
		vector.Gram(gram, rows[:len(own)*width], len(p.lower), width)
		for k, row := range p.lower {
			for j, sum := range gram[k*width:][:k+1] {
				row[j] += units[k] * units[j] * float64(sum)
			}
		}
	}
}

// addPixels finds the products of each pixel over the binary shots. Those with the others are sums of rows.
// For those with other pixels, shots of like weight are packed into words, and the products become bit counts.
func (p *products) addPixels(r *regression) {
	if len(p.order) == 0 {
		return
	}
	places := make([]int, len(p.order))
	for at, i := range p.order {
		places[at] = r.place[i]
	}
	bands := len(p.weights)
	packed := make([][2]uint64, len(p.pixels)*bands)
	starts := make([]int, len(p.order))
	sum := make([]float64, p.width)
	for k, pixel := range p.pixels {
		own := packed[k*bands:][:bands]
		pumped := pack(own, starts, r.onOff[pixel], places, p.width)
		vector.SumRows(sum, p.rows, starts[:pumped])
		for j, row := range p.lower[len(p.pixels):] {
			row[k] = sum[j]
		}
		overlaps(p.lower[k][:k+1], own, packed, p.weights)
	}
}

// foldTotalIntoPixels adds the total's slope to each pixel's, since a pixel's gain is part of the total.
func (p *products) foldTotalIntoPixels() {
	withTotal := p.lower[p.total]
	withTotal[p.offset] = p.lower[p.offset][p.total]
	for k, row := range p.lower[:len(p.pixels)] {
		floats.Add(row[:k+1], withTotal[:k+1])
		floats.AddConst(withTotal[k]+withTotal[p.total], row[:k+1])
	}
	for k := len(p.pixels); k <= p.offset; k++ {
		floats.AddConst(withTotal[k], p.lower[k][:len(p.pixels)])
	}
}

// pack sets a bit for each of the ordered shots that pumped a pixel, lists where their rows start, and counts them.
func pack(words [][2]uint64, starts []int, pumped []uint8, order []int, width int) (count int) {
	for first := 0; first < len(order); first += 64 {
		word, start := uint64(0), first*width
		for _, i := range order[first:min(first+64, len(order))] { // without a branch, which random patterns would defeat
			on := pumped[i]
			word = 2*word + uint64(on)
			starts[count] = start
			count += int(on)
			start += width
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

// thinned lists the grey shots that count in the curvature, with their weights. Most dark
// shots weigh little, so one in every few stands for them all. The slopes are exact all the same.
func (r *regression) thinned() (shots []int, weights []float64) {
	const light = 0.5 // weight·sigma², which is 1.5 for a shot that shows the mode where it is expected
	carried := light / 2
	for _, i := range r.greyShots {
		variance := square(r.sigma[i])
		own := r.weight[i] * variance
		if own < light {
			carried += own
			if carried < light {
				continue
			}
			carried -= light
		}
		shots = append(shots, i)
		weights = append(weights, max(own, light)/variance)
	}
	return shots, weights
}

// byWeight orders the binary shots that bear on the fit, and gives the mean weight of each band.
func (r *regression) byWeight() (order []int, weights []float64) {
	weight := func(i int) float64 { return r.weight[i] * square(r.dGainDPumped[i]) }
	keys := make([]uint64, 0, len(r.binaryShots)) // the weight above the shot, since plain integers sort fastest
	for _, i := range r.binaryShots {
		if r.weight[i] > 0 {
			keys = append(keys, uint64(^math.Float32bits(float32(weight(i))))<<32|uint64(i))
		}
	}
	slices.Sort(keys)
	order = make([]int, 0, len(keys))
	for keys := range slices.Chunk(keys, band) {
		sum := 0.0
		for _, key := range keys {
			i := int(uint32(key))
			order = append(order, i)
			sum += weight(i)
		}
		weights = append(weights, sum/float64(len(keys)))
	}
	return order, weights
}
