package spectra

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/internal/statistic"
)

// Fringes are a ripple on the background that has one form in every frame, and only grows and shrinks with
// the light. An etalon in a window or in the sensor makes them. Their crests would pass for weak lines.
type fringes struct {
	ripple  []float64 // in a frame of the usual brightness
	telling []int     // some of the samples at which it is largest
}

// removeFringes gives the frames copies of their counts without fringes, if they have any.
func removeFringes(ctx context.Context, frames []frame) error {
	const first, all = 15, 63 // frames for a first look, and for the fringes' form
	points := len(frames[0].counts)
	if slices.ContainsFunc(frames, func(f frame) bool { return len(f.counts) != points }) {
		return nil // the detector says which
	}
	sorted := sortedByContent(frames)
	found := findFringes(spreadOver(sorted, first))
	if found == nil {
		return nil
	}
	sample := spreadOver(sorted, all)
	found.refine(sample)

	// Samples that are clipped, at either end of the range, must stay so.
	bottom, ceiling := math.Inf(1), math.Inf(-1)
	for _, f := range sample {
		bottom = min(bottom, float64(slices.Min(f.counts)))
		ceiling = max(ceiling, 0.99*float64(slices.Max(f.counts)))
	}
	return parallel.For(ctx, len(frames), func(i int) error {
		scale := found.scale(rippleOf(frames[i]))
		counts, err := spill.Clone(ctx, frames[i].counts)
		for j, count := range counts {
			if float64(count) != bottom && float64(count) < ceiling {
				counts[j] -= float32(scale * found.ripple[j])
			}
		}
		frames[i].counts = counts
		return err
	})
}

// findFringes returns the fringes of a few frames, or nil if they have none.
func findFringes(frames []frame) *fringes {
	const (
		fewest    = 8   // frames
		crossings = 24  // the least number of times that the ripple changes sign
		alike     = 0.4 // the most that a frame's ripple usually differs from the common one
		towers    = 10  // how many times higher than the ripple the lines are, or else it may be a comb of modes
	)
	n := len(frames[0].counts)
	if len(frames) < fewest || n < 4*crossings {
		return nil
	}
	var ripples [][]float64
	var tops []float64
	for _, f := range frames {
		ripple := rippleOf(f)
		ripples = append(ripples, ripple)
		tops = append(tops, floats.Max(ripple))
	}
	found := &fringes{ripple: make([]float64, n)}
	column := make([]float64, len(frames))
	for i := range found.ripple {
		for f, ripple := range ripples {
			column[f] = ripple[i]
		}
		found.ripple[i] = statistic.Median(column)
	}
	for i, crest := range crests(found.ripple) {
		found.ripple[i] = min(max(found.ripple[i], -crest), crest) // a line may stand in most frames
	}
	signChanges, height := found.chooseTelling()
	if signChanges < crossings || quantile(tops, 0.9) < towers*height {
		return nil
	}
	var misses []float64
	for _, ripple := range ripples {
		scale := found.scale(ripple)
		for _, i := range found.telling {
			misses = append(misses, math.Abs(ripple[i]/found.ripple[i]-scale)/max(scale, 0.01))
		}
	}
	if !(statistic.Median(misses) < alike) {
		return nil
	}
	return found
}

// chooseTelling picks from the quarter of the samples at which the ripple is largest.
// It returns how often the sign changes among those, and their usual size.
func (f *fringes) chooseTelling() (signChanges int, height float64) {
	const most = 255
	sizes := absolute(f.ripple)
	least := quantile(sizes, 0.75)
	var largest []int
	for i, value := range f.ripple {
		if math.Abs(value) <= least {
			continue
		}
		if len(largest) > 0 && value*f.ripple[largest[len(largest)-1]] < 0 {
			signChanges++
		}
		largest = append(largest, i)
	}
	f.telling = spreadOver(largest, most)
	return signChanges, quantile(sizes, 0.9)
}

// refine fits the ripple by least squares to the samples of more frames that hold no line.
func (f *fringes) refine(frames []frame) {
	const slack = 1.5 // for the noise on a crest
	crest := crests(f.ripple)
	sums, weights := make([]float64, len(crest)), make([]float64, len(crest))
	for _, frame := range frames {
		ripple := rippleOf(frame)
		scale := f.scale(ripple)
		isLine := func(i int) bool { return i >= 0 && i < len(ripple) && ripple[i] > slack*scale*crest[i] }
		for i, value := range ripple {
			if scale > 0 && !isLine(i-1) && !isLine(i) && !isLine(i+1) {
				sums[i] += scale * value
				weights[i] += scale * scale
			}
		}
	}
	for i, weight := range weights {
		if weight > 0 && sums[i] != 0 {
			f.ripple[i] = sums[i] / weight
		}
	}
}

// crests returns the height of a ripple's crests around each sample. The median size of a sine is 0.71 of that.
func crests(ripple []float64) []float64 {
	heights := blockMedians(absolute(ripple))
	floats.Scale(1.6, heights)
	return heights
}

func absolute(x []float64) []float64 {
	sizes := make([]float64, len(x))
	for i, value := range x {
		sizes[i] = math.Abs(value)
	}
	return sizes
}

// rippleOf returns a frame less its smooth background.
func rippleOf(f frame) []float64 {
	y := make([]float64, len(f.counts))
	widen(y, f.counts, 0)
	return floats.SubTo(y, y, blockMedians(y))
}

// scale is the multiple of the fringes that a frame's ripple holds. Lines cover too few samples to move it.
func (f *fringes) scale(ripple []float64) float64 {
	ratios := make([]float64, len(f.telling))
	for j, i := range f.telling {
		ratios[j] = ripple[i] / f.ripple[i]
	}
	return statistic.Median(ratios)
}

// blockMedians returns straight lines through the medians of a dozen equal blocks of y.
func blockMedians(y []float64) []float64 {
	const blocks = 12
	var medians [blocks]float64
	for b := range medians {
		medians[b] = statistic.Median(slices.Clone(y[b*len(y)/blocks : (b+1)*len(y)/blocks]))
	}
	smooth := make([]float64, len(y))
	for i := range smooth {
		place := min(max((float64(i)+0.5)*blocks/float64(len(y))-0.5, 0), blocks-1)
		b := min(int(place), blocks-2)
		smooth[i] = medians[b] + (place-float64(b))*(medians[b+1]-medians[b])
	}
	return smooth
}
