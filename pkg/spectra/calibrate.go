package spectra

import (
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/statistic"
)

// The bounds of [Shape.Misfit], and its value before it is measured.
const leastMisfit, firstMisfit, mostMisfit = 0.005, 0.03, 0.1

// calibrate measures the line shape, and the line width more closely, on the strong lines of some bright frames.
func (d *detector) calibrate(bright []frame) {
	const frames, passes = 24, 3
	sample := slices.Clone(spreadOver(bright, frames))
	d.shape = Shape{Misfit: firstMisfit}
	for range passes {
		scanner := d.newScanner()
		for i := range sample {
			scanner.scan(&sample[i], nil)
			sample[i].peaks = strongest(sample[i].peaks)
		}
		d.shape.Lorentz = minimise(func(lorentz float64) float64 {
			return d.tryShape(sample, Shape{lorentz, d.shape.Misfit}).cost
		})
		var trial shapeTrial
		for range 3 {
			trial = d.tryShape(sample, d.shape)
			d.shape.Misfit = min(max(d.shape.Misfit*math.Sqrt(quantile(trial.misfits, 0.6)), leastMisfit), mostMisfit)
		}
		if len(trial.widths) == 0 {
			return
		}
		// Power widens a line, and so does a neighbour that is not resolved.
		before := d.width
		d.width = quantile(trial.widths, 0.35)
		if math.Abs(d.width/before-1) < 0.15 {
			return
		}
	}
}

// strongest keeps the few peaks that are within 13 dB of the strongest one.
func strongest(peaks []line) []line {
	const most, share = 8, 0.05
	if len(peaks) == 0 {
		return nil
	}
	slices.SortFunc(peaks, byArea)
	bar := share * peaks[len(peaks)-1].area
	peaks = slices.DeleteFunc(peaks[max(len(peaks)-most, 0):], func(p line) bool { return p.area < bar })
	slices.SortFunc(peaks, byCentre)
	return peaks
}

// A shapeTrial is how well one shape fits a sample of lines.
type shapeTrial struct {
	cost    float64   // in which no block counts for much, since it may hide a line
	misfits []float64 // of each block, for each degree of freedom
	widths  []float64 // nm, of each line
}

func (d *detector) tryShape(sample []frame, shape Shape) (trial shapeTrial) {
	trying := *d
	trying.shape = shape
	lines := untracked(d.width, shape)
	r := trying.newReader(&lines, peaksOnly)
	for _, f := range sample {
		r.prepare(f)
		for _, b := range r.order {
			block := &r.blocks[b]
			r.open(f, block)
			r.offsetError = min(block.strongest, r.deepestOffset()) // the background knows only of these few peaks
			h := r.settle(block.lines)
			block.lines = append(block.lines[:0], h.lines...)
			misfit := h.misfit / float64(max(len(r.y)-perLine*len(h.lines), 1))
			trial.cost += math.Log(0.3 + misfit)
			trial.misfits = append(trial.misfits, misfit)
			for _, l := range h.lines {
				trial.widths = append(trial.widths, l.width)
			}
		}
	}
	return trial
}

// minimise returns the x from 0 to 1 with the least cost, to a few hundredths, by golden sections.
func minimise(cost func(x float64) float64) float64 {
	const steps, section = 6, 2 - math.Phi
	low, high := 0.0, 1.0
	best := section
	least := cost(best)
	for range steps {
		trial := low + high - best
		value := cost(trial)
		if value < least {
			best, trial = trial, best
			least = value
		}
		if trial < best {
			low = trial
		} else {
			high = trial
		}
	}
	for _, end := range []float64{0, 1} {
		if (low == end || high == end) && cost(end) <= least {
			return end
		}
	}
	return best
}

// quantile sorts x, and returns the value that a share of it lies below, or 0 if it is empty.
func quantile(x []float64, share float64) float64 {
	if len(x) < 3 {
		return statistic.Median(x)
	}
	slices.Sort(x)
	return x[min(int(share*float64(len(x))), len(x)-1)]
}
