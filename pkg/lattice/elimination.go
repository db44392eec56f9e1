//go:build goexperiment.simd

package lattice

import "slices"

// elimination is the plan of a sparse factorisation H − z = L·D·Lᵀ, which depends
// only on the lattice's shape. A step eliminates one cavity, and has a column of L.
type elimination struct {
	rows, cols int

	order   []int   // the cavity of each step
	start   []int   // step k's column is entries start[k] to start[k+1]
	row     []int32 // the cavity of each entry
	bond    []int   // the entry of each bond
	targets []int32 // in turn, what each pair of a column's entries updates: a slot
}

// A factorisation has a slot for each entry of L, and then one for each cavity's pivot.
func (e *elimination) slots() int { return len(e.row) + len(e.order) }

// newElimination always takes a cavity with the fewest neighbours left. On 32×32
// that needs a fifth of the arithmetic of a banded factorisation.
func newElimination(l Lattice) *elimination {
	n, bonds := l.Cavities(), l.Bonds()
	neighbours := make([][]int32, n)
	for _, bond := range bonds {
		neighbours[bond.From] = append(neighbours[bond.From], int32(bond.To))
		neighbours[bond.To] = append(neighbours[bond.To], int32(bond.From))
	}
	e := &elimination{rows: l.Rows, cols: l.Cols, start: []int{0}}
	step := slices.Repeat([]int{n}, n)
	for k := range n {
		next := -1
		for j := range n {
			if step[j] == n && (next < 0 || len(neighbours[j]) < len(neighbours[next])) {
				next = j
			}
		}
		step[next], e.order = k, append(e.order, next)
		e.row = append(e.row, neighbours[next]...)
		e.start = append(e.start, len(e.row))
		for _, j := range neighbours[next] { // which all become neighbours of each other
			joined := slices.Concat(neighbours[j], neighbours[next])
			slices.Sort(joined)
			neighbours[j] = slices.DeleteFunc(slices.Compact(joined), func(i int32) bool { return i == j || int(i) == next })
		}
	}

	slot := func(i, j int) int {
		if i == j {
			return len(e.row) + i
		}
		if step[i] > step[j] {
			i, j = j, i
		}
		return e.start[step[i]] + slices.Index(neighbours[i], int32(j))
	}
	for _, bond := range bonds {
		e.bond = append(e.bond, slot(bond.From, bond.To))
	}
	for _, cavity := range e.order {
		for a, i := range neighbours[cavity] {
			for _, j := range neighbours[cavity][a:] {
				e.targets = append(e.targets, int32(slot(int(i), int(j))))
			}
		}
	}
	return e
}
