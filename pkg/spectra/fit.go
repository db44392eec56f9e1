package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
)

const (
	// rayWidth is the most samples that a cosmic ray covers, at half its height.
	rayWidth = 3.5
	// The shares of a line's height by which the model may miss it, before and after its shift has settled.
	grossMisfit, slightMisfit = 0.5, 0.08
)

// A fitter fits a model to one frame at a time, by least squares on the samples
// that are neither clipped nor struck by a cosmic ray.
type fitter struct {
	*model
	finder *finder

	// The last fit.
	basis    *basis
	factor   blas64.TriangularBand
	weights  []float64 // a column each
	y        []float64 // the frame
	fitted   []float64
	residual []float64 // zero where masked
	masked   []int     // ascending
	leftover bool      // something that is neither a ray nor a line of the table

	clipped, raised, proposed []int
	buffer, scratch           []float64
	votes                     []vote
}

func (m *model) newFitter() *fitter {
	n := len(m.axis)
	return &fitter{model: m, finder: m.newFinder(), y: make([]float64, n), fitted: make([]float64, n), residual: newPadded(n)}
}

// fit fits a frame, and lets its shift move by up to half a line width.
func (f *fitter) fit(fr frame) {
	f.load(f.y, fr.counts)
	if !math.IsInf(f.ceiling, 1) {
		f.clipped = appendFrom(f.clipped[:0], f.y, f.ceiling)
	}
	f.masked = append(f.masked[:0], f.clipped...)
	f.basis = f.basisAt(fr.shift)
	// While the shift is off, a sharp line's misfit looks like a ray. So gross rays
	// go first, then the shift settles, and then lesser rays go.
	misfit := grossMisfit
	for round := 0; ; round++ {
		f.solve()
		if round == 10 {
			f.hideMasked()
			return
		}
		changed, doubtful := f.maskRays(misfit)
		if changed {
			continue
		}
		f.hideMasked()
		next := f.basisAt(min(max(f.basis.shift+f.pull(), fr.shift-f.width/2), fr.shift+f.width/2))
		if next == f.basis {
			if !doubtful {
				return
			}
			misfit = slightMisfit
		}
		f.basis = next
	}
}

func (f *fitter) hideMasked() {
	for _, i := range f.masked {
		f.residual[i] = 0
	}
}

// solve finds the weights, and the residual at every sample.
func (f *fitter) solve() {
	columns := f.basis.columns
	f.factor = f.basis.factor
	if len(f.masked) > 0 {
		f.factor = f.basis.without(f.masked, f.buffer)
		f.buffer = f.factor.Data
	}
	copy(f.residual, f.y)
	f.hideMasked()
	f.weights = slices.Grow(f.weights[:0], len(columns))[:len(columns)]
	project(f.weights, columns, f.residual)
	f.basis.substitute(f.factor, f.weights)
	for _, i := range f.masked {
		f.residual[i] = f.y[i]
	}
	deduct(f.residual, columns, f.weights)
	floats.SubTo(f.fitted, f.y, f.residual)
}

// maskRays masks the clipped samples and the cosmic rays, and reports whether
// that is a change. A ray is what the fit leaves over, if that is narrower than
// a line. So a line is never mistaken for one, however sharp. Doubtful says that
// the slight misfit would mask more.
func (f *fitter) maskRays(misfit float64) (changed, doubtful bool) {
	r := f.residual
	for _, i := range f.clipped {
		r[i] = 0
	}
	f.proposed, f.leftover = append(f.proposed[:0], f.clipped...), false
	reach := int(f.span()) + 1
	f.raised = appendFrom(f.raised[:0], r, significance*math.Sqrt(f.noise.floor))
	for _, top := range f.raised {
		excess := r[top]
		if excess*excess < significance*significance*f.noise.variance(f.fitted[top]) {
			continue
		}
		if f.hidden(top) {
			// What is left of a ray is wider once the fit no longer leans towards it.
			f.proposed = append(f.proposed, top)
		}
		if top > 0 && r[top-1] >= excess || top+1 < len(r) && r[top+1] > excess {
			continue
		}
		left, right := max(top-reach, 0), min(top+reach+1, len(r))
		lines := floats.Max(f.fitted[left:right]) - floats.Min(f.fitted[left:right])
		// A line whose foot was cut off is narrower than its model.
		if excess < slightMisfit*lines || excess < grossMisfit*lines && floats.Min(f.y[left:right]) <= f.bottom {
			continue
		}
		if from, to := crossings(r, top, excess/2); to-from >= min(0.7*f.width/f.step(top), rayWidth) {
			f.leftover = f.leftover || !f.hidden(top)
			continue
		}
		if excess < misfit*lines && !f.finder.spike(f.y, top, 0.7) {
			doubtful = true
			continue
		}
		from, to := crossings(r, top, max(excess/50, 3*f.noise.sigma(f.fitted[top])))
		for i := max(int(math.Ceil(from)), top-3); i <= min(int(to), top+3); i++ {
			f.proposed = append(f.proposed, i)
		}
	}
	slices.Sort(f.proposed)
	f.proposed = slices.Compact(f.proposed)
	f.masked, f.proposed = f.proposed, f.masked
	return !slices.Equal(f.masked, f.proposed), doubtful
}

// pull returns the Gauss–Newton step of the shift in nm, or 0 where noise explains it.
// The lines vote, so that a ray beside one cannot drag all the others along.
func (f *fitter) pull() float64 {
	f.votes = f.votes[:0]
	precision := 0.0
	for i := range f.basis.columns {
		c, height := &f.basis.columns[i], f.weights[i]
		if c.slope == nil || height <= 0 || height*height < significance*significance*f.noise.floor {
			continue
		}
		steepness := floats.Dot(c.slope, c.slope)
		for _, s := range f.masked {
			if s >= c.first && s < c.end() {
				steepness -= c.slope[s-c.first] * c.slope[s-c.first]
			}
		}
		if steepness*f.width*f.width < 1e-3 {
			continue
		}
		own := height * height * steepness / f.noise.variance(f.fitted[c.centre])
		precision += own
		f.votes = append(f.votes, vote{floats.Dot(c.slope, c.of(f.residual)) / (height * steepness), math.Sqrt(math.Sqrt(own))})
	}
	if len(f.votes) == 0 {
		return 0
	}
	step := weightedMedian(f.votes)
	if step*step*precision < 6 || math.Abs(step) < 0.75*f.width/notchesPerWidth {
		return 0
	}
	return step
}

func (f *fitter) hidden(sample int) bool {
	_, found := slices.BinarySearch(f.masked, sample)
	return found
}

// height returns the height of the line in column i, or 0 where noise or the misfit
// of a neighbour explains it. A clipped line's height comes from its flanks.
func (f *fitter) height(i int) (height float64, clipped bool) {
	c := &f.basis.columns[i]
	height, clipped = f.weights[i], f.y[c.centre] >= f.ceiling
	if least := significance * f.basis.spread[i]; !clipped && height*math.Abs(height) < least*least*f.noise.floor {
		return 0, false // as most lines are, in most frames
	}
	if f.y[c.centre] <= f.bottom {
		return 0, false // nothing was recorded there, whatever the fit makes of its neighbours' feet
	}
	beneath := f.fitted[c.centre] - height*c.at(c.centre)
	sigma := significance * f.noise.sigma(beneath)
	doubt := sigma * f.basis.spread[i]
	if len(f.masked) > 0 {
		f.scratch = slices.Grow(f.scratch[:0], len(f.weights))
		doubt = sigma * spread(f.factor, i, f.scratch)
	}
	doubt += max(2*f.misfit(c.centre, 1), f.misfit(c.centre, 3))
	if needed := f.ceiling - beneath; clipped && needed > sigma && height+doubt > needed {
		// Nothing else fills the detector here, even if the flanks are hidden too.
		if height < doubt {
			return needed, true
		}
		return max(height, needed), true
	}
	if height < doubt {
		return 0, false
	}
	return height, clipped
}

// misfit returns the root mean square of the residual within so many line widths of a sample.
func (f *fitter) misfit(sample int, widths float64) float64 {
	reach := int(widths*f.span()) + 1
	around := f.residual[max(sample-reach, 0):min(sample+reach+1, len(f.y))]
	return math.Sqrt(floats.Dot(around, around) / float64(len(around)))
}

// fitStrays extends the last fit with any lines that the table lacks. They take
// the places in the table that follow its last line.
func (f *fitter) fitStrays() {
	for range 3 {
		columns := slices.Clone(f.basis.columns)
		for _, p := range f.finder.appendPeaks(nil, f.residual, f.fitted) {
			taken := func(c column) bool {
				return c.line >= 0 && math.Abs(f.axis[c.centre]-p.at) < resolution*f.width
			}
			if !slices.ContainsFunc(columns, taken) {
				columns = append(columns, f.lineColumn(len(f.lines)+len(columns), p.at, f.width))
			}
		}
		if len(columns) == len(f.basis.columns) {
			return
		}
		f.basis = newBasis(f.basis.shift, columns)
		f.solve()
		if changed, _ := f.maskRays(slightMisfit); changed {
			f.solve()
		}
		f.hideMasked()
	}
}

// backgroundAt returns the fitted level without any line.
func (f *fitter) backgroundAt(sample int) float64 {
	level := 0.0
	for i := range f.basis.columns {
		if c := &f.basis.columns[i]; c.line == backgroundColumn {
			level += f.weights[i] * c.at(sample)
		}
	}
	return level
}
