package lattice

import (
	"context"
	"errors"
	"math"
	"slices"
)

// Solver is a workspace for one goroutine. The zero value is ready, and serves any
// lattice. The fields and slopes of a [Spectrum] last until its solver's next call.
//
// It first tries a method that uses the lattice's sparsity and checks its own result.
// Where the check fails, as for a uniform pump, it falls back on gonum's dense eigensolver.
// So does a build without GOEXPERIMENT=simd.
type Solver struct {
	// Dense skips the first method, for comparison.
	Dense bool

	structured structured
}

// Spectrum returns the modes under a gain of scale·pump.
func (s *Solver) Spectrum(ctx context.Context, l Lattice, pump []float64, scale float64) (Spectrum, error) {
	h, err := newHamiltonian(l, pump)
	if err != nil {
		return Spectrum{}, err
	}
	alpha := scale * h.peak / h.unit
	if !finite(alpha) {
		return Spectrum{}, errors.New("the pump's scale is not finite")
	}
	if !s.Dense {
		if modes := s.structured.spectrum(ctx, h, alpha); modes != nil {
			return newSpectrum(h, scale, modes, false), nil
		}
	}
	modes, err := denseModes(ctx, h, alpha)
	return newSpectrum(h, scale, modes, true), err
}

// Threshold returns the modes at the scale of the pump where the first of them
// starts to lase: max Im ε = 0. A blank pump never lases: its spectrum has an
// infinite scale and no modes.
func (s *Solver) Threshold(ctx context.Context, l Lattice, pump []float64) (Spectrum, error) {
	h, err := newHamiltonian(l, pump)
	if err != nil {
		return Spectrum{}, err
	}
	if slices.Min(pump) < 0 {
		return Spectrum{}, errors.New("the pump has a negative value: it is an intensity")
	}
	if h.peak == 0 {
		return Spectrum{Scale: math.Inf(1)}, nil
	}
	search := newSearch(h)
	if !s.Dense {
		var modes []mode
		if search.alpha, modes = s.structured.threshold(ctx, h); modes != nil {
			return newSpectrum(h, search.alpha*h.unit/h.peak, modes, false), nil
		}
	}
	alpha, modes, err := denseThreshold(ctx, h, search)
	return newSpectrum(h, alpha*h.unit/h.peak, modes, true), err
}

// denseThreshold is Newton's method on max Im ε(α), kept within a bracket.
func denseThreshold(ctx context.Context, h *hamiltonian, search search) (float64, []mode, error) {
	for {
		modes, err := denseModes(ctx, h, search.alpha)
		if err != nil {
			return 0, nil, err
		}
		gain := imag(modes[0].value)
		search.narrow(gain)
		// At an exceptional point the gain is as steep as a square root, and the bracket closes first.
		if math.Abs(gain) <= atThreshold || search.high-search.low <= 1e-15*search.high {
			return search.alpha, modes, nil
		}
		search.try(search.alpha - gain/modes[0].gainSlope(h.pump))
	}
}

// atThreshold is the net gain that counts as 0.
const atThreshold = 1e-11

// search closes in on the threshold.
type search struct {
	alpha, low, high float64
	strides          [2]float64 // of the last two steps
}

func newSearch(h *hamiltonian) search {
	low, high := h.bracket()
	return search{alpha: high, low: low, high: high, strides: [2]float64{math.Inf(1), math.Inf(1)}}
}

// narrow takes max Im ε at the current α.
func (s *search) narrow(gain float64) {
	if gain < 0 {
		s.low = s.alpha
	} else {
		s.high = s.alpha
	}
}

func (s *search) holds(alpha float64) bool { return s.low <= alpha && alpha < s.high }

// try moves to a proposed α, or else to the bracket's middle. The steps have to shrink,
// for just above an exceptional point Newton's method jumps to and fro for ever.
func (s *search) try(alpha float64) {
	if !s.holds(alpha) || math.Abs(alpha-s.alpha) > s.strides[0]/2 {
		alpha = (s.low + s.high) / 2
	}
	s.strides = [2]float64{s.strides[1], math.Abs(alpha - s.alpha)}
	s.alpha = alpha
}
