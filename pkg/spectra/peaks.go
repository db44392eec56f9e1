package spectra

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
)

// A peak is the sighting of a line in one frame.
type peak struct {
	at    float64 // nm
	broad bool    // clipped over such a width that it may be several lines
}

// A finder finds peaks as maxima of curvature: the sum over a box a little narrower
// than a line, twice, less the sums over the boxes on either side. A background
// that is straight on that scale gives zero, and the wings of a line less than zero.
type finder struct {
	*detector
	box          int
	y, sums, out []float64
	places       []int
}

func (d *detector) newFinder() *finder {
	n := len(d.axis)
	box := min(max(int(math.Round(0.6*d.span())), 1), n/4)
	return &finder{d, box, make([]float64, n), make([]float64, n+1), make([]float64, n+1-3*box), nil}
}

// findPeaks fills in every frame's peaks.
func (d *detector) findPeaks(ctx context.Context, frames []frame) error {
	parts := slices.Collect(slices.Chunk(frames, stretchLength))
	return parallel.With(ctx, len(parts), d.newFinder, func(f *finder, p int) error {
		var peaks []peak
		for i := range parts[p] {
			first := len(peaks)
			d.load(f.y, parts[p][i].counts)
			peaks = f.appendFlatTops(f.appendPeaks(peaks, f.y, f.y))
			parts[p][i].peaks = peaks[first:]
		}
		return nil
	})
}

// appendPeaks finds the unclipped peaks of y. Their noise is that of level, the
// light that fell on the detector.
func (f *finder) appendPeaks(peaks []peak, y, level []float64) []peak {
	k, curvature := f.box, f.curvature(y)
	scale := significance * math.Sqrt(float64(6*k))
	gate := scale * math.Sqrt(f.noise.floor)
	lag, around := max(k/3, 1), max(k/2, 1)
	f.places = appendFrom(f.places[:0], curvature[:len(curvature)-around], gate)
	for _, i := range f.places {
		c := curvature[i]
		if i < around || c <= curvature[i-1] || c < curvature[i+1] || around > 1 && floats.MaxIdx(curvature[i-around:i+around+1]) != around {
			continue
		}
		top := i + k + floats.MaxIdx(y[i+k:i+2*k])
		lit := level[max(i-1, 0):min(i+3*k+1, len(y))]
		if floats.Max(lit) >= f.ceiling || c < scale*f.noise.sigma((lit[0]+level[top]+lit[len(lit)-1])/3) || f.spike(y, top, 0.5) {
			continue
		}
		x := float64(i) + float64(3*k-1)/2 + float64(lag)*vertex(curvature[i-lag], c, curvature[i+lag])
		if k == 1 {
			// A parabola pulls so sharp a line towards whole samples. A Gaussian does not.
			base := min(y[i-1], y[i+3]) - f.noise.sigma(level[top])
			if left, right := y[i]-base, y[i+2]-base; left > 0 && right > 0 && y[top]-base >= max(left, right) {
				x = float64(top) + vertex(math.Log(left), math.Log(y[top]-base), math.Log(right))
			}
		}
		peaks = append(peaks, peak{at: f.wavelength(x)})
	}
	return peaks
}

// curvature returns the filter's response; entry i covers three boxes from sample i.
func (f *finder) curvature(y []float64) []float64 {
	sum, sums := 0.0, f.sums[1:][:len(y)]
	for i, v := range y {
		sum += v
		sums[i] = sum
	}
	thirdDifference(f.out, f.sums, f.box)
	return f.out
}

// spike reports whether y at top stands on a peak narrower than the given share of
// a line, as a cosmic ray or a hot pixel does.
func (f *finder) spike(y []float64, top int, share float64) bool {
	base := min(y[max(top-2*f.box, 0)], y[min(top+2*f.box, len(y)-1)])
	if y[top]-base < 8*f.noise.sigma(base) {
		return false
	}
	from, to := crossings(y, top, (y[top]+base)/2)
	return to-from < min(share*f.width/f.step(top), rayWidth)
}

// appendFlatTops finds the clipped peaks of the loaded frame, each midway between its flanks.
func (f *finder) appendFlatTops(peaks []peak) []peak {
	if math.IsInf(f.ceiling, 1) {
		return peaks
	}
	y := f.y
	f.places = appendFrom(f.places[:0], y, f.ceiling)
	done := 0
	for _, top := range f.places {
		if top <= done || y[top-1] >= f.ceiling || f.spike(y, top, 0.5) {
			continue
		}
		from, to := crossings(y, top, f.ceiling-0.2*math.Abs(f.ceiling)-f.noise.sigma(f.ceiling))
		left, right := f.wavelength(from), f.wavelength(to)
		peaks = append(peaks, peak{at: (left + right) / 2, broad: right-left > 1.5*f.width})
		done = int(to)
	}
	return peaks
}

// vertex returns the place of the maximum of the parabola through three values at −1, 0 and 1.
func vertex(left, middle, right float64) float64 {
	bend := 2*middle - left - right
	if bend <= 0 {
		return 0
	}
	return min(max((right-left)/(2*bend), -1), 1)
}
