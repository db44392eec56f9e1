package steps

// Lattice is an array of nanolasers: any cavities, joined by any bonds. Its rates share one unit.
// A mode of frequency f has the wavelength Wavelength − f·Unit.
type Lattice struct {
	Shape string // rectangle, chain, ring, honeycomb or file

	Detunings    []float64 // [cavities]: each one's own frequency
	Losses       []float64 // [cavities]: the rate at which its field decays
	Efficiencies []float64 // [cavities]: the gain that it takes from a unit of pump
	From, To     []int     // [bonds]: the two cavities, counted from 0
	Couplings    []float64 // [bonds]

	X, Y       []float64 // [cavities]: where figures draw each, with y downwards
	Rows, Cols int       // of a pump pattern
	Pixels     []int     // [cavities]: the pixel of a pattern that pumps each, counted row by row from 0

	Wavelength  float64   `unit:"nm"` // of zero frequency
	Unit        float64   `unit:"nm"` // the span of wavelengths that a rate of 1 stands for
	TimeUnit    float64   `unit:"ps"` // the time that the inverse of that rate stands for
	Wavelengths []float64 `unit:"nm"` // [cavities]: the detunings again, as each cavity's own wavelength
	Q           []float64 // [cavities]: the losses again, as quality factors

	Symmetric bool // it has two sublattices and no detuning, so its zero modes are protected
}

// Cavities is the number of cavities.
func (l Lattice) Cavities() int { return len(l.Detunings) }

// Pattern places a value for each cavity on its pixel. A pixel that pumps no cavity is 0.
func (l Lattice) Pattern(values []float64) []float64 {
	pattern := make([]float64, l.Rows*l.Cols)
	for j, pixel := range l.Pixels {
		pattern[pixel] = values[j]
	}
	return pattern
}

// AsLattice gives the lattice itself.
func (l Lattice) AsLattice() Lattice { return l }

// AnyLattice is a [Lattice] as it was designed, or as a calibration found it.
type AnyLattice interface{ AsLattice() Lattice }
