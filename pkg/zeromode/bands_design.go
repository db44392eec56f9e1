package zeromode

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Detune replaces a lattice's detunings with ones that suit classification by bands.
//
// It cuts the cavities, in their order, into one region a class, and shifts each region's spectrum
// clear of the others. The modes of a band are then the standing waves of one region. They are few
// and far apart, so the pump hardly mixes them, and first-order theory is nearly exact. A small random
// detuning within each region parts the modes at ±f, which would otherwise have the same intensities.
// The gaps between the regions' spectra are wider than margin.
func Detune(l lattice.Lattice, classes int, margin float64, seed int) (lattice.Lattice, error) {
	const (
		scatter = 0.3 // of the strongest coupling
		gap     = 1.5 // likewise; wider than those within a region, so that ChooseBands finds it
	)
	if err := l.Check(); err != nil {
		return l, err
	}
	n := l.Cavities()
	if err := checkClasses(classes, n); err != nil {
		return l, err
	}
	rate := strongestRate(l)
	cavities, rng := l.CavityList(), stream(seed, detuningStream, 0)
	for j := range cavities {
		cavities[j].Detuning = scatter * rate * rng.NormFloat64()
	}

	top := 0.0 // of the spectra so far, and the gap above them
	spacing := max(gap*rate, 2*margin)
	for _, r := range regions(n, classes) {
		cold, err := r.cutFrom(cavities, l.Bonds()).ColdModes()
		if err != nil {
			return l, err
		}
		shift := top - slices.Min(cold.Frequencies)
		for j := r.start; j < r.end; j++ {
			cavities[j].Detuning += shift
		}
		top = slices.Max(cold.Frequencies) + shift + spacing
	}
	for j := range cavities {
		cavities[j].Detuning -= (top - spacing) / 2
	}
	return l.WithCavities(cavities), nil
}

// IsNearlyMirrored reports whether a lattice's modes come in pairs of nearly the same intensities, between
// which a pump can hardly choose. They do on two sublattices whose cavities are all but equally detuned.
func IsNearlyMirrored(l lattice.Lattice) bool {
	const leastScatter = 0.1 // of the strongest coupling
	detunings := make([]float64, l.Cavities())
	for j := range detunings {
		detunings[j] = l.Detuning(j)
	}
	return l.Sublattice(0) != 0 && stat.PopStdDev(detunings, nil) < leastScatter*strongestRate(l)
}

// strongestRate is the strongest coupling, or the loss where that is larger.
func strongestRate(l lattice.Lattice) float64 {
	rate := l.Gamma()
	for _, bond := range l.Bonds() {
		rate = max(rate, math.Abs(bond.Kappa))
	}
	return rate
}

// A region is the cavities from start up to, but not including, end.
type region struct{ start, end int }

// regions returns that of each class. Neighbours take bands that lie far apart: of ten, they take 5, 0, 6, 1 and so on.
func regions(cavities, classes int) []region {
	byClass, start := make([]region, classes), 0
	for place := range classes {
		class := place / 2
		if place%2 == 0 {
			class += classes / 2
		}
		size := (class+1)*cavities/classes - class*cavities/classes
		byClass[class] = region{start, start + size}
		start += size
	}
	return byClass
}

// cutFrom returns the lattice of the region alone.
func (r region) cutFrom(cavities []lattice.Cavity, bonds []lattice.Bond) lattice.Lattice {
	var inner []lattice.Bond
	for _, b := range bonds {
		if min(b.From, b.To) >= r.start && max(b.From, b.To) < r.end {
			inner = append(inner, lattice.Bond{From: b.From - r.start, To: b.To - r.start, Kappa: b.Kappa})
		}
	}
	return lattice.New(cavities[r.start:r.end], inner)
}
