//go:build goexperiment.simd && amd64

package spectra

import (
	"math"
	"math/bits"
	"simd/archsimd"
	"slices"
)

// The portable simd package can neither widen a float32 nor turn a mask into bits,
// so these use AVX2. Each ends by clearing the registers' upper halves, which would
// slow the scalar code that follows.

func hasVectors() bool { return archsimd.X86.AVX2() && archsimd.X86.FMA() }

// highestVectors also returns the sum of count − count, which is NaN unless all are finite.
func highestVectors(counts []float32) (top, zero float32, done int) {
	top = -math.MaxFloat32
	if !hasVectors() {
		return top, 0, 0
	}
	var zeros archsimd.Float32x8
	tops := archsimd.BroadcastFloat32x8(top)
	for ; done+16 <= len(counts); done += 16 {
		block := counts[done : done+16 : done+16]
		a, b := archsimd.LoadFloat32x8(block), archsimd.LoadFloat32x8(block[8:])
		tops, zeros = tops.Max(a.Max(b)), zeros.Add(a.Sub(a).Add(b.Sub(b)))
	}
	var lanes [16]float32
	tops.Store(lanes[:])
	zeros.Store(lanes[8:])
	archsimd.ClearAVXUpperBits()
	for i := range 8 {
		top, zero = max(top, lanes[i]), zero+lanes[8+i]
	}
	return top, zero, done
}

func widenVectors(y []float64, counts []float32, offset float64) (done int) {
	if !hasVectors() {
		return 0
	}
	offsets := archsimd.BroadcastFloat64x4(offset)
	for ; done+16 <= len(counts); done += 16 {
		from, to := counts[done:done+16:done+16], y[done:done+16:done+16]
		archsimd.LoadFloat32x4(from).ConvertToFloat64().Sub(offsets).Store(to)
		archsimd.LoadFloat32x4(from[4:]).ConvertToFloat64().Sub(offsets).Store(to[4:])
		archsimd.LoadFloat32x4(from[8:]).ConvertToFloat64().Sub(offsets).Store(to[8:])
		archsimd.LoadFloat32x4(from[12:]).ConvertToFloat64().Sub(offsets).Store(to[12:])
	}
	archsimd.ClearAVXUpperBits()
	return done
}

func thirdDifferenceVectors(out, s []float64, k int) (done int) {
	if !hasVectors() {
		return 0
	}
	three, n := archsimd.BroadcastFloat64x4(3), len(out)
	a, b, c, d := s[:n], s[k:][:n], s[2*k:][:n], s[3*k:][:n]
	for ; done+4 <= n; done += 4 {
		outer := archsimd.LoadFloat64x4(a[done : done+4 : done+4]).Sub(archsimd.LoadFloat64x4(d[done : done+4 : done+4]))
		inner := archsimd.LoadFloat64x4(c[done : done+4 : done+4]).Sub(archsimd.LoadFloat64x4(b[done : done+4 : done+4]))
		inner.MulAdd(three, outer).Store(out[done : done+4 : done+4])
	}
	archsimd.ClearAVXUpperBits()
	return done
}

func appendFromVectors(places []int, y []float64, level float64) (_ []int, done int) {
	if !hasVectors() {
		return places, 0
	}
	places = slices.Grow(places, len(y))
	n, room := len(places), places[:cap(places)]
	levels := archsimd.BroadcastFloat64x4(level)
	for ; done+64 <= len(y); done += 64 {
		var found uint64
		for j := done; j < done+64; j += 8 {
			block := y[j : j+8 : j+8]
			low := archsimd.LoadFloat64x4(block).GreaterEqual(levels).ToBits()
			high := archsimd.LoadFloat64x4(block[4:]).GreaterEqual(levels).ToBits()
			found = found>>8 | uint64(low|high<<4)<<56
		}
		for ; found != 0; found &= found - 1 {
			room[n] = done + bits.TrailingZeros64(found)
			n++
		}
	}
	archsimd.ClearAVXUpperBits()
	return room[:n], done
}
