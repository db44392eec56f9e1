// Package align lays runs of one laser, from several days or files, on one wavelength axis.
//
// Runs are moved by whole points, so that counts on one axis stay as they were measured, with
// their noise and their clipped tops. What is left is drift, which package spectra takes out.
package align

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/spill"
)

// Run is raw spectra in the order in which they were taken.
type Run struct {
	Axis       []float64 // nm, ascending or descending
	Spectra    [][]float32
	References [][]float32 // under uniform pump; there may be none
	Saturation float64     // 0 where unknown
	// Typical says that the shots have many patterns, so that their mean shows the same lines as another such run's.
	Typical bool
}

// Joined is several runs as one. Its spectra follow each other, and lie in the context's space: see package spill.
type Joined struct {
	Axis                []float64
	Spectra, References []float32
	Saturation          float64
}

// Join puts runs one after another, each with its lines moved back by its shift in nm. The result has
// those points of the first run's axis that all the runs cover, and the lowest of their saturations.
func Join(ctx context.Context, runs []Run, shifts []float64) (Joined, error) {
	const fewestPoints = 2
	shots := 0
	whole := Joined{Axis: slices.Clone(runs[0].Axis)}
	for i, run := range runs {
		shots += len(run.Spectra)
		whole.Axis = slices.DeleteFunc(whole.Axis, func(nm float64) bool { return !covers(run.Axis, nm+shifts[i]) })
		if run.Saturation > 0 {
			whole.Saturation = min(run.Saturation, cmp.Or(whole.Saturation, math.Inf(1)))
		}
	}
	if len(whole.Axis) < min(len(runs[0].Axis), max(fewestPoints, len(runs[0].Axis)/10)) {
		return Joined{}, errors.New("the parts have hardly any wavelengths in common: check that they are of one laser, and that their axes have one unit")
	}
	room, err := spill.Make[float32](ctx, shots*len(whole.Axis))
	if err != nil {
		return Joined{}, err
	}
	whole.Spectra = room[:0]
	for i, run := range runs {
		r := newResampler(run.Axis, whole.Axis, shifts[i], whole.Saturation)
		for _, spectrum := range run.Spectra {
			whole.Spectra = append(whole.Spectra, r.apply(spectrum)...)
		}
		for _, spectrum := range run.References {
			whole.References = append(whole.References, r.apply(spectrum)...)
		}
	}
	return whole, nil
}

// covers reports whether a wavelength lies within half a step of an axis.
func covers(axis []float64, nm float64) bool {
	place := placeOn(axis, nm)
	return place >= -0.5 && place <= float64(len(axis))-0.5
}

// placeOn gives a wavelength's fractional index on an axis, which goes on evenly beyond its ends.
func placeOn(axis []float64, nm float64) float64 {
	if len(axis) < 2 {
		return 0
	}
	direction := math.Copysign(1, axis[1]-axis[0])
	after, _ := slices.BinarySearchFunc(axis, nm, func(a, b float64) int { return cmp.Compare(direction*a, direction*b) })
	after = min(max(after, 1), len(axis)-1)
	return float64(after-1) + (nm-axis[after-1])/(axis[after]-axis[after-1])
}

// resampler reads spectra at fractional indices.
type resampler struct {
	places     []float64
	saturation float32
}

// newResampler takes spectra from one axis to another, shifted. Where the points of the two keep
// in step, it takes the nearest, which is a shift of under half a point more and changes no count.
func newResampler(from, to []float64, shift, saturation float64) resampler {
	const inStep = 0.25 // points, by which the two may slip against each other from end to end
	r := resampler{places: make([]float64, len(to)), saturation: float32(cmp.Or(saturation, math.Inf(1)))}
	for i, nm := range to {
		r.places[i] = placeOn(from, nm+shift)
	}
	step := math.Copysign(1, r.places[len(to)-1]-r.places[0])
	slips := make([]float64, len(to))
	for i, place := range r.places {
		slips[i] = place - step*float64(i)
	}
	if slices.Max(slips)-slices.Min(slips) < inStep {
		for i := range r.places {
			r.places[i] = math.Round(slips[len(to)/2]) + step*float64(i)
		}
	}
	for i, place := range r.places {
		r.places[i] = min(max(place, 0), float64(len(from)-1))
	}
	return r
}

// apply interpolates linearly. A point beside a clipped one counts as clipped, since its value is not known.
func (r resampler) apply(spectrum []float32) []float32 {
	out := make([]float32, len(r.places))
	for i, place := range r.places {
		left, right := spectrum[int(place)], spectrum[int(math.Ceil(place))]
		out[i] = left + float32(place-math.Floor(place))*(right-left)
		if max(left, right) >= r.saturation {
			out[i] = r.saturation
		}
	}
	return out
}
