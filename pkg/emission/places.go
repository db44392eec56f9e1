package emission

import (
	"maps"
	"slices"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// A layer is a set of bonds that share no cavity, and so can be turned in any order.
// Each runs from a cavity to the one whose number is higher by the layer's span.
type layer struct {
	span  int
	bonds []lattice.Bond
}

// layerBonds makes two layers for each span, from the shortest up. The bonds of one span form
// chains, along which they go to the two layers in turn. A rectangle has four layers:
// the even and the odd bonds of its rows, and then those of its columns.
func layerBonds(bonds []lattice.Bond) []layer {
	bySpan := map[int][]lattice.Bond{}
	for _, bond := range bonds {
		upward := lattice.Bond{From: min(bond.From, bond.To), To: max(bond.From, bond.To), Kappa: bond.Kappa}
		span := upward.To - upward.From
		bySpan[span] = append(bySpan[span], upward)
	}
	var layers []layer
	for _, span := range slices.Sorted(maps.Keys(bySpan)) {
		slices.SortFunc(bySpan[span], func(a, b lattice.Bond) int { return a.From - b.From })
		even, odd := layer{span: span}, layer{span: span}
		endsEven := map[int]bool{}
		for _, bond := range bySpan[span] {
			if endsEven[bond.From] {
				odd.bonds = append(odd.bonds, bond)
			} else {
				even.bonds = append(even.bonds, bond)
				endsEven[bond.To] = true
			}
		}
		layers = append(layers, even, odd)
	}
	return layers
}

// placeCavities returns a place for each cavity, and how many places there are. Any choice gives
// the same light, and this one makes a regular lattice quick.
//
// The even layers of the two shortest spans join the cavities into cells of up to four, such
// as the 2×2 squares of a rectangle. Each of a cell's four sites has a block of places, in which
// the cells lie in order. Like bonds of successive cells then join successive places.
func placeCavities(cavities int, layers []layer) (places []int, size int) {
	const (
		sites  = 4
		margin = len(lanes{}) // at either end, where the idle lanes of a turn may reach
	)
	// A cavity's number is that of its cell plus the spans that its site stands for, so no two share both.
	cell, site := make([]int, cavities), make([]int, cavities)
	for j := range cell {
		cell[j] = j
	}
	join := func(even layer, siteStep int) {
		for _, bond := range even.bonds {
			cell[bond.To] -= even.span
			site[bond.To] += siteStep
		}
	}
	if len(layers) > 0 {
		join(layers[0], 2)
	}
	if len(layers) > 2 {
		join(layers[2], 1)
	}

	cells := slices.Compact(slices.Sorted(slices.Values(cell)))
	vectors := (len(cells) + laneCount() - 1) / laneCount()
	block := vectors * laneCount()
	places = make([]int, cavities)
	for j := range places {
		rank, _ := slices.BinarySearch(cells, cell[j])
		places[j] = margin + site[j]*block + rank
	}
	return places, sites*block + 2*margin
}
