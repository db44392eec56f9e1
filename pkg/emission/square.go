package emission

import "github.com/laseflow/laseflow/internal/vector"

// square is a complex matrix. Each row holds its real parts and then its imaginary parts, so that
// a product runs on whole vectors, several times faster than gonum's complex one.
type square struct {
	n, stride int
	values    []float64
	table     []float64 // within a product, the right factor's rows and then i times each
}

func (m *square) resize(n int) {
	if m.n != n {
		m.n, m.stride = n, vector.Padded(2*n)
		m.values = make([]float64, n*m.stride)
	}
}

func (m *square) row(i int) []float64 { return m.values[i*m.stride:][:m.stride] }

func (m *square) at(i, j int) complex128 {
	return complex(m.values[i*m.stride+j], m.values[i*m.stride+m.n+j])
}

// fill makes m the n×n matrix of the given entries.
func (m *square) fill(n int, entry func(i, j int) complex128) {
	m.resize(n)
	for i := range n {
		row := m.row(i)
		for j := range n {
			z := entry(i, j)
			row[j] = real(z)
			row[n+j] = imag(z)
		}
	}
}

// multiply makes m the product of two other matrices.
func (m *square) multiply(left, right *square) {
	n := left.n
	m.resize(n)
	m.table = append(append(m.table[:0], right.values...), right.values...)
	for k := range n {
		row, turned := right.row(k), m.table[(n+k)*m.stride:]
		for j := range n {
			turned[j] = -row[n+j]
			turned[n+j] = row[j]
		}
	}
	for i := range n {
		combine(m.row(i), left.row(i)[:2*n], m.table)
	}
}

// dot is the product of row i of two matrices, without a conjugate.
func dot(left, right *square, i int) (sum complex128) {
	for j := range left.n {
		sum += left.at(i, j) * right.at(i, j)
	}
	return sum
}
