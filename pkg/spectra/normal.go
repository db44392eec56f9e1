package spectra

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// normalEquations are JᵀJ·step = Jᵀr, for the few unknowns of a window. They are solved
// many times for each frame, and are so small that LAPACK's set-up would outweigh the work.
type normalEquations struct {
	n           int
	matrix      []float64 // [n, n], its lower triangle
	factor      []float64 // the same of Cholesky's L, with reciprocals on the diagonal
	right, step []float64
	scratch     []float64
}

// set builds the equations from the residual, and its slopes with a row for each unknown.
func (e *normalEquations) set(slopes, residual []float64) {
	samples := len(residual)
	e.n = len(slopes) / samples
	e.matrix = resized(e.matrix, e.n*e.n)
	e.right = resized(e.right, e.n)
	for j := range e.n {
		row := slopes[j*samples:][:samples]
		e.right[j] = floats.Dot(row, residual)
		for k := range j + 1 {
			e.matrix[j*e.n+k] = floats.Dot(row, slopes[k*samples:][:samples])
		}
	}
}

// at returns an element of the lower triangle.
func (e *normalEquations) at(row, column int) float64 { return e.matrix[row*e.n+column] }

// add adds to an element of the lower triangle.
func (e *normalEquations) add(row, column int, value float64) { e.matrix[row*e.n+column] += value }

// solve sets the step, and returns by how much that should lower the sum of squares.
// It fails where the equations hold something other than numbers.
func (e *normalEquations) solve() (gain float64, ok bool) {
	const ridge = 1e-9 // lets an unknown that no sample bears on stay where it is
	n := e.n
	e.factor = resized(e.factor, n*n)
	// A column at a time, since its elements do not wait on each other as those of a row do.
	for k := range n {
		above := e.factor[k*n:][:k]
		diagonal := e.matrix[k*n+k]
		reciprocal := 1 / math.Sqrt(max(lessProducts(diagonal, above, above), ridge*diagonal, 1e-200))
		e.factor[k*n+k] = reciprocal
		for j := k + 1; j < n; j++ {
			e.factor[j*n+k] = lessProducts(e.matrix[j*n+k], above, e.factor[j*n:][:k]) * reciprocal
		}
	}
	e.step = append(e.step[:0], e.right...)
	gain = e.forward(e.step, 0)
	for j := n - 1; j >= 0; j-- {
		row := e.factor[j*n:][:j+1]
		e.step[j] *= row[j]
		for i, value := range row[:j] {
			e.step[i] -= value * e.step[j]
		}
	}
	return gain, gain <= math.MaxFloat64
}

// lessProducts is sum − a·b.
func lessProducts(sum float64, a, b []float64) float64 {
	for i, value := range a {
		sum -= value * b[i]
	}
	return sum
}

// forward replaces x by L⁻¹x, and returns the square of its length. Before first, x is 0.
func (e *normalEquations) forward(x []float64, first int) (squares float64) {
	for j := first; j < e.n; j++ {
		row := e.factor[j*e.n:][:j+1]
		sum := x[j]
		for i := first; i < j; i++ {
			sum -= row[i] * x[i]
		}
		x[j] = sum * row[j]
		squares += x[j] * x[j]
	}
	return squares
}

// variance is that of one unknown after the last solve: its element of the inverse's diagonal.
func (e *normalEquations) variance(unknown int) float64 {
	e.scratch = resized(e.scratch, e.n)
	clear(e.scratch)
	e.scratch[unknown] = 1
	return e.forward(e.scratch, unknown)
}
