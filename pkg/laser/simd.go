//go:build goexperiment.simd

package laser

import (
	"simd"

	"github.com/laseflow/laseflow/internal/vector"
)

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
	vector.Leave()
	return i
}
