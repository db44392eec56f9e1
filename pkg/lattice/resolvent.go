//go:build goexperiment.simd

package lattice

import (
	"math"
	"math/rand/v2"
	"simd"
)

// resolvent factorises H(α) − z and solves with it, for a different α and z in each
// lane. The lanes share one order of elimination, so there is no pivoting, and a
// result counts only once its residual has been measured.
type resolvent struct {
	plan  *elimination
	alpha [maxLanes]float64
	shift cell // z

	slots    []cell // −L, then −1/D
	field    []cell // ψ, by cavity
	residual []cell
	random   []complex128 // a field that overlaps every mode
}

// newResolvent returns nil for a lattice that is not sparse.
func newResolvent(l Lattice) *resolvent {
	n := l.Cavities()
	plan := newElimination(n, l.bonds)
	if plan == nil {
		return nil
	}
	r := &resolvent{
		plan: plan, slots: make([]cell, plan.slots()),
		field: make([]cell, n), residual: make([]cell, n), random: make([]complex128, n),
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for j := range r.random {
		r.random[j] = complex(rng.NormFloat64(), rng.NormFloat64())
	}
	return r
}

// aim sets every lane to one α, and to its own of the shifts.
func (r *resolvent) aim(alpha float64, shifts []complex128) {
	for lane := range r.alpha {
		r.alpha[lane] = alpha
	}
	r.shift.fill(shifts)
}

func (r *resolvent) pivots() []cell { return r.slots[len(r.plan.row):] }

// diagonal fills dst with that of H(α) − z.
func diagonal(r *resolvent, dst []cell, h *hamiltonian) {
	alpha := load(&r.alpha)
	zr, zi := get(&r.shift)
	for j, passive := range h.passive {
		put(&dst[j], splat(real(passive)).Sub(zr), alpha.MulAdd(splat(h.pump[j]), splat(imag(passive))).Sub(zi))
	}
}

// nudge stands in for a difference that is exactly 0, and is lost in any other.
const (
	nudgeExponent = -100
	nudge         = 1.0 / (1 << -nudgeExponent)
)

func factorise(r *resolvent, h *hamiltonian) {
	plan, slots, pivots := r.plan, r.slots, r.pivots()
	zero, one, tiny := splat(0), splat(1), splat(nudge)
	clear(slots[:len(plan.row)])
	for b, bond := range h.bonds {
		store(&slots[plan.bond[b]].re, splat(bond.Kappa))
	}
	diagonal(r, pivots, h)

	targets := plan.targets
	for k, cavity := range plan.order {
		dr, di := get(&pivots[cavity])
		dr = dr.Add(tiny)
		scale := one.Div(addNorm(dr, di, zero))
		dr, di = zero.Sub(dr).Mul(scale), di.Mul(scale)
		put(&pivots[cavity], dr, di)
		for column := slots[plan.start[k]:plan.start[k+1]]; len(column) > 0; column = column[1:] {
			lr, li := get(&column[0])
			lr, li = mul(lr, li, dr, di)
			for b, target := range targets[:len(column)] {
				ur, ui := get(&column[b])
				tr, ti := get(&slots[target])
				tr, ti = mulAdd(lr, li, ur, ui, tr, ti)
				put(&slots[target], tr, ti)
			}
			put(&column[0], lr, li)
			targets = targets[len(column):]
		}
	}
}

// nodeWeights returns det(z − H)/Π(z − node) after factorise, where each lane's z is
// one of the nodes and is left out of the product.
func nodeWeights(r *resolvent, dst, nodes []complex128) {
	const stride = 8 // factors between rescalings, without which the products overflow
	zr, zi := get(&r.shift)
	pivots, tiny := r.pivots(), splat(nudge)
	pr, pi, qr, qi, exponent := splat(1), splat(0), splat(1), splat(0), splat(0)
	for j, node := range nodes {
		dr, di := get(&pivots[j])
		pr, pi = mul(pr, pi, dr, di)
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
	for lane := range dst {
		dst[lane] = quotient(complex(math.Ldexp(1, nudgeExponent-int(powers.re[lane])), 0), inverse.at(lane))
	}
}

// restart sets the field to one that overlaps every mode.
func restart(r *resolvent) {
	for j, psi := range r.random {
		put(&r.field[j], splat(real(psi)), splat(imag(psi)))
	}
}

// solve replaces ψ with (z − H)⁻¹ψ, after factorise.
func solve(r *resolvent) {
	plan, field, pivots := r.plan, r.field, r.pivots()
	for k, cavity := range plan.order {
		xr, xi := get(&field[cavity])
		column := r.slots[plan.start[k]:plan.start[k+1]]
		for a, row := range plan.row[plan.start[k]:][:len(column)] {
			lr, li := get(&column[a])
			yr, yi := get(&field[row])
			yr, yi = mulAdd(lr, li, xr, xi, yr, yi)
			put(&field[row], yr, yi)
		}
	}
	for k := len(plan.order) - 1; k >= 0; k-- {
		cavity := plan.order[k]
		xr, xi := get(&field[cavity])
		dr, di := get(&pivots[cavity])
		xr, xi = mul(xr, xi, dr, di)
		column := r.slots[plan.start[k]:plan.start[k+1]]
		for a, row := range plan.row[plan.start[k]:][:len(column)] {
			lr, li := get(&column[a])
			yr, yi := get(&field[row])
			yr, yi = mul(lr, li, yr, yi)
			xr, xi = xr.Add(yr), xi.Add(yi)
		}
		put(&field[cavity], xr, xi)
	}
}

// estimate is what one lane's field says about the mode that it is nearest to.
type estimate struct {
	value      complex128 // the Rayleigh quotient ψᵀHψ/ψᵀψ
	slope      complex128 // dε/dα
	square     complex128 // Σψ², at Σ|ψ|² = 1
	errorBound float64    // the residual times the condition number: to first order, a bound on |z − ε|
}

// iterate takes a step of inverse iteration, and leaves a field of unit power. Its
// estimates come from H itself, and so do not rest on the factorisation.
func iterate(r *resolvent, h *hamiltonian) (estimates [maxLanes]estimate) {
	factorise(r, h)
	solve(r)

	field, residual, zero := r.field, r.residual, splat(0)
	power := zero
	for j := range field {
		xr, xi := get(&field[j])
		power = power.Add(addNorm(xr, xi, zero))
	}
	scale := splat(1).Div(power.Sqrt())
	diagonal(r, residual, h)
	for j := range field {
		xr, xi := get(&field[j])
		xr, xi = xr.Mul(scale), xi.Mul(scale)
		put(&field[j], xr, xi)
		dr, di := get(&residual[j])
		dr, di = mul(dr, di, xr, xi)
		put(&residual[j], dr, di)
	}
	for _, bond := range h.bonds {
		kappa := splat(bond.Kappa)
		addScaled(&residual[bond.From], kappa, &field[bond.To])
		addScaled(&residual[bond.To], kappa, &field[bond.From])
	}

	sr, si, pr, pi, er, ei, miss := zero, zero, zero, zero, zero, zero, zero
	for j := range field {
		xr, xi := get(&field[j])
		yr, yi := get(&residual[j])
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
	for lane := range laneCount() {
		s := square.at(lane)
		estimates[lane] = estimate{
			value: r.shift.at(lane) + quotient(excess.at(lane), s), slope: 1i * quotient(pumped.at(lane), s),
			square: s, errorBound: math.Sqrt(missed.re[lane] / abs2(s)),
		}
	}
	return estimates
}

func addScaled(to *cell, factor simd.Float64s, from *cell) {
	store(&to.re, factor.MulAdd(load(&from.re), load(&to.re)))
	store(&to.im, factor.MulAdd(load(&from.im), load(&to.im)))
}
