package spectra

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// minPoints is the length of the shortest spectrum that has room for a line and its background.
const minPoints = 16

// Run is raw spectra in the order in which they were taken. Nothing here copies or changes them.
type Run struct {
	Axis           []float64   // nm, ascending or descending, at any spacing
	Spectra        [][]float32 // a row a shot, in any linear unit
	References     [][]float32 // under full illumination; there may be none
	ReferenceShots []int       // how many shots came before each reference
	Saturation     float64     // the level at which the detector clips; 0 where unknown

	Patterns   []pattern.Pump // of each shot; nil where shots have no pattern
	Conditions [][]float64    // a row a condition, such as a current, with its value in each shot

	// Targets has a row a shot, with a 1 for each mode that its pattern was designed for. It is nil
	// for other patterns. [Remeasure] expects those modes as much as the commonest one, which settles a near tie.
	Targets [][]uint8
}

// A frame is a shot or a reference.
type frame struct {
	counts    []float32
	reference bool
	number    int          // among its own kind, from 0
	pattern   pattern.Pump // without pixels if it has none
	fill      float64      // the mean level of its pattern, or 0 if it has none
	block     int          // how many times the settings had been stepped before it

	targets []int // the tracks of the modes that its pattern was designed for

	peaks []line // first guesses at its lines, in ascending order
	rays  []int  // the samples that hold a cosmic ray or a hot pixel

	stimuli []float64 // what the pump's shift responds to, in the order of [Lines.Responses]

	// All of its lines are displaced by the sum of these, in nm.
	drift, pumpShift float64
}

func (f frame) shift() float64 { return f.drift + f.pumpShift }

func (f frame) String() string {
	if f.reference {
		return fmt.Sprintf("reference spectrum %d", f.number+1)
	}
	return fmt.Sprintf("spectrum %d", f.number+1)
}

// frames lists the shots and references in order of time, without any fringes.
func (r Run) frames(ctx context.Context) ([]frame, error) {
	if len(r.Spectra) == 0 {
		return nil, errors.New("there are no spectra")
	}
	if len(r.References) != len(r.ReferenceShots) {
		return nil, fmt.Errorf("there are %d reference spectra, but %d places for them among the shots", len(r.References), len(r.ReferenceShots))
	}
	if len(r.Patterns) > 0 && len(r.Patterns) != len(r.Spectra) {
		return nil, fmt.Errorf("there are %d patterns for %d spectra", len(r.Patterns), len(r.Spectra))
	}
	for c, values := range r.Conditions {
		if len(values) != len(r.Spectra) || floats.HasNaN(values) {
			return nil, fmt.Errorf("condition %d must have a number for each of the %d spectra", c+1, len(r.Spectra))
		}
	}
	frames := make([]frame, 0, len(r.Spectra)+len(r.References))
	blocks := blocksOf(r.Conditions, len(r.Spectra))
	next := 0
	for shot := 0; shot <= len(r.Spectra); shot++ {
		for ; next < len(r.References) && r.ReferenceShots[next] == shot; next++ {
			frames = append(frames, frame{counts: r.References[next], reference: true, number: next, fill: 1})
		}
		if shot < len(r.Spectra) {
			frames = append(frames, r.shot(shot, blocks[shot]))
		}
	}
	if next < len(r.References) {
		return nil, fmt.Errorf("reference spectrum %d is placed after %d shots; the places must ascend, from 0 to %d", next+1, r.ReferenceShots[next], len(r.Spectra))
	}
	inStretches(len(frames), func(from, to int) {
		for i, f := range frames[from:to] {
			if !f.reference {
				frames[from+i].fill = f.pattern.Mean()
			}
		}
	})
	return frames, removeFringes(ctx, frames)
}

func (r Run) shot(number, block int) frame {
	f := frame{counts: r.Spectra[number], number: number, block: block}
	if len(r.Patterns) > 0 {
		f.pattern = r.Patterns[number]
	}
	return f
}

// Ascending returns a copy of one of the run's spectra, in ascending order of wavelength.
func (r Run) Ascending(spectrum []float32) []float32 {
	spectrum = slices.Clone(spectrum)
	if r.Axis[0] > r.Axis[len(r.Axis)-1] {
		slices.Reverse(spectrum)
	}
	return spectrum
}

// stretchLength is the number of frames in a stretch: few enough for the drift to be small.
const stretchLength = 32

// inStretches calls do for each stretch of n items, from one up to another, on every core.
func inStretches(n int, do func(from, to int)) {
	inParallel((n+stretchLength-1)/stretchLength, func(s int) { do(s*stretchLength, min((s+1)*stretchLength, n)) })
}

// inParallel calls do for each of n items on every core. It is for brief work that cannot fail.
func inParallel(n int, do func(i int)) {
	panicked := parallel.For(context.Background(), n, func(i int) error {
		do(i)
		return nil
	})
	if panicked != nil {
		panic(panicked)
	}
}

// stretches returns up to so many stretches of frames, spread evenly over the run.
func stretches(frames []frame, most int) [][]frame {
	return spreadOver(slices.Collect(slices.Chunk(frames, stretchLength)), most)
}

// spreadOver returns up to so many items, in order, and one from each equal part of them.
// The golden ratio picks it, so that items which take turns are all met.
func spreadOver[T any](items []T, most int) []T {
	if len(items) <= most {
		return items
	}
	picked := make([]T, most)
	for i := range picked {
		from, to := i*len(items)/most, (i+1)*len(items)/most
		_, along := math.Modf(float64(i) * math.Phi)
		picked[i] = items[from+int(along*float64(to-from))]
	}
	return picked
}
