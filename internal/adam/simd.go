//go:build goexperiment.simd

package adam

import (
	"math"
	"simd"

	"github.com/laseflow/laseflow/internal/vector"
)

// applyVectors updates as many weights as fill whole vectors, and returns their number.
func applyVectors(u *update[float32]) int {
	var (
		zero                  simd.Float32s
		keepMean, addMean     = simd.BroadcastFloat32s(beta1), simd.BroadcastFloat32s(1 - beta1)
		keepSquare, addSquare = simd.BroadcastFloat32s(beta2), simd.BroadcastFloat32s(1 - beta2)
		small, smallSquare    = simd.BroadcastFloat32s(negligible), simd.BroadcastFloat32s(negligible * negligible)
		stride, floor, decay  = simd.BroadcastFloat32s(u.stride), simd.BroadcastFloat32s(u.floor), simd.BroadcastFloat32s(u.decay)

		magnitude = simd.BroadcastUint32s(math.MaxInt32) // all bits but the sign
	)
	// Equal lengths and capacities spare the loop all but one of its bounds checks.
	n := len(u.weights)
	weights, gradient, mean, square := u.weights[:n:n], u.gradient[:n:n], u.mean[:n:n], u.square[:n:n]
	i, lanes := 0, zero.Len()
	for ; i+lanes <= n; i += lanes {
		end := i + lanes
		w := simd.LoadFloat32s(weights[i:end:end])
		g := simd.LoadFloat32s(gradient[i:end:end]).Add(decay.Mul(w))
		g = zero.IfElse(g.ToBits().And(magnitude).BitsToFloat32().Less(small), g)
		m := keepMean.Mul(simd.LoadFloat32s(mean[i:end:end])).Add(addMean.Mul(g))
		m = zero.IfElse(m.ToBits().And(magnitude).BitsToFloat32().Less(small), m)
		v := keepSquare.Mul(simd.LoadFloat32s(square[i:end:end])).Add(addSquare.Mul(g).Mul(g))
		v = zero.IfElse(v.Less(smallSquare), v)
		m.Store(mean[i:end:end])
		v.Store(square[i:end:end])
		w.Sub(stride.Mul(m).Div(v.Sqrt().Add(floor))).Store(weights[i:end:end])
	}
	vector.Leave()
	return i
}
