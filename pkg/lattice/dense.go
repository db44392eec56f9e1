package lattice

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/parallel"
)

// degenerate is the distance within which two eigenvalues count as one.
const degenerate = 1e-11

// denseModes returns the sorted modes of H(α), from gonum's eigensolver.
func denseModes(ctx context.Context, h *hamiltonian, alpha float64) ([]mode, error) {
	solve := complexModes
	if h.mirrored {
		solve = mirroredModes
	}
	modes, err := solve(ctx, h, alpha)
	if err != nil {
		return nil, err
	}
	sortModes(modes)
	for k, m := range modes {
		// The slopes' formula needs Σψφ = 0 between modes, which degenerate ones need not obey.
		for _, earlier := range modes[:k] {
			if abs2(earlier.value-m.value) < degenerate*degenerate {
				m.field = without(m.field, earlier)
			}
		}
		square, power := moments(m.field)
		modes[k] = newMode(m.value, m.field, square, power)
	}
	return modes, nil
}

// without removes another mode's share from a field, unless nothing would be left,
// as at an exceptional point.
func without(field []complex128, other mode) []complex128 {
	var overlap complex128
	for j, psi := range field {
		overlap += psi * other.field[j]
	}
	rest := cmplxs.AddScaledTo(make([]complex128, len(field)), field, -overlap*other.inverse, other.field)
	if cmplxs.Norm(rest, 2) <= selfOrthogonal*cmplxs.Norm(field, 2) {
		return field
	}
	return rest
}

// realForm is R + lift, for R = diag(s)·K + diag(g − γ) with s = ±1 by sublattice.
func realForm(h *hamiltonian, alpha, lift float64) *mat.Dense {
	n := h.size()
	r := mat.NewDense(n, n, nil)
	for j := range n {
		r.Set(j, j, imag(h.onSite(j, alpha))+lift)
	}
	for _, bond := range h.bonds {
		signed := h.lattice.Sublattice(bond.From) * bond.Kappa
		r.Set(bond.From, bond.To, signed)
		r.Set(bond.To, bond.From, -signed)
	}
	return r
}

// mirroredModes uses the real form: ε = iλ(R), and ψ is R's eigenvector times i where s = −1.
func mirroredModes(ctx context.Context, h *hamiltonian, alpha float64) ([]mode, error) {
	// LAPACK parts equal eigenvalues in proportion to their size, so at λ = 0, which is the threshold,
	// their vectors could come out parallel. No loss is over 1, so this keeps λ well away from there.
	const lift = 2
	modes, err := eigenpairs(ctx, realForm(h, alpha, lift))
	for k, m := range modes {
		m.value -= lift
		modes[k].value = complex(-imag(m.value), real(m.value))
		if math.Abs(imag(m.value)) < degenerate { // rounding can split degenerate zero modes
			modes[k].value = complex(0, real(m.value))
		}
		for j := range m.field {
			if h.lattice.Sublattice(j) < 0 {
				m.field[j] *= 1i
			}
		}
	}
	return modes, err
}

// complexModes serves any lattice, through a real matrix, since gonum has no complex eigensolver.
// For A = X + iY, the real matrix [X −Y; Y X] has A's eigenvalues, with vectors
// (ψ, −iψ), and their conjugates. A = i(H + lift) keeps the two sets apart:
// with a lift above every |Re ε|, its own eigenvalues are those above the real axis.
func complexModes(ctx context.Context, h *hamiltonian, alpha float64) ([]mode, error) {
	const leastLift = 6 // which serves up to four bonds a cavity
	lift := complex(max(leastLift, h.frequencyBound()+1), 0)
	n := h.size()
	doubled := mat.NewDense(2*n, 2*n, nil)
	set := func(i, j int, entry complex128) {
		doubled.Set(i, j, -imag(entry))
		doubled.Set(n+i, n+j, -imag(entry))
		doubled.Set(i, n+j, -real(entry))
		doubled.Set(n+i, j, real(entry))
	}
	for j := range n {
		set(j, j, h.onSite(j, alpha)+lift)
	}
	for _, bond := range h.bonds {
		set(bond.From, bond.To, complex(bond.Kappa, 0))
		set(bond.To, bond.From, complex(bond.Kappa, 0))
	}
	pairs, err := eigenpairs(ctx, doubled)
	var modes []mode
	for _, m := range pairs {
		if imag(m.value) > 0 {
			modes = append(modes, mode{value: -1i*m.value - lift, field: m.field[:n]})
		}
	}
	return modes, err
}

// eigenpairs returns a's eigenvalues and right eigenvectors. gonum 0.18 panics in
// Dlaln2 where rounding turns a repeated eigenvalue into a pair that is barely complex.
// That is rare, and a multiple of the matrix rounds differently.
func eigenpairs(ctx context.Context, a *mat.Dense) ([]mode, error) {
	var failure error
	for _, factor := range []float64{1, 1.1, 1.3} {
		var scaled mat.Dense
		scaled.Scale(factor, a)
		modes, err := factoriseDense(ctx, &scaled)
		if err != nil {
			failure = err
			continue
		}
		for k := range modes {
			modes[k].value = times(modes[k].value, 1/factor)
		}
		return modes, nil
	}
	return nil, failure
}

// factoriseDense calls gonum, which cannot be interrupted and takes seconds on a large
// lattice. So when ctx ends, it is left to finish unheard.
func factoriseDense(ctx context.Context, a *mat.Dense) ([]mode, error) {
	var eigen mat.Eigen
	done := make(chan error, 1)
	go func() {
		done <- parallel.For(ctx, 1, func(int) error {
			if !eigen.Factorize(a, mat.EigenRight) {
				return errors.New("gonum's eigensolver did not converge")
			}
			return nil
		})
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		}
	}
	var vectors mat.CDense
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	modes := make([]mode, len(values))
	for k, value := range values {
		modes[k] = mode{value: value, field: make([]complex128, len(values))}
		for j := range values {
			modes[k].field[j] = vectors.At(j, k)
		}
	}
	return modes, nil
}
