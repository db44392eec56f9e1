package spectra

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// A regression is a weighted least-squares fit in a few coefficients, to which rows are added one at a time.
type regression struct {
	normal *mat.SymDense
	right  []float64
}

// newRegression expects each coefficient to be 0, give or take its spread.
func newRegression(spreads []float64) regression {
	r := regression{mat.NewSymDense(len(spreads), nil), make([]float64, len(spreads))}
	for i, spread := range spreads {
		r.normal.SetSym(i, i, 1/(spread*spread))
	}
	return r
}

func (r regression) add(row []float64, y, weight float64) {
	upper := r.normal.RawSymmetric()
	for j, x := range row {
		weighted := weight * x
		r.right[j] += weighted * y
		sums := upper.Data[j*upper.Stride:][:len(row)]
		for k := j; k < len(row); k++ {
			sums[k] += weighted * row[k]
		}
	}
}

// solve returns the coefficients. Where the rows were not all numbers, it returns the zeros that were expected.
func (r regression) solve() []float64 {
	coefficients := make([]float64, len(r.right))
	if factor, ok := lapack64.Potrf(r.normal.RawSymmetric()); ok {
		copy(coefficients, r.right)
		lapack64.Potrs(factor, blas64.General{Rows: len(coefficients), Cols: 1, Stride: 1, Data: coefficients})
	}
	return coefficients
}
