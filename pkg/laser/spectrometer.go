package laser

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// Spectrometer is a grating and a CCD that counts one photoelectron as one.
type Spectrometer struct {
	First, Last float64 // nm, the wavelengths of the outermost points
	Points      int
	LineWidth   float64 // nm, the full width at half maximum of its Gaussian line
	Saturation  float64 // counts, the most that a point can read
	Bias        float64 // counts, what a point reads in the dark
	ReadNoise   float64 // counts, a standard deviation
	CosmicRays  float64 // the share of frames that one strikes
}

// cosmicCharge is the mean of the counts that a cosmic ray leaves.
const cosmicCharge = 2000

// Check refuses a spectrometer whose lines could fall between its points.
func (s Spectrometer) Check() error {
	if s.Points < 2 || !(s.Last > s.First) {
		return fmt.Errorf("a spectrometer cannot span %g to %g nm with %d points", s.First, s.Last, s.Points)
	}
	if !(s.LineWidth >= s.step()) {
		return fmt.Errorf("lines of %g nm would fall between points %.3g nm apart: use at least %.0f points, or a wider line",
			s.LineWidth, s.step(), math.Ceil((s.Last-s.First)/s.LineWidth)+1)
	}
	return nil
}

// Axis is the wavelength of each point, in nm.
func (s Spectrometer) Axis() []float64 {
	axis := make([]float64, s.Points)
	for i := range axis {
		axis[i] = s.First + float64(i)*s.step()
	}
	return axis
}

func (s Spectrometer) step() float64 { return (s.Last - s.First) / float64(s.Points-1) }

// addLine adds the line of a mode at a wavelength, as the grating broadens it, to the light on the CCD.
func (s Spectrometer) addLine(light []float32, wavelength float64, line Line) {
	wavelength += line.Shift
	if line.Width == 0 && line.Tail == 0 {
		s.addNarrowLine(light, wavelength, line.Power)
		return
	}
	shape, step := s.shapeOf(line), s.step()
	area := line.Power * s.LineWidth / fullWidth * math.Sqrt(2*math.Pi)
	for i := range light {
		light[i] += float32(area * shape.at(s.First+float64(i)*step-wavelength))
	}
}

// addNarrowLine adds a line that has only the grating's own Gaussian.
func (s Spectrometer) addNarrowLine(light []float32, wavelength, height float64) {
	centre := (wavelength - s.First) / s.step()
	sigma := s.LineWidth / fullWidth / s.step()
	first := max(0, int(math.Ceil(centre-6*sigma)))
	last := min(s.Points-1, int(math.Floor(centre+6*sigma)))
	// The ratio of a Gaussian's successive samples is geometric, so three exponentials serve for all.
	x, curvature := float64(first)-centre, 1/(sigma*sigma)
	value, ratio, bend := height*math.Exp(-curvature*x*x/2), math.Exp(-curvature*(x+0.5)), math.Exp(-curvature)
	for i := first; i <= last; i++ {
		light[i] += float32(value)
		value *= ratio
		ratio *= bend
	}
}

// read turns the light on the CCD into whole counts, in place. Shot noise is taken as Gaussian.
func (s Spectrometer) read(light, scratch []float32, source *rand.PCG) {
	if random := rand.New(source); random.Float64() < s.CosmicRays {
		point, charge, spill := random.IntN(s.Points-1), cosmicCharge*random.ExpFloat64(), random.Float64()/2
		light[point] += float32(charge * (1 - spill))
		light[point+1] += float32(charge * spill)
	}
	fillNormal(scratch, source)
	digitise(light, scratch, converter{float32(s.Bias), float32(s.ReadNoise * s.ReadNoise), float32(s.Saturation)})
}

// converter is a CCD's output stage, in counts.
type converter struct{ bias, variance, ceiling float32 }

// digitise adds bias and noise, given as standard normal values, then rounds and clips.
func digitise(light, noise []float32, c converter) {
	for i := digitiseVectors(light, noise, c); i < len(light); i++ {
		counts := c.bias + light[i] + noise[i]*float32(math.Sqrt(float64(light[i]+c.variance)))
		light[i] = min(float32(math.RoundToEven(float64(max(counts, 0)))), c.ceiling)
	}
}
