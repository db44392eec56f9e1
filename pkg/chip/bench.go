package chip

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/laseflow/laseflow/pkg/emission"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// Bench is a simulated chip under a pump and a spectrometer. It raises each pattern to a share of
// that pattern's own threshold, and records the amplified spontaneous emission of all the cavities.
type Bench struct {
	Lattice lattice.Lattice
	Scale   lattice.Scale

	PumpNoise float64 // each cavity's pump is multiplied by max(0, 1 + PumpNoise·normal), afresh for each shot
	GainNoise float64 // the relative standard deviation of the gain reading

	Axis       []float64 // the wavelength of each pixel, in nm
	Resolution float64   // the width of the spectrometer's Lorentzian at half its height, in nm
	Brightness float64   // the counts for a spectral density of 1/γ, at an exposure of 1
	Bias       float64   // the counts in the dark
	ReadNoise  float64   // their standard deviation
	Saturation float64   // the count at which the detector clips
}

// Frame is one shot.
type Frame struct {
	Pump     []float64 // a level for each cavity
	Fraction float64   // of the pump's threshold, under 1
	Exposure float64
	Spectrum []float32 // receives the counts
}

// Record fills a frame's spectrum, and returns the reading of the gain that a level of 1 stood for.
// That is 0 for a blank pump.
func (b *Bench) Record(ctx context.Context, frame Frame, light *emission.Spontaneous, rng *rand.Rand) (gain float64, err error) {
	pump := slices.Clone(frame.Pump)
	for j := range pump {
		pump[j] *= max(0, 1+b.PumpNoise*rng.NormFloat64())
	}
	var lines emission.Lines
	if slices.Max(pump) > 0 {
		threshold, err := light.Threshold(ctx, b.Lattice, pump)
		if err != nil {
			return 0, err
		}
		gain = frame.Fraction * threshold
		floats.Scale(gain, pump)
		lines, err = light.Solve(ctx, b.Lattice, pump)
		if err != nil {
			return 0, err
		}
	}
	countsPerDensity := frame.Exposure * b.Brightness * b.Lattice.Gamma()
	for i, wavelength := range b.Axis {
		counts := b.Bias + b.ReadNoise*rng.NormFloat64()
		if mean := countsPerDensity * lines.At(b.Scale.FrequencyOf(wavelength), b.Resolution/b.Scale.Unit); mean > 0 {
			counts += distuv.Poisson{Lambda: mean, Src: rng}.Rand()
		}
		frame.Spectrum[i] = float32(math.Round(min(max(counts, 0), b.Saturation)))
	}
	return gain * (1 + b.GainNoise*rng.NormFloat64()), nil
}
