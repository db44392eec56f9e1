//go:build !goexperiment.simd

package lattice

import "context"

// structured needs vectors. Without them it leaves every spectrum to gonum.
type structured struct{}

func (structured) spectrum(context.Context, *hamiltonian, float64) []mode { return nil }

func (structured) modesAt(*hamiltonian, []complex128) []mode { return nil }

func (structured) threshold(_ context.Context, _ *hamiltonian, search search) (float64, []mode) {
	return search.alpha, nil
}
