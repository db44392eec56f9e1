package lab

import (
	"errors"
	"image"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/labfile"
)

// fileFormat holds the parameters that settle an ambiguous file.
type fileFormat struct {
	// Whether a spectrum or an image is a row or a column, where the file allows both.
	Frames string `default:"auto" oneof:"auto rows columns"`
	// The decimal mark, where a text can be read with both, as 1,234 can.
	Decimal string `default:"auto" oneof:"auto point comma"`
	// Lines to pass over at the start of a text, where they look like data.
	SkipLines int `min:"0" max:"1000000"`
}

func (f fileFormat) source(ctx task.Context, path task.Path, part string) labfile.Source {
	format := labfile.Format{Decimal: f.Decimal, SkipLines: f.SkipLines, Frames: labfile.Layout(f.Frames)}
	return labfile.Source{Files: path.Files, Part: part, Format: format, Warn: ctx.Warn, Progress: ctx.Progress}
}

// mirrorLayout holds the parameters that place a pattern on a DMD, for export and import alike.
type mirrorLayout struct {
	// Mirrors to a superpixel: one number, or [across, down]. Without it, the largest
	// that lets the pattern fit and is square on the DMD.
	Superpixel []int `min:"1" max:"16384"`
	// The mirror [x, y] at the pattern's top left corner. Without it, the pattern is centred.
	Offset []int `min:"0" max:"16384"`
	// How the pattern is flipped on the DMD; horizontal swaps left and right.
	Flip string `default:"none" oneof:"none horizontal vertical both"`
	// How far it is then turned clockwise: 0, 90, 180 or 270 degrees.
	Rotate int `min:"0" max:"270"`
	// A mirror that pumps is black, and all others are white.
	Invert bool
}

func (l mirrorLayout) check() error {
	switch {
	case len(l.Superpixel) > 2:
		return errors.New("`superpixel` is one number, or [across, down]")
	case len(l.Offset) != 0 && len(l.Offset) != 2:
		return errors.New("`offset` is [x, y]")
	case l.Rotate%90 != 0:
		return errors.New("`rotate` is 0, 90, 180 or 270")
	}
	return nil
}

func (l mirrorLayout) mirrors() labfile.Mirrors {
	m := labfile.Mirrors{
		FlipHorizontal: l.Flip == "horizontal" || l.Flip == "both",
		FlipVertical:   l.Flip == "vertical" || l.Flip == "both",
		QuarterTurns:   l.Rotate / 90,
		Invert:         l.Invert,
	}
	if n := len(l.Superpixel); n > 0 {
		m.Superpixel = image.Pt(l.Superpixel[0], l.Superpixel[n-1])
	}
	if len(l.Offset) == 2 {
		m.Offset = &image.Point{X: l.Offset[0], Y: l.Offset[1]}
	}
	return m
}

func checkGrid(rows, cols int) error {
	if (rows == 0) != (cols == 0) {
		return errors.New("give both `rows` and `cols`, or neither")
	}
	return nil
}
