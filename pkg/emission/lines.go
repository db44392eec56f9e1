package emission

import (
	"context"
	"errors"
	"math/cmplx"

	"gonum.org/v1/gonum/cmplxs"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Lines are the amplified spontaneous emission of an array below threshold, from all its cavities
// together. The field obeys da/dt = −iH·a + noise, with a noise power in each cavity that equals its
// gain g. Its spectrum is then one complex Lorentzian a mode,
//
//	S(f) = Σₐ Re i·wₐ/(f − εₐ + iρ/2),    wₐ = −i·(g∘ψₐ)ᵀ·(εₐ − H*)⁻¹·ψₐ,
//
// for fields with ψᵀψ = 1, and a spectrometer whose own Lorentzian is ρ wide at half its height.
type Lines struct {
	Modes   []complex128 // ε
	Weights []complex128 // w; their sum is the mean power in the array
}

// At is S(f), at a resolution ρ.
func (l Lines) At(frequency, resolution float64) float64 {
	sum := 0.0
	for a, mode := range l.Modes {
		offset, width := frequency-real(mode), resolution/2-imag(mode)
		sum += (real(l.Weights[a])*width - imag(l.Weights[a])*offset) / (offset*offset + width*width)
	}
	return sum
}

// ErrLasing says that a pump is at or above threshold, where the light is no sum of [Lines].
var ErrLasing = errors.New("the pump is at or above threshold")

// Spontaneous finds the lines of one pumped lattice after another, for one goroutine. The zero value is ready.
type Spontaneous struct {
	solver lattice.Solver

	// These describe the last solution. Row a of each matrix belongs to mode a.
	lattice    lattice.Lattice
	gain       []float64 // g
	lines      Lines
	fields     square // ψₐ
	conjugates square // ψₐ*

	sourceOverlaps square // (g∘ψₐ)ᵀψ_b*
	responses      square // ψₐᵀψ_b*/(εₐ − ε_b*)

	scratch [5]square
}

// Threshold is the factor on a pump at which the lattice starts to lase.
func (s *Spontaneous) Threshold(ctx context.Context, l lattice.Lattice, pump []float64) (float64, error) {
	spectrum, err := s.solver.Threshold(ctx, l, pump)
	return spectrum.Scale, err
}

// Solve returns the lines where each cavity takes the given pump times its efficiency as its gain.
func (s *Spontaneous) Solve(ctx context.Context, l lattice.Lattice, pump []float64) (Lines, error) {
	spectrum, err := s.solver.Spectrum(ctx, l, pump, 1)
	if err != nil {
		return Lines{}, err
	}
	if imag(spectrum.Modes[0]) >= 0 {
		return Lines{}, ErrLasing
	}
	n := l.Cavities()
	s.lattice = l
	s.gain = make([]float64, n)
	for j := range s.gain {
		s.gain[j] = l.Efficiency(j) * pump[j]
	}
	s.takeFields(spectrum)
	s.lines = Lines{Modes: spectrum.Modes, Weights: make([]complex128, n)}

	// In the basis of the modes, (εₐ − H*)⁻¹·ψₐ = Σ_b responses[a, b]·ψ_b*.
	adjoint := &s.scratch[0]
	adjoint.fill(n, func(j, b int) complex128 { return s.conjugates.at(b, j) })
	multiply(&s.responses, &s.fields, adjoint)
	s.divideByDistances(&s.responses)
	s.overlapSources(adjoint)
	for a := range n {
		s.lines.Weights[a] = -1i * dot(&s.sourceOverlaps, &s.responses, a)
	}
	return s.lines, nil
}

// takeFields scales each mode's field so that ψᵀψ = 1.
func (s *Spontaneous) takeFields(spectrum lattice.Spectrum) {
	n := len(spectrum.Modes)
	fields := make([][]complex128, n)
	factors := make([]complex128, n)
	for a := range fields {
		fields[a] = spectrum.Field(a)
		var sum complex128
		for _, psi := range fields[a] {
			sum += psi * psi
		}
		factors[a] = 1 / cmplx.Sqrt(sum)
	}
	s.fields.fill(n, func(a, j int) complex128 { return factors[a] * fields[a][j] })
	s.conjugates.fill(n, func(a, j int) complex128 { return cmplx.Conj(s.fields.at(a, j)) })
}

// overlapSources finds (g∘ψₐ)ᵀψ_b*, given the ψ_b* as columns. It passes over the cavities without gain, which under a probe are most.
func (s *Spontaneous) overlapSources(adjoint *square) {
	s.sourceOverlaps.resize(len(s.gain))
	clear(s.sourceOverlaps.values)
	for j, gain := range s.gain {
		if gain == 0 {
			continue
		}
		for a := range s.gain {
			cmplxs.AddScaled(s.sourceOverlaps.row(a), complex(gain, 0)*s.fields.at(a, j), adjoint.row(j))
		}
	}
}

// divideByDistances turns the overlaps vₐᵀψ_b* into the coefficients of the ψ_b* in (εₐ − H*)⁻¹·vₐ.
func (s *Spontaneous) divideByDistances(overlaps *square) {
	for a, own := range s.lines.Modes {
		row := overlaps.row(a)
		for b, other := range s.lines.Modes {
			row[b] *= reciprocal(own - cmplx.Conj(other))
		}
	}
}

// Slopes calls visit for every mode a and every rate r of the last solution, with the slopes of εₐ and wₐ.
// For n cavities, rates 0 to n − 1 are the detunings. The next n are the logarithms of the losses, the
// next n those of the gains, and the rest those of the bonds' couplings. No two modes may be degenerate.
//
// Perturbation theory gives dε = ψᵀ·dH·ψ, and dψ = R·dH·ψ with Rₐ = Σ_{b≠a} ψ_b·ψ_bᵀ/(εₐ − ε_b). So
//
//	i·dw = (dg∘ψ)ᵀx + uᵀ·dH·ψ + yᵀ·dH*·x,
//
// where x = (ε − H*)⁻¹ψ, y = (ε − H*)⁻¹(g∘ψ) and u = R·(g∘x + y) − (yᵀx)·ψ.
func (s *Spontaneous) Slopes(visit func(a, r int, mode, weight complex128)) {
	n, bonds := len(s.gain), s.lattice.Bonds()
	psi := &s.fields
	x, y, u := s.adjoints()
	for a := range n {
		for j := range n {
			dMode := psi.at(a, j) * psi.at(a, j)
			direct, conjugate := u.at(a, j)*psi.at(a, j), y.at(a, j)*x.at(a, j)
			loss, gain := complex(s.lattice.Loss(j), 0), complex(s.gain[j], 0)
			visit(a, j, dMode, -1i*(direct+conjugate))
			visit(a, n+j, -1i*loss*dMode, loss*(conjugate-direct))
			visit(a, 2*n+j, 1i*gain*dMode, gain*(direct-conjugate-1i*psi.at(a, j)*x.at(a, j)))
		}
		for b, bond := range bonds {
			across := func(left, right *square) complex128 {
				return complex(bond.Kappa, 0) * (left.at(a, bond.From)*right.at(a, bond.To) + left.at(a, bond.To)*right.at(a, bond.From))
			}
			visit(a, 3*n+b, across(psi, psi), -1i*(across(u, psi)+across(y, x)))
		}
	}
}

// adjoints returns x, y and u of [Spontaneous.Slopes], in scratch space.
func (s *Spontaneous) adjoints() (x, y, u *square) {
	n, modes := len(s.gain), s.lines.Modes
	transposed, shares, product := &s.scratch[0], &s.scratch[1], &s.scratch[2]
	x, y = &s.scratch[3], &s.scratch[4]

	multiply(x, &s.responses, &s.conjugates)
	shares.fill(n, s.sourceOverlaps.at)
	s.divideByDistances(shares)
	multiply(y, shares, &s.conjugates)

	transposed.fill(n, func(j, b int) complex128 { return s.fields.at(b, j) })
	shares.fill(n, func(a, j int) complex128 { return complex(s.gain[j], 0)*x.at(a, j) + y.at(a, j) })
	multiply(product, shares, transposed)
	shares.fill(n, func(a, b int) complex128 {
		if a == b {
			return -dot(y, x, a)
		}
		return product.at(a, b) * reciprocal(modes[a]-modes[b])
	})
	multiply(product, shares, &s.fields)
	return x, y, product
}

// reciprocal is 1/z, without the language's slow care for overflow.
func reciprocal(z complex128) complex128 {
	scale := 1 / (real(z)*real(z) + imag(z)*imag(z))
	return complex(scale*real(z), -scale*imag(z))
}
