package spectra

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
)

// minPoints is the length of the shortest spectrum that has room for a line and its background.
const minPoints = 16

// Run is a series of raw spectra in the order in which they were taken. Nothing
// here copies or changes the spectra.
type Run struct {
	Axis           []float64   // nm, ascending or descending, at any spacing
	Spectra        [][]float32 // a row a shot, in any linear unit
	References     [][]float32 // under full illumination; there may be none
	ReferenceShots []int       // how many shots came before each reference
	Saturation     float64     // the level at which the detector clips; 0 where unknown
}

// A frame is a shot or a reference.
type frame struct {
	counts    []float32
	reference bool
	number    int // among its own kind, from 0

	peaks []peak
	shift float64 // nm, of its lines from the table's
}

func (f frame) String() string {
	if f.reference {
		return fmt.Sprintf("reference spectrum %d", f.number+1)
	}
	return fmt.Sprintf("spectrum %d", f.number+1)
}

// frames lists the shots and references in order of time.
func (r Run) frames() ([]frame, error) {
	if len(r.Spectra) == 0 {
		return nil, errors.New("there are no spectra")
	}
	if len(r.References) != len(r.ReferenceShots) {
		return nil, fmt.Errorf("there are %d reference spectra, but %d places for them among the shots", len(r.References), len(r.ReferenceShots))
	}
	frames := make([]frame, 0, len(r.Spectra)+len(r.References))
	next := 0
	for shot := 0; shot <= len(r.Spectra); shot++ {
		for ; next < len(r.References) && r.ReferenceShots[next] == shot; next++ {
			frames = append(frames, frame{counts: r.References[next], reference: true, number: next})
		}
		if shot < len(r.Spectra) {
			frames = append(frames, frame{counts: r.Spectra[shot], number: shot})
		}
	}
	if next < len(r.References) {
		return nil, fmt.Errorf("reference spectrum %d is placed after %d shots; the places must ascend, from 0 to %d", next+1, r.ReferenceShots[next], len(r.Spectra))
	}
	return frames, nil
}

// A detector is the spectrometer, as far as its frames reveal it.
type detector struct {
	axis     []float64 // nm, ascending
	reversed bool      // frames run the other way
	dark     float64   // the level of the darkest background, from which all others count
	ceiling  float64   // samples from this level up are clipped; +Inf where none is
	bottom   float64   // samples at this level were cut off, as after subtracting a background; −Inf where none was
	fixed    []float64 // nm, of lines that do not drift
	noise    noise
	width    float64 // nm, a typical line's full width at half maximum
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
	tops := make([]float64, len(frames))
	err := parallel.For(ctx, len(frames), func(i int) (err error) {
		tops[i], err = frames[i].top(len(axis))
		return err
	})
	if err != nil {
		return nil, err
	}
	d.ceiling, d.bottom = findCeiling(tops, saturation), findBottom(frames)
	d.noise, d.dark = d.measureNoise(frames, tops[len(tops)-1])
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

// findCeiling returns the level at which the detector clips, and sorts the frames'
// highest samples. Where it clips, those pile up at the top: exactly, or within a
// narrow band if a dark frame has been subtracted.
func findCeiling(tops []float64, stated float64) float64 {
	slices.Sort(tops)
	top := tops[len(tops)-1]
	from := func(level float64) int {
		below, _ := slices.BinarySearch(tops, level)
		return len(tops) - below
	}
	band := 0.005 * math.Abs(top)
	ties, near := from(top), from(top-band)
	switch {
	case stated > 0 && top >= stated:
		return float64(float32(stated))
	case ties >= 3 && ties > 2*(from(tops[max(len(tops)-ties-1, 0)])-ties): // and far fewer at the next level
		return top
	case near >= 20 && near > 4*(from(top-2*band)-near):
		return top - band
	}
	return math.Inf(1)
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
