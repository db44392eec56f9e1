package spectra

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

// ErrNoLines says that the spectra hold nothing but background and noise.
var ErrNoLines = errors.New("no line stands out from the noise in these spectra")

// A bump is a prominent maximum, found with no knowledge of the line width.
type bump struct {
	top        int     // the sample
	width      float64 // nm
	samples    float64 // the same in samples
	prominence float64 // over the higher of the valleys on its two sides
	abrupt     bool    // it is one or two samples with no foot, as a hot pixel is
	isLone     bool    // it is narrow, and no other frame of its stretch has it
	merit      float64 // how well it stands for the laser's lines
}

// sighted is a frame with its bumps.
type sighted struct {
	frame
	bumps []bump
	best  bump // by merit; zero if it has none
}

// isComb reports whether the frame has several bumps about as wide as its best.
func (f sighted) isComb() bool {
	alike := 0
	for _, b := range f.bumps {
		if b.width > f.best.width/2 && b.width < 2*f.best.width {
			alike++
		}
	}
	return alike >= 4
}

// sight finds the bumps of a stretch of frames, and the best of each.
//
// A bump's merit is its prominence over its width to the power ¾. That puts lasing lines before the band
// of luminescence that they stand on, and a band of gain before the ripples on it. A narrow bump
// that does not recur may be a cosmic ray, and an abrupt one that does may be a hot pixel.
func (d *detector) sight(stretch []frame) []sighted {
	const mayBeRay, mayBeHot = 0.05, 1e-3
	all := make([]sighted, len(stretch))
	y, seen := make([]float64, len(d.axis)), make([]int, len(d.axis)+2)
	for i, f := range stretch {
		d.load(y, f.counts)
		all[i] = sighted{frame: f, bumps: d.bumps(y)}
		for _, b := range all[i].bumps {
			seen[b.top+1]++
		}
	}
	for i := range all {
		for _, b := range all[i].bumps {
			b.merit = b.prominence / math.Pow(max(b.samples, rayWidth), 0.75)
			recurs := seen[b.top]+seen[b.top+1]+seen[b.top+2] >= min(3, len(stretch))
			switch {
			case b.abrupt && !recurs:
				continue
			case b.abrupt:
				b.merit *= mayBeHot
			case b.samples < 1.5*rayWidth && !recurs:
				b.merit *= mayBeRay
				b.isLone = true
			}
			if b.merit > all[i].best.merit {
				all[i].best = b
			}
		}
	}
	return all
}

// bumps finds the maxima that rise well above the valleys on both sides.
func (d *detector) bumps(y []float64) (found []bump) {
	least := 8 * math.Sqrt(d.noise.floor)
	for top := 1; top < len(y)-1; top++ {
		if y[top] <= y[top-1] || y[top] < y[top+1] {
			continue
		}
		left := y[top]
		for i := top - 1; i >= 0 && y[i] < y[top]; i-- {
			left = min(left, y[i])
		}
		if y[top]-left < least {
			continue
		}
		right := y[top]
		for i := top + 1; i < len(y) && y[i] <= y[top]; i++ {
			right = min(right, y[i])
		}
		base := max(left, right)
		prominence := y[top] - base
		if prominence < 8*d.noise.sigma(base) {
			continue
		}
		from, to := crossings(y, top, base+prominence/2)
		if to-from > 4*rayWidth {
			from, to = crossingsThroughNoise(y, from, to, base+prominence/2)
		}
		found = append(found, bump{
			top: top, width: d.wavelength(to) - d.wavelength(from), samples: to - from, prominence: prominence,
			// The foot of a line only one and a half samples wide has 8% of its height.
			abrupt: to-from < 1.25 || to-from < 2.25 && foot(y, top) < 0.04*prominence+3*d.noise.sigma(base),
		})
	}
	return found
}

// crossingsThroughNoise widens the crossings of a broad bump, whose flanks noise takes below the level too early.
func crossingsThroughNoise(y []float64, from, to, level float64) (float64, float64) {
	stride := int((to-from)/8) + 1
	above := func(first int) bool {
		return first >= 0 && first+stride <= len(y) && floats.Sum(y[first:][:stride]) > level*float64(stride)
	}
	for above(int(from) - stride) {
		from -= float64(stride)
	}
	for above(int(to) + 1) {
		to += float64(stride)
	}
	return from, to
}

// sightSample finds the bumps of some stretches from all over a run.
func (d *detector) sightSample(ctx context.Context, frames []frame) ([]sighted, error) {
	const most = 6
	picked := stretches(frames, most)
	parts := make([][]sighted, len(picked))
	err := parallel.For(ctx, len(picked), func(i int) error {
		parts[i] = d.sight(picked[i])
		return nil
	})
	return slices.Concat(parts...), err
}

// measureWidth sets a first line width, from the best bumps of the brightest frames. It returns those frames.
func (d *detector) measureWidth(sample []sighted) ([]frame, error) {
	ranked := slices.Clone(sample)
	slices.SortStableFunc(ranked, func(a, b sighted) int { return cmp.Compare(b.best.merit, a.best.merit) })
	// A line that runs on from frame to frame is in many of them, and cosmic rays are in few.
	recurring := slices.DeleteFunc(slices.Clone(ranked), func(f sighted) bool { return f.best.isLone })
	if 8*(len(ranked)-len(recurring)) < len(ranked) && recurring[0].best.merit > 0 {
		ranked = recurring
	}
	brightest := ranked[0].best
	ranked = slices.DeleteFunc(ranked, func(f sighted) bool { return f.best.merit == 0 || d.isBand(f.best) })
	if len(ranked) == 0 {
		return nil, d.noLines(brightest)
	}
	// The very best may be cosmic rays after all.
	bar := ranked[min(len(ranked)/8, 3)].best.merit / 8
	var bright []frame
	var widths []float64
	for _, f := range ranked {
		if f.best.merit >= bar {
			bright = append(bright, f.frame)
			widths = append(widths, f.best.width)
		}
	}
	d.width = statistic.Median(widths)
	return bright, nil
}

// isBand reports whether a bump is too broad for any laser's line: it fills much of the axis,
// or it is over 3% of its wavelength wide, as luminescence is and a band of gain is not.
func (d *detector) isBand(b bump) bool {
	return b.width > d.extent()/4 || b.samples > 20 && b.width > 0.03*d.axis[b.top]
}

// noLines says what the spectra hold in place of lines, given their best bump.
func (d *detector) noLines(best bump) error {
	saw := fmt.Sprintf("they hold only a background, with noise of %.3g", math.Sqrt(d.noise.floor))
	if best.merit > 0 {
		saw = fmt.Sprintf("their one feature is a band %.3g nm wide at %.1f nm, which is as broad as luminescence", best.width, d.axis[best.top])
	}
	return fmt.Errorf("%w: %s. Check that the sample lases, and that its lines fall on the wavelength axis", ErrNoLines, saw)
}
