package gain

import "slices"

// A binary is a matrix of 0 and 1. A byte holds eight columns of a row, so a product
// takes one look-up for each of them, in a table of the 256 sums that they can pick.
type binary struct {
	rows   int
	groups [][]uint8 // [columns/8, rows]
}

func newBinary(rows [][]uint8) binary {
	b := binary{len(rows), matrix[uint8]((len(rows[0])+7)/8, len(rows))}
	for i, row := range rows {
		for j, on := range row {
			b.groups[j/8][i] |= on << (j % 8)
		}
	}
	return b
}

// times returns the product with a vector.
func (b binary) times(x []float64) []float64 {
	product := make([]float64, b.rows)
	var sums [256]float64
	for g, picks := range b.groups {
		eight := x[8*g : min(8*g+8, len(x))]
		if !slices.ContainsFunc(eight, func(value float64) bool { return value != 0 }) {
			continue
		}
		for bit, value := range eight {
			with := sums[1<<bit:][:1<<bit]
			for k, without := range sums[:len(with)] {
				with[k] = without + value
			}
		}
		for i, pick := range picks[:len(product)] {
			product[i] += sums[pick]
		}
	}
	return product
}

func matrix[T any](rows, cols int) [][]T {
	return slices.Collect(slices.Chunk(make([]T, rows*cols), cols))
}
