package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A background is a frame's level between its lines: gentle curves from one knot to the next.
type background struct {
	places []float64 // samples, ascending
	light  []float64 // at each
	levels []float64 // the same without the lines' wings
}

// knotSpacing is the number of samples that each knot of the background is the mean of.
func (d *detector) knotSpacing() int {
	return max(int(3*d.span()), len(d.axis)/64, 8)
}

// measure sets the knots from the samples that are clear of the peaks. Across a
// crowd of peaks that leaves none clear, it takes the valleys between them.
func (b *background) measure(s *scanner, peaks []line) {
	const clearance = 2.2 // widths
	b.places, b.light = b.places[:0], b.light[:0]
	spacing, n := s.knotSpacing(), len(s.y)
	addClear := func(from, to int) {
		if to-from < spacing/3 {
			return
		}
		pieces := max((to-from)/spacing, 1)
		for p := range pieces {
			first, end := from+p*(to-from)/pieces, from+(p+1)*(to-from)/pieces
			b.add(float64(first+end-1)/2, s.mean(first, end))
		}
	}
	covered := 0
	for p, peak := range peaks {
		addClear(covered, s.index(peak.centre-clearance*peak.width))
		covered = max(covered, s.index(peak.centre+clearance*peak.width))
		if p > 0 && s.index(peak.centre)-b.last() > 4*spacing {
			from, to := s.nearest(peaks[p-1].centre), s.nearest(peak.centre)
			valley := from + floats.MinIdx(s.y[from:to+1])
			if valley > b.last() && s.y[valley] < min(s.y[from], s.y[to])/2 {
				b.add(float64(valley), s.y[valley])
			}
		}
	}
	addClear(covered, n)
	if len(b.places) == 0 {
		b.add(0, floats.Min(s.y))
	}
}

func (b *background) add(place, level float64) {
	b.places = append(b.places, place)
	b.light = append(b.light, level)
}

// discount sets the levels, given the lines whose wings reach the knots. The line shape
// is known only near the top, so wings are never taken to hold more light than there is.
func (b *background) discount(s *scanner, blocks []block) {
	b.levels = append(b.levels[:0], b.light...)
	if s.shape.Lorentz == 0 {
		return // the knots are clear of a Gaussian
	}
	faint := math.Sqrt(s.noise.floor) / 3
	for _, block := range blocks {
		for _, l := range block.lines {
			reach := s.shape.reach(l, faint)
			first, _ := slices.BinarySearch(b.places, float64(s.index(l.centre-reach)))
			for k := first; k < len(b.places) && s.wavelength(b.places[k]) < l.centre+reach; k++ {
				b.levels[k] -= s.shape.at(l, s.wavelength(b.places[k]))
			}
		}
	}
	for k, light := range b.light {
		sample := int(b.places[k])
		dark := s.y[sample] - s.level[sample] - 10*faint
		b.levels[k] = max(b.levels[k], min(light, dark))
	}
}

// last is the sample of the last knot so far.
func (b *background) last() int {
	if len(b.places) == 0 {
		return 0
	}
	return int(b.places[len(b.places)-1])
}

// fill sets levels to the background from a sample on.
func (b *background) fill(levels []float64, first int) {
	next, _ := slices.BinarySearch(b.places, float64(first))
	sag := b.sag(next)
	for i := range levels {
		x := float64(first + i)
		for next < len(b.places) && b.places[next] < x {
			next++
			sag = b.sag(next)
		}
		if next == 0 || next == len(b.places) {
			levels[i] = b.levels[max(next-1, 0)]
			continue
		}
		along := (x - b.places[next-1]) / (b.places[next] - b.places[next-1])
		levels[i] = b.levels[next-1] + along*(b.levels[next]-b.levels[next-1]-4*sag*(1-along))
	}
}

// sag is how far the background lies under the straight line midway between a knot and the one before. It comes
// from the harmonic mean of the curvatures on the two sides, so a step on one side alone does not bend it.
func (b *background) sag(knot int) float64 {
	if knot < 2 || knot >= len(b.places)-1 {
		return 0
	}
	gap := b.places[knot] - b.places[knot-1]
	before, _ := slices.BinarySearch(b.places, b.places[knot-1]-gap/2)
	after, _ := slices.BinarySearch(b.places, b.places[knot]+gap/2)
	before, after = max(before-1, 0), min(after, len(b.places)-1)
	slope := func(from, to int) float64 { return (b.levels[to] - b.levels[from]) / (b.places[to] - b.places[from]) }
	across := slope(knot-1, knot)
	// Half the curvature, as each side has it.
	left := (across - slope(before, knot-1)) / (b.places[knot] - b.places[before])
	right := (slope(knot, after) - across) / (b.places[after] - b.places[knot-1])
	if left*right <= 0 {
		return 0
	}
	return left * right / (left + right) * gap * gap / 2
}
