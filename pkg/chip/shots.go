package chip

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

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

func (s Spectra) clipped(count float32) bool { return s.Saturation > 0 && float64(count) >= s.Saturation }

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

// median is the median count of each pixel over the shots, which no cosmic ray moves.
func (s Spectra) median() []float64 {
	medians, column := make([]float64, len(s.Axis)), make([]float64, len(s.Counts))
	for i := range medians {
		for shot, counts := range s.Counts {
			column[shot] = float64(counts[i])
		}
		medians[i] = statistic.Median(column)
	}
	return medians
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
