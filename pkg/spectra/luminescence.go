package spectra

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/statistic"
)

// bandRatio is how many times wider than a line a band of luminescence is, at the least.
const bandRatio = 2.5

// widestBand is the number of line widths from which the background's knots follow a band.
const widestBand = 15

// measureLuminescence looks for a band that the background's knots could not follow, as
// where lasing is itself a band. It takes its spectrum from the frames that show nothing narrower.
func (d *detector) measureLuminescence(sample []sighted) {
	const most = 15 // frames
	isLine := func(b bump) bool { return !b.abrupt && b.width < bandRatio*d.width }
	dim := slices.DeleteFunc(slices.Clone(sample), func(f sighted) bool {
		isClipped := float64(slices.Max(f.counts))-d.dark >= d.ceiling
		return len(f.bumps) == 0 || isClipped || f.isComb() || slices.ContainsFunc(f.bumps, isLine)
	})
	if len(dim) < min(1+len(sample)/12, 3) {
		return
	}
	spectrum := d.smoothMedian(spreadOver(dim, most))
	isBand := func(b bump) bool {
		left, top, right := d.aroundKnots(spectrum, b.top)
		bulges := top-(left+right)/2 > 3*d.noise.sigma(top)
		isBroad := b.width >= bandRatio*d.width && b.samples >= 3*rayWidth
		return bulges && isBroad && b.width < widestBand*d.width && d.persists(sample, b.top, top-min(left, right))
	}
	if slices.ContainsFunc(d.bumps(spectrum), isBand) {
		d.luminescence = spectrum
	}
}

// smoothMedian returns the median of some frames, smoothed over half a line width.
func (d *detector) smoothMedian(frames []sighted) []float64 {
	n := len(d.axis)
	medians, column := make([]float64, n), make([]float64, len(frames))
	for i := range medians {
		for j, f := range frames {
			column[j] = float64(f.counts[i]) - d.dark
		}
		medians[i] = statistic.Median(column)
	}
	if d.reversed {
		slices.Reverse(medians)
	}
	reach, smooth := int(d.span()/4)+1, make([]float64, n)
	for i := range smooth {
		smooth[i] = stat.Mean(medians[max(i-reach, 0):min(i+reach+1, n)], nil)
	}
	return smooth
}

// aroundKnots returns a spectrum's level at a sample and a knot to each side, as medians that no narrow feature moves.
func (d *detector) aroundKnots(y []float64, sample int) (left, middle, right float64) {
	spacing := d.knotSpacing()
	around := func(i int) float64 {
		i = min(max(i, 0), len(y)-1)
		return statistic.Median(slices.Clone(y[max(i-spacing/3, 0):min(i+spacing/3+1, len(y))]))
	}
	return around(sample - spacing), around(sample), around(sample + spacing)
}

// persists reports whether most frames show a fair part of a band's height. A blend of lines comes and goes.
func (d *detector) persists(sample []sighted, top int, height float64) bool {
	frames, shown := spreadOver(sample, 32), 0
	y := make([]float64, len(d.axis))
	for _, f := range frames {
		d.load(y, f.counts)
		left, middle, right := d.aroundKnots(y, top)
		if middle-min(left, right) > height/4 {
			shown++
		}
	}
	return 4*shown >= 3*len(frames)
}

// removeLuminescence sets y to the light less the multiple of the luminescence that fits it from below.
// It starts under the lines, and each pass weighs down the samples that stand above the last.
func (d *detector) removeLuminescence(y, light []float64) {
	const passes = 4
	var feet, ratios []float64
	top := floats.Max(d.luminescence)
	foot := quantile(slices.Clone(spreadOver(d.luminescence, 64)), 0.1)
	for i := 0; i < len(y); i += len(y)/256 + 1 {
		if d.luminescence[i] <= foot {
			feet = append(feet, light[i])
		}
	}
	base := quantile(feet, 0.5)
	for i, band := range d.luminescence {
		if band > foot+(top-foot)/4 {
			ratios = append(ratios, (light[i]-base)/(band-foot))
		}
	}
	scale := quantile(spreadOver(ratios, 64), 0.25)
	offset := base - scale*foot

	weights := make([]float64, len(y))
	for pass := 0; ; pass++ {
		for i, band := range d.luminescence {
			level := offset + scale*band
			y[i] = light[i] - level
			variance := d.noise.variance(level)
			weights[i] = 1 / (variance * square(1+square(max(y[i], 0))/(9*variance)))
		}
		if pass == passes {
			return
		}
		offset, scale = stat.LinearRegression(d.luminescence, light, weights, false)
	}
}
