package lab

import (
	"cmp"
	"errors"
	"slices"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/steps"
)

// patternFormat holds the parameters that say how files hold patterns.
type patternFormat struct {
	// The rows of superpixels in a pattern; 0 for as many as its file holds.
	Rows int `min:"0" max:"8192"`
	// Its columns.
	Cols int `min:"0" max:"8192"`
	// Whether the first (rows) or the last index (columns) counts the patterns, where both could.
	PatternFrames string `default:"auto" oneof:"auto rows columns"`
	// Whether a flat pattern lists its rows or its columns one after another. At auto it is
	// the rows, and patterns that are only smooth the other way are an error.
	PixelOrder string `default:"auto" oneof:"auto rows columns"`
	// The level above which a mirror is on, which makes grey patterns binary. At 0 they stay grey.
	Threshold float64 `min:"0"`
	// The value of the full pump in grey patterns. At 0 it is 1, 255 or 65535, as their values suggest.
	White float64 `min:"0"`
	mirrorLayout
}

func (f patternFormat) Check() error {
	if f.Threshold > 0 && f.White > 0 {
		return errors.New("`threshold` makes patterns binary, and `white` keeps them grey: give one of them")
	}
	return cmp.Or(checkGrid(f.Rows, f.Cols), f.check())
}

func (f patternFormat) patternSource(ctx task.Context, path task.Path, part, decimal string) labfile.Source {
	return fileFormat{Frames: f.PatternFrames, Decimal: decimal}.source(ctx, path, part)
}

func (f patternFormat) grid() labfile.Grid {
	return labfile.Grid{Rows: f.Rows, Cols: f.Cols, Mirrors: f.mirrors(), Threshold: f.Threshold, White: f.White, Order: labfile.Layout(f.PixelOrder)}
}

type importPatternsParams struct {
	// A file, a folder or a glob. Several files are read in natural order.
	Patterns task.Path `required:""`
	// The variable or dataset with the patterns, where their file has several.
	PatternsPart string
	// The decimal mark, where a text can be read with both.
	Decimal string `default:"auto" oneof:"auto point comma"`
	patternFormat
}

func importPatterns(ctx task.Context, _ task.None, p importPatternsParams) (steps.Patterns, error) {
	grid := p.grid()
	// An end of an array that is as long as a side of the grid, or as all of it, does not count the patterns.
	grid.Likely = func(n int) bool {
		return n == len(p.Patterns.Files) || !slices.Contains([]int{p.Rows, p.Cols, p.Rows * p.Cols}, n)
	}
	pumps, err := labfile.ReadPumps(ctx, p.patternSource(ctx, p.Patterns, p.PatternsPart, p.Decimal), grid)
	return steps.Patterns{Pumps: steps.Pumps(pumps)}, err
}
