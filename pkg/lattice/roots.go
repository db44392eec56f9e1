//go:build goexperiment.simd

package lattice

import (
	"context"
	"math"
	"math/cmplx"
	"simd"
	"slices"

	"github.com/laseflow/laseflow/internal/vector"
)

// roots approximates all the eigenvalues of H at once. With nodes bⱼ near them, and
// weights Wⱼ = det(bⱼ − H)/Πₖ≠ⱼ(bⱼ − bₖ), they are the roots of the secular function
//
//	S(z) = det(z − H)/Π(z − bⱼ) = 1 + Σ Wⱼ/(z − bⱼ).
//
// So one determinant a node is all that is needed of H, and the iteration on S is cheap.
type roots struct {
	values []complex128
	// fineness scales the tolerances, for a diagonal so even that it barely parts degenerate modes.
	fineness float64
	// Once folded, values holds the positive frequencies, then the zero modes, then
	// the mirror images of the first, which need no work of their own.
	folded bool
	pairs  int

	nodes, weights []complex128
	active, next   []int  // the values that move in this sweep, and in the next
	tied           []bool // for each pair, whether the mirror image still follows its value
}

// distinct returns the values that are not the mirror images of others.
func (r *roots) distinct() []complex128 { return r.values[:len(r.values)-r.pairs] }

// diagonalMoments describe the diagonal of H(α).
type diagonalMoments struct {
	mean             complex128
	stagger          float64 // half the difference in net gain between the sublattices; 0 without them
	detuningVariance float64
	gainVariance     float64 // of what the mean and the stagger leave of the net gain
}

func momentsOfDiagonal(h *hamiltonian, alpha float64) diagonalMoments {
	n := float64(h.size())
	var d diagonalMoments
	for j := range h.size() {
		d.mean += times(h.onSite(j, alpha), 1/n)
	}
	for j := range h.size() {
		departure := h.onSite(j, alpha) - d.mean
		d.stagger += h.lattice.Sublattice(j) * imag(departure) / n
		d.detuningVariance += real(departure) * real(departure) / n
		d.gainVariance += imag(departure) * imag(departure) / n
	}
	d.gainVariance = max(d.gainVariance-d.stagger*d.stagger, 1e-18)
	return d
}

// guess starts from first-order theory where the design is detuned. Elsewhere it
// starts from the modes of a lattice whose sublattices are each pumped evenly:
// ε = mean ± √(ω² − stagger²), for the standing waves ω. It scatters them about as far
// as the rest of the diagonal would, which also parts the degenerate ones.
func (r *roots) guess(h *hamiltonian, alpha float64) {
	n := float64(h.size())
	d := momentsOfDiagonal(h, alpha)
	r.fineness = min(max(50*math.Sqrt(d.gainVariance+d.detuningVariance), 1e-5), 1)

	if expansion, ok := h.firstOrder(); ok {
		r.values = r.values[:0]
		for k, passive := range expansion.passive {
			_, apart := math.Modf(float64(k) * math.Phi) // so that no two nodes are the same
			r.values = append(r.values, passive+complex(1e-6*apart, alpha*expansion.overlap[k]))
		}
		r.fold(h, degenerate)
		return
	}

	waves := h.lattice.design.standingWaves()
	zeroModes := 0.0
	for _, wave := range waves {
		if math.Abs(wave/h.unit) < degenerate {
			zeroModes++
		}
	}
	r.values = r.values[:0]
	for j, wave := range waves {
		omega := wave / h.unit
		degeneracy := 1.0
		branch := math.Copysign(1, omega)
		if math.Abs(omega) < degenerate { // half of these waves take each sign of the root
			degeneracy = zeroModes
			branch = math.Copysign(1, float64(h.size()-1-2*j))
		}
		root := complex(0, math.Sqrt(math.Abs(d.stagger*d.stagger-omega*omega)))
		if omega*omega > d.stagger*d.stagger {
			root *= -1i
		}
		// A variance v on the diagonal moves a lone mode by √(v/n), and a band by v.
		// The multiples of an irrational step fill that range evenly, and never repeat.
		scatter := func(variance, step float64) float64 {
			_, fraction := math.Modf(float64(j) * step)
			return (fraction - 0.5) * (4*math.Sqrt(variance*degeneracy/n) + variance)
		}
		offset := complex(scatter(d.detuningVariance, math.Sqrt2), scatter(d.gainVariance, math.Phi))
		r.values = append(r.values, d.mean+times(root, branch)+offset)
	}
	r.fold(h, degenerate)
}

// rescale carries the values from one α to another. To first order, a mode's gain is in proportion.
func (r *roots) rescale(h *hamiltonian, from, to float64) {
	var passive float64
	for _, entry := range h.passive {
		passive += imag(entry) / float64(h.size())
	}
	for k, z := range r.values {
		r.values[k] = complex(real(z), passive+(imag(z)-passive)*to/from)
	}
}

// fold makes the values exactly symmetric under ε → −ε*, if they should be and nearly are.
func (r *roots) fold(h *hamiltonian, onAxis float64) {
	r.folded, r.pairs = false, 0
	if !h.mirrored {
		return
	}
	kept := r.nodes[:0]
	for _, z := range r.values {
		if real(z) > onAxis {
			kept = append(kept, z)
		}
	}
	pairs := len(kept)
	for _, z := range r.values {
		if math.Abs(real(z)) <= onAxis {
			kept = append(kept, complex(0, imag(z)))
		}
	}
	r.nodes = kept // only to use its memory again
	if len(kept)+pairs == len(r.values) {
		r.folded, r.pairs = true, pairs
		copy(r.values, kept)
		r.mirror(r.values)
	}
}

// mirror fills in the entries that belong to mirror images.
func (r *roots) mirror(values []complex128) {
	for k, z := range values[:r.pairs] {
		values[len(values)-r.pairs+k] = -cmplx.Conj(z)
	}
}

// improve makes the values the nodes, and replaces them with the roots of S. It
// returns the largest factor by which a relative error in the weights would move one:
// +Inf if they did not settle, and NaN if they are lost.
func (r *roots) improve(ctx context.Context, h *hamiltonian, alpha float64, solver resolvent, settled float64) (sensitivity float64) {
	r.nodes = append(r.nodes[:0], r.values...)
	r.weights = append(r.weights[:0], r.values...)
	done := 0
	for group := range slices.Chunk(r.distinct(), laneCount()) {
		if ctx.Err() != nil {
			return math.NaN()
		}
		solver.nodeWeights(r.weights[done:done+len(group)], h, shiftsAt(alpha, group), r.nodes)
		done += len(group)
	}
	r.mirror(r.weights)
	sensitivity = r.aberth(ctx, settled*r.fineness)
	r.fold(h, settled*r.fineness/10)
	return sensitivity
}

// aberth finds all roots of S by the Ehrlich–Aberth iteration: Newton's method, with
// each root repelled by the others. A root is settled after a small enough step.
func (r *roots) aberth(ctx context.Context, settled float64) (sensitivity float64) {
	const (
		maxSweeps = 100
		rounding  = 1e-15    // of S, relative to the size of its terms
		twist     = 1 + 0.2i // breaks the mirror symmetry, or no root could leave the axis
	)
	r.tied = append(r.tied[:0], slices.Repeat([]bool{true}, r.pairs)...)
	r.next = r.next[:0]
	// A value starts off its node, which is a pole, but near enough to settle at once if that is the root.
	nearest, furthest := min(1e-10, settled/4), 2/float64(len(r.values))
	for k := range r.distinct() {
		size := math.Sqrt(abs2(r.weights[k]))
		r.move(k, times(r.weights[k]*twist, min(max(size, nearest), furthest)/size))
		r.next = append(r.next, k)
	}
	for range maxSweeps {
		r.active, r.next = r.next, r.active[:0]
		for group := range slices.Chunk(r.active, laneCount()) {
			if ctx.Err() != nil {
				return math.NaN()
			}
			var z cell
			for lane, k := range group {
				z.set(lane, r.values[k])
			}
			sums := secular(r, &z)
			for lane, k := range group {
				s, size := sums.value.at(lane), sums.size[lane]
				slope := s*sums.poles.at(lane) - sums.descent.at(lane)
				step := quotient(s, slope)
				if !finite(abs2(step)) {
					return math.NaN()
				}
				if abs2(s) <= rounding*rounding*size*size {
					step = 0
				}
				r.move(k, step)
				if abs2(step) < settled*settled {
					sensitivity = max(sensitivity, size/math.Sqrt(abs2(slope)))
				} else {
					r.next = append(r.next, k)
				}
			}
		}
		if len(r.next) == 0 {
			return sensitivity
		}
	}
	return math.Inf(1)
}

// move takes a step from value k. Its mirror image follows, until a step is long
// enough to suggest that the two may meet on the axis. From then on each has its own.
func (r *roots) move(k int, step complex128) {
	r.values[k] -= step
	if k >= r.pairs || !r.tied[k] {
		return
	}
	z, image := r.values[k], len(r.values)-r.pairs+k
	r.tied[k] = real(z) > 0 && 9*abs2(step) < real(z)*real(z) // the step is under a third of the way to the axis
	if r.tied[k] {
		r.values[image] = -cmplx.Conj(z)
	} else {
		r.values[image] += times(cmplx.Conj(step), 0.5)
		r.next = append(r.next, image)
	}
}

// secularSums are the sums that a step of the iteration needs, at a z in each lane.
type secularSums struct {
	value   cell              // S(z)
	descent cell              // −S′(z)
	poles   cell              // Σ 1/(z − node) − Σ 1/(z − another value)
	size    [maxLanes]float64 // Σ |terms of S|
}

func secular(r *roots, z *cell) (sums secularSums) {
	zr, zi := get(z)
	var zero simd.Float64s
	one, tiny := splat(1), splat(nudge*nudge) // with which z's own value adds 0
	sr, si, dr, di, pr, pi, size := one, zero, zero, zero, zero, zero, one
	weights, values := r.weights[:len(r.nodes)], r.values[:len(r.nodes)]
	for j, node := range r.nodes {
		// u = 1/(z − node) and v = 1/(value − z) share a division.
		ur, ui := zr.Sub(splat(real(node))), splat(imag(node)).Sub(zi)
		vr, vi := splat(real(values[j])).Sub(zr), zi.Sub(splat(imag(values[j])))
		uNorm, vNorm := addNorm(ur, ui, tiny), addNorm(vr, vi, tiny)
		both := one.Div(uNorm.Mul(vNorm))
		uScale, vScale := both.Mul(vNorm), both.Mul(uNorm)
		ur, ui = ur.Mul(uScale), ui.Mul(uScale)
		pr, pi = pr.Add(vr.MulAdd(vScale, ur)), pi.Add(vi.MulAdd(vScale, ui))

		tr, ti := mul(splat(real(weights[j])), splat(imag(weights[j])), ur, ui)
		sr, si, size = sr.Add(tr), si.Add(ti), size.Add(tr.Abs().Add(ti.Abs()))
		dr, di = mulAdd(tr, ti, ur, ui, dr, di)
	}
	put(&sums.value, sr, si)
	put(&sums.descent, dr, di)
	put(&sums.poles, pr, pi)
	store(&sums.size, size)
	vector.Leave()
	return sums
}
