package lattice

import (
	"math"
	"slices"
)

// hamiltonian is the pencil H(α) = H(0) + iα·diag(pump). Its rates are in units
// of the lattice's largest and its pump peaks at 1, so that tolerances are plain numbers.
type hamiltonian struct {
	lattice  Lattice
	unit     float64 // the rate that counts as 1
	bonds    []Bond
	passive  []complex128 // the diagonal of H(0): Δ − iγ
	pump     []float64    // η·p, what the cavities take of the pump
	peak     float64      // of η·p as it was given
	mirrored bool         // the spectrum is symmetric under ε → −ε*
}

func newHamiltonian(l Lattice, pump []float64) (*hamiltonian, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	if err := checkProfile("pump", pump, l.Cavities()); err != nil {
		return nil, err
	}
	n := l.Cavities()
	h := &hamiltonian{
		lattice: l, bonds: l.Bonds(), mirrored: l.Mirrored(),
		passive: make([]complex128, n), pump: make([]float64, n),
	}
	for _, bond := range h.bonds {
		h.unit = max(h.unit, math.Abs(bond.Kappa))
	}
	for j, p := range pump {
		h.unit = max(h.unit, l.Loss(j), math.Abs(l.Detuning(j)))
		h.peak = max(h.peak, math.Abs(p*l.Efficiency(j)))
	}
	for b := range h.bonds {
		h.bonds[b].Kappa /= h.unit
	}
	for j, p := range pump {
		h.passive[j] = complex(l.Detuning(j)/h.unit, -l.Loss(j)/h.unit)
		if p != 0 {
			h.pump[j] = p * l.Efficiency(j) / h.peak
		}
	}
	return h, nil
}

func (h *hamiltonian) size() int { return len(h.passive) }

// onSite is entry j of the diagonal of H(α).
func (h *hamiltonian) onSite(j int, alpha float64) complex128 {
	return h.passive[j] + complex(0, alpha*h.pump[j])
}

// frequencyBound is at least |Re ε| of any mode, at any α. Re ε lies among the eigenvalues of
// K + diag(Δ), and those are bounded by its largest sum of magnitudes in a row.
func (h *hamiltonian) frequencyBound() float64 {
	sums := make([]float64, h.size())
	for j, entry := range h.passive {
		sums[j] = math.Abs(real(entry))
	}
	for _, bond := range h.bonds {
		sums[bond.From] += math.Abs(bond.Kappa)
		sums[bond.To] += math.Abs(bond.Kappa)
	}
	return slices.Max(sums)
}

// bracket bounds the threshold. Below low every cavity loses more than it gains,
// and so does every mode. At high the modes' net gains add up to 0.
func (h *hamiltonian) bracket() (low, high float64) {
	low = math.Inf(1)
	var losses, pumps float64
	for j, p := range h.pump {
		loss := -imag(h.passive[j])
		low = min(low, loss/p)
		losses += loss
		pumps += p
	}
	return low, losses / pumps
}
