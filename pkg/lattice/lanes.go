//go:build goexperiment.simd

package lattice

import (
	"simd"
)

// The compiler copies each function that uses vectors, and each type that holds them, for every width
// that a processor may have. It cannot copy a method alone, so the kernels of other types are functions.

// maxLanes is the length of the widest vector.
const maxLanes = 8

func laneCount() int { return simd.VectorBitSize() / 64 }

// complexes hold a complex number in each lane. Arithmetic works on the two parts
// apart, which keeps them in registers.
type complexes struct{ re, im simd.Float64s }

// cell holds the same where single lanes can be read and set.
type cell struct{ re, im [maxLanes]float64 }

func (c *cell) at(lane int) complex128 { return complex(c.re[lane], c.im[lane]) }

func (c *cell) set(lane int, z complex128) { c.re[lane], c.im[lane] = real(z), imag(z) }

// fill sets the lanes to values, and any spare ones to the last.
func (c *cell) fill(values []complex128) {
	for lane := range maxLanes {
		c.set(lane, values[min(lane, len(values)-1)])
	}
}

func get(c *cell) (re, im simd.Float64s) { return load(&c.re), load(&c.im) }

func put(c *cell, re, im simd.Float64s) {
	store(&c.re, re)
	store(&c.im, im)
}

func splat(x float64) simd.Float64s { return simd.BroadcastFloat64s(x) }

func load(from *[maxLanes]float64) simd.Float64s { return simd.LoadFloat64s(from[:]) }

func store(to *[maxLanes]float64, x simd.Float64s) { x.Store(to[:]) }

// binade returns 2ᵉ and e, for the e with 2ᵉ ≤ x < 2ᵉ⁺¹.
func binade(x simd.Float64s) (power, exponent simd.Float64s) {
	const fractionBits, bias = 52, 1023
	biased := x.ToBits().ShiftAllRight(fractionBits)
	offset := splat(1 << fractionBits) // whose last bit counts 1
	return biased.ShiftAllLeft(fractionBits).BitsToFloat64(),
		biased.Or(offset.ToBits()).BitsToFloat64().Sub(splat(1<<fractionBits + bias))
}

// mul is a·b.
func mul(ar, ai, br, bi simd.Float64s) (re, im simd.Float64s) {
	return ar.Mul(br).Sub(ai.Mul(bi)), ar.MulAdd(bi, ai.Mul(br))
}

// mulAdd is a·b + c.
func mulAdd(ar, ai, br, bi, cr, ci simd.Float64s) (re, im simd.Float64s) {
	return ar.MulAdd(br, cr).Sub(ai.Mul(bi)), ar.MulAdd(bi, ai.MulAdd(br, ci))
}

// addNorm is |a|² + c.
func addNorm(ar, ai, c simd.Float64s) simd.Float64s { return ar.MulAdd(ar, ai.MulAdd(ai, c)) }

// quotient is a/b, without the language's slow care for overflow.
func quotient(a, b complex128) complex128 {
	return times(a*complex(real(b), -imag(b)), 1/abs2(b))
}
