package spectra

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Known is what an earlier analysis found, and a later run is read against.
type Known struct {
	Wavelengths []float64 // nm, the mode table, ascending
	LineWidth   float64   // nm
	Axis        []float64 // nm, of Reference
	Reference   []float32 // the first reference spectrum, raw; without it, the run is aligned to the table
	Drift       float64   // nm, when the laser was last seen; of shifts that fit alike, the nearest to this is taken
}

// Remeasure reads a later run against a known mode table. The run should begin
// with a reference of its own, which tells how far the laser has drifted. Each
// reading's Other includes lines that only that spectrum holds.
func Remeasure(ctx context.Context, run Run, known Known) (*Analysis, error) {
	if len(known.Wavelengths) == 0 || !(known.LineWidth > 0) {
		return nil, errors.New("the earlier analysis has no modes, or no line width")
	}
	d, frames, err := survey(ctx, run, known.LineWidth)
	if err != nil {
		return nil, err
	}
	drift := known.Drift
	if frames[0].reference {
		if drift, err = known.driftOf(ctx, d, places(frames[:1], true)); err != nil {
			return nil, err
		}
	}
	(&tracker{atlas: d.newAtlas(known.Wavelengths...), shift: drift, reported: drift, steady: true}).follow(frames)

	lines, _ := d.gather(frames)
	if lines, err = d.edit(lines, Edits{Only: known.Wavelengths}, 0); err != nil {
		return nil, err
	}
	for i, l := range lines {
		if l.twin == 0 && math.Abs(l.centre-l.named) < d.width/4 {
			lines[i].centre = l.named // known from many more shots
		}
	}
	table, readings, err := d.read(ctx, frames, lines, true)
	if err != nil {
		return nil, err
	}
	limits, _ := d.limits(table, frames, readings)
	return d.report(table, limits, frames, readings, 0), nil
}

// driftOf aligns the peaks of a later reference to those of the first, and to the table.
func (k Known) driftOf(ctx context.Context, d *detector, peaks []float64) (float64, error) {
	if len(peaks) == 0 {
		return 0, errors.New("the reference spectrum shows no line, so the drift is unknown; check that the sample still lases under full illumination")
	}
	var first []float64
	if len(k.Reference) > 0 {
		_, frames, err := survey(ctx, Run{Axis: k.Axis, Spectra: [][]float32{k.Reference}, Saturation: d.ceiling + d.dark}, k.LineWidth)
		if err != nil {
			return 0, fmt.Errorf("the first reference: %w", err)
		}
		first = places(frames, true)
	}
	// Bleaching can let other modes win under full illumination.
	for _, landmarks := range [][]float64{first, slices.Concat(first, k.Wavelengths)} {
		a := d.newAtlas(landmarks...)
		if drift := a.locate(peaks, k.Drift, 0.6); a.matched(peaks, drift) >= 0.5 {
			return drift, nil
		}
	}
	return 0, fmt.Errorf("the reference spectrum matches the first one at no drift within %.3g nm; check that this is the same sample, aligned as before", d.extent()/8)
}

// SMSR returns the side-mode suppression ratio in dB: the weakest target's height
// over that of the strongest other line, or over three standard deviations of the
// noise if that is more. Targets holds a 1 for each mode that should lase. One
// that does not counts as one standard deviation high.
func (r Reading) SMSR(targets []uint8) float64 {
	weakest, side := math.Inf(1), max(r.Other, 3*r.Noise)
	for m, h := range r.Heights {
		if targets[m] != 0 {
			weakest = min(weakest, float64(h))
		} else {
			side = max(side, float64(h))
		}
	}
	return 10 * math.Log10(max(weakest, r.Noise)/side)
}

// Repeats returns how often a pattern must be fired for cosmic rays to be told from
// side modes. Where lines are hardly wider than a ray, only a vote can do that.
func (k Known) Repeats() int {
	if n := len(k.Axis); n > 1 && k.LineWidth*float64(n-1) >= 4*math.Abs(k.Axis[n-1]-k.Axis[0]) {
		return 1
	}
	return 3
}
