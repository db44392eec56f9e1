package lattice

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// ColdModes are the standing waves φ of a lattice without gain or loss: the eigenvectors of K + diag(Δ).
//
// To first order in gain and loss, a mode keeps its frequency, and has the net gain Σⱼ φⱼ²·(α·ηⱼ·pⱼ − γⱼ).
// That is close where the modes that share cavities lie further apart in frequency than the pump couples them.
type ColdModes struct {
	Frequencies []float64  // ascending
	Intensities *mat.Dense // [modes, cavities]: φ², which adds up to 1 along each row and each column
}

var errNoColdModes = errors.New("the eigensolver found no modes of the unpumped lattice")

// ColdModes returns the lattice's standing waves.
func (l Lattice) ColdModes() (ColdModes, error) {
	if err := l.Check(); err != nil {
		return ColdModes{}, err
	}
	n := l.Cavities()
	h := mat.NewSymDense(n, nil)
	for j := range n {
		h.SetSym(j, j, l.Detuning(j))
	}
	for _, bond := range l.bonds {
		h.SetSym(bond.From, bond.To, bond.Kappa)
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(h, false) {
		return ColdModes{}, errNoColdModes
	}
	// gonum takes ten times as long for the fields, so it finds them only where some are degenerate.
	frequencies := eigen.Values(nil)
	if intensities := sparseIntensities(l, frequencies); intensities != nil {
		return ColdModes{Frequencies: frequencies, Intensities: intensities}, nil
	}
	if !eigen.Factorize(h, true) {
		return ColdModes{}, errNoColdModes
	}
	var fields mat.Dense
	eigen.VectorsTo(&fields)
	intensities := mat.DenseCopyOf(fields.T())
	intensities.MulElem(intensities, intensities)
	return ColdModes{Frequencies: eigen.Values(nil), Intensities: intensities}, nil
}

// sparseIntensities finds those of the cold modes by inverse iteration, given their frequencies. It returns nil where that fails.
func sparseIntensities(l Lattice, frequencies []float64) *mat.Dense {
	n := l.Cavities()
	h, err := newHamiltonian(l, make([]float64, n))
	if err != nil {
		return nil
	}
	h.mirrored = false // every mode gets a field of its own
	values := make([]complex128, n)
	for j := range n {
		h.passive[j] = complex(real(h.passive[j]), 0)
		values[j] = complex(frequencies[j]/h.unit, 0)
	}
	modes := new(structured).modesAt(h, values)
	if modes == nil {
		return nil
	}
	slices.SortFunc(modes, func(a, b mode) int { return cmp.Compare(real(a.value), real(b.value)) })
	intensities := mat.NewDense(n, n, nil)
	for k, m := range modes {
		for j, psi := range m.field {
			intensities.Set(k, j, abs2(psi))
		}
	}
	return intensities
}

// coldModesOnce returns a function that finds the cold modes at its first call. It returns nil for a
// lattice without detuning, whose cold modes are often degenerate, and so a poor guess.
func coldModesOnce(l Lattice) func() (ColdModes, error) {
	if !slices.ContainsFunc(l.cavities, func(c Cavity) bool { return c.Detuning != 0 }) {
		return nil
	}
	return sync.OnceValues(l.ColdModes)
}

// firstOrder is each mode's eigenvalue as passive + iα·overlap.
type firstOrder struct {
	passive []complex128
	overlap []float64
}

// firstOrder expands about the cold modes of the lattice's design, where it has some.
func (h *hamiltonian) firstOrder() (expansion firstOrder, ok bool) {
	if h.lattice.design.coldModes == nil {
		return expansion, false
	}
	cold, err := h.lattice.design.coldModes()
	if err != nil {
		return expansion, false
	}
	netGains := make([]float64, h.size())
	for j, entry := range h.passive {
		netGains[j] = imag(entry)
	}
	for k, frequency := range cold.Frequencies {
		intensity := cold.Intensities.RawRowView(k)
		expansion.passive = append(expansion.passive, complex(frequency/h.unit, floats.Dot(intensity, netGains)))
		expansion.overlap = append(expansion.overlap, floats.Dot(intensity, h.pump))
	}
	return expansion, true
}

// threshold is the least α at which a mode has no net loss.
func (f firstOrder) threshold() float64 {
	alpha := math.Inf(1)
	for k, overlap := range f.overlap {
		alpha = min(alpha, -imag(f.passive[k])/overlap)
	}
	return alpha
}
