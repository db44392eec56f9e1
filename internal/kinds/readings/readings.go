// Package readings carries values between the stored results and package spectra.
package readings

import (
	"maps"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/pkg/spectra"
	"github.com/laseflow/laseflow/pkg/steps"
)

// RunOf presents shots for analysis, without copying them.
func RunOf(shots steps.Shots) spectra.Run {
	run := spectra.Run{
		Axis: shots.Axis, Spectra: shots.Spectra.Rows(), Saturation: shots.Saturation, Patterns: inputs.Pumps(shots.Pumps),
		References: shots.References.Rows(), ReferenceShots: shots.ReferenceShots,
	}
	conditions := inputs.SetConditions(shots.Conditions, shots.Ranges)
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		if !slices.ContainsFunc(conditions[name], math.IsNaN) { // as where a reading was missed
			run.Conditions = append(run.Conditions, conditions[name])
		}
	}
	return run
}

// KnownLaser is what later spectra are read against.
func KnownLaser(wavelengths []float64, origin steps.Origin) spectra.Known {
	return spectra.Known{
		Wavelengths: wavelengths, LineWidth: origin.LineWidth, Lines: linesOf(origin.Lines),
		Axis: origin.Axis, Reference: origin.Reference, Drift: origin.Drift,
	}
}

// StoredLines is how a result holds the motion of the lines.
func StoredLines(lines spectra.Lines) steps.LineMotion {
	row := func(t spectra.Trend) [5]float64 {
		return [5]float64{t.Base, t.Linear, t.Saturating, t.Scatter, t.ScatterGrowth}
	}
	m := steps.LineMotion{AreaScale: lines.AreaScale, Lorentz: lines.Shape.Lorentz, Misfit: lines.Shape.Misfit}
	for _, track := range append([]spectra.Track{lines.Usual}, lines.Tracks...) {
		m.Centre = append(m.Centre, row(track.Centre))
		m.LogWidth = append(m.LogWidth, row(track.Width))
		m.Skew = append(m.Skew, row(track.Skew))
		m.Rate = append(m.Rate, track.Rate)
		m.Area = append(m.Area, track.Area)
		m.Wavelength = append(m.Wavelength, track.Wavelength)
	}
	for _, r := range lines.Responses {
		m.Responses = append(m.Responses, [3]float64{r.Mean, r.Slope, r.SlopeError})
	}
	return m
}

func linesOf(m steps.LineMotion) spectra.Lines {
	trend := func(row [5]float64) spectra.Trend {
		return spectra.Trend{Base: row[0], Linear: row[1], Saturating: row[2], Scatter: row[3], ScatterGrowth: row[4]}
	}
	lines := spectra.Lines{AreaScale: m.AreaScale, Shape: spectra.Shape{Lorentz: m.Lorentz, Misfit: m.Misfit}}
	for i := range m.Rate {
		track := spectra.Track{
			Centre: trend(m.Centre[i]), Width: trend(m.LogWidth[i]), Skew: trend(m.Skew[i]),
			Rate: m.Rate[i], Area: m.Area[i], Wavelength: m.Wavelength[i],
		}
		if i == 0 {
			lines.Usual = track
		} else {
			lines.Tracks = append(lines.Tracks, track)
		}
	}
	for _, r := range m.Responses {
		lines.Responses = append(lines.Responses, spectra.Response{Mean: r[0], Slope: r[1], SlopeError: r[2]})
	}
	return lines
}
