package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A hypothesis explains a window by some lines and an offset.
type hypothesis struct {
	lines  []line
	offset float64
	rays   []int // samples of the window that it puts down to cosmic rays

	misfit    float64   // χ², with the surprise of each line's traits
	residual  []float64 // over σ
	certainty []float64 // of each line, about how much χ² would grow without it
}

func (h *hypothesis) copyFrom(other *hypothesis) {
	h.lines = append(h.lines[:0], other.lines...)
	h.rays = append(h.rays[:0], other.rays...)
	h.offset = other.offset
}

// The unknowns of each line, in order. The offset follows those of the last line.
const (
	byLineArea = iota
	byLineCentre
	byLogWidth
	bySkew
	perLine
)

// A fitter finds the most probable lines of a hypothesis by the Gauss–Newton method.
// The tracks of its lines are priors on their centres, widths and skews.
type fitter struct {
	window
	*Lines
	shift float64 // nm, of all lines in this frame
	width float64 // nm, the scale of steps and bounds

	slopes   []float64 // [unknowns, samples], of the light over σ
	normal   normalEquations
	previous []line
}

// expected returns the track of a line, and the shift of its centre.
func (f *fitter) expected(l line) (track *Track, shift float64) {
	if l.track == stray {
		return &f.Usual, 0
	}
	track = &f.Tracks[l.track]
	if track.fixed {
		return track, 0
	}
	return track, f.shift
}

// fit improves a hypothesis until it settles.
func (f *fitter) fit(h *hypothesis) {
	const iterations, settled = 12, 0.5
	h.misfit = f.linearise(h)
	stalled := false
	for iteration := 0; ; iteration++ {
		gain, ok := f.normal.solve()
		if !ok || stalled || iteration == iterations {
			break
		}
		f.previous = append(f.previous[:0], h.lines...)
		offset := h.offset
		whole := f.advance(h, 1)
		if whole && (gain < settled+0.02*h.misfit || f.stepIsSmall(h)) {
			f.extrapolate(h, gain)
			break
		}
		next := f.linearise(h)
		for length := 0.3; next > h.misfit && length > 0.02; length /= 3 {
			copy(h.lines, f.previous)
			h.offset = offset
			f.advance(h, length)
			next = f.linearise(h)
		}
		stalled = h.misfit-next < settled+0.01*next
		h.misfit = next
	}
	h.certainty = h.certainty[:0]
	for i := range h.lines {
		h.certainty = append(h.certainty, f.certainty(h, i))
	}
}

// stepIsSmall reports whether the last step changed the lines so little that their slopes foretell it to within the shape's misfit.
func (f *fitter) stepIsSmall(h *hypothesis) bool {
	for i, l := range h.lines {
		step := f.normal.step[i*perLine:]
		change := math.Abs(step[byLineArea])/(2*l.area) + 2*math.Abs(step[byLineCentre])/l.width + math.Abs(step[byLogWidth]) + math.Abs(step[bySkew])
		if change*change > 2*f.Shape.Misfit || f.isClipped(l) {
			return false
		}
	}
	return true
}

// extrapolate sets the residual and the misfit after the last step, from the slopes before it.
func (f *fitter) extrapolate(h *hypothesis, gain float64) {
	n := len(h.residual)
	for unknown, step := range f.normal.step {
		floats.AddScaled(h.residual, -step, f.slopes[unknown*n:][:n])
	}
	h.misfit = max(h.misfit-gain, floats.Dot(h.residual, h.residual))
}

// certainty is about how much χ² would grow without one of the lines of the last fit.
func (f *fitter) certainty(h *hypothesis, index int) float64 {
	const overlapping = 1.5 // widths
	l := h.lines[index]
	if f.isClipped(l) {
		return math.Inf(1)
	}
	area, offset := index*perLine+byLineArea, len(h.lines)*perLine
	for j, other := range h.lines {
		if j != index && f.gap(l, other) < overlapping {
			// Light that two lines share makes each area more uncertain than the need for it is.
			return 4 * l.area * l.area / f.normal.variance(area)
		}
	}
	e := &f.normal
	return l.area * l.area * (e.at(area, area) - square(e.at(offset, area))/e.at(offset, offset))
}

// gap is the distance between two lines, in their widths or in the usual one if that is more.
func (f *fitter) gap(a, b line) float64 {
	return math.Abs(a.centre-b.centre) / max((a.width+b.width)/2, f.width)
}

// isClipped reports whether a line makes up much of a clipped sample's light.
func (f *fitter) isClipped(l line) bool {
	for _, i := range f.clipped {
		if f.Shape.at(l, f.axis[i]) > f.y[i]/2 {
			return true
		}
	}
	return false
}

// bounds are the wavelengths between which a line's centre may lie: a little beyond the window, which may be the end of the axis.
func (f *fitter) bounds() (first, last float64) {
	return f.axis[0] - f.width/2, f.axis[len(f.axis)-1] + f.width/2
}

// advance takes a share of the last step, within bounds. It reports whether none of them held it back.
func (f *fitter) advance(h *hypothesis, length float64) (whole bool) {
	whole = true
	move := func(value *float64, by, lowest, highest float64) {
		wanted := *value + length*by
		*value = min(max(wanted, lowest), highest)
		whole = whole && *value == wanted
	}
	first, last := f.bounds()
	for i := range h.lines {
		l, step := &h.lines[i], f.normal.step[i*perLine:]
		move(&l.area, step[byLineArea], l.area/8, math.MaxFloat64)
		move(&l.centre, step[byLineCentre], max(l.centre-l.width/2, first), min(l.centre+l.width/2, last))
		move(&l.width, step[byLogWidth]*l.width, max(l.width/1.5, f.width/3), min(l.width*1.5, 8*f.width))
		move(&l.skew, step[bySkew], -0.7, 0.7)
	}
	h.offset += length * f.normal.step[len(h.lines)*perLine]
	return whole
}

// linearise sets the residual and the normal equations at a hypothesis, and returns its misfit.
func (f *fitter) linearise(h *hypothesis) float64 {
	n, unknowns := len(f.y), len(h.lines)*perLine+1
	f.slopes = resized(f.slopes, n*unknowns)
	h.residual = resized(h.residual, n)
	for i, weight := range f.weights {
		h.residual[i] = (f.y[i] - h.offset) * weight
	}
	for i, l := range h.lines {
		f.subtract(h.residual, f.slopes[i*perLine*n:], l)
	}
	copy(f.slopes[(unknowns-1)*n:], f.weights)
	ignore := func(sample int) {
		h.residual[sample] = 0
		for i := sample; i < len(f.slopes); i += n {
			f.slopes[i] = 0
		}
	}
	for _, i := range f.clipped {
		if h.residual[i] < 0 {
			ignore(i)
		}
	}
	for _, i := range h.rays {
		ignore(i)
	}

	f.normal.set(f.slopes, h.residual)
	misfit := floats.Dot(h.residual, h.residual)
	for i, l := range h.lines {
		track, shift := f.expected(l)
		odds := f.pull(i, byLogWidth, l, math.Log(l.width), &track.Width) * f.pull(i, bySkew, l, l.skew, &track.Skew)
		if l.track == stray {
			f.normal.add(i*perLine+byLineCentre, i*perLine+byLineCentre, 1/(l.width*l.width)) // only damps the step
		} else {
			odds *= f.pull(i, byLineCentre, l, l.centre-shift, &track.Centre)
		}
		misfit += surprise(odds) + f.restrain(i, l)
	}
	precision := 1 / (f.offsetError * f.offsetError)
	f.normal.add(unknowns-1, unknowns-1, precision)
	f.normal.right[unknowns-1] -= precision * h.offset
	return misfit + precision*h.offset*h.offset
}

// subtract takes a line from the residual, and sets the slopes of its light against its unknowns.
func (f *fitter) subtract(residual, slopes []float64, l line) {
	n := len(residual)
	dArea, dCentre := slopes[byLineArea*n:][:n], slopes[byLineCentre*n:][:n]
	dLogWidth, dSkew := slopes[byLogWidth*n:][:n], slopes[bySkew*n:][:n]
	top, height, half, perWidth := l.top(), l.height(), l.width/2, 1/l.width
	blue, red := 1/(half*(1-l.skew)), 1/(half*(1+l.skew))
	axis, weights, shape := f.axis[:n], f.weights[:n], f.Shape
	for i := range residual {
		perHalfWidth := red
		if axis[i] < top {
			perHalfWidth = blue
		}
		u := (axis[i] - top) * perHalfWidth
		value, slope := shape.flank(u)
		value *= weights[i]
		slope *= weights[i] * height
		residual[i] -= height * value
		dArea[i] = value * perWidth
		dCentre[i] = -slope * perHalfWidth
		dLogWidth[i] = slope*(l.skew*half*perHalfWidth-u) - height*value
		dSkew[i] = slope * half * perHalfWidth * (1 - math.Abs(u))
	}
}

// pull adds the prior on one trait of the line with the given index, and returns the odds against its value.
// The trend's mean follows the area, so the prior ties those two unknowns together.
func (f *fitter) pull(index, unknown int, l line, value float64, trend *Trend) float64 {
	x := f.x(l.area)
	scatter := trend.scatter(x)
	departure := value - trend.mean(x)
	z := departure / scatter
	weight := (tails + 1) / ((tails + z*z) * scatter * scatter)
	dArea := 0.0
	if x < farthestTrend {
		dArea = -trend.slope(x) / f.AreaScale
	}
	area, trait := index*perLine+byLineArea, index*perLine+unknown
	f.normal.add(trait, trait, weight)
	f.normal.add(trait, area, weight*dArea)
	f.normal.add(area, area, weight*dArea*dArea)
	f.normal.right[trait] -= weight * departure
	f.normal.right[area] -= weight * departure * dArea
	return oddsAgainst(z)
}

// restrain adds the prior that a line is not many times higher than the window's highest sample,
// and returns its surprise. Flanks alone would let a clipped line grow without bound.
func (f *fitter) restrain(index int, l line) float64 {
	const free, spread = 2, 0.7 // times that sample; in the logarithm
	if l.height() <= free*f.highest {
		return 0
	}
	z := math.Log(l.height()/(free*f.highest)) / spread
	slope, area := 1/(spread*l.area), index*perLine+byLineArea
	f.normal.add(area, area, slope*slope)
	f.normal.right[area] -= z * slope
	return z * z
}

// resized returns a slice of length n, in the same memory if that has room.
func resized[T any](memory []T, n int) []T { return slices.Grow(memory[:0], n)[:n] }
