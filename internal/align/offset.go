package align

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// ErrUnlike says that two runs show different lines, at any offset.
var ErrUnlike = errors.New("their lines do not match at any offset, so check that they are of one laser")

// Offset gives how far the lines at the start of a run lie from those at the end of an earlier one, in nm.
//
// It is 0 where they overlap as they are, and where the runs have neither references nor typical shots:
// the lines of a sweep move with what was swept, and that is no fault of the axis.
func Offset(earlier, later Run) (float64, error) {
	const (
		nearby   = 300 // shots on either side of the join
		alike    = 0.5 // the least cosine between the lines of one laser
		overlaps = 0.7 // of the best cosine, from which the lines are left where they are
	)
	axis := earlier.Axis
	before, after := make([]float64, len(axis)), make([]float64, len(axis))
	same, onto := newResampler(axis, axis, 0, 0), newResampler(later.Axis, axis, 0, 0)
	if earlier.Typical && later.Typical {
		floats.Add(before, linesOf(earlier.Spectra[max(0, len(earlier.Spectra)-nearby):], same))
		floats.Add(after, linesOf(later.Spectra[:min(nearby, len(later.Spectra))], onto))
	} else if len(earlier.References) > 0 && len(later.References) > 0 {
		floats.Add(before, linesOf(earlier.References[len(earlier.References)-1:], same))
		floats.Add(after, linesOf(later.References[:1], onto))
	}
	if floats.Norm(before, 2) == 0 || floats.Norm(after, 2) == 0 {
		return 0, nil
	}
	best, lag := likeness(before, after, 0), 0
	for size := 1; size <= len(axis)/4; size++ {
		for _, other := range []int{-size, size} {
			if cosine := likeness(before, after, other); cosine > best {
				best, lag = cosine, other
			}
		}
	}
	switch {
	case best < alike:
		return 0, ErrUnlike
	case likeness(before, after, 0) >= overlaps*best:
		return 0, nil
	}
	middle := len(axis) / 2
	return axis[middle+lag] - axis[middle], nil
}

// likeness is the cosine between two curves, with the second moved back by some points. What is moved off the axis counts against it.
func likeness(a, b []float64, lag int) float64 {
	if lag < 0 {
		return likeness(b, a, -lag)
	}
	return floats.Dot(a[:len(a)-lag], b[lag:]) / (floats.Norm(a, 2) * floats.Norm(b, 2))
}

// linesOf gives the root of the spectra's mean light above the background and the noise. The root keeps
// one bright line from deciding, and with it an offset of one tooth along a comb.
func linesOf(spectra [][]float32, r resampler) []float64 {
	mean := make([]float64, len(r.places))
	for _, spectrum := range spectra {
		counts := r.apply(spectrum)
		for i := 1; i < len(counts)-1; i++ { // the middle of three points holds no lone cosmic ray
			a, b, c := counts[i-1], counts[i], counts[i+1]
			mean[i] += float64(max(min(a, b), min(max(a, b), c))) / float64(len(spectra))
		}
	}
	lines := make([]float64, len(mean))
	if len(mean) < 8 {
		return lines
	}
	inner := mean[1 : len(mean)-1]
	steps := make([]float64, len(inner)-2)
	for i := range steps {
		steps[i] = math.Abs(inner[i+2] - inner[i])
	}
	floor := 5 * statistic.Median(steps)
	for i, counts := range inner {
		lines[i+1] = math.Sqrt(max(counts-background(inner, i)-floor, 0))
	}
	return lines
}

// background is the lowest fifth of the points within a twentieth of the axis, of which it looks at about forty.
func background(counts []float64, at int) float64 {
	reach := max(4, len(counts)/20)
	var near []float64
	for i := max(0, at-reach); i <= min(at+reach, len(counts)-1); i += max(1, reach/20) {
		near = append(near, counts[i])
	}
	slices.Sort(near)
	return near[len(near)/5]
}
