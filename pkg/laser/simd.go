//go:build goexperiment.simd && amd64

package laser

import (
	"simd"
	"simd/archsimd"
)

// sumVectors is sumRows for as many columns as fill groups of four vectors, whose number it returns.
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
	leaveVectors()
	return i
}

// digitiseVectors is digitise for as many points as fill whole vectors, whose number it returns.
func digitiseVectors(light, noise []float32, c converter) int {
	var (
		zero           simd.Float32s
		bias, variance = simd.BroadcastFloat32s(c.bias), simd.BroadcastFloat32s(c.variance)
		ceiling, whole = simd.BroadcastFloat32s(c.ceiling), simd.BroadcastFloat32s(1 << 23) // from where a float32 has no fraction
	)
	i, lanes := 0, zero.Len()
	for ; i+lanes <= len(light); i += lanes {
		photons := simd.LoadFloat32s(light[i:])
		counts := bias.Add(photons).Add(simd.LoadFloat32s(noise[i:]).Mul(photons.Add(variance).Sqrt()))
		counts.Max(zero).Add(whole).Sub(whole).Min(ceiling).Store(light[i:])
	}
	leaveVectors()
	return i
}

// leaveVectors clears the registers' upper halves, which slow the scalar code that follows.
func leaveVectors() {
	if archsimd.X86.AVX() {
		archsimd.ClearAVXUpperBits()
	}
}
