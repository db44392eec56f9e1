package gain

import "slices"

// A binary is a matrix of 0 and 1. A byte holds eight columns of a row, so a product
// takes one look-up for each of them, in a table of the 256 sums that they can pick.
type binary struct {
	rows   int
	groups [][][4]uint8 // [columns/32, rows]
}

func newBinary(rows [][]uint8) binary {
	b := binary{len(rows), matrix[[4]uint8]((len(rows[0])+31)/32, len(rows))}
	for i, row := range rows {
		for j, on := range row {
			b.groups[j/32][i][j/8%4] |= on << (j % 8)
		}
	}
	return b
}

// times returns the product with a vector.
func (b binary) times(x []float64) []float64 {
	product := make([]float64, b.rows)
	var sums [4][256]float64
	for g, picks := range b.groups {
		values := x[32*g : min(32*g+32, len(x))]
		if !slices.ContainsFunc(values, func(value float64) bool { return value != 0 }) {
			continue
		}
		for j, value := range values {
			known := 1 << (j % 8)
			with := sums[j/8][known:][:known]
			for k, without := range sums[j/8][:len(with)] {
				with[k] = without + value
			}
		}
		for i := range product {
			pick := &picks[i]
			product[i] += (sums[0][pick[0]] + sums[1][pick[1]]) + (sums[2][pick[2]] + sums[3][pick[3]])
		}
	}
	return product
}

func matrix[T any](rows, cols int) [][]T {
	return slices.Collect(slices.Chunk(make([]T, rows*cols), cols))
}
