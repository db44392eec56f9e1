//go:build goexperiment.simd

package emission

import (
	"simd"

	"github.com/laseflow/laseflow/internal/vector"
)

// A strip is four vectors of neighbouring entries in a row. Its eight sums hide the latency of each other's additions.
type strip struct{ re0, re1, re2, re3, im0, im1, im2, im3 simd.Float64s }

// stripParts are a strip's real or imaginary parts, where single entries can be read and set.
type stripParts [4 * len(lanes{})]float64

// multiply makes dst the product of two other matrices, several times faster than gonum does.
// It takes a panel of the right one's columns at a time, which stays in the processor's first cache.
func multiply(dst, left, right *square) {
	n, width := left.n, 4*laneCount()
	dst.resize(n)
	panel := make([]strip, n)
	for first := 0; first < n; first += width {
		end := min(first+width, n)
		for k := range panel {
			pack(&panel[k], right.row(k)[first:end])
		}
		for i := range n {
			combine(dst.row(i)[first:end], left.row(i), panel)
		}
	}
}

func pack(s *strip, entries []complex128) {
	var re, im stripParts
	for j, entry := range entries {
		re[j], im[j] = real(entry), imag(entry)
	}
	count := s.re0.Len()
	s.re0, s.im0 = simd.LoadFloat64s(re[:]), simd.LoadFloat64s(im[:])
	s.re1, s.im1 = simd.LoadFloat64s(re[count:]), simd.LoadFloat64s(im[count:])
	s.re2, s.im2 = simd.LoadFloat64s(re[2*count:]), simd.LoadFloat64s(im[2*count:])
	s.re3, s.im3 = simd.LoadFloat64s(re[3*count:]), simd.LoadFloat64s(im[3*count:])
	vector.Leave()
}

// combine sets sum to Σₖ factors[k]·panel[k].
func combine(sum, factors []complex128, panel []strip) {
	var re, im stripParts
	var zero, re0, re1, re2, re3, im0, im1, im2, im3 simd.Float64s
	panel = panel[:len(factors)]
	for k, factor := range factors {
		x, y := simd.BroadcastFloat64s(real(factor)), simd.BroadcastFloat64s(imag(factor))
		minusY, s := zero.Sub(y), &panel[k]
		re0 = s.re0.MulAdd(x, s.im0.MulAdd(minusY, re0))
		im0 = s.re0.MulAdd(y, s.im0.MulAdd(x, im0))
		re1 = s.re1.MulAdd(x, s.im1.MulAdd(minusY, re1))
		im1 = s.re1.MulAdd(y, s.im1.MulAdd(x, im1))
		re2 = s.re2.MulAdd(x, s.im2.MulAdd(minusY, re2))
		im2 = s.re2.MulAdd(y, s.im2.MulAdd(x, im2))
		re3 = s.re3.MulAdd(x, s.im3.MulAdd(minusY, re3))
		im3 = s.re3.MulAdd(y, s.im3.MulAdd(x, im3))
	}
	count := zero.Len()
	re0.Store(re[:])
	im0.Store(im[:])
	re1.Store(re[count:])
	im1.Store(im[count:])
	re2.Store(re[2*count:])
	im2.Store(im[2*count:])
	re3.Store(re[3*count:])
	im3.Store(im[3*count:])
	vector.Leave()
	for j := range sum {
		sum[j] = complex(re[j], im[j])
	}
}
