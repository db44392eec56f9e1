// Package spectra turns raw laser spectra into a table of modes and the height of
// each mode in each shot.
//
// [Analyse] measures the noise and the line width, finds peaks, follows their
// drift, and lists the places where they recur. It then fits every frame with a
// smooth background and those lines, leaving out clipped samples and cosmic rays.
// Every threshold is a multiple of the measured noise or line width, so there is
// nothing to tune. [Remeasure] reads later spectra against a known table, and
// [CheckOrder] tells whether spectra belong to their patterns.
//
// Wavelengths are in nm, as they stood at the first reference spectrum, or at the
// first shots of a run that has none. Results are the same to the bit at any
// number of threads.
package spectra

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

// Analysis is what a run's spectra say of each mode.
type Analysis struct {
	Axis        []float64 // nm, ascending
	Wavelengths []float64 // nm, a mode each, ascending
	Fixed       []float64 // nm, lines that stood still while the modes drifted, and count as background
	LineWidth   float64   // nm, the median full width at half maximum
	Saturation  float64   // the level at which the detector was seen to clip, or 0
	Noise       float64   // the standard deviation of the darkest background

	// Limits are the heights from which each mode counts as lasing.
	Limits []float64

	Shots, References []Reading
}

// Reading is what one spectrum holds.
type Reading struct {
	Heights []float32 // of each mode over the background; 0 where it does not stand out
	Clipped []bool    // the detector clipped the mode, whose height comes from its flanks
	Other   float64   // the height of the strongest line that is not a mode of the table
	Noise   float64   // the standard deviation of the background under the strongest line
	Drift   float64   // nm, since the first reference
}

// Analyse finds the modes of a run and reads every spectrum.
func Analyse(ctx context.Context, run Run, edits Edits) (*Analysis, error) {
	d, frames, err := survey(ctx, run, 0)
	if err != nil {
		return nil, err
	}
	for _, nm := range slices.Concat(edits.Only, edits.Add, edits.Drop) {
		if low, high := d.axis[0], d.axis[len(d.axis)-1]; !(nm >= low && nm <= high) {
			return nil, fmt.Errorf("the mode at %g nm lies outside the spectra, which go from %g to %g nm", nm, low, high)
		}
	}
	for again := true; again; again = d.setAsideFixed(frames) { // fixed lines hold the tracker back
		(&tracker{atlas: d.newAtlas()}).follow(frames)
	}
	anchor := max(slices.IndexFunc(frames, func(f frame) bool { return f.reference }), 0)
	lines, least := d.gather(frames)
	if lines, err = d.edit(lines, edits, frames[anchor].shift); err != nil {
		return nil, err
	}
	t, readings, err := d.read(ctx, frames, lines, false)
	if err != nil {
		return nil, err
	}
	offset := readings[anchor].Drift
	limits, counts := d.limits(t, frames, readings)
	for i := range t.lines {
		// Fewer shots than this teach a model nothing, and may be a ghost of other lines.
		rare := counts[i] < max(least, len(run.Spectra)/1000)
		t.lines[i].dropped = t.lines[i].dropped || rare && t.lines[i].named == 0
	}
	a := d.report(t, limits, frames, readings, offset)
	switch {
	case len(a.Wavelengths) > 0:
		return a, nil
	case len(edits.Drop) > 0:
		return nil, errors.New("every mode has been dropped; keep at least one")
	}
	return nil, ErrNoLines
}

// survey measures the detector, and the line width unless it is given, and finds every frame's peaks.
func survey(ctx context.Context, run Run, width float64) (*detector, []frame, error) {
	frames, err := run.frames()
	if err != nil {
		return nil, nil, err
	}
	d, err := newDetector(ctx, run.Axis, frames, run.Saturation)
	if err != nil {
		return nil, nil, err
	}
	if d.width = width; width == 0 {
		if d.width, err = d.measureWidth(frames); err != nil {
			return nil, nil, err
		}
	}
	if widths := d.extent() / d.width; !(widths >= 2 && widths <= 20*float64(len(d.axis))) {
		return nil, nil, fmt.Errorf("lines %.3g nm wide do not suit an axis of %d points over %.3g nm; check the wavelength axis", d.width, len(d.axis), d.extent())
	}
	return d, frames, d.findPeaks(ctx, frames)
}

// read refines the lines and fits every frame. The readings have a height for each
// line. With strays, their Other is the strongest line beyond those, however weak.
func (d *detector) read(ctx context.Context, frames []frame, lines []line, strays bool) (table, []Reading, error) {
	t, err := d.refine(ctx, frames, lines)
	if err != nil {
		return table{}, nil, err
	}
	readings, n := make([]Reading, len(frames)), len(lines)
	heights, clipped := make([]float32, len(frames)*n), make([]bool, len(frames)*n)
	parts := (len(frames) + stretchLength - 1) / stretchLength
	err = parallel.With(ctx, parts, d.newModel(t).newFitter, func(f *fitter, part int) error {
		for i := part * stretchLength; i < min((part+1)*stretchLength, len(frames)); i++ {
			if f.fit(frames[i]); strays || f.leftover {
				f.fitStrays()
			}
			readings[i] = Reading{Heights: heights[i*n:][:n:n], Clipped: clipped[i*n:][:n:n]}
			if f.record(&readings[i]); !strays {
				readings[i].Other = 0
			}
		}
		return nil
	})
	return t, readings, err
}

// record fills a reading from the last fit.
func (f *fitter) record(r *Reading) {
	strongest, at := 0.0, len(f.y)/2
	for i := range f.basis.columns {
		c := &f.basis.columns[i]
		if c.line < 0 {
			continue
		}
		height, clipped := f.height(i)
		if height > strongest {
			strongest, at = height, c.centre
		}
		if c.line < len(f.lines) {
			r.Heights[c.line], r.Clipped[c.line] = float32(height), clipped
		} else if wing := f.fitted[c.centre] - height - f.backgroundAt(c.centre); height > wing/4 { // or it is a ripple on that wing
			r.Other = max(r.Other, height)
		}
	}
	r.Noise, r.Drift = f.noise.sigma(f.backgroundAt(at)), f.basis.shift
}

// limits returns the height from which each line counts as lasing, and the number
// of shots in which it does. That height stands out from the noise, and is no less
// than a fiftieth of the line's usual height: a mode glows a little below threshold too.
func (d *detector) limits(t table, frames []frame, readings []Reading) (limits []float64, counts []int) {
	const glow, sampled = 0.02, 512
	var sigmas []float64
	stride := max(len(readings)/sampled, 1)
	for i := 0; i < len(readings); i += stride {
		sigmas = append(sigmas, readings[i].Noise)
	}
	sigma := statistic.Median(sigmas)
	for m, l := range t.lines {
		var heights []float64
		for i := 0; i < len(readings); i += stride {
			if h := readings[i].Heights[m]; h > 0 {
				heights = append(heights, float64(h))
			}
		}
		// A Gaussian's squares sum to 0.753 of its width in samples.
		spread := 1 / math.Sqrt(0.753*l.width/d.step(d.nearest(l.centre)))
		limits = append(limits, float64(float32(max(significance*sigma*spread, glow*statistic.Median(heights)))))
	}
	counts = make([]int, len(limits))
	for i, r := range readings {
		for m, h := range r.Heights {
			if float64(h) >= limits[m] && !frames[i].reference {
				counts[m]++
			}
		}
	}
	return limits, counts
}

// report keeps the lines that are modes, in order of wavelength, and counts drift from offset.
func (d *detector) report(t table, limits []float64, frames []frame, readings []Reading, offset float64) *Analysis {
	a := &Analysis{Axis: d.axis, Fixed: d.fixed, LineWidth: typicalWidth(t.lines), Noise: math.Sqrt(d.noise.floor)}
	if !math.IsInf(d.ceiling, 1) {
		a.Saturation = d.ceiling + d.dark
	}
	wavelength := func(i int) float64 { return cmp.Or(t.lines[i].named, t.lines[i].centre+offset) }
	var modes, others []int
	for i, l := range t.lines {
		if l.dropped {
			others = append(others, i)
		} else {
			modes = append(modes, i)
		}
	}
	slices.SortFunc(modes, func(i, j int) int { return cmp.Compare(wavelength(i), wavelength(j)) })
	for _, i := range modes {
		a.Wavelengths, a.Limits = append(a.Wavelengths, wavelength(i)), append(a.Limits, limits[i])
	}

	a.Shots = make([]Reading, 0, len(readings))
	heights, clipped := make([]float32, len(modes)), make([]bool, len(modes))
	for i, r := range readings {
		for _, j := range others {
			r.Other = max(r.Other, float64(r.Heights[j]))
		}
		for m, j := range modes {
			heights[m], clipped[m] = r.Heights[j], r.Clipped[j]
		}
		r.Heights, r.Clipped = append(r.Heights[:0], heights...), append(r.Clipped[:0], clipped...)
		r.Drift -= offset
		if frames[i].reference {
			a.References = append(a.References, r)
		} else {
			a.Shots = append(a.Shots, r)
		}
	}
	return a
}

// Lases reports whether a mode lases in a shot.
func (a *Analysis) Lases(shot, mode int) bool {
	return float64(a.Shots[shot].Heights[mode]) >= a.Limits[mode]
}

// Ascending returns a copy of one of the run's spectra, in ascending order of wavelength.
func (r Run) Ascending(spectrum []float32) []float32 {
	spectrum = slices.Clone(spectrum)
	if r.Axis[0] > r.Axis[len(r.Axis)-1] {
		slices.Reverse(spectrum)
	}
	return spectrum
}
