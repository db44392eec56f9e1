package watchdog

import (
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
)

// difference is how two frames differ, beyond their noise.
type difference struct {
	all       float64 // the sum over the points, in counts
	broad     float64 // that of features at least three points wide, which cosmic rays are not
	standsOut bool    // some point differs by far more than the noise
	isOffset  bool    // the mean differs by half the noise of a point, as under a faint glow
}

// isLight reports whether the frames differ by anything but noise.
func (d difference) isLight() bool { return d.standsOut || d.isOffset }

func compare(a, b []float32) difference {
	change := make([]float64, len(a))
	for i := range change {
		change[i] = float64(a[i] - b[i])
	}
	return measure(change)
}

// brightness is the light of a frame's features.
func brightness(frame []float32) float64 {
	light := make([]float64, len(frame))
	for i, counts := range frame {
		light[i] = float64(counts)
	}
	floor := statistic.Median(slices.Clone(light))
	for i := range light {
		light[i] -= floor
	}
	return measure(light).all
}

func measure(change []float64) difference {
	const ignored, outstanding = 3, 6 // standard deviations
	noise := noiseOf(change)
	var d difference
	sum := 0.0
	for i, value := range change {
		size := math.Abs(value)
		sum += value
		d.all += max(size-ignored*noise, 0)
		d.standsOut = d.standsOut || size > outstanding*noise
		if i >= 2 {
			d.broad += max(min(size, math.Abs(change[i-1]), math.Abs(change[i-2]))-ignored*noise, 0)
		}
	}
	d.isOffset = math.Abs(sum)/float64(len(change)) > noise/2
	return d
}

// noiseOf is the standard deviation of a point, from the median step between some neighbours.
func noiseOf[T float32 | float64](values []T) float64 {
	const sampled = 128
	const medianStep = 0.954 // standard deviations, for Gaussian noise
	var steps []float64
	for i := 1; i < len(values); i += max(1, len(values)/sampled) {
		steps = append(steps, math.Abs(float64(values[i]-values[i-1])))
	}
	return statistic.Median(steps) / medianStep
}
