package lattice

import "slices"

// Sublattice is +1 or −1, so that every bond joins opposite signs. The first cavity of each
// connected part has +1, which makes a rectangle's signs a checkerboard. It is 0 for every
// cavity of a lattice that has no two sublattices.
func (l Lattice) Sublattice(cavity int) float64 {
	if l.design.sublattice == nil {
		return 0
	}
	return l.design.sublattice[cavity]
}

// Mirrored reports whether the spectrum is symmetric under ε → −ε* for every pump, and so can have
// protected zero modes. It is where there are two sublattices, and no cavity is detuned.
func (l Lattice) Mirrored() bool {
	detuned := func(c Cavity) bool { return c.Detuning != 0 }
	return l.design.sublattice != nil && !slices.ContainsFunc(l.cavities, detuned)
}

// Asymmetry says what keeps the lattice from being [Lattice.Mirrored], and is empty where nothing does.
func (l Lattice) Asymmetry() string {
	switch {
	case l.Mirrored():
		return ""
	case l.design.sublattice == nil:
		return "its bonds form a ring of an odd number of cavities"
	}
	return "its cavities are detuned"
}

// findSublattices returns each cavity's sign, or nil where the bonds form an odd ring.
// A bond of no strength guides the signs if it can, but breaks no symmetry.
func findSublattices(cavities int, bonds []Bond) []float64 {
	if signs := alternateSigns(cavities, bonds); signs != nil {
		return signs
	}
	absent := func(b Bond) bool { return b.Kappa == 0 }
	return alternateSigns(cavities, slices.DeleteFunc(slices.Clone(bonds), absent))
}

// alternateSigns spreads opposite signs along the bonds, and returns nil if two alike meet.
func alternateSigns(cavities int, bonds []Bond) []float64 {
	neighbours := neighbourLists(cavities, bonds)
	signs := make([]float64, cavities)
	for first := range signs {
		if signs[first] != 0 {
			continue
		}
		signs[first] = 1
		for queue := []int{first}; len(queue) > 0; queue = queue[1:] {
			sign := signs[queue[0]]
			for _, j := range neighbours[queue[0]] {
				switch signs[j] {
				case sign:
					return nil
				case 0:
					signs[j] = -sign
					queue = append(queue, j)
				}
			}
		}
	}
	return signs
}

// neighbourLists gives each cavity the others to which it has a bond.
func neighbourLists(cavities int, bonds []Bond) [][]int {
	neighbours := make([][]int, cavities)
	for _, bond := range bonds {
		neighbours[bond.From] = append(neighbours[bond.From], bond.To)
		neighbours[bond.To] = append(neighbours[bond.To], bond.From)
	}
	return neighbours
}
