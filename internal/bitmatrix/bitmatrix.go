// Package bitmatrix multiplies a matrix X of zeros and ones by real numbers, in about half of the time
// of a dense product. Four rows of the real factor have only 16 sums. Those are worked out once, and every
// row of X looks its own up: the method of Arlazarov, Dinic, Kronrod and Faradzev, Soviet Math. Dokl. 11,
// 1209 (1970).
//
// The real factor is taken a strip of columns at a time. The order of the additions is fixed, so a product
// has the same bits at any width of vector.
package bitmatrix

import "github.com/laseflow/laseflow/pkg/pattern"

// A word holds 32 columns of a row of X, four in the lower half of each of its bytes.
const (
	wordBytes   = 8
	wordColumns = 4 * wordBytes
)

// place is the bit of a word that holds column c.
func place(c int) uint { return uint(c)/4%wordBytes*8 + uint(c)%4 }

// A Matrix holds zeros and ones. The zero value is empty, and its memory is used again each time it is set.
type Matrix struct {
	rows, cols int
	words      []uint64 // X[r, c] is in words[c/32·rows + r]
}

func (x *Matrix) reset(rows, cols int) {
	x.rows, x.cols = rows, cols
	count := rows * ((cols + wordColumns - 1) / wordColumns)
	x.words = append(x.words[:0], make([]uint64, count)...)
}

// column gives each row's word that holds column c.
func (x *Matrix) column(c int) []uint64 { return x.words[c/wordColumns*x.rows:][:x.rows] }

// SetRows makes X the matrix of these rows, which are equally long and hold 0 and 1.
func (x *Matrix) SetRows(rows []pattern.Binary) {
	x.reset(len(rows), len(rows[0]))
	for r, row := range rows {
		for first := 0; first < len(row); first += wordColumns {
			var bits [wordColumns]uint8
			copy(bits[:], row[first:])
			var word uint64
			for t := range wordBytes {
				four := bits[4*t] | bits[4*t+1]<<1 | bits[4*t+2]<<2 | bits[4*t+3]<<3
				word |= uint64(four) << (8 * t)
			}
			x.column(first)[r] = word
		}
	}
}

// SetColumns makes X the matrix of these columns, and so the transpose of what SetRows would.
func (x *Matrix) SetColumns(columns []pattern.Binary) {
	x.reset(len(columns[0]), len(columns))
	for c, column := range columns {
		words, shift := x.column(c)[:len(column)], place(c)
		for r, bit := range column {
			words[r] |= uint64(bit) << shift
		}
	}
}

// multiplyPlainly is [Matrix.Multiply] by its definition.
func (x *Matrix) multiplyPlainly(product, strip []float32, centre float32) {
	clear(product)
	width := Width()
	for c := range x.cols {
		for r, word := range x.column(c) {
			entry := float32(word>>place(c)&1) - centre
			for i, value := range strip[c*width:][:width] {
				product[r*width+i] += entry * value
			}
		}
	}
}
