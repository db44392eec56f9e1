package spectra

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/spill"
)

// Analysis is what a run's spectra say of each mode.
//
// A mode's power is its line's area, given as the height of a line that is LineWidth wide.
type Analysis struct {
	Axis []float64 // nm, ascending
	// Wavelengths has a mode each, in nm and ascending. It is where the mode's line usually
	// stands when it lases, with the drift since the first reference taken out.
	Wavelengths []float64
	Limits      []float64 // the power from which each mode counts as lasing
	Fixed       []float64 // nm, stray light, which counts as background: lines that have no threshold, or stood still while the modes drifted
	Echoes      []float64 // nm, lines that would be modes, but hold a small and constant share of another's light. They count as background
	Speckled    bool      // the spikes stood somewhere else in every shot, so all of them count as one mode
	LineWidth   float64   // nm, the usual full width at half maximum
	Saturation  float64   // the level at which the detector was seen to clip, or 0
	Explained   float64   // the share of the light above the background that is the modes'
	Lines       Lines     // for reading later spectra of the same laser

	// The standard deviation of the background with no pump, and under uniform pump.
	DarkNoise, LitNoise float64

	Shots, References []Reading

	tracked [][]float32 // of each shot, the power of every track, mode or not
	isSweep bool
}

// Reading is what one spectrum holds. Its slices have a mode each.
type Reading struct {
	Heights []float32 // the power; 0 where the mode is not seen
	Centres []float32 // nm; NaN where it is not seen
	Widths  []float32 // nm, at half maximum; likewise
	Clipped []bool    // the detector clipped the line, whose power comes from its flanks
	Other   float64   // the power of the strongest line that is not a mode of the table
	Total   float64   // the power of all lines together
	Noise   float64   // the standard deviation of the background under the strongest line
	Drift   float64   // nm, since the first reference; what the pump does to the lines is no part of it
}

// Lases reports whether a mode lases in a shot.
func (a *Analysis) Lases(shot, mode int) bool {
	return float64(a.Shots[shot].Heights[mode]) >= a.Limits[mode]
}

// SMSR returns the side-mode suppression ratio in dB: the weakest target's power
// over that of the strongest other line, or over three standard deviations of the
// noise if that is more. Targets holds a 1 for each mode that should lase. One
// that is not seen counts as one standard deviation high.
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

// report makes modes of the tracks that were asked for, or that lase in at least so many shots.
func (d *detector) report(ctx context.Context, lines *Lines, frames []frame, readouts []readout, least int, s *series) (*Analysis, error) {
	var ofShots []readout
	var fills []float64
	for i, f := range frames {
		if !f.reference {
			ofShots = append(ofShots, readouts[i])
			fills = append(fills, f.fill)
		}
	}
	a := &Analysis{Axis: d.axis, Fixed: slices.Clone(d.fixed), Speckled: d.speckled, LineWidth: d.width, Lines: *lines}
	a.Lines.Responses = lines.Responses[:commonResponses]
	a.Lines.Tracks = slices.DeleteFunc(slices.Clone(lines.Tracks), func(t Track) bool { return t.fixed })
	a.DarkNoise, a.LitNoise = d.noiseByFill(fills, ofShots)
	if !math.IsInf(d.ceiling, 1) {
		a.Saturation = d.ceiling + d.dark
	}

	c, err := takeCensus(ctx, len(lines.Tracks), ofShots)
	if err != nil {
		return nil, err
	}
	verdicts := d.judge(c, ofShots, fills, s)
	var modes []int
	for t, track := range lines.Tracks {
		isFound := verdicts[t].lasing >= least && !verdicts[t].isSpontaneous
		switch {
		case !track.dropped && (isFound || track.named != 0):
			modes = append(modes, t)
		case verdicts[t].isStrayLight && !track.fixed:
			a.Fixed = append(a.Fixed, track.Wavelength)
		case verdicts[t].isEcho && verdicts[t].lasing >= least && !track.dropped:
			a.Echoes = append(a.Echoes, track.Wavelength)
		}
	}
	slices.Sort(a.Echoes)
	slices.Sort(a.Fixed)
	wavelength := func(t int) float64 { return cmp.Or(lines.Tracks[t].named, lines.Tracks[t].Wavelength) }
	slices.SortFunc(modes, func(s, t int) int { return cmp.Compare(wavelength(s), wavelength(t)) })
	roles := make([]int, len(lines.Tracks))
	for t, track := range lines.Tracks {
		roles[t] = otherLine
		if track.fixed || verdicts[t].isSpontaneous {
			roles[t] = partOfBackground
		}
	}
	for m, t := range modes {
		roles[t] = m
		a.Wavelengths = append(a.Wavelengths, wavelength(t))
		a.Limits = append(a.Limits, float64(float32(verdicts[t].limit/d.width)))
	}
	a.Explained = d.explained(ofShots, roles)
	return a, a.record(ctx, frames, readouts, roles, len(ofShots))
}

// The roles of a track that is no mode. That of a mode is its place in the table.
const (
	otherLine = -1 - iota
	partOfBackground
)

// record fills in the readings.
func (a *Analysis) record(ctx context.Context, frames []frame, readouts []readout, roles []int, shots int) error {
	n, modes := len(frames), len(a.Wavelengths)
	a.Shots, a.References = make([]Reading, shots), make([]Reading, n-shots)
	a.tracked = make([][]float32, shots)
	heights, heightsErr := spill.Rows[float32](ctx, n, modes)
	centres, centresErr := spill.Rows[float32](ctx, n, modes)
	widths, widthsErr := spill.Rows[float32](ctx, n, modes)
	clipped, clippedErr := spill.Rows[bool](ctx, n, modes)
	tracked, trackedErr := spill.Rows[float32](ctx, n, len(roles))
	if err := cmp.Or(heightsErr, centresErr, widthsErr, clippedErr, trackedErr); err != nil {
		return err
	}
	unseen := slices.Repeat([]float32{float32(math.NaN())}, modes)
	for i, f := range frames {
		r := Reading{Heights: heights[i], Centres: centres[i], Widths: widths[i], Clipped: clipped[i], Noise: readouts[i].noise, Drift: f.drift}
		copy(r.Centres, unseen)
		copy(r.Widths, unseen)
		powers := tracked[i]
		for _, l := range readouts[i].lines {
			power, role := l.area/a.LineWidth, otherLine
			if l.track != stray {
				role = roles[l.track]
				powers[l.track] = float32(power)
			}
			switch role {
			case partOfBackground:
				continue
			case otherLine:
				r.Other = max(r.Other, power)
			default:
				r.Heights[role] = float32(power)
				r.Centres[role] = float32(l.centre)
				r.Widths[role] = float32(l.width)
				r.Clipped[role] = l.clipped
			}
			r.Total += power
		}
		if f.reference {
			a.References[f.number] = r
			continue
		}
		a.Shots[f.number], a.tracked[f.number] = r, powers
	}
	return nil
}

// explained returns the share of the shots' light above the background that is the modes'.
func (d *detector) explained(shots []readout, roles []int) float64 {
	const raysPass = 2.5 // samples; lines this narrow are told from cosmic rays only by their tracks
	var shares, totals []float64
	for _, out := range shots {
		modes, rest := 0.0, out.unexplained
		for _, l := range out.lines {
			switch {
			case l.track == stray && d.span() < raysPass:
			case l.track == stray || roles[l.track] == otherLine:
				rest += l.area
			case roles[l.track] != partOfBackground:
				modes += l.area
			}
		}
		if total := modes + rest; total > 0 {
			shares = append(shares, modes/total)
			totals = append(totals, total)
		}
	}
	if len(totals) == 0 {
		return 0
	}
	// One corrupt frame must not outweigh the rest.
	most := 10 * usualArea(totals)
	for i, total := range totals {
		totals[i] = min(total, most)
	}
	return stat.Mean(shares, totals)
}

// noiseByFill fits the background's variance as linear in the lit share of the pattern, as that of luminescence is.
func (d *detector) noiseByFill(fills []float64, shots []readout) (dark, lit float64) {
	variances := make([]float64, len(shots))
	for i, out := range shots {
		variances[i] = out.noise * out.noise
	}
	typical, fill := quantile(slices.Clone(spreadOver(variances, 512)), 0.5), stat.Mean(fills, nil)
	if stat.PopStdDev(fills, nil) < 1e-3 {
		return math.Sqrt(typical), math.Sqrt(typical)
	}
	_, slope := stat.LinearRegression(fills, variances, nil, false)
	slope = min(max(slope, 0), 0.99*typical/fill)
	return math.Sqrt(typical - slope*fill), math.Sqrt(typical + slope*(1-fill))
}
