package simulator

import (
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/steps"
)

// storedMicrorings is the result for a chip on a bench, under a pump of rows × cols pixels.
func storedMicrorings(chip laser.Chip, b *laser.Bench, rows, cols int) steps.MicroringArray {
	s, effects := b.Spectrometer, b.Effects
	return steps.MicroringArray{
		Wavelengths: b.Wavelengths, Overlap: b.Overlap, Gain: b.Gain, Absorption: b.Absorption,
		Competition: b.Competition, PumpSaturation: b.PumpSaturation,
		Spectrometer: steps.Spectrometer{
			First: s.First, Last: s.Last, Points: s.Points, LineWidth: s.LineWidth,
			Saturation: s.Saturation, Bias: s.Bias, ReadNoise: s.ReadNoise, CosmicRays: s.CosmicRays,
		},
		Seed: b.Seed, Brightness: b.Brightness, Background: b.Background, Jitter: b.Jitter, Drift: b.Drift, Bleaching: b.Bleaching,
		CarrierShift: effects.CarrierShift, ThermalShift: effects.ThermalShift, Chirp: effects.Chirp,
		Spontaneous: effects.Spontaneous, PartitionNoise: effects.Partition, CavityWidths: effects.CavityWidths,
		Fields: steps.ModeFields{Amplitudes: effects.Reshaping.Amplitudes, Rings: effects.Reshaping.Rings, RingOverlap: effects.Reshaping.RingOverlap},
		X:      chip.X, Y: chip.Y, Diameters: chip.Diameters, RingWidth: chip.RingWidth, Gaps: chip.Gaps, Neighbours: chip.Neighbours,
		PixelWidth: chip.PixelWidth, PixelHeight: chip.PixelHeight,
		Profiles: h5.Stack(chip.Profiles, rows, cols), RingShares: chip.RingShares, Simulated: true,
	}
}

// BenchOf sets a stored device up for simulation. The two share their slices.
func BenchOf(d steps.MicroringArray) *laser.Bench {
	s := d.Spectrometer
	return &laser.Bench{
		Modes: laser.Modes{
			Wavelengths: d.Wavelengths, Overlap: d.Overlap, Gain: d.Gain, Absorption: d.Absorption,
			Competition: d.Competition, PumpSaturation: d.PumpSaturation,
		},
		Effects: laser.Effects{
			CarrierShift: d.CarrierShift, ThermalShift: d.ThermalShift, Chirp: d.Chirp,
			Spontaneous: d.Spontaneous, Partition: d.PartitionNoise, CavityWidths: d.CavityWidths,
			Reshaping: laser.Fields{Amplitudes: d.Fields.Amplitudes, Rings: d.Fields.Rings, RingOverlap: d.Fields.RingOverlap},
		},
		Spectrometer: laser.Spectrometer{
			First: s.First, Last: s.Last, Points: s.Points, LineWidth: s.LineWidth,
			Saturation: s.Saturation, Bias: s.Bias, ReadNoise: s.ReadNoise, CosmicRays: s.CosmicRays,
		},
		Seed: d.Seed, Brightness: d.Brightness, Background: d.Background, Jitter: d.Jitter, Drift: d.Drift, Bleaching: d.Bleaching,
	}
}

// gainSpectrum samples the dots' gain across the band, at some levels of the pump.
func gainSpectrum(array laser.Array, chip laser.Chip) steps.GainSpectrum {
	const points = 121
	spectrum := steps.GainSpectrum{
		Axis:   floats.Span(make([]float64, points), array.BandStart, array.BandEnd),
		Levels: []float64{0, 0.25, 0.5, 1},
	}
	for _, level := range spectrum.Levels {
		gain := make([]float64, points)
		for i, wavelength := range spectrum.Axis {
			gain[i] = array.MaterialGain(chip, wavelength, level)
		}
		spectrum.Gain = append(spectrum.Gain, gain)
	}
	return spectrum
}
