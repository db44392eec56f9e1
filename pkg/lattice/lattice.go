// Package lattice computes the modes and the lasing threshold of a rectangular
// array of coupled nanolasers, whose Hamiltonian is
//
//	H = K + diag(Δ) + i·diag(g − γ).
//
// K couples nearest neighbours, with open edges. Each cavity has a detuning Δ, a
// gain g and a loss γ. An eigenvalue ε is a mode: Re ε is its frequency and Im ε
// its net gain. All rates share one unit, and cavities are numbered row by row.
//
// Without detuning the spectrum is symmetric under ε → −ε*, and the modes that are
// their own mirror images, the zero modes, have a frequency of exactly 0.
//
// The model is that of Tirabassi, Ji, Masoller and Yacomotti, "Binary image
// classification using collective optical modes of an array of nanolasers".
package lattice

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// MaxCavities is the size of the largest lattice. Its fields take 270 MB.
const MaxCavities = 4096

// Lattice is an array of Rows×Cols cavities.
type Lattice struct {
	Rows, Cols int
	KappaX     float64 // the coupling along a row
	KappaY     float64 // the coupling along a column
	Gamma      float64 // the loss of a cavity
	Disorder   Disorder
}

// Disorder is how one chip departs from its design. Each slice has an entry a
// cavity, which adds to the designed value, or is empty where the chip is perfect.
type Disorder struct {
	Detuning []float64
	Loss     []float64
	KappaX   []float64 // of the bond to the next cavity in the row; unused at the edge
	KappaY   []float64 // of the bond to the next cavity in the column; unused at the edge
}

// Spread is the strength of random disorder. The zero value is a perfect chip.
type Spread struct {
	Detuning float64 // the standard deviation of the frequencies, which are normal
	Loss     float64 // that of the logarithm of the losses, which so stay positive
	Coupling float64 // that of the logarithm of the couplings
}

// Paper returns the lattice of Tirabassi et al.
func Paper() Lattice { return Lattice{Rows: 8, Cols: 8, KappaX: 1, KappaY: 1, Gamma: 0.2} }

// Cavities is the number of cavities, and of modes.
func (l Lattice) Cavities() int { return l.Rows * l.Cols }

// Sublattice is +1 or −1, by the colour of a cavity on the checkerboard.
func (l Lattice) Sublattice(cavity int) float64 {
	return float64(1 - 2*((cavity/l.Cols+cavity%l.Cols)%2))
}

// Chip returns the lattice with freshly drawn disorder. The same random numbers
// give the same pattern of disorder at any spread.
func (l Lattice) Chip(spread Spread, rng *rand.Rand) Lattice {
	draw := func(departure func(normal float64) float64) []float64 {
		values := make([]float64, l.Cavities())
		for j := range values {
			values[j] = departure(rng.NormFloat64())
		}
		return values
	}
	l.Disorder = Disorder{
		Detuning: draw(func(x float64) float64 { return spread.Detuning * x }),
		Loss:     draw(func(x float64) float64 { return l.Gamma * math.Expm1(spread.Loss*x) }),
		KappaX:   draw(func(x float64) float64 { return l.KappaX * math.Expm1(spread.Coupling*x) }),
		KappaY:   draw(func(x float64) float64 { return l.KappaY * math.Expm1(spread.Coupling*x) }),
	}
	return l
}

// Check reports what makes the lattice unusable, if anything does.
func (l Lattice) Check() error {
	if l.Rows < 1 || l.Cols < 1 || l.Rows > MaxCavities/l.Cols {
		return fmt.Errorf("a lattice of %d×%d cavities is out of range: use 1 to %d in all", l.Rows, l.Cols, MaxCavities)
	}
	if !finite(l.KappaX, l.KappaY, l.Gamma) {
		return fmt.Errorf("the couplings (%g, %g) and the loss (%g) must be finite", l.KappaX, l.KappaY, l.Gamma)
	}
	if l.Gamma > 0 && l.Gamma < 1e-6*max(math.Abs(l.KappaX), math.Abs(l.KappaY)) {
		return fmt.Errorf("a loss of %g is under a millionth of the coupling, and would drown in rounding: give the rates in one unit", l.Gamma)
	}
	for _, values := range [][]float64{l.Disorder.Detuning, l.Disorder.Loss, l.Disorder.KappaX, l.Disorder.KappaY} {
		if len(values) > 0 {
			if err := l.checkProfile("disorder", values); err != nil {
				return err
			}
		}
	}
	for j := range l.Cavities() {
		if l.Loss(j) <= 0 {
			return fmt.Errorf("cavity %d has a loss of %g: it must be positive for there to be a threshold", j, l.Loss(j))
		}
	}
	return nil
}

func (l Lattice) checkProfile(name string, values []float64) error {
	if len(values) != l.Cavities() {
		return fmt.Errorf("the %s has %d values: give one for each of the %d cavities", name, len(values), l.Cavities())
	}
	if !finite(values...) {
		return fmt.Errorf("the %s has a value that is not finite", name)
	}
	return nil
}

func finite(values ...float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x-x != 0 })
}

// Loss is γ of one cavity.
func (l Lattice) Loss(cavity int) float64 { return l.Gamma + entry(l.Disorder.Loss, cavity) }

// Detuning is Δ of one cavity.
func (l Lattice) Detuning(cavity int) float64 { return entry(l.Disorder.Detuning, cavity) }

func entry(disorder []float64, cavity int) float64 {
	if len(disorder) == 0 {
		return 0
	}
	return disorder[cavity]
}

// Bond is an entry of K, which also has its transpose.
type Bond struct {
	From, To int // From < To
	Kappa    float64
}

// Bonds lists every pair of neighbours once.
func (l Lattice) Bonds() []Bond {
	bonds := make([]Bond, 0, 2*l.Cavities())
	for j := range l.Cavities() {
		if (j+1)%l.Cols != 0 {
			bonds = append(bonds, Bond{j, j + 1, l.KappaX + entry(l.Disorder.KappaX, j)})
		}
		if j+l.Cols < l.Cavities() {
			bonds = append(bonds, Bond{j, j + l.Cols, l.KappaY + entry(l.Disorder.KappaY, j)})
		}
	}
	return bonds
}

// mirrored reports whether the spectrum is symmetric under ε → −ε*.
func (l Lattice) mirrored() bool {
	return !slices.ContainsFunc(l.Disorder.Detuning, func(detuning float64) bool { return detuning != 0 })
}
