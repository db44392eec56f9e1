package spectra

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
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

var errNoMotion = errors.New("how the lines move with the pump cannot be fitted; check that the conditions are ordinary numbers, and that none repeats another")

// solve returns the coefficients.
func (r regression) solve() ([]float64, error) {
	factor, ok := lapack64.Potrf(r.normal.RawSymmetric())
	if !ok || floats.HasNaN(r.right) {
		return nil, errNoMotion
	}
	coefficients := slices.Clone(r.right)
	lapack64.Potrs(factor, blas64.General{Rows: len(coefficients), Cols: 1, Stride: 1, Data: coefficients})
	return coefficients, nil
}

// A lineFit is where a straight line through weighted points meets x = 0.
type lineFit struct {
	intercept float64
	variance  float64 // of the intercept, if the weights are the points' inverse variances
	misfit    float64 // χ² over the degrees of freedom
}

func fitLine(x, y, weights []float64) lineFit {
	meanX, meanY := stat.Mean(x, weights), stat.Mean(y, weights)
	var spread, covariance, squares float64
	for i := range x {
		spread += weights[i] * square(x[i]-meanX)
		covariance += weights[i] * (x[i] - meanX) * (y[i] - meanY)
	}
	slope := covariance / spread
	intercept := meanY - slope*meanX
	for i := range x {
		squares += weights[i] * square(y[i]-intercept-slope*x[i])
	}
	return lineFit{intercept, 1/floats.Sum(weights) + meanX*meanX/spread, squares / float64(len(x)-2)}
}
