// Package spectra turns raw laser spectra into a table of modes, and the position, width and power of each mode in each shot.
//
// # The model
//
// A frame is a smooth background, noise, and some lines. A line has an area A, a centre, a width and a skew,
// and its flanks have the form of [Shape]. A mode is a [Track]: in a shot at time t, its line is expected at
//
//	centre = base + drift(t) + Σ response·stimulus + trend(A)
//
// The stimuli, such as the lit share of the pattern, move all lines alike, as heating does. The [Trend] moves a line
// with its own power, as its carriers and its chirp do. The width and the skew have trends too.
//
// # The method
//
// [Analyse] measures the noise and the line shape, and finds each frame's peaks. Under random patterns, it learns
// the motion from pairs of peaks that are close in time, follows the drift in what is left, and starts a track
// wherever peaks then recur. In a sweep, it links lines from one step to the next. Every frame is then taken apart
// by least squares with the tracks as priors, which decides how many lines overlap and whose they are.
// Every threshold is a multiple of the measured noise or line width, so there is nothing to tune.
//
// [Remeasure] reads later spectra against known tracks, and [CheckOrder] tells whether spectra belong to their patterns.
// Results are the same to the bit at any number of threads.
package spectra

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Analyse finds the modes of a run and reads every spectrum.
func Analyse(ctx context.Context, run Run, edits Edits) (*Analysis, error) {
	frames, err := run.frames(ctx)
	if err != nil {
		return nil, err
	}
	analyse := analyseShots
	if run.isSeries() {
		analyse = analyseSeries
	}
	a, err := analyse(ctx, run, frames, edits)
	switch {
	case err != nil:
		return nil, err
	case len(a.Wavelengths) == 0 && len(edits.Drop) > 0:
		return nil, errors.New("every mode has been dropped; keep at least one")
	case len(a.Wavelengths) == 0:
		return nil, fmt.Errorf("%w: peaks about %.3g nm wide come and go, as cosmic rays do, but none recurs as a mode. Check that the sample lases", ErrNoLines, a.LineWidth)
	case a.Explained < leastExplained && edits.isZero():
		return nil, fmt.Errorf("these spectra cannot be read as modes: the %d found, with lines %.3g nm wide, explain only %.0f%% of the light above the background. "+
			"The rest is in peaks that do not recur, or in features of another shape. Check that the spectra are linear and of one sample, and name any condition that was swept",
			len(a.Wavelengths), a.LineWidth, 100*a.Explained)
	}
	return a, nil
}

// leastExplained is the share of the light under which a mode table would mislead.
const leastExplained = 0.6

// measureLines measures the line width and shape, and checks that the edits lie on the axis.
func (d *detector) measureLines(ctx context.Context, frames []frame, edits Edits) error {
	low, high := d.axis[0], d.axis[len(d.axis)-1]
	for _, nm := range slices.Concat(edits.Only, edits.Add, edits.Drop) {
		if !(nm >= low && nm <= high) {
			return fmt.Errorf("the mode at %g nm lies outside the spectra, which go from %g to %g nm", nm, low, high)
		}
	}
	sample, err := d.sightSample(ctx, frames)
	if err != nil {
		return err
	}
	bright, err := d.measureWidth(sample)
	if err != nil {
		return err
	}
	if err := d.checkWidth(); err != nil {
		return err
	}
	d.measureLuminescence(sample)
	d.calibrate(bright)
	return nil
}

func (d *detector) checkWidth() error {
	if widths := d.extent() / d.width; !(widths >= 2 && widths <= 20*float64(len(d.axis))) {
		return fmt.Errorf("lines %.3g nm wide do not suit an axis of %d points over %.3g nm; check the wavelength axis", d.width, len(d.axis), d.extent())
	}
	return nil
}

func shotsOf(frames []frame) []frame {
	return slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return f.reference })
}

// analyseShots analyses many shots in the order of time, each under a pattern of its own.
func analyseShots(ctx context.Context, run Run, frames []frame, edits Edits) (*Analysis, error) {
	d, err := newDetector(ctx, run.Axis, frames, run.Saturation)
	if err != nil {
		return nil, err
	}
	if err := d.measureLines(ctx, frames, edits); err != nil {
		return nil, err
	}
	if err := d.findPeaks(ctx, frames); err != nil {
		return nil, err
	}
	d.setAsideSteady(frames, edits)
	lines := untracked(d.width, d.shape)
	d.measureAreas(&lines, shotsOf(frames))
	lines.stimulate(frames, interleaved(run.Conditions))
	shots := shotsOf(frames)
	spreads := lines.centreResponses(shots, d.width)
	for again := true; again; again = d.setAsideFixed(&lines, shots) { // fixed lines hold the others back
		if err := d.guessMotion(ctx, &lines, withoutRepeats(shots), spreads); err != nil {
			return nil, err
		}
		lines.setPumpShifts(frames)
		d.newTracker(&lines).follow(frames)
		anchor(frames)
		shots = shotsOf(frames)
	}
	least := d.discover(&lines, shots)
	if len(lines.Tracks) > maxTracks {
		return nil, errTooManyLines
	}
	if err := d.learn(ctx, &lines, withoutRepeats(shots), spreads); err != nil {
		return nil, err
	}
	if err := lines.edit(edits, d.width); err != nil {
		return nil, err
	}
	lines.setPumpShifts(frames)
	d.alignReferences(&lines, frames)
	readouts, err := d.readAll(ctx, frames, &lines, findStrays)
	if err != nil {
		return nil, err
	}
	// Fewer shots than this teach a model nothing, and may be a ghost of other lines.
	a, err := d.report(ctx, &lines, frames, readouts, max(least, len(shots)/1000), nil)
	if err != nil {
		return nil, err
	}
	a.isSweep = isStepped(run.Conditions)
	return a, nil
}

// alignReferences lays each reference on the tracks. Uniform pump lies beyond the patterns, so its shift is only roughly foreseen.
func (d *detector) alignReferences(lines *Lines, frames []frame) {
	t := d.newTracker(lines)
	for _, track := range lines.Tracks {
		t.shots.add(track.Centre.Base, landmark)
	}
	for i, f := range frames {
		if f.reference {
			frames[i].pumpShift += t.shots.locate(t.places(f), f.drift, 0.7) - f.drift
		}
	}
}

// analyseSeries analyses the steps of a sweep, in whatever order they came.
func analyseSeries(ctx context.Context, run Run, frames []frame, edits Edits) (*Analysis, error) {
	d, err := newDetector(ctx, run.Axis, sortedByContent(frames), run.Saturation)
	if err != nil {
		return nil, err
	}
	s := d.arrange(sortedByContent(shotsOf(frames)), run.Conditions)
	if err := d.measureLines(ctx, s.shots, edits); err != nil {
		return nil, err
	}

	// Only references can tell drift from the sweep.
	references := slices.DeleteFunc(slices.Clone(frames), func(f frame) bool { return !f.reference })
	if err := d.findPeaks(ctx, references); err != nil {
		return nil, err
	}
	t := d.newTracker(&Lines{})
	for i, f := range references {
		t.drift = t.placeReference(f)
		references[i].drift = t.drift
	}
	for i, f := range s.shots {
		s.shots[i].drift = driftBetween(references, run.ReferenceShots, f.number)
	}

	lines, readouts, err := d.followSeries(ctx, s, edits)
	if err != nil {
		return nil, err
	}
	if s.inTime {
		for i, f := range s.shots {
			s.shots[i].drift, s.shots[i].pumpShift = f.shift(), 0
		}
	}
	d.alignReferences(lines, references)
	ofReferences, err := d.readAll(ctx, references, lines, peaksOnly)
	if err != nil {
		return nil, err
	}
	a, err := d.report(ctx, lines, slices.Concat(s.shots, references), slices.Concat(readouts, ofReferences), 1, &s)
	if err != nil {
		return nil, err
	}
	a.isSweep = !s.inTime
	return a, nil
}

// driftBetween interpolates the drift of a shot between the references, of which before says how many shots came first.
func driftBetween(references []frame, before []int, shot int) float64 {
	next, _ := slices.BinarySearch(before, shot+1)
	switch {
	case len(references) == 0:
		return 0
	case next == 0 || next == len(references):
		return references[max(next-1, 0)].drift
	}
	along := float64(shot-before[next-1]) / float64(before[next]-before[next-1])
	return (1-along)*references[next-1].drift + along*references[next].drift
}
