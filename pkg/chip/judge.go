package chip

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/pkg/lattice"
)

// judge refuses a fit that has not found the chip, and adds warnings to one that is in doubt.
func (f *Fit) judge(c *Calibration) error {
	const (
		noticeable  = 1.3 // misfit
		mostSmooth  = 0.03
		mostMissed  = 0.5 // of what tells the spectra apart
		mostUnknown = 0.1 // of the typical rate, in the detunings
		mostRatio   = 1.5 // between the chip's typical rate and its design's
	)
	beyondNoise := func(misfit float64) float64 { return math.Sqrt(max(misfit*misfit-1, 0)) }
	missed := beyondNoise(c.Misfit) / beyondNoise(f.plainMisfit())
	switch {
	case c.Misfit > noticeable && missed > mostMissed:
		return fmt.Errorf("the best fit leaves residuals of %.1f times the detector's noise, and explains little of how the spectra differ, so it has not found the chip: %s", c.Misfit, advice)
	case c.Misfit > noticeable || smoothness(f.residuals(c.Fitted)) > mostSmooth:
		c.warn("the residuals are no mere noise, at a misfit of %.2f, so the chip does not quite follow the model and its rates may be off by more than their uncertainties: "+
			"check that the lattice has the weak bonds too, that the spectrometer's response is flat, and that the pump stays near half of threshold", c.Misfit)
	}
	if cavity, misfit := f.worstCavity(c.Fitted); misfit > noticeable*max(c.Misfit, 1) {
		c.warn("the shots that pump cavity %d, counted from 0, fit worst, with residuals of %.1f times the detector's noise: the lattice may lack a bond there, and the rates around it are in doubt", cavity, misfit)
	}
	if worst := slices.Max(c.DetuningErrors); worst > mostUnknown*typicalRate(c.Lattice) {
		c.warn("the detuning of cavity %d, counted from 0, is known only to %.2g: raise the shots or the exposure, and check that the pump reaches it", floats.MaxIdx(c.DetuningErrors), worst)
	}
	if ratio := typicalRate(c.Lattice) / typicalRate(f.design); max(ratio, 1/ratio) > mostRatio {
		c.warn("the chip's rates are about %.2g times those of its design: if that is a surprise, check the lattice's `q`, which sets their unit", ratio)
	}
	if !f.State.Converged {
		c.warn("the fit was still moving after %d steps, so its rates may be off by more than their uncertainties", len(f.State.Misfits))
	}
	return nil
}

func (c *Calibration) warn(format string, args ...any) {
	c.Warnings = append(c.Warnings, fmt.Sprintf(format, args...))
}

// plainMisfit is that of a model which knows nothing of the chip, and gives every shot the shape of the mean spectrum.
func (f *Fit) plainMisfit() float64 {
	measured := f.model.bins.counts
	mean := make([]float64, len(measured[0]))
	for _, counts := range measured {
		floats.AddScaled(mean, 1/float64(len(measured)), counts)
	}
	expected := make([][]float64, len(measured))
	for s, counts := range measured {
		offset, factor := stat.LinearRegression(mean, counts, f.model.bins.precisions[s], false)
		expected[s] = floats.ScaleTo(make([]float64, len(mean)), factor, mean)
		floats.AddConst(offset, expected[s])
	}
	return misfitOf(f.residuals(expected))
}

// worstCavity is the one whose shots have the highest misfit.
func (f *Fit) worstCavity(expected [][]float64) (cavity int, misfit float64) {
	const leastResiduals = 400 // with which chance moves a misfit by 6%
	residuals := make([][]float64, f.model.cavities)
	for s, counts := range expected {
		own := f.residualsOf(s, counts)
		for _, j := range f.model.shots[s].lit {
			residuals[j] = append(residuals[j], own...)
		}
	}
	misfits := make([]float64, len(residuals))
	for j := range misfits {
		if len(residuals[j]) >= leastResiduals {
			misfits[j] = misfitOf(residuals[j])
		}
	}
	return floats.MaxIdx(misfits), slices.Max(misfits)
}

// recentre moves zero frequency to a chip that lies well away from its design as a whole, where a filter
// at the design's wavelength would pass no zero mode.
func (c *Calibration) recentre(design lattice.Lattice) {
	cavities := c.Lattice.CavityList()
	departures := make([]float64, len(cavities))
	for j, cavity := range cavities {
		departures[j] = cavity.Detuning - design.Detuning(j)
	}
	shift, scatter := stat.PopMeanStdDev(departures, nil)
	byChance := 4 * scatter / math.Sqrt(float64(len(cavities)))
	if math.Abs(shift) <= max(byChance, c.Lattice.Gamma()) {
		return
	}
	for j := range cavities {
		cavities[j].Detuning -= shift
	}
	moved := c.Scale.WavelengthOf(shift)
	c.warn("the chip lies at %.3f nm, and its design at %.3f nm: frequencies now count from the chip's wavelength", moved, c.Scale.Wavelength)
	c.Lattice, c.Scale.Wavelength = c.Lattice.WithCavities(cavities), moved
}
