package chip

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// Calibration is a chip as a [Fit] found it, in the unit of its design.
type Calibration struct {
	Lattice  lattice.Lattice
	Scale    lattice.Scale // the design's, unless the chip as a whole lies at another wavelength
	Warnings []string

	// The standard uncertainty of each rate. Where the residuals exceed the detector's noise, they have grown to match.
	DetuningErrors, LossErrors, EfficiencyErrors []float64 // [cavity]
	CouplingErrors                               []float64 // [bond]

	Misfit     float64 // the typical residual over the detector's noise, which is near 1 where the model holds
	Flicker    Flicker
	Resolution float64 // the width of the spectrometer's Lorentzian at half its height, in nm

	// The spectra, averaged over bins of a few pixels.
	Wavelengths             []float64   // [bin], in nm
	Measured, Fitted, Noise [][]float64 // [shot][bin], in counts; the noise is infinite where a pixel is clipped
}

// Calibration returns the result of a fit that is done, or an error if that does not resemble the spectra.
func (f *Fit) Calibration(ctx context.Context) (Calibration, error) {
	m := f.model
	here, err := f.linearise(ctx)
	if err != nil {
		return Calibration{}, err
	}
	_, covariance, err := here.solve(f.prior, f.State.Flicker, 0)
	if err != nil {
		return Calibration{}, err
	}

	// Residuals that run smoothly from bin to bin hold fewer independent values than there are bins.
	residuals := f.residuals(here.expected)
	correlation := smoothness(residuals)
	covariance.ScaleSym((1+correlation)/(1-correlation), covariance)

	x, errors := m.withoutCommonEfficiency(here.point.Shared, covariance)
	c := Calibration{
		Lattice: m.latticeAt(m.design, x), Scale: f.scale, DetuningErrors: m.detunings(errors),
		Misfit: misfitOf(residuals), Flicker: f.State.Flicker,
		Resolution: math.Exp(m.detector(x)[logResolution]) * f.scale.Unit,
		Measured:   m.bins.counts, Fitted: here.expected,
	}
	for j, cavity := range c.Lattice.CavityList() {
		c.LossErrors = append(c.LossErrors, cavity.Loss*m.losses(errors)[j])
		c.EfficiencyErrors = append(c.EfficiencyErrors, cavity.Efficiency*m.efficiencies(errors)[j])
	}
	for b, bond := range c.Lattice.Bonds() {
		c.CouplingErrors = append(c.CouplingErrors, math.Abs(bond.Kappa)*m.couplings(errors)[b])
	}
	for _, frequency := range m.bins.frequencies {
		c.Wavelengths = append(c.Wavelengths, f.scale.WavelengthOf(frequency))
	}
	for _, precisions := range m.bins.precisions {
		noise := make([]float64, len(precisions))
		for i, precision := range precisions {
			noise[i] = 1 / precision
		}
		c.Noise = append(c.Noise, noise)
	}
	c.recentre(f.design)
	err = f.judge(&c)
	return c, err
}

// withoutCommonEfficiency returns the unknowns and their standard uncertainties. Only the efficiencies'
// ratios are measured, so their common factor goes, with its uncertainty.
func (l layout) withoutCommonEfficiency(shared []float64, covariance *mat.SymDense) (x, errors []float64) {
	x = slices.Clone(shared)
	floats.AddConst(-stat.Mean(l.efficiencies(x), nil), l.efficiencies(x))

	errors = make([]float64, l.size())
	for i := range errors {
		errors[i] = math.Sqrt(covariance.At(i, i))
	}
	ofEfficiencies := covariance.SliceSym(l.efficiencyAt(0), l.efficiencyAt(l.cavities))
	copy(l.efficiencies(errors), errorsAboutTheMean(ofEfficiencies))
	return x, errors
}

// errorsAboutTheMean returns the standard deviation of each variable less the mean of them all.
func errorsAboutTheMean(covariance mat.Symmetric) []float64 {
	n := covariance.SymmetricDim()
	ofMean := mat.Sum(covariance) / float64(n*n)
	errors := make([]float64, n)
	for j := range errors {
		withMean := stat.Mean(mat.Row(nil, j, covariance), nil)
		errors[j] = math.Sqrt(max(covariance.At(j, j)-2*withMean+ofMean, 0))
	}
	return errors
}
