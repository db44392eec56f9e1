package spectra

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// longestPlainSeries is the most shots without patterns or conditions that are followed as a series.
// A longer run has enough of them to show where its lines recur.
const longestPlainSeries = 100

// isSeries reports whether the shots are steps of a sweep under one pattern, and not random patterns.
// In a sweep, all that changes does so steadily, and may move the lines by any amount.
func (r Run) isSeries() bool {
	if slices.ContainsFunc(r.Patterns, func(p pattern.Pump) bool { return !p.Equal(r.Patterns[0]) }) {
		return false
	}
	return len(varying(r.Conditions)) > 0 || len(r.Spectra) <= longestPlainSeries
}

func varying(conditions [][]float64) [][]float64 {
	return slices.DeleteFunc(slices.Clone(conditions), func(values []float64) bool { return floats.Min(values) == floats.Max(values) })
}

// A series is shots in the order in which each is most like the one before.
type series struct {
	shots    []frame
	swept    []float64 // the value, in each, of what they are ordered by
	isRanked bool      // the shots have no conditions, and the swept values are ranks
	inTime   bool      // that is the order in which they were taken, and no condition explains their shifts
}

// condition returns the swept values, or nil where they only stand in for a condition.
func (s series) condition() []float64 {
	if s.isRanked {
		return nil
	}
	return s.swept
}

// arrange orders the shots by the condition under which they change most smoothly. Shots without
// conditions may have been saved in any order, so their light and its colour stand in for those.
func (d *detector) arrange(shots []frame, conditions [][]float64) series {
	const clearly = 0.75
	best, roughness := series{}, math.Inf(1)
	conditions = varying(conditions)
	isRanked := len(conditions) == 0
	if isRanked {
		times := floats.Span(make([]float64, len(shots)+1), 0, float64(len(shots)))
		best = ordered(shots, times, nil)
		best.inTime = true
		roughness = clearly * d.roughness(best.shots)
		conditions = d.appearances(shots)
	}
	for c, values := range conditions {
		candidate := ordered(shots, values, slices.Delete(slices.Clone(conditions), c, c+1))
		if r := d.roughness(candidate.shots); r < roughness || best.shots == nil {
			best, roughness = candidate, r
		}
	}
	best.isRanked = isRanked
	return best
}

// ordered sorts the shots by one condition. Those that share a value are sorted by the
// other conditions, up and down in turn, so that a grid of them is walked without a leap.
func ordered(shots []frame, swept []float64, others [][]float64) series {
	s := series{shots: slices.Clone(shots)}
	slices.SortStableFunc(s.shots, func(a, b frame) int {
		order := cmp.Compare(swept[a.number], swept[b.number])
		for _, values := range others {
			order = cmp.Or(order, cmp.Compare(values[a.number], values[b.number]))
		}
		return order
	})
	for _, f := range s.shots {
		s.swept = append(s.swept, swept[f.number])
	}
	for first, row := 0, 0; first < len(shots); row++ {
		end := first + 1
		for end < len(shots) && s.swept[end] == s.swept[first] {
			end++
		}
		if row%2 == 1 {
			slices.Reverse(s.shots[first:end])
		}
		first = end
	}
	return s
}

// compressed returns a frame on a scale that is linear near the noise and logarithmic above it.
func (d *detector) compressed(f frame) []float64 {
	y := make([]float64, len(d.axis))
	d.load(y, f.counts)
	unit := significance * math.Sqrt(d.noise.floor)
	for i := range y {
		y[i] = math.Asinh(y[i] / unit)
	}
	return y
}

// roughness is how much light must be added, or moved and how far, to turn each frame into the next.
func (d *detector) roughness(shots []frame) (sum float64) {
	for _, stretch := range stretches(shots, 8) {
		before := d.compressed(stretch[0])
		for _, f := range stretch[1:] {
			y := d.compressed(f)
			sum += floats.Norm(floats.CumSum(before, floats.SubTo(before, y, before)), 1)
			before = y
		}
	}
	return sum
}

// appearances returns each shot's rank by its light, and by that light's mean wavelength.
func (d *detector) appearances(shots []frame) [][]float64 {
	light, colour := make([]float64, len(shots)), make([]float64, len(shots))
	for _, f := range shots {
		y := d.compressed(f)
		light[f.number] = floats.Sum(y)
		floats.AddConst(-floats.Min(y), y)
		colour[f.number] = floats.Dot(y, d.axis) / max(floats.Sum(y), 1)
	}
	ranks := func(values []float64) []float64 {
		sorted := slices.Sorted(slices.Values(values))
		for i, value := range values {
			rank, _ := slices.BinarySearch(sorted, value)
			values[i] = float64(rank)
		}
		return values
	}
	return [][]float64{ranks(light), ranks(colour)}
}

// followSeries takes each shot apart, links its lines to those of the shots beside
// it, and reads it again with the tracks that lase. The readouts are in the series' order.
func (d *detector) followSeries(ctx context.Context, s series, edits Edits) (*Lines, []readout, error) {
	detectors := make([]*detector, len(s.shots))
	readouts := make([]readout, len(s.shots))
	err := parallel.For(ctx, len(s.shots), func(i int) error {
		detectors[i] = d.scaledTo(s.shots[i])
		lines := untracked(detectors[i].width, d.shape)
		r := detectors[i].newReader(&lines, peaksOnly)
		r.scanner.scan(&s.shots[i], nil)
		readouts[i] = r.read(s.shots[i], nil)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	_, noise := usualLevels(readouts)
	isPastKink := findKink(s.condition(), readouts, d.visibleIn(noise)).isPassed
	if from, to, narrows := narrowsToTheEnd(readouts); narrows && !isPastKink && edits.isZero() {
		return nil, nil, fmt.Errorf("nothing lases in these spectra: the strongest line narrows from %.3g to %.3g nm as it grows, and is still narrowing in the brightest shots, "+
			"as a mode does below threshold. Pump harder, or list the modes under `wavelengths` to follow them all the same", from, to)
	}
	chains, err := link(s, readouts, d.width)
	if err != nil {
		return nil, nil, err
	}

	if edits.isZero() && isSpeckled(chains, readouts, d.width) {
		for i := range s.shots {
			s.shots[i].pumpShift = 0
		}
		return d.mergeSpeckle(readouts), readouts, nil
	}

	lines := untracked(d.width, d.shape)
	counted, err := takeCensus(ctx, len(chains), readouts)
	if err != nil {
		return nil, nil, err
	}
	chains = d.lasingChains(chains, counted, s, readouts)
	for _, c := range chains {
		lines.Tracks = append(lines.Tracks, lines.trackAt(c.wavelength))
	}
	if err := lines.edit(edits, d.width); err != nil {
		return nil, nil, err
	}
	err = parallel.For(ctx, len(s.shots), func(i int) error {
		expected := untracked(detectors[i].width, d.shape)
		for t, track := range lines.Tracks {
			place, width := track.Centre.Base, detectors[i].width
			if t < len(chains) {
				place, width = chains[t].expect(i, width)
			}
			track = expected.trackAt(place)
			track.Centre.Scatter, track.Width.Base = 0.15*width, math.Log(width)
			expected.Tracks = append(expected.Tracks, track)
		}
		readouts[i] = detectors[i].newReader(&expected, findTracks).read(s.shots[i], nil)
		return nil
	})
	return &lines, readouts, err
}

// scaledTo returns the detector with the line width of one frame, if that frame's lines are much wider,
// as a cavity's are near threshold. They would otherwise pass for background. A lone one must be no luminescence.
func (d *detector) scaledTo(f frame) *detector {
	sighted := d.sight([]frame{f})[0]
	widths := sighted.best.width / d.width
	isLoneLine := d.luminescence == nil && widths < widestBand && !d.isBand(sighted.best)
	if widths < 1.6 || !sighted.isComb() && !isLoneLine {
		return d
	}
	scaled := *d
	scaled.width, scaled.luminescence = sighted.best.width, nil
	return &scaled
}

// lasingChains keeps the chains that lase, and gives each its wavelength. All are quoted at
// one shift, so that they keep their spacing: that of the middle one of the shots that lase.
func (d *detector) lasingChains(chains []chain, counted census, s series, readouts []readout) (kept []chain) {
	verdicts := d.judge(counted, readouts, nil, &s)
	var shifts []float64
	places := make([][]float64, len(chains))
	for i, out := range readouts {
		lases := false
		for _, l := range out.lines {
			if l.track != stray && l.area >= verdicts[l.track].limit {
				places[l.track] = append(places[l.track], l.centre-s.shots[i].shift())
				lases = lases || !verdicts[l.track].isSpontaneous
			}
		}
		if lases {
			shifts = append(shifts, s.shots[i].pumpShift)
		}
	}
	quoted := quantile(shifts, 0.5)
	if s.inTime {
		quoted = s.shots[0].pumpShift
	}
	for i := range s.shots {
		s.shots[i].pumpShift -= quoted
	}
	for t := range chains {
		chains[t].wavelength = quantile(places[t], 0.5) + quoted
		for j := range chains[t].links {
			chains[t].links[j].place += quoted
		}
	}
	for t, c := range chains {
		// A line that is seen once may be a cosmic ray, unless it has a width that no ray has.
		isNarrow := d.span() < 3 || c.links[0].width < 0.75*d.width
		mayBeRay := len(c.links) == 1 && isNarrow && len(s.shots) > 2
		if verdicts[t].lasing >= min(1+len(s.shots)/200, 3) && !mayBeRay {
			if !verdicts[t].isSpontaneous { // which is followed only to be left out of the light
				c.lasing = verdicts[t].lasing
			}
			kept = append(kept, c)
		}
	}
	return d.distinctChains(kept)
}

// distinctChains leaves out each chain that is only a piece of a better one: it is too close to be told
// from it, or it seldom lases and is hardly further. A mode that hops during an analyser's scan leaves such pieces.
func (d *detector) distinctChains(chains []chain) (kept []chain) {
	slices.SortStableFunc(chains, func(a, b chain) int { return cmp.Compare(b.lasing, a.lasing) })
	for _, c := range chains {
		holds := func(better chain) bool {
			widths := math.Abs(better.wavelength-c.wavelength) / d.width
			return widths < resolution || widths < 2*resolution && c.lasing <= 2
		}
		if !slices.ContainsFunc(kept, holds) {
			kept = append(kept, c)
		}
	}
	return kept
}
