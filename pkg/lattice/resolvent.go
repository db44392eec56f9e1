//go:build goexperiment.simd

package lattice

import (
	"math"
	"math/rand/v2"
	"simd"

	"github.com/laseflow/laseflow/internal/vector"
)

// shifts are an α and a z for each lane.
type shifts struct {
	alpha [maxLanes]float64
	z     cell
}

// shiftsAt gives every lane one α, and its own of the values.
func shiftsAt(alpha float64, values []complex128) (at shifts) {
	for lane := range at.alpha {
		at.alpha[lane] = alpha
	}
	at.z.fill(values)
	return at
}

// A resolvent works with (z − H(α))⁻¹ at several shifts at once, and keeps a field ψ for each.
//
// The compiler copies every type that holds vectors for each width. This interface keeps that from spreading to [Solver].
type resolvent interface {
	// nodeWeights returns det(z − H)/Π(z − node), where each lane's z is one of the nodes and is left out of the product.
	nodeWeights(dst []complex128, h *hamiltonian, at shifts, nodes []complex128)
	// restart sets the fields to one that overlaps every mode.
	restart()
	// iterate takes a step of inverse iteration, and leaves fields of unit power. Its estimates
	// come from H itself, and so do not rest on a factorisation that had no pivoting.
	iterate(h *hamiltonian, at shifts) [maxLanes]estimate
	// copyField copies one lane's field.
	copyField(dst []complex128, lane int)
}

// estimate is what one lane's field says about the mode that it is nearest to.
type estimate struct {
	value      complex128 // the Rayleigh quotient ψᵀHψ/ψᵀψ
	slope      complex128 // dε/dα
	square     complex128 // Σψ², at Σ|ψ|² = 1
	errorBound float64    // the residual times the condition number: to first order, a bound on |z − ε|
}

type sparseResolvent struct {
	factors  *factors
	field    []complexes // ψ, by cavity
	residual []complexes
	random   []complexes // the field at a restart
	result   []cell      // ψ again, where single lanes can be read
}

// newResolvent returns nil for a lattice that is not sparse.
func newResolvent(l Lattice) resolvent {
	n := l.Cavities()
	plan := newElimination(n, l.bonds)
	if plan == nil {
		return nil
	}
	r := &sparseResolvent{
		factors: newFactors(plan), field: make([]complexes, n), residual: make([]complexes, n),
		random: make([]complexes, n), result: make([]cell, n),
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for j := range r.random {
		r.random[j].re = splat(rng.NormFloat64())
		r.random[j].im = splat(rng.NormFloat64())
	}
	return r
}

// diagonal fills dst with that of H(α) − z.
func diagonal(dst []complexes, h *hamiltonian, at *shifts) {
	alpha := load(&at.alpha)
	zr, zi := get(&at.z)
	for j, passive := range h.passive {
		d := &dst[j]
		d.re = splat(real(passive)).Sub(zr)
		d.im = alpha.MulAdd(splat(h.pump[j]), splat(imag(passive))).Sub(zi)
	}
}

func (r *sparseResolvent) nodeWeights(dst []complex128, h *hamiltonian, at shifts, nodes []complex128) {
	const stride = 8 // factors between rescalings, without which the products overflow
	r.factors.factorise(h, &at)
	zr, zi := get(&at.z)
	pivots, tiny := r.factors.pivots, splat(nudge)
	pr, pi, qr, qi, exponent := splat(1), splat(0), splat(1), splat(0), splat(0)
	for j, node := range nodes {
		pr, pi = mul(pr, pi, pivots[j].re, pivots[j].im)
		qr, qi = mul(qr, qi, zr.Sub(splat(real(node))).Add(tiny), zi.Sub(splat(imag(node))))
		if j%stride == stride-1 {
			pPower, pExponent := binade(pr.Abs().Add(pi.Abs()))
			qPower, qExponent := binade(qr.Abs().Add(qi.Abs()))
			pr, pi, qr, qi = pr.Div(pPower), pi.Div(pPower), qr.Div(qPower), qi.Div(qPower)
			exponent = exponent.Add(pExponent).Add(qExponent)
		}
	}
	var inverse, powers cell
	pr, pi = mul(pr, pi, qr, qi)
	put(&inverse, pr, pi)
	store(&powers.re, exponent)
	vector.Leave()
	for lane := range dst {
		dst[lane] = quotient(complex(math.Ldexp(1, nudgeExponent-int(powers.re[lane])), 0), inverse.at(lane))
	}
}

func (r *sparseResolvent) restart() { copy(r.field, r.random) }

func (r *sparseResolvent) copyField(dst []complex128, lane int) {
	for j := range r.result {
		dst[j] = r.result[j].at(lane)
	}
}

func (r *sparseResolvent) iterate(h *hamiltonian, at shifts) (estimates [maxLanes]estimate) {
	r.factors.factorise(h, &at)
	r.factors.solve(r.field)
	r.normalise()
	r.findResidual(h, &at)

	var zero simd.Float64s
	sr, si, pr, pi, er, ei, miss := zero, zero, zero, zero, zero, zero, zero
	for j := range r.field {
		xr, xi := r.field[j].re, r.field[j].im
		yr, yi := r.residual[j].re, r.residual[j].im
		miss = addNorm(yr, yi, miss)
		er, ei = mulAdd(xr, xi, yr, yi, er, ei)
		xr, xi = mul(xr, xi, xr, xi)
		pump := splat(h.pump[j])
		sr, si, pr, pi = sr.Add(xr), si.Add(xi), pump.MulAdd(xr, pr), pump.MulAdd(xi, pi)
	}
	var square, pumped, excess, missed cell
	put(&square, sr, si)
	put(&pumped, pr, pi)
	put(&excess, er, ei)
	store(&missed.re, miss)
	vector.Leave()
	for lane := range laneCount() {
		s := square.at(lane)
		estimates[lane] = estimate{
			value: at.z.at(lane) + quotient(excess.at(lane), s), slope: 1i * quotient(pumped.at(lane), s),
			square: s, errorBound: math.Sqrt(missed.re[lane] / abs2(s)),
		}
	}
	return estimates
}

// normalise brings the fields to unit power.
func (r *sparseResolvent) normalise() {
	field, zero := r.field, splat(0)
	power := zero
	for j := range field {
		power = power.Add(addNorm(field[j].re, field[j].im, zero))
	}
	scale := splat(1).Div(power.Sqrt())
	for j := range field {
		xr, xi := field[j].re.Mul(scale), field[j].im.Mul(scale)
		field[j].re, field[j].im = xr, xi
		put(&r.result[j], xr, xi)
	}
}

// findResidual sets the residual to (H − z)ψ.
func (r *sparseResolvent) findResidual(h *hamiltonian, at *shifts) {
	field, residual := r.field, r.residual
	diagonal(residual, h, at)
	for j := range residual {
		d := &residual[j]
		d.re, d.im = mul(d.re, d.im, field[j].re, field[j].im)
	}
	for _, bond := range h.bonds {
		kappa := splat(bond.Kappa)
		from, to := &residual[bond.From], &residual[bond.To]
		from.re = field[bond.To].re.MulAdd(kappa, from.re)
		from.im = field[bond.To].im.MulAdd(kappa, from.im)
		to.re = field[bond.From].re.MulAdd(kappa, to.re)
		to.im = field[bond.From].im.MulAdd(kappa, to.im)
	}
}
