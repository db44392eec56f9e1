package spectra

import (
	"errors"
	"math"
	"slices"
)

// ErrNoLines says that the spectra hold nothing but background and noise.
var ErrNoLines = errors.New("no line stands out from the noise in these spectra; check that the sample lases, and that its lines fall on the wavelength axis")

// stretchLength is the number of frames in a stretch: few enough for the drift to be small.
const stretchLength = 32

// stretches cuts the frames into stretches, and orders those so that any first few
// are spread over the whole run.
func stretches(frames []frame) [][]frame {
	all := slices.Collect(slices.Chunk(frames, stretchLength))
	stride := (len(all) + 7) / 8
	spread := make([][]frame, 0, len(all))
	for first := range stride {
		for i := first; i < len(all); i += stride {
			spread = append(spread, all[i])
		}
	}
	return spread
}

// A bump is a prominent maximum, found with no knowledge of the line width.
type bump struct {
	centre, width float64 // samples
	prominence    float64
	clipped       bool
}

// measureWidth returns the typical line width in nm. Only bumps that recur in
// one place have a vote, since cosmic rays do not. Those that may be hot pixels come last.
func (d *detector) measureWidth(frames []frame) (float64, error) {
	const enough = 200
	var whole, clipped, hot []vote
	y := make([]float64, len(d.axis))
	for _, stretch := range stretches(frames) {
		var bumps []bump
		for _, f := range stretch {
			d.load(y, f.counts)
			bumps = d.appendBumps(bumps, y)
		}
		seen := make([]int, len(y)+1)
		for _, b := range bumps {
			seen[int(b.centre)]++
			seen[int(b.centre)+1]++
		}
		for _, b := range bumps {
			times := seen[int(b.centre+0.5)]
			if times < min(3, len(stretch)) {
				continue
			}
			v := vote{d.wavelength(b.centre+b.width/2) - d.wavelength(b.centre-b.width/2), math.Sqrt(b.prominence)}
			switch {
			case b.width < 2.25 && times > 3*len(stretch)/4:
				hot = append(hot, v)
			case b.clipped:
				clipped = append(clipped, v)
			default:
				whole = append(whole, v)
			}
		}
		if len(whole) >= enough {
			break
		}
	}
	for _, votes := range [][]vote{whole, clipped, hot} {
		if len(votes) > 0 {
			return weightedMedian(votes), nil
		}
	}
	return 0, ErrNoLines
}

// appendBumps finds the maxima that rise well above the valleys on both sides.
// One that takes up much of the axis is background.
func (d *detector) appendBumps(bumps []bump, y []float64) []bump {
	reach := max(len(y)/8, minPoints/2)
	for top := 1; top < len(y)-1; top++ {
		if y[top] <= y[top-1] || y[top] < y[top+1] {
			continue
		}
		left, right := y[top], y[top]
		for i := top - 1; i >= max(top-reach, 0) && y[i] < y[top]; i-- {
			left = min(left, y[i])
		}
		for i := top + 1; i < min(top+reach, len(y)) && y[i] <= y[top]; i++ {
			right = min(right, y[i])
		}
		base := max(left, right)
		if y[top]-base < 8*d.noise.sigma(base) {
			continue
		}
		if from, to := crossings(y, top, (y[top]+base)/2); to-from < 0.6*float64(reach) {
			bumps = append(bumps, bump{(from + to) / 2, to - from, y[top] - base, y[top] >= d.ceiling})
		}
	}
	return bumps
}

// crossings returns the fractional samples on either side of top at which y falls
// to a level, or the ends of y.
func crossings(y []float64, top int, level float64) (from, to float64) {
	left, right := top, top
	for left > 0 && y[left-1] > level {
		left--
	}
	for right < len(y)-1 && y[right+1] > level {
		right++
	}
	from, to = float64(left), float64(right)
	if left > 0 {
		from -= (y[left] - level) / (y[left] - y[left-1])
	}
	if right < len(y)-1 {
		to += (y[right] - level) / (y[right] - y[right+1])
	}
	return from, to
}
