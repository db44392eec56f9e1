package chip

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// Spectra are raw frames of a spectrometer.
type Spectra struct {
	Axis       []float64   // the wavelength of each pixel in nm, ascending
	Counts     [][]float32 // [shot][pixel]
	Saturation float64     // the count at which the detector clips; 0 where unknown
}

func (s Spectra) clipped(count float32) bool {
	return s.Saturation > 0 && float64(count) >= s.Saturation
}

// Shots are a chip's spectra below threshold, all at one exposure, with what pumped them.
type Shots struct {
	Spectra
	Pumps [][]float64 // [shot][cavity], as the modulator showed them
	// Gains are each shot's reading of the gain that a level of 1 stood for, in any unit. They may be nil.
	Gains []float64
	// Fraction is about how near the pumps came to their thresholds. It only starts the fit, and 0 stands for a half.
	Fraction float64
}

func (s Shots) check(cavities int) error {
	const leastPixels = 16
	if len(s.Counts) == 0 || len(s.Pumps) != len(s.Counts) || s.Gains != nil && len(s.Gains) != len(s.Counts) {
		return fmt.Errorf("there are %d spectra, %d pumps and %d gains: it takes some spectra, each with its pump", len(s.Counts), len(s.Pumps), len(s.Gains))
	}
	if len(s.Axis) < leastPixels || !slices.IsSorted(s.Axis) {
		return fmt.Errorf("the spectra have %d wavelengths: it takes at least %d, in ascending order", len(s.Axis), leastPixels)
	}
	for i, pump := range s.Pumps {
		switch {
		case len(pump) != cavities || len(s.Counts[i]) != len(s.Axis):
			return fmt.Errorf("shot %d has %d levels and %d counts: it needs %d and %d", i+1, len(pump), len(s.Counts[i]), cavities, len(s.Axis))
		case !(slices.Min(pump) >= 0 && slices.Max(pump) > 0):
			return fmt.Errorf("the pump of shot %d is blank or negative: leave it out", i+1)
		case s.Gains != nil && !(s.Gains[i] > 0 && s.Gains[i] < math.Inf(1)):
			return fmt.Errorf("shot %d has a gain reading of %g: it must be positive, or else the instrument should give none", i+1, s.Gains[i])
		}
	}
	return nil
}

// mean is the mean count of each pixel over the shots.
func (s Spectra) mean() []float64 {
	means := make([]float64, len(s.Axis))
	for _, counts := range s.Counts {
		for i, count := range counts {
			means[i] += float64(count) / float64(len(s.Counts))
		}
	}
	return means
}

// pixelNoise is the standard deviation of a spectrum's noise, from the median of its second differences.
func pixelNoise(light []float64) float64 {
	const medianSize = 1.652 // of the second difference of standard normal numbers
	sizes := make([]float64, max(len(light)-2, 0))
	for i := range sizes {
		sizes[i] = math.Abs(light[i] - 2*light[i+1] + light[i+2])
	}
	return statistic.Median(sizes) / medianSize
}

// noiseLaw is the variance of a pixel's count: floor + slope·(count − dark).
type noiseLaw struct{ dark, floor, slope float64 }

func (n noiseLaw) variance(count float64) float64 { return n.floor + n.slope*max(count-n.dark, 0) }

// noise finds the law from fourth differences along the spectra, in which a smooth line leaves next to nothing.
func (s Spectra) noise() noiseLaw {
	const (
		groups       = 16
		squaredTaps  = 70     // 1² + 4² + 6² + 4² + 1²
		medianSquare = 0.4549 // of a standard normal number
	)
	type sample struct{ level, square float64 }
	var samples []sample
	for _, counts := range s.Counts {
		for c := range slices.Chunk(counts, 5) {
			if len(c) == 5 && !s.clipped(slices.Max(c)) {
				difference := float64(c[0] - 4*c[1] + 6*c[2] - 4*c[3] + c[4])
				samples = append(samples, sample{float64(c[0]+c[1]+c[2]+c[3]+c[4]) / 5, difference * difference / squaredTaps})
			}
		}
	}
	if len(samples) < groups {
		return noiseLaw{floor: 1}
	}
	slices.SortFunc(samples, func(a, b sample) int { return cmp.Compare(a.level, b.level) })
	least := math.Pow(1e-6*(samples[len(samples)-1].level-samples[0].level), 2) + math.SmallestNonzeroFloat32 // for spectra without noise
	var levels, variances, weights []float64
	for group := range slices.Chunk(samples, (len(samples)+groups-1)/groups) {
		squares := make([]float64, len(group))
		for i, sample := range group {
			squares[i] = sample.square
		}
		variance := max(statistic.Median(squares)/medianSquare, least)
		levels = append(levels, group[len(group)/2].level)
		variances = append(variances, variance)
		weights = append(weights, 1/(variance*variance))
	}
	_, slope := stat.LinearRegression(levels, variances, weights, false)
	if !(slope > 0) {
		slope = 0
	}
	return noiseLaw{dark: levels[0], floor: variances[0], slope: slope}
}

// bins are the spectra averaged over runs of pixels that are narrow beside a line.
type bins struct {
	frequencies []float64   // the mean over each bin's pixels
	spreads     []float64   // the variance of its pixels' frequencies
	counts      [][]float64 // [shot][bin]
	precisions  [][]float64 // [shot][bin]: 1/σ, or 0 where a pixel is clipped
	broadening  float64     // the width that has been added to the spectrometer's Lorentzian
}

// broadened is the bins as a spectrometer would show them whose Lorentzian is wider by so much, over a
// background of dark counts. The noise is left as it was. Bins are then only kept half that width apart.
func (b bins) broadened(width, dark float64) bins {
	if width == 0 {
		return b
	}
	pitch := math.Abs(b.frequencies[len(b.frequencies)-1]-b.frequencies[0]) / float64(len(b.frequencies)-1)
	wide := bins{broadening: width, counts: make([][]float64, len(b.counts)), precisions: make([][]float64, len(b.counts))}
	weights := make([]float64, len(b.frequencies))
	for i := 0; i < len(b.frequencies); i += max(int(width/2/pitch), 1) {
		for k, frequency := range b.frequencies {
			offset := frequency - b.frequencies[i]
			weights[k] = (math.Atan((2*offset+pitch)/width) - math.Atan((2*offset-pitch)/width)) / math.Pi
		}
		wide.frequencies = append(wide.frequencies, b.frequencies[i])
		wide.spreads = append(wide.spreads, b.spreads[i])
		for shot, counts := range b.counts {
			wide.counts[shot] = append(wide.counts[shot], floats.Dot(weights, counts)+dark*(1-floats.Sum(weights)))
			wide.precisions[shot] = append(wide.precisions[shot], b.precisions[shot][i])
		}
	}
	return wide
}

// binned takes the pixels from frequency low to high, in bins no wider than width.
func (s Spectra) binned(scale lattice.Scale, low, high, width float64) (bins, error) {
	const leastBins = 8
	first, _ := slices.BinarySearch(s.Axis, scale.WavelengthOf(high))
	end, _ := slices.BinarySearch(s.Axis, scale.WavelengthOf(low))
	if end-first < leastBins {
		return bins{}, errors.New("the spectrometer has too few pixels across the chip's band: choose a finer grating")
	}
	pitch := (s.Axis[end-1] - s.Axis[first]) / float64(end-first-1) / scale.Unit
	size := min(max(int(width/pitch), 1), (end-first)/leastBins)

	b := bins{counts: make([][]float64, len(s.Counts)), precisions: make([][]float64, len(s.Counts))}
	noise := s.noise()
	for start := first; start+size <= end; start += size {
		mean, variance := stat.PopMeanVariance(s.Axis[start:start+size], nil)
		b.frequencies = append(b.frequencies, scale.FrequencyOf(mean))
		b.spreads = append(b.spreads, variance/(scale.Unit*scale.Unit))
		for shot, counts := range s.Counts {
			run, count := counts[start:start+size], 0.0
			for _, c := range run {
				count += float64(c) / float64(size)
			}
			precision := math.Sqrt(float64(size) / noise.variance(count))
			if s.clipped(slices.Max(run)) {
				precision = 0
			}
			b.counts[shot] = append(b.counts[shot], count)
			b.precisions[shot] = append(b.precisions[shot], precision)
		}
	}
	return b, nil
}
