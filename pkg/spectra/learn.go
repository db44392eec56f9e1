package spectra

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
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
		lines.fitTrends(d.sightings(lines, sample, readouts), spreads, d.width)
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
	for t := range l.Tracks {
		track := &l.Tracks[t]
		track.Area = (areas[t] + before*track.Area) / (counts[t] + before)
		track.Rate = (counts[t] + before) / (float64(len(readouts)) + before/track.Rate)
		counts[t] = track.Rate
	}
	if len(counts) > 0 {
		l.Usual.Rate = stat.Mean(counts, nil)
	}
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

// A trait is one of the things about a line that follow its power.
type trait struct {
	value   func(sighting) float64
	trend   func(*Track) *Trend
	spreads []float64 // of the coefficients, which are for so many of the causes
	// How far the tracks' bases may be expected to differ, and the least scatter.
	variety, leastScatter float64
}

// fitTrends fits the centres, widths and skews.
func (l *Lines) fitTrends(sightings []sighting, spreads []float64, width float64) {
	const enough = 12
	if len(sightings) < enough {
		return
	}
	l.setMotion(l.fitTrait(sightings, trait{
		value:   func(s sighting) float64 { return s.centre - s.drift },
		trend:   func(t *Track) *Trend { return &t.Centre },
		spreads: spreads, variety: math.Inf(1), leastScatter: 0.04 * width,
	}))
	l.fitTrait(sightings, trait{
		value:   func(s sighting) float64 { return math.Log(s.width) },
		trend:   func(t *Track) *Trend { return &t.Width },
		spreads: []float64{1, 1}, variety: 0.05, leastScatter: 0.015,
	})
	l.fitTrait(sightings, trait{
		value:   func(s sighting) float64 { return s.skew },
		trend:   func(t *Track) *Trend { return &t.Skew },
		spreads: []float64{0.5, 0.5}, variety: 0.03, leastScatter: 0.015,
	})

	var fills []float64
	for _, s := range sightings {
		fills = append(fills, s.causes[2+toFill])
	}
	const beyondLinear = 3 // a response is only nearly straight, and designs lie far from random patterns
	leverage := floats.Norm(fills, 2) / l.Usual.Centre.scatter(0.5)
	l.Responses[toFill].SlopeError = min(beyondLinear/leverage, 3*width) + 0.2*math.Abs(l.Responses[toFill].Slope)
}

// fitTrait fits the trend that all tracks share, and then how each departs from it. It returns the coefficients.
func (l *Lines) fitTrait(sightings []sighting, tr trait) (coefficients []float64) {
	usual := tr.trend(&l.Usual)
	values, weights, residuals := make([]float64, len(sightings)), make([]float64, len(sightings)), make([]float64, len(sightings))
	for i, s := range sightings {
		values[i] = tr.value(s)
		weights[i] = s.trust() / square(usual.scatter(s.x()))
	}
	var bases []float64
	spreads := slices.Clone(tr.spreads)
	for pass := range 3 {
		if pass == 2 && isSlight(Trend{Linear: coefficients[0], Saturating: coefficients[1]}, usual.Scatter, sightings) {
			spreads[0], spreads[1] = tr.leastScatter/100, tr.leastScatter/100
		}
		coefficients, bases = l.fitWithinTracks(sightings, values, weights, spreads)
		for i, s := range sightings {
			residuals[i] = values[i] - bases[s.track] - floats.Dot(s.causes[:len(coefficients)], coefficients)
		}
		usual.Scatter, usual.ScatterGrowth = fitScatter(sightings, residuals, tr.leastScatter)
		for i, s := range sightings {
			variance := square(usual.scatter(s.x()))
			weights[i] = s.trust() * 4 / (3*variance + square(residuals[i])) // Student's, with 3 degrees of freedom
		}
	}
	usual.Linear, usual.Saturating = coefficients[0], coefficients[1]
	isShared := !math.IsInf(tr.variety, 1)
	if isShared {
		var seen []float64
		for _, s := range spreadOver(sightings, 512) {
			seen = append(seen, bases[s.track])
		}
		usual.Base = quantile(seen, 0.5)
	}

	own := make([][]int, len(l.Tracks))
	for i, s := range sightings {
		own[s.track] = append(own[s.track], i)
	}
	for t := range l.Tracks {
		track := &l.Tracks[t]
		if track.fixed {
			continue
		}
		trend, baseSpread := *usual, tr.variety
		if !isShared { // it keeps its place, unless its sightings say otherwise
			trend.Base = tr.trend(track).mean(l.x(track.Area)) - usual.change(l.x(track.Area))
			baseSpread = usual.Scatter
		}
		// A mode whose light is collected poorly moves as far as any, at a small x.
		slopeSpread := (0.5*math.Abs(usual.change(l.x(l.Usual.Area))) + tr.leastScatter/2) / l.x(track.Area)
		fit := newRegression([]float64{baseSpread, slopeSpread})
		for _, i := range own[t] {
			fit.add([]float64{1, sightings[i].x()}, residuals[i]+bases[t]-trend.Base, weights[i])
		}
		departure := fit.solve()
		squares, count := 8.0, 8.0
		for _, i := range own[t] {
			x := sightings[i].x()
			z := (residuals[i] + bases[t] - trend.Base - departure[0] - departure[1]*x) / usual.scatter(x)
			squares += sightings[i].trust() * min(z*z, 25)
			count += sightings[i].trust()
		}
		widening := max(math.Sqrt(squares/count), 0.8)
		trend.Base += departure[0]
		trend.Linear += departure[1]
		trend.Scatter *= widening
		trend.ScatterGrowth *= widening
		*tr.trend(track) = trend
	}
	return coefficients
}

// isSlight reports whether a trend stays within a few scatters over nearly all the sightings.
// It is then as likely a bias of the fit, and must not be extrapolated to stronger lines.
func isSlight(t Trend, scatter float64, sightings []sighting) bool {
	var changes []float64
	for _, s := range spreadOver(sightings, 256) {
		changes = append(changes, t.change(s.x()))
	}
	return quantile(changes, 0.98)-quantile(changes, 0.02) < 2.5*scatter
}

// fitWithinTracks regresses values on the causes, with a base for each track.
func (l *Lines) fitWithinTracks(sightings []sighting, values, weights, spreads []float64) (coefficients, bases []float64) {
	n := len(spreads)
	bases = make([]float64, len(l.Tracks))
	totals, causes := make([]float64, len(l.Tracks)), make([]float64, n*len(l.Tracks))
	for i, s := range sightings {
		totals[s.track] += weights[i]
	}
	for i, s := range sightings {
		share := weights[i] / totals[s.track]
		bases[s.track] += share * values[i]
		floats.AddScaled(causes[s.track*n:][:n], share, s.causes[:n])
	}
	fit, row := newRegression(spreads), make([]float64, n)
	for i, s := range sightings {
		fit.add(floats.SubTo(row, s.causes[:n], causes[s.track*n:][:n]), values[i]-bases[s.track], weights[i])
	}
	coefficients = fit.solve()
	for t := range bases {
		bases[t] -= floats.Dot(causes[t*n:][:n], coefficients)
	}
	return coefficients, bases
}

// fitScatter draws a line through the residuals' scatter among the weaker sightings and among the strongest.
func fitScatter(sightings []sighting, residuals []float64, least float64) (scatter, growth float64) {
	const strong, enough = 0.6, 10 // x; sightings
	var xs, sizes [2][]float64
	for i, s := range sightings {
		if class := min(int(s.x()/strong), 1); s.alone {
			xs[class] = append(xs[class], s.x())
			sizes[class] = append(sizes[class], math.Abs(residuals[i]))
		}
	}
	// A normal variable's size is under 1.28 standard deviations in 80% of cases. The median would miss a heavy tail.
	deviation := func(sizes []float64) float64 { return max(quantile(sizes, 0.8)/1.28, least) }
	if len(sizes[0]) < enough || len(sizes[1]) < enough {
		all := slices.Concat(sizes[0], sizes[1])
		return deviation(all) * (1 + enough/float64(len(all)+3)), 0
	}
	weaker, stronger := deviation(sizes[0]), deviation(sizes[1])
	from, to := stat.Mean(xs[0], nil), stat.Mean(xs[1], nil)
	growth = min(max((stronger-weaker)/(to-from), 0), weaker/(3*from))
	return weaker - growth*from, growth
}

func square(x float64) float64 { return x * x }
