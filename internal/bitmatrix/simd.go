//go:build goexperiment.simd

package bitmatrix

import (
	"math/bits"
	"simd"
	"sync"

	"github.com/laseflow/laseflow/internal/vector"
)

// widest is the [Width] with vectors of 512 bits.
const widest = 64

// tables holds 16 sums of the strip's rows for each byte of a word: the sum for the value v of byte t is
// number 16t + v. At 256 bits they take 16 kB, which is half of a first-level cache. They are reached by
// pointers, into which the compiler folds a vector's offset, and any byte is an index in range.
type tables [256]*[widest]float32

// tableStarts holds 16t in each byte t.
const tableStarts = 0x7060504030201000

var pool = sync.Pool{New: func() any {
	sums, width := new(tables), Width()
	values := make([]float32, wordBytes*16*width+widest)
	for i := range wordBytes * 16 {
		sums[i] = (*[widest]float32)(values[i*width:])
	}
	return sums
}}

// Width is the number of columns in a strip, which fill four vectors.
func Width() int {
	var zero simd.Float32s
	return 4 * zero.Len()
}

// Multiply sets product to (X − centre)·strip. Both have rows of [Width] values, one after another.
func (x *Matrix) Multiply(product, strip []float32, centre float32) {
	clear(product)
	width := Width()
	sums := pool.Get().(*tables)
	defer pool.Put(sums)
	var rows [wordColumns * widest]float32
	for first := 0; first < x.cols; first += wordColumns {
		filled := copy(rows[:wordColumns*width], strip[first*width:x.cols*width])
		clear(rows[filled : wordColumns*width])
		tabulate(sums, &rows, centre)
		lookUp(product, sums, x.column(first))
	}
	vector.Leave()
}

// tabulate makes each sum from the one without its lowest bit.
func tabulate(sums *tables, rows *[wordColumns * widest]float32, centre float32) {
	dark := simd.BroadcastFloat32s(-centre)
	lanes := dark.Len()
	width := 4 * lanes
	for t := range wordBytes {
		table, four := sums[16*t:][:16], rows[t*4*width:][:4*width]
		for i := 0; i < width; i += lanes {
			all := simd.LoadFloat32s(four[i:]).Add(simd.LoadFloat32s(four[width+i:]))
			all = all.Add(simd.LoadFloat32s(four[2*width+i:])).Add(simd.LoadFloat32s(four[3*width+i:]))
			all.Mul(dark).Store(table[0][i:])
		}
		for code := 1; code < 16; code++ {
			sum, rest := table[code], table[code&(code-1)]
			row := four[bits.TrailingZeros(uint(code))*width:][:width]
			simd.LoadFloat32s(rest[:]).Add(simd.LoadFloat32s(row)).Store(sum[:])
			simd.LoadFloat32s(rest[lanes:]).Add(simd.LoadFloat32s(row[lanes:])).Store(sum[lanes:])
			simd.LoadFloat32s(rest[2*lanes:]).Add(simd.LoadFloat32s(row[2*lanes:])).Store(sum[2*lanes:])
			simd.LoadFloat32s(rest[3*lanes:]).Add(simd.LoadFloat32s(row[3*lanes:])).Store(sum[3*lanes:])
		}
	}
}

// lookUp adds to each row of product the eight sums that its word names, two at a time.
func lookUp(product []float32, sums *tables, words []uint64) {
	var zero simd.Float32s
	lanes := zero.Len()
	width := 4 * lanes
	for r, word := range words {
		row := product[r*width:][:width]
		a, b := simd.LoadFloat32s(row), simd.LoadFloat32s(row[lanes:])
		c, d := simd.LoadFloat32s(row[2*lanes:]), simd.LoadFloat32s(row[3*lanes:])
		word |= tableStarts
		for t := 0; t < wordBytes; t += 2 {
			low, high := sums[uint8(word)], sums[uint8(word>>8)]
			word >>= 16
			a = a.Add(simd.LoadFloat32s(low[:]).Add(simd.LoadFloat32s(high[:])))
			b = b.Add(simd.LoadFloat32s(low[lanes:]).Add(simd.LoadFloat32s(high[lanes:])))
			c = c.Add(simd.LoadFloat32s(low[2*lanes:]).Add(simd.LoadFloat32s(high[2*lanes:])))
			d = d.Add(simd.LoadFloat32s(low[3*lanes:]).Add(simd.LoadFloat32s(high[3*lanes:])))
		}
		a.Store(row)
		b.Store(row[lanes:])
		c.Store(row[2*lanes:])
		d.Store(row[3*lanes:])
	}
}
