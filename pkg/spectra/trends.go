package spectra

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// A trait is one of the things about a line that follow its power.
type trait struct {
	value   func(sighting) float64
	trend   func(*Track) *Trend
	spreads []float64 // of the coefficients, which are for so many of the causes
	// How far the tracks' bases may be expected to differ, and the least scatter.
	variety, leastScatter float64
}

// fitTrends fits the centres, widths and skews.
func (l *Lines) fitTrends(sightings []sighting, spreads []float64, width float64) error {
	const enough = 12
	if len(sightings) < enough {
		return nil
	}
	motion, err := l.fitTrait(sightings, trait{
		value:   func(s sighting) float64 { return s.centre - s.drift },
		trend:   func(t *Track) *Trend { return &t.Centre },
		spreads: spreads, variety: math.Inf(1), leastScatter: 0.04 * width,
	})
	if err != nil {
		return err
	}
	l.setMotion(motion)
	_, widthErr := l.fitTrait(sightings, trait{
		value:   func(s sighting) float64 { return math.Log(s.width) },
		trend:   func(t *Track) *Trend { return &t.Width },
		spreads: []float64{1, 1}, variety: 0.05, leastScatter: 0.015,
	})
	_, skewErr := l.fitTrait(sightings, trait{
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
	return cmp.Or(widthErr, skewErr)
}

// fitTrait fits the trend that all tracks share, and then how each departs from it. It returns the shared coefficients.
func (l *Lines) fitTrait(sightings []sighting, tr trait) ([]float64, error) {
	shared, err := l.fitShared(sightings, tr)
	if err != nil {
		return nil, err
	}
	usual := tr.trend(&l.Usual)
	if !math.IsInf(tr.variety, 1) {
		var bases []float64
		for _, s := range spreadOver(sightings, 512) {
			bases = append(bases, shared.bases[s.track])
		}
		usual.Base = quantile(bases, 0.5)
	}
	own := make([][]departure, len(l.Tracks))
	for i, s := range sightings {
		own[s.track] = append(own[s.track], departure{s.x(), shared.bases[s.track] + shared.residuals[i], shared.weights[i], s.trust()})
	}
	for t := range l.Tracks {
		if track := &l.Tracks[t]; !track.fixed {
			if *tr.trend(track), err = l.fitOwn(track, own[t], tr); err != nil {
				return nil, err
			}
		}
	}
	return shared.coefficients, nil
}

// A sharedFit is a trait's regression over all the tracks.
type sharedFit struct {
	coefficients       []float64
	bases              []float64 // of each track
	residuals, weights []float64 // of each sighting
}

// fitShared fits the usual track's trend, but for its base. Each pass weighs down the outliers of the last.
func (l *Lines) fitShared(sightings []sighting, tr trait) (fit sharedFit, err error) {
	const passes = 3
	usual := tr.trend(&l.Usual)
	values := make([]float64, len(sightings))
	fit.weights, fit.residuals = make([]float64, len(sightings)), make([]float64, len(sightings))
	for i, s := range sightings {
		values[i] = tr.value(s)
		fit.weights[i] = s.trust() / square(usual.scatter(s.x()))
	}
	spreads := slices.Clone(tr.spreads)
	for pass := range passes {
		if pass == passes-1 && isSlight(*usual, sightings) {
			spreads[0], spreads[1] = tr.leastScatter/1e4, tr.leastScatter/1e4
		}
		fit.coefficients, fit.bases, err = l.fitWithinTracks(sightings, values, fit.weights, spreads)
		if err != nil {
			return fit, err
		}
		usual.Linear, usual.Saturating = fit.coefficients[0], fit.coefficients[1]
		for i, s := range sightings {
			fit.residuals[i] = values[i] - fit.bases[s.track] - floats.Dot(s.causes[:len(spreads)], fit.coefficients)
		}
		usual.Scatter, usual.ScatterGrowth = fitScatter(sightings, fit.residuals, tr.leastScatter)
		for i, s := range sightings {
			variance := square(usual.scatter(s.x()))
			fit.weights[i] = s.trust() * 4 / (3*variance + square(fit.residuals[i])) // Student's, with 3 degrees of freedom
		}
	}
	return fit, nil
}

// A departure is a sighting's trait, less all that the shared trend explains of it but the base.
type departure struct{ x, value, weight, trust float64 }

// fitOwn returns a track's trend: the usual one, with the base, the slope and the scatter that its own sightings ask for.
func (l *Lines) fitOwn(track *Track, departures []departure, tr trait) (Trend, error) {
	const borrowed = 8 // sightings of the usual scatter
	usual, x := tr.trend(&l.Usual), l.x(track.Area)
	trend, baseSpread := *usual, tr.variety
	if math.IsInf(tr.variety, 1) { // it keeps its place, unless its sightings say otherwise
		trend.Base = tr.trend(track).mean(x) - usual.change(x)
		baseSpread = usual.Scatter
	}
	// A mode whose light is collected poorly moves as far as any, at a small x.
	const unseen = 1e-6 // the x of a track that has no sighting yet
	slopeSpread := (math.Abs(usual.change(l.x(l.Usual.Area))) + tr.leastScatter) / (2 * max(x, unseen))
	fit := newRegression([]float64{baseSpread, slopeSpread})
	for _, d := range departures {
		fit.add([]float64{1, d.x}, d.value-trend.Base, d.weight)
	}
	own, err := fit.solve()
	if err != nil {
		return trend, err
	}
	trend.Base += own[0]
	trend.Linear += own[1]

	var squares, count float64 = borrowed, borrowed
	for _, d := range departures {
		z := (d.value - trend.Base - own[1]*d.x) / usual.scatter(d.x)
		squares += d.trust * min(z*z, significance*significance)
		count += d.trust
	}
	widening := max(math.Sqrt(squares/count), 0.8)
	trend.Scatter *= widening
	trend.ScatterGrowth *= widening
	return trend, nil
}

// isSlight reports whether a trend stays within a few scatters over nearly all the sightings.
// It is then as likely a bias of the fit, and must not be extrapolated to stronger lines.
func isSlight(t Trend, sightings []sighting) bool {
	var changes []float64
	for _, s := range spreadOver(sightings, 256) {
		changes = append(changes, t.change(s.x()))
	}
	return quantile(changes, 0.98)-quantile(changes, 0.02) < 2.5*t.Scatter
}

// fitWithinTracks regresses values on the causes, with a base for each track.
func (l *Lines) fitWithinTracks(sightings []sighting, values, weights, spreads []float64) (coefficients, bases []float64, err error) {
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
	if coefficients, err = fit.solve(); err != nil {
		return nil, nil, err
	}
	for t := range bases {
		bases[t] -= floats.Dot(causes[t*n:][:n], coefficients)
	}
	return coefficients, bases, nil
}

// fitScatter draws a line through the residuals' scatter among the weaker sightings and among the strongest.
func fitScatter(sightings []sighting, residuals []float64, least float64) (scatter, growth float64) {
	const strong, enough = 0.6, 10 // x; sightings
	var xs, sizes [2][]float64
	for i := 0; i < len(sightings); i += len(sightings)/1500 + 1 {
		if s := sightings[i]; s.alone {
			class := min(int(s.x()/strong), 1)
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
