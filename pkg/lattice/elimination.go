//go:build goexperiment.simd

package lattice

import "slices"

// elimination is the plan of a sparse factorisation H − z = L·D·Lᵀ, which depends only on
// which cavities have bonds. A step eliminates one cavity, and has a column of L.
//
// A factorisation works in slots: one for each entry of L, and then one for each cavity's pivot.
type elimination struct {
	order   []int   // the cavity of each step
	start   []int   // step k's column is entries start[k] to start[k+1]
	row     []int32 // the cavity of each entry
	bond    []int   // the entry of each bond
	targets []int32 // in turn, the slot that each pair of a column's entries updates
	// A step is twinned if its column is the next step's cavity, and then the next step's column.
	// The two update the same slots, which targets lists only once.
	twinned []bool
}

func (e *elimination) slots() int { return len(e.row) + len(e.order) }

// newElimination always takes a cavity with the fewest neighbours left. On 32×32 that needs a fifth
// of the arithmetic of a banded factorisation. It returns nil where the bonds are so many that a
// dense solver would be as quick, or the plan too large to hold.
func newElimination(n int, bonds []Bond) *elimination {
	maxUpdates := min(10*n*n, 1<<25) // a spectrum takes a few n factorisations, and gonum some 25·n³ operations
	neighbours := neighbourLists(n, bonds)
	e := &elimination{start: []int{0}}
	eliminated := make([]bool, n)
	updates := 0
	for range n {
		next := fewestNeighbours(neighbours, eliminated)
		eliminated[next] = true
		column := neighbours[next]
		updates += len(column) * (len(column) + 1) / 2
		if updates > maxUpdates {
			return nil
		}
		e.order = append(e.order, next)
		for _, j := range column { // which all become neighbours of each other
			joined := slices.Concat(neighbours[j], column)
			slices.Sort(joined)
			neighbours[j] = slices.DeleteFunc(slices.Compact(joined), func(i int) bool { return i == j || i == next })
		}
	}
	e.layOut(neighbours)
	e.assignSlots(bonds, neighbours)
	return e
}

// fewestNeighbours returns the first such cavity among those that are left.
func fewestNeighbours(neighbours [][]int, eliminated []bool) int {
	best := -1
	for j := range neighbours {
		if !eliminated[j] && (best < 0 || len(neighbours[j]) < len(neighbours[best])) {
			best = j
		}
	}
	return best
}

// layOut finds the twins and fills in the entries, given each cavity's neighbours as they were at its own step.
func (e *elimination) layOut(columns [][]int) {
	e.twinned = make([]bool, len(e.order))
	for k, cavity := range e.order {
		isSecond := k > 0 && e.twinned[k-1]
		if !isSecond && k+1 < len(e.order) {
			next := e.order[k+1]
			// A neighbour's column holds all the rest of this one, so it is enough to count.
			e.twinned[k] = slices.Contains(columns[cavity], next) && len(columns[cavity]) == 1+len(columns[next])
			if e.twinned[k] {
				columns[cavity] = append([]int{next}, columns[next]...)
			}
		}
		for _, j := range columns[cavity] {
			e.row = append(e.row, int32(j))
		}
		e.start = append(e.start, len(e.row))
	}
}

// assignSlots fills in bond and targets.
func (e *elimination) assignSlots(bonds []Bond, columns [][]int) {
	step := make([]int, len(e.order))
	for k, cavity := range e.order {
		step[cavity] = k
	}
	// The entry between two cavities lies in the column of the one that is eliminated first.
	slot := func(i, j int) int {
		if i == j {
			return len(e.row) + i
		}
		if step[i] > step[j] {
			i, j = j, i
		}
		return e.start[step[i]] + slices.Index(columns[i], j)
	}
	for _, bond := range bonds {
		e.bond = append(e.bond, slot(bond.From, bond.To))
	}
	for k, cavity := range e.order {
		rows := columns[cavity]
		if e.twinned[k] {
			rows = rows[:1]
		}
		for a, i := range rows {
			for _, j := range columns[cavity][a:] {
				e.targets = append(e.targets, int32(slot(i, j)))
			}
		}
	}
}
