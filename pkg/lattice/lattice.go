package lattice

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/mat"
)

// MaxCavities is the size of the largest lattice. Its fields take 270 MB.
const MaxCavities = 4096

// Cavity is one nanolaser without its pump.
type Cavity struct {
	Detuning float64 // Δ, its own frequency
	Loss     float64 // γ
	// Efficiency is η, the gain that the cavity takes from a unit of pump. The zero value stands for 1.
	Efficiency float64
}

// Bond is an entry of K, which also has its transpose.
type Bond struct {
	From, To int // two different cavities, counted from 0
	Kappa    float64
}

// Lattice is a graph of cavities and bonds, made by [New] or [Rectangle.Lattice]. It never
// changes, so goroutines may share it. One that cannot be used carries the reason, which
// [Lattice.Check] and every solver return.
type Lattice struct {
	cavities []Cavity
	bonds    []Bond
	fault    error
	design   design
}

// design is what all the chips of one lattice have in common.
type design struct {
	gamma      float64   // the typical loss
	sublattice []float64 // ±1 for each cavity, or nil where there are no two sublattices

	// standingWaves returns the eigenvalues of K. With two sublattices, entries j and n − 1 − j are opposite.
	standingWaves func() []float64
	// coldModes returns those of a detuned design, and is nil for any other.
	coldModes func() (ColdModes, error)

	// A chip draws couplingDraws random numbers for its couplings, and bond b takes number drawOf[b].
	couplingDraws int
	drawOf        []int
}

// New returns the lattice of the given cavities, joined by the given bonds. It need not be connected.
func New(cavities []Cavity, bonds []Bond) Lattice {
	if err := checkGraph(len(cavities), bonds); err != nil {
		return Lattice{fault: err}
	}
	l := Lattice{cavities: withEfficiencies(cavities), bonds: slices.Clone(bonds)}
	l.design = design{
		gamma:         meanLoss(cavities),
		sublattice:    findSublattices(len(cavities), bonds),
		standingWaves: sync.OnceValue(func() []float64 { return couplingEigenvalues(len(l.cavities), l.bonds) }),
		couplingDraws: len(bonds),
	}
	for b := range bonds {
		l.design.drawOf = append(l.design.drawOf, b)
	}
	l.fault = l.checkRates()
	l.design.coldModes = coldModesOnce(l)
	return l
}

// withEfficiencies copies cavities, and gives an efficiency of 1 to those that state none.
func withEfficiencies(cavities []Cavity) []Cavity {
	cavities = slices.Clone(cavities)
	for j, cavity := range cavities {
		cavities[j].Efficiency = cmp.Or(cavity.Efficiency, 1)
	}
	return cavities
}

func meanLoss(cavities []Cavity) float64 {
	sum := 0.0
	for _, cavity := range cavities {
		sum += cavity.Loss
	}
	return sum / float64(len(cavities))
}

// couplingEigenvalues returns those of K in ascending order. They only serve as guesses,
// so zeros will do where gonum fails.
func couplingEigenvalues(cavities int, bonds []Bond) []float64 {
	k := mat.NewSymDense(cavities, nil)
	for _, bond := range bonds {
		k.SetSym(bond.From, bond.To, bond.Kappa)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(k, false) {
		return make([]float64, cavities)
	}
	return eigen.Values(nil)
}

// Cavities is the number of cavities, and of modes.
func (l Lattice) Cavities() int { return len(l.cavities) }

// Loss is γ of one cavity.
func (l Lattice) Loss(cavity int) float64 { return l.cavities[cavity].Loss }

// Detuning is Δ of one cavity.
func (l Lattice) Detuning(cavity int) float64 { return l.cavities[cavity].Detuning }

// Efficiency is η of one cavity.
func (l Lattice) Efficiency(cavity int) float64 { return l.cavities[cavity].Efficiency }

// CavityList returns a copy of the cavities.
func (l Lattice) CavityList() []Cavity { return slices.Clone(l.cavities) }

// WithCavities returns the lattice with other rates in its cavities. It keeps its bonds and its
// [Lattice.Gamma], and costs far less than [New].
func (l Lattice) WithCavities(cavities []Cavity) Lattice {
	if l.Check() != nil {
		return l
	}
	if len(cavities) != len(l.cavities) {
		return Lattice{fault: fmt.Errorf("%d cavities cannot replace the lattice's %d", len(cavities), len(l.cavities))}
	}
	l.cavities = withEfficiencies(cavities)
	l.fault = l.checkRates()
	l.design.coldModes = coldModesOnce(l)
	return l
}

// Gamma is the typical loss, in which net gains are measured: that of a [Rectangle], or else
// the mean over the cavities. A chip has its design's.
func (l Lattice) Gamma() float64 { return l.design.gamma }

// Bonds returns a copy of the bonds, in the order in which they were given.
func (l Lattice) Bonds() []Bond { return slices.Clone(l.bonds) }

// Spread is the strength of random disorder. The zero value is a perfect chip.
type Spread struct {
	Detuning float64 // the standard deviation of the frequencies, which are normal
	Loss     float64 // that of the logarithm of the losses, which so stay positive
	Coupling float64 // that of the logarithm of the couplings
	// Efficiency is that of the logarithm of the pump efficiencies. At 0 no random numbers are drawn for it.
	Efficiency float64
}

// Chip returns the lattice with freshly drawn disorder added to its rates. The same
// random numbers give the same pattern of disorder at any spread.
func (l Lattice) Chip(spread Spread, rng *rand.Rand) Lattice {
	if l.Check() != nil {
		return l
	}
	chip := Lattice{cavities: slices.Clone(l.cavities), bonds: l.Bonds(), design: l.design}
	for j := range chip.cavities {
		chip.cavities[j].Detuning += spread.Detuning * rng.NormFloat64()
	}
	for j, cavity := range l.cavities {
		chip.cavities[j].Loss += cavity.Loss * math.Expm1(spread.Loss*rng.NormFloat64())
	}
	normals := make([]float64, l.design.couplingDraws)
	for i := range normals {
		normals[i] = rng.NormFloat64()
	}
	for b, bond := range l.bonds {
		chip.bonds[b].Kappa += bond.Kappa * math.Expm1(spread.Coupling*normals[l.design.drawOf[b]])
	}
	if spread.Efficiency != 0 {
		for j := range chip.cavities {
			chip.cavities[j].Efficiency *= math.Exp(spread.Efficiency * rng.NormFloat64())
		}
	}
	chip.fault = chip.checkRates()
	return chip
}

// Check reports what makes the lattice unusable, if anything does.
func (l Lattice) Check() error {
	if l.fault == nil && len(l.cavities) == 0 {
		return errors.New("the lattice has no cavities: make one with lattice.New or lattice.Rectangle")
	}
	return l.fault
}

func checkGraph(cavities int, bonds []Bond) error {
	if cavities < 1 || cavities > MaxCavities {
		return fmt.Errorf("a lattice of %d cavities is out of range: use 1 to %d", cavities, MaxCavities)
	}
	bondBetween := make(map[[2]int]int, len(bonds))
	for b, bond := range bonds {
		low, high := min(bond.From, bond.To), max(bond.From, bond.To)
		earlier, repeated := bondBetween[[2]int{low, high}]
		switch {
		case low < 0 || high >= cavities:
			return fmt.Errorf("bond %d joins cavities %d and %d: count them from 0 to %d", b, bond.From, bond.To, cavities-1)
		case low == high:
			return fmt.Errorf("bond %d joins cavity %d to itself: give that cavity a detuning instead", b, low)
		case repeated:
			return fmt.Errorf("bonds %d and %d both join cavities %d and %d: list each pair once", earlier, b, low, high)
		}
		bondBetween[[2]int{low, high}] = b
	}
	return nil
}

func (l Lattice) checkRates() error {
	for j, cavity := range l.cavities {
		if !finite(cavity.Detuning, cavity.Loss) {
			return fmt.Errorf("cavity %d has a detuning of %g and a loss of %g: both must be finite", j, cavity.Detuning, cavity.Loss)
		}
		if cavity.Loss <= 0 {
			return fmt.Errorf("cavity %d has a loss of %g: it must be positive for there to be a threshold", j, cavity.Loss)
		}
		if cavity.Efficiency <= 0 || !finite(cavity.Efficiency) {
			return fmt.Errorf("cavity %d has a pump efficiency of %g: it must be positive and finite", j, cavity.Efficiency)
		}
	}
	for b, bond := range l.bonds {
		if !finite(bond.Kappa) {
			return fmt.Errorf("bond %d has a coupling of %g: it must be finite", b, bond.Kappa)
		}
		if l.Gamma() < 1e-6*math.Abs(bond.Kappa) {
			return fmt.Errorf("a loss of %g is under a millionth of the coupling, and would drown in rounding: give the rates in one unit", l.Gamma())
		}
	}
	return nil
}

// checkProfile refuses values that are not one finite number for each cavity.
func checkProfile(name string, values []float64, cavities int) error {
	if len(values) != cavities {
		return fmt.Errorf("the %s has %d values: give one for each of the %d cavities", name, len(values), cavities)
	}
	if !finite(values...) {
		return fmt.Errorf("the %s has a value that is not finite", name)
	}
	return nil
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x-x != 0 })
}
