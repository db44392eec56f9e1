//go:build !goexperiment.simd

package emission

import "gonum.org/v1/gonum/cmplxs"

func laneCount() int { return len(lanes{}) }

func couple(turns []turn) {
	for i := range turns {
		turns[i].applyByLane()
	}
}

// amplify takes a step in each cavity alone, with the gain saturated as at the step's middle.
func amplify(groups []group) {
	for i := range groups {
		g := &groups[i]
		for k, gain := range &g.gain {
			re, im := g.re[k], g.im[k]
			now := re*re + im*im
			x := gain/(1+now) - g.loss[k]
			x = gain/(1+now*(1+x)) - g.loss[k]
			growth := (12 + x*(6+x)) / (12 - x*(6-x)) // exp x, to x⁵/720
			g.re[k], g.im[k] = growth*(g.cos[k]*re-g.sin[k]*im), growth*(g.cos[k]*im+g.sin[k]*re)
		}
	}
}

// multiply makes dst the product of two other matrices.
func multiply(dst, left, right *square) {
	dst.resize(left.n)
	clear(dst.values)
	for i := range left.n {
		for k, factor := range left.row(i) {
			cmplxs.AddScaled(dst.row(i), factor, right.row(k))
		}
	}
}
