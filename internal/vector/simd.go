//go:build goexperiment.simd

package vector

import (
	"simd"

	"github.com/laseflow/laseflow/internal/cpucheck"
)

func init() { cpucheck.Restore() } // simd has started, since this package imports it

// Bits is the width of the vectors that this process computes with. It is 0 where they are emulated, or not built in.
func Bits() int {
	if simd.Emulated() {
		return 0
	}
	return simd.VectorBitSize()
}

// sumVectors is SumRows for as many columns as fill groups of four vectors, whose number it returns.
func sumVectors(sum, table []float64, starts []int) int {
	var zero simd.Float64s
	i, lanes := 0, zero.Len()
	for ; i+4*lanes <= len(sum); i += 4 * lanes {
		a, b, c, d := zero, zero, zero, zero
		for _, start := range starts {
			row := table[start+i:][:4*lanes]
			a = a.Add(simd.LoadFloat64s(row))
			b = b.Add(simd.LoadFloat64s(row[lanes:]))
			c = c.Add(simd.LoadFloat64s(row[2*lanes:]))
			d = d.Add(simd.LoadFloat64s(row[3*lanes:]))
		}
		a.Store(sum[i:])
		b.Store(sum[i+lanes:])
		c.Store(sum[i+2*lanes:])
		d.Store(sum[i+3*lanes:])
	}
	Leave()
	return i
}

// addVectors is AddScaled for as many values as fill pairs of vectors, whose number it returns.
func addVectors(sum []float64, factor float64, x []float64) int {
	by := simd.BroadcastFloat64s(factor)
	i, lanes := 0, by.Len()
	for ; i+2*lanes <= len(sum); i += 2 * lanes {
		to, from := sum[i:][:2*lanes], x[i:][:2*lanes]
		simd.LoadFloat64s(from).Mul(by).Add(simd.LoadFloat64s(to)).Store(to)
		simd.LoadFloat64s(from[lanes:]).Mul(by).Add(simd.LoadFloat64s(to[lanes:])).Store(to[lanes:])
	}
	Leave()
	return i
}
