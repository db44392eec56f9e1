package spectra

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// clearLine is the height, in standard deviations of the noise, from which a line shows its own shape.
const clearLine = 20

// A sighting is a line that was given a track, and is clear enough to learn from.
type sighting struct {
	line
	drift  float64
	causes []float64 // as appendCauses has them
	alone  bool      // no other line overlaps it
}

func (s sighting) x() float64 { return s.causes[0] }

// trust is less for a line whose traits owe much to what was expected of it.
func (s sighting) trust() float64 {
	if !s.alone || s.clipped {
		return 0.2
	}
	return 1
}

// learn reads a sample of the shots with the tracks as they stand, and fits the tracks to what it read, a few times over.
func (d *detector) learn(ctx context.Context, lines *Lines, shots []frame, spreads []float64) error {
	rounds := []struct {
		shots  int
		effort effort
	}{{250, peaksOnly}, {750, findTracks}, {1000, findTracks}}
	for r, round := range rounds {
		sample := slices.Clone(spreadOver(shots, round.shots))
		lines.setPumpShifts(sample)
		readouts, err := d.readAll(ctx, sample, lines, round.effort)
		if err != nil {
			return err
		}
		if r > 0 {
			lines.count(readouts)
			lines.prune(sample, readouts, d.width)
		}
		if err := lines.fitTrends(d.sightings(lines, sample, readouts), spreads, d.width); err != nil {
			return err
		}
		lines.averageCentres(sample, readouts)
		if r == 1 {
			lines.setPumpShifts(sample)
			d.splitTracks(lines, sample, readouts)
		}
	}
	return nil
}

func (d *detector) sightings(l *Lines, shots []frame, readouts []readout) (all []sighting) {
	hasFlanks := d.span() >= rayWidth // with a few samples each, from which a clipped line still shows its shape
	var memory []float64
	for i, out := range readouts {
		for j, seen := range out.lines {
			if seen.track == stray || l.Tracks[seen.track].fixed || seen.height() < clearLine*out.noise {
				continue
			}
			if seen.clipped && !hasFlanks {
				continue
			}
			first := len(memory)
			memory = l.appendCauses(memory, seen.area, shots[i].stimuli)
			all = append(all, sighting{seen, shots[i].drift, memory[first:], out.standsAlone(j, 1.5)})
		}
	}
	return all
}

// standsAlone reports whether a line has no neighbour of any weight within so many widths.
func (out readout) standsAlone(index int, widths float64) bool {
	own := out.lines[index]
	for j := max(index-2, 0); j < min(index+3, len(out.lines)); j++ {
		other := out.lines[j]
		overlaps := math.Abs(other.centre-own.centre) < widths*(own.width+other.width)/2
		if j != index && overlaps && other.area > own.area/5 {
			return false
		}
	}
	return true
}

// count sets how often each track is seen, and how strongly. What it held before counts as a few sightings.
func (l *Lines) count(readouts []readout) {
	const before = 2
	counts, areas := make([]float64, len(l.Tracks)), make([]float64, len(l.Tracks))
	for _, out := range readouts {
		for _, seen := range out.lines {
			if seen.track != stray && seen.area > glowShare*l.Tracks[seen.track].Area {
				counts[seen.track]++
				areas[seen.track] += seen.area
			}
		}
	}
	rates := 0.0
	for t := range l.Tracks {
		track := &l.Tracks[t]
		track.Area = (areas[t] + before*track.Area) / (counts[t] + before)
		track.Rate = (counts[t] + before) / (float64(len(readouts)) + before/track.Rate)
		rates += track.Rate
	}
	l.Usual.Rate = rates / float64(max(len(l.Tracks), 1))
}

// averageCentres sets each track's wavelength, from the shots in which it is well above threshold.
func (l *Lines) averageCentres(shots []frame, readouts []readout) {
	centres := make([][]float64, len(l.Tracks))
	for i, out := range readouts {
		for _, seen := range out.lines {
			if seen.track != stray && seen.area > l.Tracks[seen.track].Area/10 {
				centres[seen.track] = append(centres[seen.track], seen.centre-shots[i].drift)
			}
		}
	}
	for t := range l.Tracks {
		if len(centres[t]) > 0 {
			l.Tracks[t].Wavelength = stat.Mean(centres[t], nil)
		}
	}
}
