package spectra

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
)

// A detector is the spectrometer, as far as its frames reveal it.
type detector struct {
	axis     []float64 // nm, ascending
	density  float64   // samples in a nm, on average
	reversed bool      // frames run the other way
	dark     float64   // the level of the darkest background, from which all others count
	ceiling  float64   // samples from this level up are clipped; +Inf where none is
	bottom   float64   // samples at this level were cut off, as after subtracting a background; −Inf where none was
	masked   [2]int    // how many samples at the start of a frame and at its end never see light
	noise    noise
	width    float64 // nm, a typical line's full width at half maximum
	speckled bool    // the lines stand for bands of spikes
	shape    Shape
	fixed    []float64 // nm, of lines that stand still while the modes move

	// luminescence is the spectrum of a band that is too narrow to pass for background, or nil.
	luminescence []float64
}

// newDetector checks the frames, and measures all of the detector but the line width.
func newDetector(ctx context.Context, axis []float64, frames []frame, saturation float64) (*detector, error) {
	if len(axis) < minPoints {
		return nil, fmt.Errorf("a spectrum has %d points, and needs at least %d", len(axis), minPoints)
	}
	d := &detector{axis: slices.Clone(axis), reversed: axis[0] > axis[len(axis)-1]}
	for i := 1; i < len(axis); i++ {
		step := axis[i] - axis[i-1]
		if d.reversed {
			step = -step
		}
		if !(step > 0) || math.IsInf(step, 0) {
			return nil, fmt.Errorf("the wavelength axis goes from %g to %g nm at point %d; it must rise or fall all the way", axis[i-1], axis[i], i+1)
		}
	}
	if d.reversed {
		slices.Reverse(d.axis)
	}
	d.density = float64(len(axis)-1) / d.extent()
	tops := make([]float64, len(frames))
	err := parallel.For(ctx, len(frames), func(i int) (err error) {
		tops[i], err = frames[i].top(len(axis))
		return err
	})
	if err != nil {
		return nil, err
	}
	d.ceiling, d.bottom = findCeiling(tops, saturation), findBottom(frames)
	d.masked = d.findMasked(frames)
	d.noise, d.dark = d.measureNoise(frames, tops[len(tops)*9/10])
	d.ceiling, d.bottom = d.ceiling-d.dark, d.bottom-d.dark
	return d, nil
}

// top returns the highest sample of a frame, or says why the frame is of no use.
func (f frame) top(points int) (float64, error) {
	if len(f.counts) != points {
		return 0, fmt.Errorf("%v has %d points, but the wavelength axis has %d", f, len(f.counts), points)
	}
	top, finite := highest(f.counts)
	if !finite {
		i := slices.IndexFunc(f.counts, func(count float32) bool { return !(math.Abs(float64(count)) <= math.MaxFloat32) })
		return 0, fmt.Errorf("%v is %g at point %d; mend it, or leave that shot out", f, f.counts[i], i+1)
	}
	return float64(top), nil
}

// findCeiling returns the level at which the detector clips, and sorts the frames' highest samples.
func findCeiling(tops []float64, stated float64) float64 {
	slices.Sort(tops)
	if stated > 0 && tops[len(tops)-1] >= stated {
		return float64(float32(stated))
	}
	// A corrupt sample may lie far above the ceiling.
	for corrupt := 0; corrupt <= min(len(tops)/8, 3); corrupt++ {
		sound := tops[:len(tops)-corrupt]
		if corrupt > 0 && tops[len(sound)] < 2*sound[len(sound)-1] {
			continue
		}
		if level, found := pileUp(sound); found {
			return level
		}
	}
	return math.Inf(1)
}

// pileUp looks for the level at which the frames' highest samples gather where a detector clips:
// exactly, or within a narrow band if a dark frame has been subtracted. They must ascend.
func pileUp(tops []float64) (level float64, found bool) {
	from := func(level float64) int {
		below, _ := slices.BinarySearch(tops, level)
		return len(tops) - below
	}
	top := tops[len(tops)-1]
	ties := from(top)
	tiesBelow := from(tops[max(len(tops)-ties-1, 0)]) - ties
	if ties >= 3 && ties > 2*tiesBelow {
		return top, true
	}
	band := 0.005 * math.Abs(top)
	near := from(top - band)
	nearBelow := from(top-2*band) - near
	return top - band, near >= 20 && near > 4*nearBelow
}

// findBottom returns the lowest level in a sample of the frames, if many of their samples lie on it.
func findBottom(frames []frame) float64 {
	const sampled, many = 16, 0.005
	bottom, ties := float32(math.Inf(1)), 0
	for k := range sampled {
		for _, count := range frames[k*len(frames)/sampled].counts {
			if count < bottom {
				bottom, ties = count, 0
			}
			if count == bottom {
				ties++
			}
		}
	}
	if float64(ties) < sampled*max(many*float64(len(frames[0].counts)), 2) {
		return math.Inf(-1)
	}
	return float64(bottom)
}

// findMasked counts the samples at each end that are always at the bottom, beside others that never are.
func (d *detector) findMasked(frames []frame) (masked [2]int) {
	sample, n := spreadOver(frames, 16), len(d.axis)
	atBottom := func(i int) (count int) {
		for _, f := range sample {
			if float64(f.counts[i]) == d.bottom {
				count++
			}
		}
		return count
	}
	for end, at := range [...]func(int) int{func(i int) int { return i }, func(i int) int { return n - 1 - i }} {
		count := 0
		for count < n/4 && atBottom(at(count)) == len(sample) {
			count++
		}
		if atBottom(at(count))+atBottom(at(2*count)) == 0 {
			masked[end] = count
		}
	}
	return masked
}

// load fills y with a frame, over the dark level and in ascending order of wavelength.
func (d *detector) load(y []float64, counts []float32) {
	widen(y, counts, d.dark)
	if d.reversed {
		slices.Reverse(y)
	}
}

// wavelength converts a fractional sample number to nm.
func (d *detector) wavelength(x float64) float64 {
	i := min(max(int(x), 0), len(d.axis)-2)
	return d.axis[i] + (x-float64(i))*(d.axis[i+1]-d.axis[i])
}

// index returns the first sample at or above a wavelength.
func (d *detector) index(nm float64) int {
	// Most axes are nearly even, and then a guess is right.
	n := len(d.axis)
	guess := int((nm-d.axis[0])*d.density) + 1
	if guess > 0 && guess < n && d.axis[guess-1] < nm && nm <= d.axis[guess] {
		return guess
	}
	i, _ := slices.BinarySearch(d.axis, nm)
	return i
}

// nearest returns the sample closest to a wavelength.
func (d *detector) nearest(nm float64) int {
	i := min(d.index(nm), len(d.axis)-1)
	if i > 0 && nm-d.axis[i-1] < d.axis[i]-nm {
		return i - 1
	}
	return i
}

// step is the spacing of the axis at sample i, in nm.
func (d *detector) step(i int) float64 {
	i = min(i, len(d.axis)-2)
	return d.axis[i+1] - d.axis[i]
}

// span is the line width in samples, at the middle of the axis.
func (d *detector) span() float64 { return d.width / d.step(len(d.axis)/2) }

// extent is the length of the axis, in nm.
func (d *detector) extent() float64 { return d.axis[len(d.axis)-1] - d.axis[0] }
