package laser

import (
	"errors"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
)

// Fields are the modes' signed amplitudes, from which a pump's mixing of the modes follows.
type Fields struct {
	Amplitudes  [][]float64 // [m, resonances], orthonormal rows
	Rings       []int       // [resonances], the ring that each belongs to
	RingOverlap [][]float64 // [rings, pixels], the share of a ring that a pixel's light reaches
}

// A reshaper finds the modes of the pumped array among the combinations of the unpumped one's.
//
// In the basis of the unpumped modes ψ, with wavelengths λ and cavity widths w, the coupled-mode matrix is
//
//	Hₘₘ = λₘ + shiftₘ + i·wₘ·driveₘ/2
//	Hₘₙ = Fₘₙ·(CarrierShift·P + i·√(cₘ·cₙ)),   Fₘₙ = Σ ψₘ·ψₙ·(the pumped share of the ring)
//
// where the sum runs over the rings' resonances, and c = w·(P·g + a)/2 is the contrast between pumped and
// dark dots. An even pump leaves Fₘₙ = 0. Otherwise two modes mix once Hₘₙ nears their spacing. The
// eigenvalues of H give the new wavelengths and drives, and its eigenvectors the new competition.
type reshaper struct {
	bench      *Bench
	pairs      []modePair
	emission   []float64 // by unpumped mode, the light that reaches the spectrometer per photon
	ringPumped []float64

	matrix   [][]complex128 // H
	vectors  [][]complex128 // by new mode, its amplitude in each unpumped one
	field    []complex128   // by resonance
	weights  [][]float64    // by new mode, the share of each unpumped one
	inRings  [][]float64    // by new mode, its share in each ring
	previous []float64
}

// A modePair is two modes that live in some of the same rings.
type modePair struct {
	m, n     int
	products []float64 // by ring, Σ ψₘ·ψₙ over its resonances
}

func newReshaper(b *Bench) *reshaper {
	const negligible = 1e-4 // of Fₘₙ under the pump that mixes a pair most
	fields := b.Effects.Reshaping
	modes, rings := len(fields.Amplitudes), len(fields.RingOverlap)
	r := &reshaper{
		bench: b, emission: make([]float64, modes), ringPumped: make([]float64, rings),
		matrix: table[complex128](modes, modes), vectors: table[complex128](modes, modes), field: make([]complex128, len(fields.Rings)),
		weights: table[float64](modes, modes), inRings: table[float64](modes, rings), previous: make([]float64, modes),
	}
	for m := range modes {
		shares := fields.products(m, m)
		r.emission[m] = floats.Dot(shares, shares) / b.Competition[m][m]
		for n := range m {
			if products := fields.products(m, n); floats.Norm(products, 1)/2 > negligible {
				r.pairs = append(r.pairs, modePair{m, n, products})
			}
		}
	}
	return r
}

func table[T any](rows, cols int) [][]T {
	t := make([][]T, rows)
	for i := range t {
		t[i] = make([]T, cols)
	}
	return t
}

func (f Fields) products(m, n int) []float64 {
	byRing := make([]float64, len(f.RingOverlap))
	for i, ring := range f.Rings {
		byRing[ring] += f.Amplitudes[m][i] * f.Amplitudes[n][i]
	}
	return byRing
}

// reshape turns the state of the unpumped modes into that of the pumped array's own.
// Shares are the unpumped modes' f, and power is P.
func (r *reshaper) reshape(s *state, levels []float64, shares []float64, power float64) error {
	r.fillMatrix(s, levels, shares, power)
	if err := diagonalise(r.matrix, r.vectors); err != nil {
		return err
	}
	for k := range r.vectors {
		r.spread(k)
	}
	for _, values := range [][]float64{s.gain, s.span, s.cavityWidth} {
		copy(r.previous, values)
		for k, weights := range r.weights {
			values[k] = floats.Dot(weights, r.previous)
		}
	}
	wavelengths := r.bench.Wavelengths
	for k := range r.vectors {
		eigenvalue := r.matrix[k][k]
		s.shift[k] = real(eigenvalue) - wavelengths[k]
		s.drive[k] = 2 * imag(eigenvalue) / s.cavityWidth[k]
	}
	for l := range r.vectors {
		emission := floats.Dot(r.weights[l], r.emission)
		for k := range r.vectors {
			s.competition[k][l] = floats.Dot(r.inRings[k], r.inRings[l]) / emission
			if k != l {
				s.competition[k][l] *= crossSaturation(wavelengths[k] - wavelengths[l])
			}
		}
	}
	return nil
}

func (r *reshaper) fillMatrix(s *state, levels []float64, shares []float64, power float64) {
	b := r.bench
	for ring, overlap := range b.Effects.Reshaping.RingOverlap {
		pumped := 0.0
		for pixel, share := range overlap {
			pumped += share * levels[pixel]
		}
		r.ringPumped[ring] = pumped
	}
	for m, row := range r.matrix {
		clear(row)
		row[m] = complex(b.Wavelengths[m]+s.shift[m], s.cavityWidth[m]*s.drive[m]/2)
	}
	contrast := func(m int) float64 { return s.cavityWidth[m] * (power*b.Gain[m] + b.Absorption[m]) / 2 }
	for _, pair := range r.pairs {
		m, n := pair.m, pair.n
		// Pump saturation scales the pair's F as it does their own f.
		overlap := floats.Dot(pair.products, r.ringPumped) * math.Sqrt(b.saturation(shares[m])*b.saturation(shares[n]))
		coupling := complex(overlap*b.Effects.CarrierShift*power, overlap*math.Sqrt(contrast(m)*contrast(n)))
		r.matrix[m][n] = coupling
		r.matrix[n][m] = coupling
	}
}

// spread finds new mode k's shares of the unpumped modes and of the rings.
func (r *reshaper) spread(k int) {
	fields := r.bench.Effects.Reshaping
	clear(r.field)
	for m, amplitude := range r.vectors[k] {
		r.weights[k][m] = squared(amplitude)
		if amplitude == 0 {
			continue
		}
		for i, psi := range fields.Amplitudes[m] {
			r.field[i] += complex(real(amplitude)*psi, imag(amplitude)*psi)
		}
	}
	clear(r.inRings[k])
	for i, ring := range fields.Rings {
		r.inRings[k][ring] += squared(r.field[i])
	}
	energy := floats.Sum(r.weights[k])
	floats.Scale(1/energy, r.weights[k])
	floats.Scale(1/energy, r.inRings[k])
}

func squared(z complex128) float64 { return real(z)*real(z) + imag(z)*imag(z) }

// diagonalise leaves the eigenvalues of a complex symmetric matrix on its diagonal, and fills the rows
// of vectors with its eigenvectors. gonum has no complex eigensolver, and this matrix is nearly diagonal,
// so it uses Jacobi's rotations with complex angles. Each takes the smaller of its two angles, so that a
// mode keeps its place while it mixes.
func diagonalise(matrix, vectors [][]complex128) error {
	// A pair is left alone once its angle is below this. The error of an eigenvalue is of its second order.
	const smallAngle, sweeps = 1e-3, 100
	for m, row := range vectors {
		clear(row)
		row[m] = 1
	}
	for range sweeps {
		rotated := false
		for m, row := range matrix {
			for n := range m {
				if squared(row[n]) > smallAngle*smallAngle*squared(row[m]-matrix[n][n]) {
					rotate(matrix, vectors, m, n)
					rotated = true
				}
			}
		}
		if !rotated {
			return nil
		}
	}
	return errors.New("the pump mixes the modes so strongly that they cannot be told apart: lower cavity_width, or turn reshaping off")
}

// rotate zeroes the entries [m][n] and [n][m].
func rotate(matrix, vectors [][]complex128, m, n int) {
	coupling := matrix[m][n]
	cotangent := (matrix[n][n] - matrix[m][m]) / (2 * coupling) // of twice the angle
	root := cmplx.Sqrt(1 + cotangent*cotangent)
	if squared(cotangent+root) < squared(cotangent-root) {
		root = -root
	}
	tan := 1 / (cotangent + root)
	cos := 1 / cmplx.Sqrt(1+tan*tan)
	sin := tan * cos
	for k := range matrix {
		vectors[m][k], vectors[n][k] = cos*vectors[m][k]-sin*vectors[n][k], sin*vectors[m][k]+cos*vectors[n][k]
		if k == m || k == n {
			continue
		}
		matrix[m][k], matrix[n][k] = cos*matrix[m][k]-sin*matrix[n][k], sin*matrix[m][k]+cos*matrix[n][k]
		matrix[k][m] = matrix[m][k]
		matrix[k][n] = matrix[n][k]
	}
	matrix[m][m] -= tan * coupling
	matrix[n][n] += tan * coupling
	matrix[m][n] = 0
	matrix[n][m] = 0
}
