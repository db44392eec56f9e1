package lattice

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
)

// Spectrum is every mode of a pumped lattice.
type Spectrum struct {
	// Scale is α, the gain for each unit of pump in a cavity of efficiency 1.
	Scale float64
	// Modes are the eigenvalues ε in descending order of net gain, so that the first
	// is the one that lases. Of two mirror images, the positive frequency comes first.
	Modes []complex128
	// Dense says that the modes came from gonum's eigensolver.
	Dense bool

	lattice Lattice
	modes   []mode
}

// mode is an eigenpair of a hamiltonian.
type mode struct {
	value      complex128
	field      []complex128 // ψ, at any scale
	inverse    complex128   // 1/Σψ², kept finite
	errorBound float64      // how far value may be off, where the structured solver found it
	mirror     bool         // field is that of the mode at −ε*
}

// selfOrthogonal is the |Σψ²|/Σ|ψ|² under which a mode counts as being at an
// exceptional point, where its slopes would diverge.
const selfOrthogonal = 1e-6

// newMode takes a field with its Σψ² and Σ|ψ|².
func newMode(value complex128, field []complex128, square complex128, power float64) mode {
	square = times(square, 1/power)
	inverse := times(cmplx.Conj(square), 1/(power*(abs2(square)+selfOrthogonal*selfOrthogonal)))
	return mode{value: value, field: field, inverse: inverse}
}

// mirrorImage is the mode at −ε*, whose field is ±ψ* by sublattice.
func (m mode) mirrorImage() mode {
	m.value, m.mirror = -cmplx.Conj(m.value), true
	return m
}

// slope is dε/dα.
func (m mode) slope(pump []float64) complex128 {
	var sum complex128
	for j, psi := range m.field {
		sum += times(psi*psi, pump[j])
	}
	return 1i * sum * m.inverse
}

func byGain(a, b complex128) int {
	if imag(a) != imag(b) {
		return cmp.Compare(imag(b), imag(a))
	}
	return cmp.Compare(real(b), real(a))
}

func sortModes(modes []mode) {
	slices.SortFunc(modes, func(a, b mode) int { return byGain(a.value, b.value) })
}

// newSpectrum returns sorted modes to the caller's units.
func newSpectrum(h *hamiltonian, scale float64, found solution) Spectrum {
	modes := found.modes
	s := Spectrum{Scale: scale, Modes: make([]complex128, len(modes)), Dense: found.dense, lattice: h.lattice, modes: modes}
	for k, m := range modes {
		s.Modes[k] = times(m.value, h.unit)
	}
	return s
}

// Field returns the amplitude of mode k in each cavity. It has unit power, and is
// real and positive where it is strongest.
func (s Spectrum) Field(k int) []complex128 {
	field := slices.Clone(s.modes[k].field)
	if s.modes[k].mirror {
		for j, psi := range field {
			field[j] = times(cmplx.Conj(psi), s.lattice.Sublattice(j))
		}
	}
	_, power := moments(field)
	peak := slices.MaxFunc(field, func(a, b complex128) int { return cmp.Compare(abs2(a), abs2(b)) })
	factor := cmplx.Rect(1/math.Sqrt(power), -cmplx.Phase(peak))
	for j := range field {
		field[j] *= factor
	}
	return field
}

// GainSlopes fills dst with the slopes of mode k's net gain by the pump on each cavity,
// from ∂ε/∂(α·pⱼ) = iηⱼψⱼ²/Σψ².
// The slopes are always finite: at an exceptional point they are cut off, and
// those of degenerate modes add up to the slope of the modes' sum.
func (s Spectrum) GainSlopes(dst []float64, k int) { s.slopes(dst, k, 1) }

// FrequencySlopes is GainSlopes for Re ε.
func (s Spectrum) FrequencySlopes(dst []float64, k int) {
	if s.modes[k].mirror {
		s.slopes(dst, k, -1i)
	} else {
		s.slopes(dst, k, 1i)
	}
}

// slopes fills dst with ηⱼ·Re(phase·ψⱼ²/Σψ²) of mode k.
func (s Spectrum) slopes(dst []float64, k int, phase complex128) {
	m := s.modes[k]
	factor := phase * m.inverse
	dst = dst[:len(m.field)]
	cavities := s.lattice.cavities[:len(m.field)]
	for j, psi := range m.field {
		dst[j] = cavities[j].Efficiency * real(psi*psi*factor)
	}
}

// moments returns Σψ² and Σ|ψ|².
func moments(field []complex128) (square complex128, power float64) {
	for _, psi := range field {
		square += psi * psi
		power += abs2(psi)
	}
	return square, power
}

func abs2(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

func times(z complex128, x float64) complex128 { return complex(real(z)*x, imag(z)*x) }
