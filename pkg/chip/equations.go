package chip

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// equations are the residuals' cost about a point to second order, as Gauss and Newton take it.
type equations struct {
	point     Point
	curvature *mat.SymDense // by the shared unknowns
	gradient  *mat.VecDense
	blocks    []flickerBlock
}

// flickerBlock is the part of the equations that holds one shot's flickers.
type flickerBlock struct {
	shot      shot
	curvature *mat.SymDense
	cross     *mat.Dense // [flicker, shared unknown]
	gradient  *mat.VecDense
}

// posterior adds the flickers' prior to the block. It returns their covariance and the cost's gradient by them.
func (b flickerBlock) posterior(p Point, flicker Flicker, damping float64) (*mat.SymDense, *mat.VecDense, error) {
	lit := len(b.shot.lit)
	precision, gradient := flicker.precision(lit), mat.NewVecDense(lit, nil)
	gradient.MulVec(precision, mat.NewVecDense(lit, b.shot.flickers(p)))
	gradient.AddVec(gradient, b.gradient)
	precision.AddSym(precision, b.curvature)
	covariance, err := invert(precision, damping)
	return covariance, gradient, err
}

// advice is what to check where a fit fails.
const advice = "check that the lattice has this chip's bonds, its coupling and its Q, that each pixel pumps its own cavity, and that the pump stays near half of threshold"

var errSingular = errors.New("the spectra do not determine the chip: " + advice)

// invert raises a matrix's diagonal in place by the share damping, and returns its inverse.
func invert(a *mat.SymDense, damping float64) (*mat.SymDense, error) {
	for i := range a.SymmetricDim() {
		a.SetSym(i, i, (1+damping)*a.At(i, i))
	}
	var factors mat.Cholesky
	if !factors.Factorize(a) {
		return nil, errSingular
	}
	var inverse mat.SymDense
	_ = factors.InverseTo(&inverse) // it warns of a high condition number, which the unknowns' units alone bring about
	return &inverse, nil
}

// solve adds the priors, and returns the point at which the cost is then least, with the covariance of
// the shared unknowns. Schur's complement takes each shot's flickers out first.
func (e *equations) solve(shared prior, flicker Flicker, damping float64) (Point, *mat.SymDense, error) {
	var curvature mat.SymDense
	curvature.AddSym(e.curvature, shared.precision)
	_, gradient := shared.at(e.point.Shared)
	gradient.AddVec(gradient, e.gradient)

	// A shot's flickers move by −(own + response·step), for a step of the shared unknowns.
	owns, responses := make([]mat.VecDense, len(e.blocks)), make([]mat.Dense, len(e.blocks))
	for i, b := range e.blocks {
		covariance, pull, err := b.posterior(e.point, flicker, damping)
		if err != nil {
			return Point{}, nil, err
		}
		owns[i].MulVec(covariance, pull)
		responses[i].Mul(covariance, b.cross)
		blas64.Syr2k(blas.Trans, -0.5, b.cross.RawMatrix(), responses[i].RawMatrix(), 1, curvature.RawSymmetric())
		blas64.Gemv(blas.Trans, -1, b.cross.RawMatrix(), owns[i].RawVector(), 1, gradient.RawVector())
	}
	covariance, err := invert(&curvature, damping)
	if err != nil {
		return Point{}, nil, err
	}
	var step mat.VecDense
	step.MulVec(covariance, gradient)
	step.ScaleVec(-1, &step)
	next := Point{Shared: slices.Clone(e.point.Shared), Flickers: slices.Clone(e.point.Flickers)}
	floats.Add(next.Shared, step.RawVector().Data)
	for i, b := range e.blocks {
		blas64.Gemv(blas.NoTrans, 1, responses[i].RawMatrix(), step.RawVector(), 1, owns[i].RawVector())
		floats.Sub(b.shot.flickers(next), owns[i].RawVector().Data)
	}
	return next, covariance, nil
}

// learnFlicker returns the flicker under which the spectra are most likely, given the shared unknowns.
//
// The mean over a shot's k cavities has the variance Shared² + Own²/k. The departures from it have k − 1
// degrees of freedom, of which the spectrum determines only a part. That part divides their squares, as
// in MacKay's evidence method. The two estimates and the flickers are found in turn.
func (e *equations) learnFlicker(shared []float64, flicker Flicker) (Flicker, error) {
	const rounds, least = 20, 1e-3
	step := mat.NewVecDense(len(shared), floats.SubTo(make([]float64, len(shared)), shared, e.point.Shared))
	moved := slices.Clone(e.blocks)
	for i, b := range e.blocks {
		moved[i].gradient = mat.VecDenseCopyOf(b.gradient)
		blas64.Gemv(blas.NoTrans, 1, b.cross.RawMatrix(), step.RawVector(), 1, moved[i].gradient.RawVector())
	}
	for range rounds {
		var departures, determined, means, inverseCounts float64
		for _, b := range moved {
			covariance, pull, err := b.posterior(e.point, flicker, 0)
			if err != nil {
				return flicker, err
			}
			u, k := slices.Clone(b.shot.flickers(e.point)), float64(len(b.shot.lit))
			blas64.Symv(-1, covariance.RawSymmetric(), pull.RawVector(), 1, blas64.Vector{N: len(u), Data: u, Inc: 1})
			mean, meanVariance := floats.Sum(u)/k, mat.Sum(covariance)/(k*k)
			departures += floats.Dot(u, u) - k*mean*mean
			determined += k - 1 - (covariance.Trace()-k*meanVariance)/(flicker.Own*flicker.Own)
			means += mean*mean + meanVariance
			inverseCounts += 1 / k
		}
		if determined > 1e-6 {
			flicker.Own = math.Sqrt(max(departures/determined, least*least))
		}
		sharedVariance := (means - flicker.Own*flicker.Own*inverseCounts) / float64(len(moved))
		flicker.Shared = math.Sqrt(max(sharedVariance, least*least))
	}
	return flicker, nil
}
