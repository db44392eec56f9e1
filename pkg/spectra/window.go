package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A window is a piece of a frame with a few lines that must be fitted together.
type window struct {
	first   int       // the sample at which it starts
	axis    []float64 // nm
	y       []float64 // the light, less the background and the wings of other lines
	weights []float64 // 1/σ, where σ holds the noise and the misfit of the line shape; 0 under a ray
	clipped []int     // the samples at which the light was at least y
	highest float64   // of y, or of the noise if that is more
	// offsetError is the standard deviation of the background's error here.
	offsetError float64
}

// open makes a block's samples the window.
func (r *reader) open(f frame, b *block) {
	s, w, n := r.scanner, &r.window, b.end-b.first
	w.first, w.axis = b.first, s.axis[b.first:b.end]
	r.beneath = resized(r.beneath, n)
	r.background.fill(r.beneath, b.first)
	w.y = floats.SubTo(resized(w.y, n), s.y[b.first:b.end], r.beneath)
	level := s.level[b.first:b.end]
	sigma := s.noise.sigma(level[0] - w.y[0])
	r.weigh(level, b)
	for _, i := range f.rays {
		if i >= b.first && i < b.end {
			w.weights[i-b.first] = 0
		}
	}
	// The background is only as sure as the wings that were taken from it.
	w.offsetError = sigma/3 + r.subtractWings(b, sigma)/3 + b.strongest*(0.03*r.Shape.Lorentz+r.Shape.Misfit/5)
	if b.crowded {
		w.offsetError += 0.05 * b.strongest
	}
	w.offsetError = min(w.offsetError, r.deepestOffset())
	w.highest = max(floats.Max(w.y), significance*sigma)
}

// deepestOffset bounds the background's error by the least light in the window,
// so that no line is paid for by a background below the dark level.
func (r *reader) deepestOffset() float64 {
	s := r.scanner
	if !math.IsInf(s.bottom, -1) {
		return math.MaxFloat32 // the dark level was cut away
	}
	level := s.level[r.first:][:len(r.y)]
	least := max(min(level[0], level[len(level)-1]), 0)
	return least + 3*s.noise.sigma(least)
}

// weigh sets the window's weights. The line shape's misfit is a share of the light nearby,
// which is the same across a fraction of a width, however many samples that has.
func (r *reader) weigh(level []float64, b *block) {
	const fallPerWidth = 1.8 // in the logarithm of the light that counts as near
	const independent = 4    // errors in a width
	// A chirp may have any form, which two flanks describe only so well.
	const chirpMisfit = 0.045 // for each width that it adds
	broadening := r.broadening(b)
	s, w, n := r.scanner, &r.window, len(level)
	span := broadening * r.width / s.step(w.first)
	misfit := (square(r.Shape.Misfit) + square(chirpMisfit*(broadening-1))) * max(span/independent, 1)

	decay := math.Exp(-fallPerWidth / span)
	r.envelope = resized(r.envelope, n)
	light := 0.0
	for i, y := range w.y {
		light = max(light*decay, y)
		r.envelope[i] = light
	}
	w.weights, w.clipped = resized(w.weights, n), w.clipped[:0]
	for i := n - 1; i >= 0; i-- {
		light = max(light*decay, r.envelope[i])
		w.weights[i] = 1 / math.Sqrt(s.noise.variance(level[i])+misfit*light*light)
		if level[i] >= s.ceiling {
			w.clipped = append(w.clipped, i)
		}
	}
}

// broadening is the factor by which a block's strongest line is wider than a faint one. Beyond a strong line the trend is
// extrapolated, and may be many times too wide. The misfit that went with such a width would outweigh the line itself,
// so there the line's own width bounds it.
func (r *reader) broadening(b *block) float64 {
	if len(b.lines) == 0 {
		return 1
	}
	strongest := slices.MaxFunc(b.lines, byArea)
	change := r.Usual.Width.change(r.x(strongest.area))
	if change <= 0.01 {
		return 1
	}
	widest := max(math.Exp(r.Usual.Width.change(1)), strongest.width/r.width, 1)
	return min(math.Exp(change), widest)
}

// subtractWings takes the wings of other blocks' lines from the window, and returns their mean.
// The line shape is known only near the top, so wings are never taken to hold more light than there is.
func (r *reader) subtractWings(own *block, sigma float64) float64 {
	w := &r.window
	r.wings = r.wings[:0]
	for b := range r.blocks {
		other := &r.blocks[b]
		if other == own || other.first > own.end+r.wingReach || other.end < own.first-r.wingReach {
			continue
		}
		for _, l := range other.lines {
			distance := max(w.axis[0]-l.centre, l.centre-w.axis[len(w.axis)-1])
			if distance > r.Shape.reach(l, sigma/3) {
				continue
			}
			if len(r.wings) == 0 {
				r.wings = append(r.wings, make([]float64, len(w.y))...)
			}
			for i, nm := range w.axis {
				r.wings[i] += r.Shape.at(l, nm)
			}
		}
	}
	if len(r.wings) == 0 {
		return 0
	}
	share := 1.0
	for i, wing := range r.wings {
		if light := max(r.scanner.level[w.first+i], 0) + 5*sigma; share*wing > light {
			share = light / wing
		}
	}
	floats.AddScaled(w.y, -share, r.wings)
	return share * floats.Sum(r.wings) / float64(len(r.wings))
}
