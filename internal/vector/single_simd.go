//go:build goexperiment.simd

package vector

import "simd"

// addFourVectors is AddRows of four rows, for as many values as fill vectors, whose number it returns.
func addFourVectors(sum []float32, factors [4]float32, rows *[4][]float32) int {
	byA, byB := simd.BroadcastFloat32s(factors[0]), simd.BroadcastFloat32s(factors[1])
	byC, byD := simd.BroadcastFloat32s(factors[2]), simd.BroadcastFloat32s(factors[3])
	a, b, c, d := rows[0][:len(sum)], rows[1][:len(sum)], rows[2][:len(sum)], rows[3][:len(sum)]
	i, lanes := 0, byA.Len()
	for ; i+lanes <= len(sum); i += lanes {
		total := simd.LoadFloat32s(sum[i : i+lanes])
		total = total.Add(simd.LoadFloat32s(a[i : i+lanes]).Mul(byA))
		total = total.Add(simd.LoadFloat32s(b[i : i+lanes]).Mul(byB))
		total = total.Add(simd.LoadFloat32s(c[i : i+lanes]).Mul(byC))
		total = total.Add(simd.LoadFloat32s(d[i : i+lanes]).Mul(byD))
		total.Store(sum[i : i+lanes])
	}
	Leave()
	return i
}

// addVectorHalves is AddScaledHalves for as many words as fill vectors, whose number it returns.
func addVectorHalves(lower, upper []float32, factor float32, words []uint32) int {
	by, mask := simd.BroadcastFloat32s(factor), simd.BroadcastUint32s(0xffff)
	i, lanes := 0, by.Len()
	for ; i+lanes <= len(words); i += lanes {
		both := simd.LoadUint32s(words[i : i+lanes])
		low, high := lower[i:i+lanes], upper[i:i+lanes]
		both.And(mask).BitsToInt32().ConvertToFloat32().Mul(by).Add(simd.LoadFloat32s(low)).Store(low)
		both.ShiftAllRight(16).BitsToInt32().ConvertToFloat32().Mul(by).Add(simd.LoadFloat32s(high)).Store(high)
	}
	Leave()
	return i
}

type vectorPair struct{ left, right simd.Float32s }

// gramVectors is Gram, by tiles of four rows and two vectors, whose sums stay in registers. It reports that it has done the work.
func gramVectors(square, x []float32, rows, width int) bool {
	var zero simd.Float32s
	lanes := zero.Len()
	strip := make([]vectorPair, len(x)/width) // of x, from col on
	for col := 0; col < rows; col += 2 * lanes {
		for i := range strip {
			from := x[i*width+col:]
			strip[i].left, strip[i].right = simd.LoadFloat32s(from), simd.LoadFloat32s(from[lanes:])
		}
		for row := col; row < rows; row += 4 {
			a0, a1, b0, b1, c0, c1, d0, d1 := zero, zero, zero, zero, zero, zero, zero, zero
			for i := range strip {
				at := i*width + row
				left, right, four := strip[i].left, strip[i].right, x[at:at+4:at+4]
				by := simd.BroadcastFloat32s(four[0])
				a0, a1 = left.Mul(by).Add(a0), right.Mul(by).Add(a1)
				by = simd.BroadcastFloat32s(four[1])
				b0, b1 = left.Mul(by).Add(b0), right.Mul(by).Add(b1)
				by = simd.BroadcastFloat32s(four[2])
				c0, c1 = left.Mul(by).Add(c0), right.Mul(by).Add(c1)
				by = simd.BroadcastFloat32s(four[3])
				d0, d1 = left.Mul(by).Add(d0), right.Mul(by).Add(d1)
			}
			tile := square[row*width+col:]
			a0.Store(tile)
			a1.Store(tile[lanes:])
			b0.Store(tile[width:])
			b1.Store(tile[width+lanes:])
			c0.Store(tile[2*width:])
			c1.Store(tile[2*width+lanes:])
			d0.Store(tile[3*width:])
			d1.Store(tile[3*width+lanes:])
		}
	}
	Leave()
	return true
}
