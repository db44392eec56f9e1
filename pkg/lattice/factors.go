//go:build goexperiment.simd

package lattice

import "simd"

// factors hold H(α) − z = L·D·Lᵀ, for a different α and z in each lane. The lanes share
// one order of elimination, so there is no pivoting.
type factors struct {
	plan   *elimination
	slots  []complexes // −L, then the pivots
	pivots []complexes // −1/D, by cavity
}

func newFactors(plan *elimination) *factors {
	slots := make([]complexes, plan.slots())
	return &factors{plan: plan, slots: slots, pivots: slots[len(plan.row):]}
}

// nudge stands in for a difference that is exactly 0, and is lost in any other.
const (
	nudgeExponent = -100
	nudge         = 1.0 / (1 << -nudgeExponent)
)

func (f *factors) column(step int) []complexes {
	return f.slots[f.plan.start[step]:f.plan.start[step+1]]
}

func (f *factors) factorise(h *hamiltonian, at *shifts) {
	plan := f.plan
	clear(f.slots[:len(plan.row)])
	for b, bond := range h.bonds {
		f.slots[plan.bond[b]].re = splat(bond.Kappa)
	}
	diagonal(f.pivots, h, at)

	targets := plan.targets
	for step := 0; step < len(plan.order); step++ {
		column, pivot := f.column(step), f.invertPivot(step)
		if !plan.twinned[step] {
			targets = eliminate(f.slots, targets, column, pivot, len(column))
			continue
		}
		// The first row completes the twin's column, and both then update the same slots in one pass.
		targets = eliminate(f.slots, targets, column, pivot, 1)
		step++
		targets = eliminateTwins(f.slots, targets, column[1:], f.column(step), pivot, f.invertPivot(step))
	}
}

// invertPivot replaces a step's D with −1/D.
func (f *factors) invertPivot(step int) *complexes {
	d := &f.pivots[f.plan.order[step]]
	var zero simd.Float64s
	re, im := d.re.Add(splat(nudge)), d.im
	scale := splat(1).Div(addNorm(re, im, zero))
	d.re, d.im = zero.Sub(re).Mul(scale), im.Mul(scale)
	return d
}

// eliminate adds uₐ·pivot·u_b to the next target, for each of the first rows a of a column u and each b ≥ a.
// It replaces those uₐ with uₐ·pivot, and returns the targets that are left.
func eliminate(slots []complexes, targets []int32, column []complexes, pivot *complexes, rows int) []int32 {
	var zero simd.Float64s
	next := 0
	for a := range column[:rows] {
		lr, li := mul(column[a].re, column[a].im, pivot.re, pivot.im)
		minusLi := zero.Sub(li)
		for b := a; b < len(column); b++ {
			t := &slots[targets[next]]
			next++
			ur, ui := column[b].re, column[b].im
			t.re = ui.MulAdd(minusLi, ur.MulAdd(lr, t.re))
			t.im = ui.MulAdd(lr, ur.MulAdd(li, t.im))
		}
		column[a].re, column[a].im = lr, li
	}
	return targets[next:]
}

// eliminateTwins is eliminate for all rows of two columns with the same targets, which it loads and stores only once.
func eliminateTwins(slots []complexes, targets []int32, first, second []complexes, firstPivot, secondPivot *complexes) []int32 {
	var zero simd.Float64s
	next := 0
	second = second[:len(first)]
	for a := range first {
		lr, li := mul(first[a].re, first[a].im, firstPivot.re, firstPivot.im)
		mr, mi := mul(second[a].re, second[a].im, secondPivot.re, secondPivot.im)
		minusLi, minusMi := zero.Sub(li), zero.Sub(mi)
		for b := a; b < len(first); b++ {
			t := &slots[targets[next]]
			next++
			ur, ui, vr, vi := first[b].re, first[b].im, second[b].re, second[b].im
			t.re = vi.MulAdd(minusMi, vr.MulAdd(mr, ui.MulAdd(minusLi, ur.MulAdd(lr, t.re))))
			t.im = vi.MulAdd(mr, vr.MulAdd(mi, ui.MulAdd(lr, ur.MulAdd(li, t.im))))
		}
		first[a].re, first[a].im = lr, li
		second[a].re, second[a].im = mr, mi
	}
	return targets[next:]
}

// solve replaces ψ with (z − H)⁻¹ψ.
func (f *factors) solve(field []complexes) {
	plan := f.plan
	for step, cavity := range plan.order {
		xr, xi := field[cavity].re, field[cavity].im
		column := f.column(step)
		for a, row := range plan.row[plan.start[step]:][:len(column)] {
			y := &field[row]
			y.re, y.im = mulAdd(column[a].re, column[a].im, xr, xi, y.re, y.im)
		}
	}
	for step := len(plan.order) - 1; step >= 0; step-- {
		cavity := plan.order[step]
		x, pivot := &field[cavity], &f.pivots[cavity]
		xr, xi := mul(x.re, x.im, pivot.re, pivot.im)
		column := f.column(step)
		for a, row := range plan.row[plan.start[step]:][:len(column)] {
			yr, yi := mul(column[a].re, column[a].im, field[row].re, field[row].im)
			xr, xi = xr.Add(yr), xi.Add(yi)
		}
		x.re, x.im = xr, xi
	}
}
