package emission

import "slices"

// square is a complex matrix.
type square struct {
	n      int
	values []complex128 // row by row
}

func (m *square) resize(n int) {
	m.n = n
	m.values = slices.Grow(m.values[:0], n*n)[:n*n]
}

func (m *square) row(i int) []complex128 { return m.values[i*m.n:][:m.n] }

func (m *square) at(i, j int) complex128 { return m.values[i*m.n+j] }

// fill makes m the n×n matrix of the given entries.
func (m *square) fill(n int, entry func(i, j int) complex128) {
	m.resize(n)
	for i := range n {
		row := m.row(i)
		for j := range row {
			row[j] = entry(i, j)
		}
	}
}

// dot is the product of row i of two matrices, without a conjugate.
func dot(left, right *square, i int) (sum complex128) {
	for j, entry := range left.row(i) {
		sum += entry * right.at(i, j)
	}
	return sum
}
