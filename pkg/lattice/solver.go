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

// Spectrum returns the modes under the pump scale·pump.
func (s *Solver) Spectrum(ctx context.Context, l Lattice, pump []float64, scale float64) (Spectrum, error) {
	h, err := newHamiltonian(l, pump)
	if err != nil {
		return Spectrum{}, err
	}
	alpha := scale * h.peak / h.unit
	if !finite(alpha) {
		return Spectrum{}, errors.New("the pump's scale is not finite")
	}
	found, err := s.solve(ctx, h, alpha)
	return newSpectrum(h, scale, found), err
}

// solution is the sorted modes of H(α).
type solution struct {
	alpha float64
	modes []mode
	dense bool
}

func (s *Solver) solve(ctx context.Context, h *hamiltonian, alpha float64) (solution, error) {
	if !s.Dense {
		if modes := s.structured.spectrum(ctx, h, alpha); modes != nil {
			return solution{alpha, modes, false}, nil
		}
	}
	modes, err := denseModes(ctx, h, alpha)
	return solution{alpha, modes, true}, err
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
	found, err := s.firstCrossing(ctx, h)
	return newSpectrum(h, found.alpha*h.unit/h.peak, found), err
}

// firstCrossing looks below a crossing for an earlier one. Near an exceptional point
// a mode can lase and then go dark again as the pump rises.
func (s *Solver) firstCrossing(ctx context.Context, h *hamiltonian) (solution, error) {
	const (
		stride     = 0.005 // between probes, as a share of α
		maxProbes  = 60
		calmProbes = 10 // in a row, which end the search
	)
	low, high := h.bracket()
	found, err := s.crossing(ctx, h, newSearch(low, high))
	if err != nil || !found.erratic(h) {
		return found, err
	}
	alpha := found.alpha
	for probes, calm := 0, 0; probes < maxProbes && calm < calmProbes && alpha*(1-stride) > low; probes++ {
		alpha *= 1 - stride
		probe, err := s.solve(ctx, h, alpha)
		switch {
		case err != nil:
			return solution{}, err
		case imag(probe.modes[0].value) > atThreshold:
			found, err = s.crossing(ctx, h, newSearch(low, alpha))
			if err != nil {
				return solution{}, err
			}
			alpha, calm = found.alpha, 0
		case probe.erratic(h):
			calm = 0
		default:
			calm++
		}
	}
	if found.dense {
		return found, nil
	}
	return s.solve(ctx, h, found.alpha) // whose fields the probes have overwritten
}

// erratic reports whether the pump does anything but raise a mode near threshold:
// lowers it, or moves its frequency faster than its gain.
func (s solution) erratic(h *hamiltonian) bool {
	const depth = 0.2 // of γ
	for _, m := range s.modes {
		if imag(m.value) < -depth*h.lattice.Gamma()/h.unit {
			break
		}
		if !m.mirror {
			if slope := m.slope(h.pump); imag(slope) < math.Abs(real(slope)) {
				return true
			}
		}
	}
	return false
}

// crossing finds an α within a bracket at which max Im ε = 0.
func (s *Solver) crossing(ctx context.Context, h *hamiltonian, search search) (solution, error) {
	if !s.Dense {
		alpha, modes := s.structured.threshold(ctx, h, search)
		if modes != nil {
			return solution{alpha, modes, false}, nil
		}
		search.alpha = alpha // gonum goes on from the best guess
	}
	for {
		modes, err := denseModes(ctx, h, search.alpha)
		if err != nil {
			return solution{}, err
		}
		gain := imag(modes[0].value)
		search.narrow(gain)
		// At an exceptional point the gain is as steep as a square root, and the bracket closes first.
		if math.Abs(gain) <= atThreshold || search.high-search.low <= 1e-15*search.high {
			return solution{search.alpha, modes, true}, nil
		}
		search.try(search.alpha - gain/imag(modes[0].slope(h.pump)))
	}
}

// atThreshold is the net gain that counts as 0.
const atThreshold = 1e-11

// search closes in on a crossing by Newton's method, within a bracket.
type search struct {
	alpha, low, high float64
	strides          [2]float64 // of the last two steps
}

func newSearch(low, high float64) search {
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
