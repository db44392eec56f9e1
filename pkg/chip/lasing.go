package chip

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// Line is the tallest line of a spectrum. Its fields are NaN where the spectrum is dark.
type Line struct {
	Wavelength float64 // in nm, to a small part of a pixel
	Width      float64 // at half its height, in nm
}

// ReadLasing returns the tallest line of each spectrum. Near threshold, that is the mode which lases first.
//
// A cosmic ray may be taller. It is told by its shoulder, the lower of the two pixels beside a peak, which
// is far lower than those of the other shots' lines. That also holds where a line is narrower than a pixel.
func ReadLasing(s Spectra) []Line {
	const (
		leastHeight   = 6    // in standard deviations of the background
		leastShoulder = 0.25 // of the typical one
	)
	lights, shoulders := make([][]float64, len(s.Counts)), make([]float64, len(s.Counts))
	for shot, counts := range s.Counts {
		lights[shot] = aboveBackground(counts)
		shoulders[shot] = shoulder(lights[shot], floats.MaxIdx(lights[shot]))
	}
	typical := statistic.Median(shoulders)

	lines := make([]Line, len(s.Counts))
	for shot, light := range lights {
		peak, height := -1, leastHeight*pixelNoise(light)
		for i, count := range light {
			if count > height && shoulder(light, i) >= leastShoulder*typical {
				peak, height = i, count
			}
		}
		lines[shot] = Line{Wavelength: math.NaN(), Width: math.NaN()}
		if peak >= 0 {
			lines[shot] = lineAt(s.Axis, light, peak)
		}
	}
	return lines
}

// TypicalWidth is the median width of some lines in nm, and 0 where all their spectra were dark.
func TypicalWidth(lines []Line) float64 {
	var widths []float64
	for _, line := range lines {
		if !math.IsNaN(line.Width) {
			widths = append(widths, line.Width)
		}
	}
	return statistic.Median(widths)
}

func aboveBackground(counts []float32) []float64 {
	light := make([]float64, len(counts))
	for i, count := range counts {
		light[i] = float64(count)
	}
	floats.AddConst(-statistic.Median(slices.Clone(light)), light)
	return light
}

// shoulder is the lower neighbour of a pixel as a share of it, and 0 at the ends of a spectrum or in the dark.
func shoulder(light []float64, i int) float64 {
	if i == 0 || i == len(light)-1 || light[i] <= 0 {
		return 0
	}
	return max(min(light[i-1], light[i+1]), 0) / light[i]
}

// lineAt places a line midway between its points of half height, which holds where its top is clipped too.
func lineAt(axis, light []float64, peak int) Line {
	half := light[peak] / 2
	crossing := func(direction int) float64 {
		for i := peak; i+direction >= 0 && i+direction < len(light); i += direction {
			if next := i + direction; light[next] < half {
				return axis[i] + (axis[next]-axis[i])*(light[i]-half)/(light[i]-light[next])
			}
		}
		return axis[peak]
	}
	left, right := crossing(-1), crossing(1)
	return Line{Wavelength: (left + right) / 2, Width: math.Abs(right - left)}
}

// ExposureFactor is what the exposure of some spectra should be multiplied by, for their brightest line to stand well
// out of the noise and well under saturation. It is 1 where the saturation is unknown.
func ExposureFactor(s Spectra) float64 {
	const (
		dimmest, brightest = 0.02, 0.3 // shares of the detector's range
		most               = 30        // so that no shot takes unduly long
	)
	share := 0.0
	for _, counts := range s.Counts {
		dark := float64(slices.Min(counts))
		for i := range len(counts) - 2 {
			light := float64(slices.Min(counts[i : i+3])) // which no cosmic ray raises
			share = max(share, (light-dark)/(s.Saturation-dark))
		}
	}
	switch {
	case s.Saturation == 0:
		return 1
	case share < dimmest:
		return min(dimmest/share, most)
	case share > brightest:
		return dimmest / share
	}
	return 1
}
