package chip

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/emission"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// Band returns frequencies between which all the lattice's light lies, by Gershgorin's theorem and with some line widths to spare.
func Band(l lattice.Lattice) (low, high float64) {
	const spare = 5 // times γ
	reach := slices.Repeat([]float64{spare * l.Gamma()}, l.Cavities())
	for _, bond := range l.Bonds() {
		reach[bond.From] += math.Abs(bond.Kappa)
		reach[bond.To] += math.Abs(bond.Kappa)
	}
	low, high = math.Inf(1), math.Inf(-1)
	for j, r := range reach {
		low = min(low, l.Detuning(j)-r)
		high = max(high, l.Detuning(j)+r)
	}
	return low, high
}

// typicalRate is the larger of the lattice's mean coupling and its loss.
func typicalRate(l lattice.Lattice) float64 {
	bonds, mean := l.Bonds(), 0.0
	for _, bond := range bonds {
		mean += math.Abs(bond.Kappa) / float64(len(bonds))
	}
	return max(mean, l.Gamma())
}

// roughened is the design with slight detunings, which part its degenerate modes.
func roughened(design lattice.Lattice) lattice.Lattice {
	return design.Chip(lattice.Spread{Detuning: design.Gamma() / 4}, rand.New(rand.NewPCG(1, startStream)))
}

// likelyGains returns the gain that brings each pump to a fraction of its threshold.
func likelyGains(ctx context.Context, l lattice.Lattice, pumps [][]float64, fraction float64) ([]float64, error) {
	found := make([]float64, len(pumps))
	newLight := func() *emission.Spontaneous { return new(emission.Spontaneous) }
	err := parallel.With(ctx, len(pumps), newLight, func(light *emission.Spontaneous, s int) (err error) {
		found[s], err = light.Threshold(ctx, l, pumps[s])
		return err
	})
	floats.Scale(fraction, found)
	return found, err
}

// meanSpectrum is the lattice's mean light over the pumps, at the given gains, across its band.
func meanSpectrum(ctx context.Context, l lattice.Lattice, pumps [][]float64, gains []float64) (frequencies, light []float64, err error) {
	const points = 512
	low, high := Band(l)
	frequencies, light = floats.Span(make([]float64, points), low, high), make([]float64, points)
	step := frequencies[1] - frequencies[0]
	var source emission.Spontaneous
	for s, pump := range pumps {
		lines, err := source.Solve(ctx, l, floats.ScaleTo(make([]float64, len(pump)), gains[s], pump))
		if err != nil {
			return nil, nil, err
		}
		for i, frequency := range frequencies {
			light[i] += lines.At(frequency, 2*step) / float64(len(pumps))
		}
	}
	return frequencies, light, nil
}

var errDark = errors.New("the spectra show no band of light: check that the pump reaches the chip and that the spectrometer looks at its wavelength, or raise the exposure")

// extent returns the middle and the width of the range that holds all but a tenth of a spectrum's light
// on either side. The axis ascends. Light counts where it stands out of the background and its noise.
func extent(axis, light []float64) (middle, width float64, err error) {
	floor := slices.Sorted(slices.Values(light))[len(light)/20] + 5*pixelNoise(light)
	weights := make([]float64, len(light))
	for i, value := range light {
		weights[i] = max(value-floor, 0)
	}
	if floats.Sum(weights) == 0 {
		return 0, 0, errDark
	}
	low, high := stat.Quantile(0.1, stat.Empirical, axis, weights), stat.Quantile(0.9, stat.Empirical, axis, weights)
	if low == high {
		return 0, 0, errDark
	}
	return (low + high) / 2, high - low, nil
}

// match returns the design moved and stretched in frequency, so that its light covers the same range as the
// measured light. A chip may lie many line widths from its design, and the fit could not find it from there.
func match(ctx context.Context, design lattice.Lattice, scale lattice.Scale, shots Shots, gains []float64) (matched lattice.Lattice, stretch float64, err error) {
	const (
		sampled = 64
		trusted = 1.5 // disorder widens the light too, so a stretch up to this leaves the design's own scale
	)
	frequencies, light, err := meanSpectrum(ctx, design, shots.Pumps[:min(sampled, len(shots.Pumps))], gains)
	if err != nil {
		return design, 0, err
	}
	from, expected, expectedErr := extent(frequencies, light)
	wavelength, measured, measuredErr := extent(shots.Axis, shots.mean())
	if err := cmp.Or(expectedErr, measuredErr); err != nil {
		return design, 0, err
	}
	to := scale.FrequencyOf(wavelength)
	stretch = measured / scale.Unit / expected
	if max(stretch, 1/stretch) < trusted {
		stretch = 1
	}
	cavities, bonds := design.CavityList(), design.Bonds()
	for j := range cavities {
		cavities[j].Detuning = to + (cavities[j].Detuning-from)*stretch
		cavities[j].Loss *= stretch
	}
	for b := range bonds {
		bonds[b].Kappa *= stretch
	}
	return lattice.New(cavities, bonds), stretch, nil
}

// startShots gives each shot its gain G, and its first flickers. With a reading, G is in proportion to it and the
// flickers are 0. Without one, G is the same in all shots, and the flickers bring each to its likely gain.
func startShots(shots Shots, gains []float64) (started []shot, flickers []float64) {
	readings := shots.Gains
	if readings == nil {
		readings = slices.Repeat([]float64{1}, len(gains))
	}
	ratios := floats.DivTo(make([]float64, len(readings)), gains, readings)
	typical := statistic.Median(slices.Clone(ratios))
	for i, pump := range shots.Pumps {
		flicker := 0.0
		if shots.Gains == nil {
			flicker = math.Log(ratios[i] / typical)
		}
		s := shot{first: len(flickers)}
		for j, level := range pump {
			if level > 0 {
				s.lit = append(s.lit, j)
				s.gains = append(s.gains, typical*readings[i]*level)
				flickers = append(flickers, flicker)
			}
		}
		started = append(started, s)
	}
	return started, flickers
}

// startDetector sets the bias and the brightness of a point, so that its median counts rise as the measured ones do.
// It returns the typical count of the light.
func (m *model) startDetector(ctx context.Context, p Point) (float64, error) {
	shots := m.fewShots()
	detector := m.detector(p.Shared)
	detector[logResolution] = math.Log(m.design.Gamma() / 4)
	expected, err := m.expected(ctx, p, shots)
	if err != nil {
		return 0, err
	}
	densities, counts := slices.Concat(expected...), slices.Concat(m.bins.counts[:shots]...)
	slices.Sort(densities)
	slices.Sort(counts)
	dim, bright := len(counts)/20, len(counts)*3/4
	brightness := (counts[bright] - counts[dim]) / (densities[bright] - densities[dim])
	if !(brightness > 0) {
		return 0, errDark
	}
	detector[logBrightness] = math.Log(brightness)
	detector[bias] = counts[dim] - brightness*densities[dim]
	return counts[bright] - counts[dim], nil
}
