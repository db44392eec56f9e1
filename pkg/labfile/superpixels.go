package labfile

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
)

// binned is patterns as one layout of superpixels reads them.
type binned struct {
	data []uint8
	binLayout
	mixed int64 // the superpixels that have both black and white mirrors
}

func (b binned) frame() image.Point { return image.Pt(b.first.cols, b.first.rows) }

// compareFit puts first the reading that explains the images better: the one with fewer mixed
// superpixels or, where one grid lies along the other's lines, the one that misses fewer pumping mirrors.
func compareFit(a, b binned) int {
	pumping := func(b binned) int { return bytes.Count(b.data, []byte{1}) * b.mirrors() }
	return cmp.Or(cmp.Compare(a.mixed, b.mixed), cmp.Compare(pumping(b), pumping(a)))
}

// turned is the pattern's superpixels across and down the device.
func (g Grid) turned() image.Point {
	if g.QuarterTurns%2 != 0 {
		return image.Pt(g.Rows, g.Cols)
	}
	return image.Pt(g.Cols, g.Rows)
}

// filling returns the superpixel that fills a frame exactly, if there is one and no offset is given.
func (g Grid) filling(frame image.Point) (superpixel image.Point, ok bool) {
	pattern := g.turned()
	return image.Pt(frame.X/pattern.X, frame.Y/pattern.Y), g.Offset == nil && frame.X%pattern.X == 0 && frame.Y%pattern.Y == 0
}

// sample is the number of files that nearly always show their superpixel.
const sample = 16

// readAll bins the patterns in all the files. Where the superpixel is left open, it finds that too.
func (g Grid) readAll(ctx context.Context, src Source, paths []string) (binned, error) {
	if g.Rows == 0 || g.Superpixel != (image.Point{}) {
		return g.read(ctx, src, paths, len(paths))
	}
	trial := src
	if len(paths) > sample {
		trial.Warn, trial.Progress = nil, nil
	}
	square, err := g.read(ctx, trial, paths, min(sample, len(paths)))
	isWhole := len(paths) <= sample
	if err == nil && !isWhole && !IsDiamond(square.frame()) { // square mirrors nearly always have square superpixels
		square, err = g.read(ctx, src, paths, len(paths))
		isWhole = true
	}
	if err != nil {
		return binned{}, err
	}
	found, err := g.findSuperpixel(ctx, src, paths, square)
	switch {
	case err != nil:
		return binned{}, err
	case found != square.superpixel:
		g.Superpixel = found
		if IsDiamond(square.frame()) {
			src.warn("the images have superpixels of [%d, %d] mirrors, which are not square on this DMD's diamond mirrors; give export-patterns that `superpixel`, so that designs lie as these did, and give it here too",
				found.X, found.Y)
		}
	case isWhole:
		return square, nil
	}
	return g.read(ctx, src, paths, len(paths))
}

// findSuperpixel says which superpixel the images have, given how they read with the largest square.
func (g Grid) findSuperpixel(ctx context.Context, src Source, paths []string, square binned) (image.Point, error) {
	frame := square.frame()
	filling, fills := g.filling(frame)
	if !IsDiamond(frame) {
		if fills && square.mixed > int64(len(square.data)/100) {
			return filling, nil
		}
		return square.superpixel, nil
	}
	candidates := []image.Point{square.superpixel}
	g.Superpixel = equalSided(frame, g.turned()) // as release 0.1.0 exported them
	if _, _, _, err := g.places(frame, g.Rows, g.Cols); err == nil && g.Superpixel != square.superpixel {
		candidates = append(candidates, g.Superpixel)
	}
	if fills && !slices.Contains(candidates, filling) {
		candidates = append(candidates, filling)
	}
	if len(candidates) == 1 {
		return square.superpixel, nil
	}
	src.Warn, src.Progress = nil, nil
	for count := min(sample, len(paths)); ; count = len(paths) {
		var readings []binned
		for _, g.Superpixel = range candidates {
			reading, err := g.read(ctx, src, paths, count)
			if err != nil {
				return image.Point{}, err
			}
			readings = append(readings, reading)
		}
		slices.SortStableFunc(readings, compareFit)
		best, next := readings[0], readings[1]
		switch {
		case compareFit(best, next) != 0:
			return best.superpixel, nil
		case count < len(paths):
		case bytes.Equal(best.data, next.data):
			return best.superpixel, nil
		default:
			return image.Point{}, fmt.Errorf("%s: the images suit superpixels of [%d, %d] mirrors as well as of [%d, %d]; set `superpixel`",
				paths[0], best.superpixel.X, best.superpixel.Y, next.superpixel.X, next.superpixel.Y)
		}
	}
}
