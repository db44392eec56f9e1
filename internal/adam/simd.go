//go:build goexperiment.simd

package adam

import (
	"simd"

	_ "github.com/laseflow/laseflow/internal/cpucheck" // for processors without AVX2
)

// applyVectors updates as many weights as fill whole vectors, and returns their number.
func applyVectors(u *update[float32]) int {
	var (
		zero                  simd.Float32s
		keepMean, addMean     = simd.BroadcastFloat32s(beta1), simd.BroadcastFloat32s(1 - beta1)
		keepSquare, addSquare = simd.BroadcastFloat32s(beta2), simd.BroadcastFloat32s(1 - beta2)
		small, smallSquare    = simd.BroadcastFloat32s(negligible), simd.BroadcastFloat32s(negligible * negligible)
		stride, floor, decay  = simd.BroadcastFloat32s(u.stride), simd.BroadcastFloat32s(u.floor), simd.BroadcastFloat32s(u.decay)

		weights, gradient, mean, square = u.weights, u.gradient, u.mean, u.square
	)
	i, lanes := 0, zero.Len()
	for ; i+lanes <= len(weights); i += lanes {
		w := simd.LoadFloat32s(weights[i:])
		g := simd.LoadFloat32s(gradient[i:]).Add(decay.Mul(w))
		g = zero.IfElse(g.Abs().Less(small), g)
		m := keepMean.Mul(simd.LoadFloat32s(mean[i:])).Add(addMean.Mul(g))
		m = zero.IfElse(m.Abs().Less(small), m)
		v := keepSquare.Mul(simd.LoadFloat32s(square[i:])).Add(addSquare.Mul(g).Mul(g))
		v = zero.IfElse(v.Less(smallSquare), v)
		m.Store(mean[i:])
		v.Store(square[i:])
		w.Sub(stride.Mul(m).Div(v.Sqrt().Add(floor))).Store(weights[i:])
	}
	return i
}
