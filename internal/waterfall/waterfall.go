// Package waterfall reduces a run of spectra to an image: wavelength across, shots down.
//
// A cell holds the highest sample that falls in it, so a line stays visible however many
// shots and samples share the cell. Its level is in dB over the background's noise, which
// suits a CCD and an analyser with 70 dB of range alike.
package waterfall

import (
	"context"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
)

// View is the part of a run that an image shows, and the most cells that it may have.
type View struct {
	From, To   float64 // nm, ascending
	Rows, Cols int
}

// A Line is where an analysis puts one line of one shot.
type Line struct {
	Mode          int
	Centre, Width float64 // nm; the width is at half maximum
	Mark          uint8   // what its cells are marked with, from 1 up
}

// Image is a run of spectra on a grid, row by row.
type Image struct {
	View
	Levels []float64 // dB
	// The mark of the line that gives a cell its light, or 0. So light that no line accounts for stays unmarked.
	Marks []uint8
	Lines [][]Line // of each row: the brightest line of each mode

	spectra [][]float32
	samples []span    // of each column
	noise   []float64 // of each row: the median step between neighbouring samples
}

// A span is the samples from first up to but not including end.
type span struct{ first, end int }

// New reduces spectra along an axis, which rises or falls. The function lines appends those of a shot to a list.
func New(ctx context.Context, axis []float64, spectra [][]float32, view View, lines func(list []Line, shot int) []Line) (*Image, error) {
	inView := 0
	for _, nm := range axis {
		if view.From <= nm && nm <= view.To {
			inView++
		}
	}
	// Several cells to a sample let a mark show a centre that lies between two.
	const cellsPerSample = 4
	view.Rows = min(view.Rows, len(spectra))
	view.Cols = min(view.Cols, cellsPerSample*max(inView, 1))
	im := &Image{
		View: view, Levels: make([]float64, view.Rows*view.Cols), Marks: make([]uint8, view.Rows*view.Cols), Lines: make([][]Line, view.Rows),
		spectra: spectra, samples: view.columns(axis), noise: make([]float64, view.Rows),
	}
	newScratch := func() *scratch {
		return &scratch{highest: make([]float32, len(axis)), marked: make([]float32, view.Cols)}
	}
	err := parallel.With(ctx, view.Rows, newScratch, func(s *scratch, row int) error {
		background := im.fillRow(s, row)
		im.markRow(s, row, background, lines)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return im, im.toDecibels(ctx)
}

// Shots returns the range of the shots in a row.
func (im *Image) Shots(row int) (first, end int) {
	return row * len(im.spectra) / im.Rows, (row + 1) * len(im.spectra) / im.Rows
}

// columns returns the samples that fall in each column or, where none does, the nearest one.
func (v View) columns(axis []float64) []span {
	ascending := slices.Sorted(slices.Values(axis))
	step := (v.To - v.From) / float64(v.Cols)
	spans := make([]span, v.Cols)
	for col := range spans {
		left := v.From + float64(col)*step
		first, _ := slices.BinarySearch(ascending, left)
		end, _ := slices.BinarySearch(ascending, left+step)
		if first == end {
			middle := left + step/2
			if first == len(axis) || first > 0 && middle-ascending[first-1] < ascending[first]-middle {
				first--
			}
			end = first + 1
		}
		spans[col] = span{first, end}
		if axis[0] > axis[len(axis)-1] {
			spans[col] = span{len(axis) - end, len(axis) - first}
		}
	}
	return spans
}

// scratch is the working space for one row.
type scratch struct {
	highest []float32 // at each sample, over the row's shots
	marked  []float32 // in each column, the light of the line whose mark it has
	peaks   []float32 // for each of the row's lines, its light
	lines   []Line
	sampled []float64 // some of highest
	steps   []float64 // from each of those to its neighbour
}

// highest returns the largest of some samples. It skips NaN, and is −Inf if there is no other.
func highest(samples []float32) float32 {
	top := float32(math.Inf(-1))
	for _, v := range samples {
		if v > top {
			top = v
		}
	}
	return top
}

// fillRow sets a row's levels to its light over the background, which it returns, in the spectra's unit.
func (im *Image) fillRow(s *scratch, row int) (background float32) {
	first, end := im.Shots(row)
	copy(s.highest, im.spectra[first])
	for _, spectrum := range im.spectra[first+1 : end] {
		raise(s.highest, spectrum)
	}

	// The background is the lower quartile along the whole axis.
	const sampled = 64
	s.sampled, s.steps = s.sampled[:0], s.steps[:0]
	for i := 1; i < len(s.highest); i += len(s.highest)/sampled | 1 {
		s.sampled = append(s.sampled, float64(s.highest[i]))
		s.steps = append(s.steps, math.Abs(float64(s.highest[i]-s.highest[i-1])))
	}
	slices.Sort(s.sampled)
	quartile := s.sampled[len(s.sampled)/4]
	im.noise[row] = statistic.Median(s.steps)

	for col, samples := range im.samples {
		im.Levels[row*im.Cols+col] = float64(highest(s.highest[samples.first:samples.end])) - quartile
	}
	return float32(quartile)
}

// raise lifts each of highest to the sample of a spectrum, where that is higher.
func raise(highest, spectrum []float32) {
	spectrum = spectrum[:len(highest)]
	for i := range highest {
		highest[i] = max(highest[i], spectrum[i])
	}
}

// markRow marks the cells under the lines of a row's shots.
func (im *Image) markRow(s *scratch, row int, background float32, lines func([]Line, int) []Line) {
	levels, marks := im.Levels[row*im.Cols:][:im.Cols], im.Marks[row*im.Cols:][:im.Cols]
	for col, level := range levels {
		// Another shot's line may be far brighter there, and that is what the cell shows.
		s.marked[col] = float32(min(level/2, level-2*im.noise[row]))
	}
	s.peaks = s.peaks[:0]
	perNM := float64(im.Cols) / (im.To - im.From)
	first, end := im.Shots(row)
	for shot := first; shot < end; shot++ {
		s.lines = lines(s.lines[:0], shot)
		for _, line := range s.lines {
			left := int(math.Floor((line.Centre - line.Width/2 - im.From) * perNM))
			right := int(math.Floor((line.Centre + line.Width/2 - im.From) * perNM))
			if right < 0 || left >= im.Cols {
				continue
			}
			peak := float32(math.Inf(-1))
			for col := max(left, 0); col <= min(right, im.Cols-1); col++ {
				samples := im.samples[col]
				light := highest(im.spectra[shot][samples.first:samples.end]) - background
				if light >= s.marked[col] {
					s.marked[col] = light
					marks[col] = line.Mark
				}
				if light > peak {
					peak = light
				}
			}
			im.keepBrightest(s, row, line, peak)
		}
	}
	im.Lines[row] = slices.DeleteFunc(im.Lines[row], func(l Line) bool { return l.Mark == 0 })
}

// keepBrightest keeps a line as its mode's in a row, unless a brighter one is there.
func (im *Image) keepBrightest(s *scratch, row int, line Line, peak float32) {
	for len(s.peaks) <= line.Mode {
		s.peaks = append(s.peaks, float32(math.Inf(-1)))
		im.Lines[row] = append(im.Lines[row], Line{})
	}
	if peak > s.peaks[line.Mode] {
		s.peaks[line.Mode] = peak
		im.Lines[row][line.Mode] = line
	}
}

// toDecibels turns light into levels over one floor, which is set by the quieter rows.
func (im *Image) toDecibels(ctx context.Context) error {
	floor := 4 * slices.Sorted(slices.Values(im.noise))[len(im.noise)/4]
	// Where there is no noise, or it was cut off, the floor follows from the peak.
	if !(floor > slices.Max(im.Levels)*1e-8) {
		const dynamicRange = 1e4
		floor = slices.Max(im.Levels) / dynamicRange
	}
	return parallel.For(ctx, im.Rows, func(row int) error {
		levels := im.Levels[row*im.Cols:][:im.Cols]
		for col, light := range levels {
			levels[col] = 0
			if light > floor {
				levels[col] = 10 * math.Log10(light/floor)
			}
		}
		return nil
	})
}
