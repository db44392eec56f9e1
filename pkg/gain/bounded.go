package gain

import (
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/vector"
)

// minimise looks for the x ≥ lowest that minimises xᵀ·curvature·x/2 − slope·x. Coordinate
// descent guesses which terms are on their bounds, and exact solutions for the rest mend
// that guess. A large problem has descent alone, and its next step goes on from there.
func (q quadratic) minimise(slope, lowest []float64) []float64 {
	const large, sweeps, pivots = 200, 8, 10
	n := len(slope)
	guess := make([]float64, n)
	if n > large {
		q.descend(guess, slope, lowest, 3*sweeps)
		return guess
	}
	guessed := q.descend(guess, slope, lowest, sweeps)

	x, bound := slices.Clone(guess), make([]bool, n)
	for k := range bound {
		bound[k] = x[k] == lowest[k]
	}
	for pivot, changed := 0, true; changed && pivot < pivots; pivot++ {
		if !q.solve(x, slope, lowest, bound) {
			return guess
		}
		changed = false
		for k, row := range q.curvature {
			if bound[k] && slope[k] > floats.Dot(row, x) || !bound[k] && x[k] < lowest[k] {
				bound[k], changed = !bound[k], true
			}
		}
	}
	// Cutting a solution off at the bounds can spoil it, and then a part of the way there is better.
	for range 4 {
		cut := make([]float64, n)
		for k := range x {
			cut[k], x[k] = max(x[k], lowest[k]), (x[k]+guess[k])/2
		}
		if q.descend(cut, slope, lowest, sweeps) <= guessed {
			return cut
		}
	}
	return guess
}

// descend improves x by some sweeps of coordinate descent, and returns the quadratic's value there.
func (q quadratic) descend(x, slope, lowest []float64, sweeps int) float64 {
	left := make([]float64, len(x))
	for k, row := range q.curvature {
		left[k] = slope[k] - floats.Dot(row, x)
	}
	for range sweeps {
		for k, row := range q.curvature {
			if next := max(x[k]+left[k]/row[k], lowest[k]); next != x[k] {
				vector.AddScaled(left, x[k]-next, row)
				x[k] = next
			}
		}
	}
	return -(floats.Dot(slope, x) + floats.Dot(left, x)) / 2
}

// solve puts the bound terms on their bounds and the free ones at their best, by Cholesky's method.
func (q quadratic) solve(x, slope, lowest []float64, bound []bool) (ok bool) {
	var free []int
	for k := range x {
		x[k] = lowest[k]
		if !bound[k] {
			x[k] = 0
			free = append(free, k)
		}
	}
	if len(free) == 0 {
		return true
	}
	system, side := mat.NewSymDense(len(free), nil), make([]float64, len(free))
	for a, k := range free {
		for b, j := range free[:a+1] {
			system.SetSym(b, a, q.curvature[k][j])
		}
		side[a] = slope[k] - floats.Dot(q.curvature[k], x)
	}
	factor, ok := lapack64.Potrf(system.RawSymmetric())
	if ok {
		solution := blas64.Vector{N: len(free), Inc: 1, Data: side}
		blas64.Trsv(blas.Trans, factor, solution)
		blas64.Trsv(blas.NoTrans, factor, solution)
		for a, k := range free {
			x[k] = side[a]
		}
	}
	return ok
}
