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
	Lines       Lines     // without tracks, the lines are taken to stand at their wavelengths, but for a shift that all share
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
	frames, err := run.frames(ctx)
	if err != nil {
		return nil, err
	}
	d, err := newDetector(ctx, run.Axis, frames, run.Saturation)
	if err != nil {
		return nil, err
	}
	d.width, d.shape = known.LineWidth, known.Lines.Shape
	if err := d.checkWidth(); err != nil {
		return nil, err
	}
	sample, err := d.sightSample(ctx, frames)
	if err != nil {
		return nil, err
	}
	d.measureLuminescence(sample)
	lines := known.Lines.loosened()
	if len(lines.Tracks) == 0 {
		d.calibrate(frames)
		d.width = known.LineWidth
		lines = untracked(d.width, d.shape)
		lines.Responses[toFill] = Response{Mean: 1, SlopeError: d.width}
	}
	if err := lines.edit(Edits{Only: known.Wavelengths}, d.width); err != nil {
		return nil, err
	}
	if err := lines.markTargets(frames, run, known.Wavelengths); err != nil {
		return nil, err
	}
	if err := d.findPeaks(ctx, frames); err != nil {
		return nil, err
	}
	lines.stimulate(frames, nil)
	lines.setPumpShifts(frames)

	t := d.newTracker(&lines)
	t.steady, t.drift = true, known.Drift
	for _, track := range lines.Tracks {
		t.shots.add(track.Centre.Base, landmark)
	}
	if err := t.resume(ctx, known, frames); err != nil {
		return nil, err
	}
	t.refitHeating(shotsOf(frames))
	lines.setPumpShifts(frames)
	t.follow(frames)
	d.alignReferences(&lines, frames)
	readouts, err := d.readAll(ctx, frames, &lines, findStrays)
	if err != nil {
		return nil, err
	}
	return d.report(ctx, &lines, frames, readouts, 0, nil)
}

// loosened returns a copy that allows for patterns unlike those that it was learnt from.
func (l Lines) loosened() Lines {
	const factor, unforeseen = 1.3, 0.03 // the latter of the motion with power
	loosen := func(t *Track) {
		t.Centre.Scatter = factor*t.Centre.Scatter + unforeseen*math.Abs(t.Centre.change(1))
		t.Width.Scatter *= factor
		t.named, t.dropped = 0, false
	}
	l.Tracks, l.Responses = slices.Clone(l.Tracks), slices.Clone(l.Responses)
	loosen(&l.Usual)
	for t := range l.Tracks {
		loosen(&l.Tracks[t])
	}
	return l
}

// markTargets tells each shot's frame the tracks of its targets.
func (l *Lines) markTargets(frames []frame, run Run, table []float64) error {
	if len(run.Targets) == 0 {
		return nil
	}
	if len(run.Targets) != len(run.Spectra) || slices.ContainsFunc(run.Targets, func(row []uint8) bool { return len(row) != len(table) }) {
		return fmt.Errorf("the targets need a row for each of the %d spectra, with a 0 or 1 for each of the %d modes", len(run.Spectra), len(table))
	}
	for i, f := range frames {
		if f.reference {
			continue
		}
		for m, wanted := range run.Targets[f.number] {
			if wanted != 0 {
				track := slices.IndexFunc(l.Tracks, func(t Track) bool { return t.named == table[m] })
				frames[i].targets = append(frames[i].targets, track)
			}
		}
	}
	return nil
}

// resume finds the drift at the start of a later run: from its reference against the first one,
// or where that does not tell, from its lines against the tracks.
func (t *tracker) resume(ctx context.Context, known Known, frames []frame) error {
	const alike = 0.5 // the share of the peaks that must match
	start := frames[0]
	shots := t.places(shotsOf(frames[:min(len(frames), 2*stretchLength)])...)
	if !start.reference {
		if len(t.shots.distinct(shots)) >= leastLines {
			t.drift = t.shots.locate(spreadOver(shots, 64), t.drift, 0.7)
		}
		t.reported = t.drift
		return nil
	}
	peaks := t.centres(start)
	if len(peaks) == 0 {
		return errors.New("the reference spectrum shows no line, so the drift is unknown; check that the sample still lases under full illumination")
	}
	if len(known.Reference) > 0 {
		first, err := t.firstReference(ctx, known)
		if err != nil {
			return fmt.Errorf("the first reference: %w", err)
		}
		references := t.newAtlas(0, first...)
		drift := references.locate(peaks, t.drift, alike)
		if references.matched(peaks, drift) >= alike {
			t.drift, t.references, t.hasReference = drift, references, true
			return nil
		}
	}
	// Bleaching can let other modes win under full illumination. A few lines
	// fit the tracks in many ways, so those of the shots have a say too.
	places := slices.Concat(t.places(start), spreadOver(shots, 16))
	drift := t.shots.locate(places, t.drift, 0.6)
	if t.shots.matched(places, drift) < alike {
		return fmt.Errorf("the reference spectrum matches the first one at no drift within %.3g nm; check that this is the same sample, aligned as before", t.extent()/2)
	}
	t.drift = drift
	return nil
}

// firstReference returns the peaks of the earlier run's first reference.
func (d *detector) firstReference(ctx context.Context, known Known) ([]float64, error) {
	frames := []frame{{counts: known.Reference, reference: true}}
	first, err := newDetector(ctx, known.Axis, frames, d.ceiling+d.dark)
	if err != nil {
		return nil, err
	}
	first.width = d.width
	first.newScanner().scan(&frames[0], nil)
	return first.centres(frames[0]), nil
}

// refitHeating corrects the response to the lit share of the pattern. Random patterns are all about half lit,
// so they show it only roughly, and a sparse design is far from them.
func (t *tracker) refitHeating(shots []frame) {
	const steps, reach = 30, 3 // to each side; standard deviations
	shots = shots[:min(len(shots), 4*stretchLength)]
	response := &t.lines.Responses[toFill]
	places := make([][]float64, len(shots))
	for i, f := range shots {
		places[i] = t.places(f)
	}
	best, most := 0.0, math.Inf(-1)
	for step := -steps; step <= steps; step++ {
		z := reach * float64(step) / steps
		change, score := z*response.SlopeError, -z*z/2
		for i, f := range shots {
			for _, nm := range places[i] {
				score += min(t.shots.at(nm-t.drift-change*(f.fill-response.Mean)), landmark) / landmark
			}
		}
		if score > most {
			best, most = change, score
		}
	}
	response.Slope += best
}

// Repeats returns how often a pattern must be fired for cosmic rays to be told from
// side modes. Where lines are hardly wider than a ray, only a vote can do that.
func (k Known) Repeats() int {
	if n := len(k.Axis); n > 1 && k.LineWidth*float64(n-1) >= 4*math.Abs(k.Axis[n-1]-k.Axis[0]) {
		return 1
	}
	return 3
}
