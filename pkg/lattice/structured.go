//go:build goexperiment.simd

package lattice

import (
	"context"
	"math"
	"slices"
)

// structured is the fast solver. It works from the sparsity of H, and reports
// failure wherever it cannot vouch for a result: at degenerate eigenvalues, at
// exceptional points, and when its context ends.
type structured struct {
	planned   Lattice   // the resolvent serves any lattice with the same cavities joined
	resolvent resolvent // nil where that lattice is not sparse
	roots     roots
	fields    []complex128
	modes     []mode
}

// plan prepares for a lattice, and reports whether that is sparse.
func (s *structured) plan(h *hamiltonian) bool {
	if !sameGraph(s.planned, h.lattice) {
		s.planned = h.lattice
		s.resolvent = newResolvent(h.lattice)
		s.fields = make([]complex128, h.size()*h.size())
	}
	return s.resolvent != nil
}

// sameGraph reports whether two lattices differ at most in their rates.
func sameGraph(a, b Lattice) bool {
	sameEnds := func(x, y Bond) bool { return x.From == y.From && x.To == y.To }
	return a.Cavities() == b.Cavities() && slices.EqualFunc(a.bonds, b.bonds, sameEnds)
}

// spectrum returns the sorted modes of H(α), or nil.
func (s *structured) spectrum(ctx context.Context, h *hamiltonian, alpha float64) []mode {
	if !s.plan(h) {
		return nil
	}
	s.roots.guess(h, alpha)
	if !s.eigenvalues(ctx, h, alpha) {
		return nil
	}
	return s.verify(ctx, h, alpha)
}

// modesAt returns the sorted modes of H(0), each with a field of unit power, given all its eigenvalues. Or it returns nil.
func (s *structured) modesAt(h *hamiltonian, values []complex128) []mode {
	if !s.plan(h) {
		return nil
	}
	s.roots = roots{values: values}
	return s.verify(context.Background(), h, 0)
}

// threshold returns the sorted modes at threshold, or nil with its best guess of α.
// First-order theory, or else a rough spectrum, shows which modes lead. Those are followed to their
// own thresholds, and a whole spectrum at the lowest shows whether another got there first.
func (s *structured) threshold(ctx context.Context, h *hamiltonian, search search) (float64, []mode) {
	const (
		maxSpectra = 40
		rough      = 1e-4 // the first spectrum only has to show the leaders
		near       = 1e-8 // a net gain that is worth verifying
	)
	expansion, expanded := h.firstOrder()
	if expanded && search.holds(expansion.threshold()) {
		search.alpha = expansion.threshold()
	}
	from := search.alpha
	if !s.plan(h) {
		return search.alpha, nil
	}
	s.roots.guess(h, search.alpha)
	if !expanded && math.IsNaN(s.roots.improve(ctx, h, search.alpha, s.resolvent, rough)) {
		return search.alpha, nil
	}
	if alpha := s.follow(h, search, leading(s.roots.distinct())); search.holds(alpha) {
		search.alpha = alpha
	}
	for range maxSpectra {
		s.roots.rescale(h, from, search.alpha)
		if !s.eigenvalues(ctx, h, search.alpha) {
			return search.alpha, nil
		}
		leaders := leading(s.roots.distinct())
		gain := imag(leaders[0])
		if math.Abs(gain) < near {
			modes := s.verify(ctx, h, search.alpha)
			if modes == nil || math.Abs(imag(modes[0].value)) <= atThreshold {
				return search.alpha, modes
			}
			gain = imag(modes[0].value)
		}
		search.narrow(gain)
		from = search.alpha
		search.try(s.follow(h, search, leaders))
	}
	return search.alpha, nil
}

// eigenvalues moves the roots to the eigenvalues of H(α), and reports whether it could.
func (s *structured) eigenvalues(ctx context.Context, h *hamiltonian, alpha float64) bool {
	const maxRounds, settled, wellConditioned = 20, 1e-6, 1000
	for range maxRounds {
		sensitivity := s.roots.improve(ctx, h, alpha, s.resolvent, settled)
		if math.IsNaN(sensitivity) {
			return false
		}
		if sensitivity < wellConditioned && s.roots.folded == h.mirrored {
			return true
		}
	}
	return false
}

// leading returns the few values with the highest net gain, in order.
func leading(values []complex128) []complex128 {
	leaders := make([]complex128, 0, laneCount()+1)
	for _, z := range values {
		at := len(leaders)
		for at > 0 && imag(z) > imag(leaders[at-1]) {
			at--
		}
		if at < laneCount() {
			leaders = slices.Insert(leaders, at, z)[:min(len(leaders)+1, laneCount())]
		}
	}
	return leaders
}

// follow takes each of the leaders towards its own threshold, by Newton's method on
// α and Rayleigh quotient iteration together, and proposes the lowest α.
func (s *structured) follow(h *hamiltonian, from search, leaders []complex128) (proposal float64) {
	const (
		maxSteps = 10
		arrived  = 1e-7 // a step so small leaves an error near its square
	)
	at := shiftsAt(from.alpha, leaders)
	s.resolvent.restart()
	lowestArrival := math.Inf(1)
	for step := range maxSteps {
		estimates, lowest := s.resolvent.iterate(h, at), math.Inf(1)
		for lane, e := range estimates[:len(leaders)] {
			alpha := at.alpha[lane] - imag(e.value)/imag(e.slope)
			if step == 0 && lane == 0 {
				proposal = alpha
			}
			if !(imag(e.slope) > 0 && alpha < from.high) {
				continue
			}
			alpha = max(alpha, from.low)
			if e.errorBound+math.Abs(imag(e.value)) < arrived {
				lowestArrival = min(lowestArrival, alpha)
			} else {
				lowest = min(lowest, alpha)
			}
			at.z.set(lane, e.value+times(e.slope, alpha-at.alpha[lane]))
			at.alpha[lane] = alpha
		}
		if lowestArrival <= lowest {
			break
		}
	}
	if lowestArrival < from.high*(1-arrived) { // or it is the mode that led here, and the leader was lost
		return lowestArrival
	}
	return proposal
}

// verify finds the field of each root, and returns the sorted modes if they are the
// whole spectrum: each solves Hψ = εψ closely, and no two can be the same. Else it returns nil.
func (s *structured) verify(ctx context.Context, h *hamiltonian, alpha float64) []mode {
	const (
		maxSteps  = 3
		exact     = 1e-9 // an error bound that needs no further step
		tolerable = 1e-7
	)
	r, n := s.resolvent, h.size()
	s.modes = s.modes[:0]
	for group := range slices.Chunk(s.roots.distinct(), laneCount()) {
		at := shiftsAt(alpha, group)
		r.restart()
		var estimates [maxLanes]estimate
		var errorBound float64
		for range maxSteps {
			estimates = r.iterate(h, at)
			errorBound = 0
			for lane := range group {
				errorBound = max(errorBound, estimates[lane].errorBound)
				at.z.set(lane, estimates[lane].value)
			}
			if errorBound < exact {
				break
			}
		}
		if !(errorBound < tolerable) || ctx.Err() != nil {
			return nil
		}
		for lane, z := range group {
			e, field := estimates[lane], s.fields[len(s.modes)*n:][:n]
			r.copyField(field, lane)
			if h.mirrored && real(z) == 0 {
				// A zero mode lies on the axis, and how far it strayed adds to its error.
				e.errorBound += math.Abs(real(e.value))
				e.value = complex(0, imag(e.value))
			}
			m := newMode(e.value, field, e.square, 1)
			m.errorBound = e.errorBound
			s.modes = append(s.modes, m)
		}
	}
	for _, m := range s.modes[:s.roots.pairs] {
		s.modes = append(s.modes, m.mirrorImage())
	}
	sortModes(s.modes)
	if !apart(s.modes, tolerable) {
		return nil
	}
	return s.modes
}

// apart reports whether sorted modes lie much further from each other than they may be wrong.
func apart(modes []mode, maxErrorBound float64) bool {
	const margin = 4
	for k, a := range modes {
		for _, b := range modes[k+1:] {
			if imag(a.value)-imag(b.value) > margin*(a.errorBound+maxErrorBound)+degenerate {
				break
			}
			if reach := margin*(a.errorBound+b.errorBound) + degenerate; abs2(a.value-b.value) <= reach*reach {
				return false
			}
		}
	}
	return true
}
