package labfile

import (
	"context"
	"fmt"
	"image"
	"math"
	"sync/atomic"

	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
)

const (
	maxSuperpixels       = 1 << 16
	paperRows, paperCols = 26, 30
)

// Grid says how files hold patterns. The zero value takes each value for one superpixel.
type Grid struct {
	Rows, Cols int // of a pattern; 0 for as many as the file holds
	Mirrors
	Threshold float64 // a mirror above it is white; with 0, grey is kept, or else an error
	White     float64 // the value of the full pump in grey patterns; 0 to tell it from the values
	// Order says whether a flat pattern lists its rows or its columns one after another.
	// Otherwise it is the rows, and patterns that only make sense the other way are an error.
	Order Layout

	// Likely reports whether there can be n patterns in all. It tells a stack from a
	// list of flat patterns, and which end of an array counts them. It may be nil.
	Likely func(n int) bool

	sawGrey *atomic.Bool // if not nil, is set when a grey value is refused
}

// A stack is a part seen as frames of rows and columns.
type stack struct {
	part
	frame      int   // the dimension that counts frames, or -1
	plane      []int // the dimensions of a frame: two, or one where it is flat
	rows, cols int
	tall       int  // frames that stand one under another in the plane
	byColumn   bool // a flat frame lists its columns one after another
}

func (s stack) count() int {
	if s.frame < 0 {
		return s.tall
	}
	return s.length(s.frame)
}

// places sends row y and column x of frame i to i×size + down[y] + across[x].
func (s stack) places(size int, down, across []int) [][]int {
	places := make([][]int, len(s.stored))
	if s.frame >= 0 {
		places[s.frame] = ramp(s.count(), 0, size)
	}
	switch {
	case len(s.plane) == 1 && s.byColumn:
		places[s.plane[0]] = pairSums(across, down)
	case len(s.plane) == 1:
		places[s.plane[0]] = pairSums(down, across)
	default:
		places[s.plane[0]], places[s.plane[1]] = pairSums(ramp(s.tall, 0, size), down), across
	}
	return places
}

// pairSums adds each inner place to each outer one.
func pairSums(outer, inner []int) []int {
	table := make([]int, 0, len(outer)*len(inner))
	for _, a := range outer {
		for _, b := range inner {
			table = append(table, max(nowhere, a+b))
		}
	}
	return table
}

// ReadPatterns gives [n, rows, cols] of 0 and 1. A superpixel takes the state of most of its mirrors.
func ReadPatterns(ctx context.Context, src Source, g Grid) (h5.Array[uint8], error) {
	paths, err := src.ordered()
	if err != nil {
		return h5.Array[uint8]{}, err
	}
	b, err := g.readChecked(ctx, src, paths)
	if err != nil {
		return h5.Array[uint8]{}, err
	}
	return h5.Array[uint8]{Shape: []int{len(b.data) / (b.rows * b.cols), b.rows, b.cols}, Data: b.data}, nil
}

// readChecked bins the patterns in all the files, and says where they do not look as the grid describes them.
func (g Grid) readChecked(ctx context.Context, src Source, paths []string) (binned, error) {
	b, err := g.readAll(ctx, src, paths)
	if err != nil {
		return binned{}, err
	}
	if err := g.checkFlat(src, paths[0], b); err != nil {
		return binned{}, err
	}
	if b.mixed > 0 {
		src.warn("%.3g%% of the superpixels have both black and white mirrors, and follow the majority; check `superpixel` and `offset`", 100*float64(b.mixed)/float64(len(b.data)))
	}
	return b, nil
}

// checkFlat says where patterns that are lists of pixels may have been folded wrongly. Their first pixels are enough.
func (g Grid) checkFlat(src Source, path string, b binned) error {
	if len(b.first.plane) != 1 {
		return nil
	}
	if g.Order != Rows && g.Order != Columns && seemTransposed(b.data, b.rows, b.cols) {
		return fmt.Errorf("%s: the flat patterns are smooth in lines of %d pixels, not of %d. Set `pixel_order` to columns if they list one column after another, as pattern(:) does in MATLAB; "+
			"or swap `rows` and `cols`; or set `pixel_order` to rows if they are right as they are", path, b.rows, b.cols)
	}
	if g.Rows == 0 {
		src.warn("the patterns are flat, and were taken as %d rows of %d; set `rows` and `cols` if that is not their grid", b.first.rows, b.first.cols)
	}
	return nil
}

// read bins the patterns in the first count of the files.
func (g Grid) read(ctx context.Context, src Source, paths []string, count int) (binned, error) {
	var mixed atomic.Int64
	data, l, err := binFiles(ctx, g, src, paths, count, func(dst []uint8, s stack, l binLayout) error {
		if l.mirrors() == 1 && !g.Invert { // there is nothing to vote on
			return gather(ctx, s.part, dst, l.placesOf(s), g.binary)
		}
		temporary, closeSpace := spill.Temporary(ctx)
		defer closeSpace()
		white, err := spill.Make[uint16](temporary, len(dst))
		if err != nil {
			return err
		}
		if err := gather(ctx, s.part, white, l.placesOf(s), g.binary); err != nil {
			return err
		}
		mixed.Add(g.vote(dst, white, l.mirrors()))
		return nil
	})
	return binned{data: data, binLayout: l, mixed: mixed.Load()}, err
}

// binLayout is where the superpixels lie in the frames of every file.
type binLayout struct {
	first        stack
	rows, cols   int
	down, across []int
	superpixel   image.Point
}

// mirrors is the number in a superpixel.
func (l binLayout) mirrors() int { return l.superpixel.X * l.superpixel.Y }

// isOneToOne reports whether every mirror of a frame is a superpixel.
func (l binLayout) isOneToOne() bool { return l.rows*l.cols == l.first.rows*l.first.cols }

func (l binLayout) placesOf(s stack) [][]int { return s.places(l.rows*l.cols, l.down, l.across) }

// binFiles has bin fill in the superpixels of each of the first count of the files.
func binFiles[T uint8 | float32](ctx context.Context, g Grid, src Source, paths []string, count int, bin func([]T, stack, binLayout) error) ([]T, binLayout, error) {
	plan := func(f *file) (stack, error) {
		p, err := f.chooseArray(src.Part, patternsRole, "patterns_part")
		if err != nil {
			return stack{}, err
		}
		return g.stack(p, len(paths), src.Frames)
	}
	var l binLayout
	data, err := concatenate(ctx, src, paths[:count], plan, func(s stack) (_ share[T], err error) {
		if l.first.stored == nil {
			l.first = s
			l.rows, l.cols, l.down, l.across, l.superpixel, err = g.binning(image.Pt(s.cols, s.rows))
			if err != nil {
				return share[T]{}, err
			}
		}
		if s.rows != l.first.rows || s.cols != l.first.cols {
			return share[T]{}, fmt.Errorf("its patterns have %d rows of %d, but those of %s have %d of %d", s.rows, s.cols, paths[0], l.first.rows, l.first.cols)
		}
		return share[T]{frames: s.count(), width: l.rows * l.cols, read: func(dst []T) error { return bin(dst, s, l) }}, nil
	})
	return data, l, err
}

// tellingPixels is how many pixels show their order.
const tellingPixels = 1 << 20

// seemTransposed reports whether pixels are much more like those a column's length before
// them than like those a row's length before, which should be their neighbours.
func seemTransposed(pixels []uint8, rows, cols int) bool {
	differing := func(lag int) float64 {
		count := 1000.0 // so that chance decides nothing among few pixels
		for i := lag; i < min(len(pixels), tellingPixels); i++ {
			count += float64(pixels[i] ^ pixels[i-lag])
		}
		return count
	}
	return rows >= 4 && differing(rows) < 0.8*differing(cols)
}

// vote turns counts of white mirrors into 0 and 1, and returns how many superpixels were not of one mind.
func (g Grid) vote(dst []uint8, white []uint16, mirrors int) (mixed int64) {
	for i, n := range white {
		if (2*int(n) > mirrors) != g.Invert {
			dst[i] = 1
		}
		if n != 0 && int(n) != mirrors {
			mixed++
		}
	}
	return mixed
}

// binary turns levels into 0 and 1.
func (g Grid) binary(values []float64) (int, string) {
	threshold := g.Threshold
	for i, v := range values {
		switch {
		case math.Float64bits(v) == 0:
		case threshold == 0 && v != 255 && v != 1 && v != 65535 && v != 0 || math.IsNaN(v):
			if g.sawGrey != nil {
				g.sawGrey.Store(true)
			}
			return i, "is none of 0, 1, 255 and 65535; for grey patterns, set `threshold` to the level above which a mirror is on"
		case v > threshold:
			values[i] = 1
		default:
			values[i] = 0
		}
	}
	return 0, ""
}

// binning finds the grid of superpixels on a frame of mirrors.
func (g Grid) binning(frame image.Point) (rows, cols int, down, across []int, superpixel image.Point, err error) {
	m := g.Mirrors
	if rows, cols = g.Rows, g.Cols; rows == 0 {
		if m.Superpixel == (image.Point{}) {
			m.Superpixel = image.Pt(1, 1)
		}
		room := frame
		if m.Offset != nil {
			room = frame.Sub(*m.Offset)
		}
		if rows, cols = max(1, room.Y/m.Superpixel.Y), max(1, room.X/m.Superpixel.X); m.QuarterTurns%2 != 0 {
			rows, cols = cols, rows
		}
	} else if m.QuarterTurns%2 == 0 && rows != cols && frame == image.Pt(rows, cols) {
		err = fmt.Errorf("its patterns have %d rows of %d, and not %d of %d; swap `rows` and `cols`, or set `rotate`", cols, rows, rows, cols)
		return
	}
	if product(rows, cols) > maxSuperpixels {
		err = fmt.Errorf("a pattern of %d rows of %d is past the limit of %d superpixels; if these are mirrors, set `rows` and `cols`, or `superpixel`", rows, cols, maxSuperpixels)
		return
	}
	if down, across, superpixel, err = m.places(frame, rows, cols); err == nil && superpixel.X*superpixel.Y > math.MaxUint16 {
		err = fmt.Errorf("a superpixel of %d×%d mirrors is past the limit of %d", superpixel.X, superpixel.Y, math.MaxUint16)
	}
	return
}

// stack sees how one of a number of files holds its patterns.
func (g Grid) stack(p part, files int, frames Layout) (s stack, err error) {
	s = stack{part: p, frame: -1, plane: p.spread(), tall: 1, byColumn: g.Order == Columns}
	if len(s.plane) == 0 || len(s.plane) > 3 {
		return s, fmt.Errorf("its size is %s, but patterns are [n, rows, cols] or [n, pixels]", sizeText(p.shape()))
	}
	likely := func(d int) bool { return g.Likely != nil && g.Likely(p.length(d)*files) }
	flat := func(d int) bool {
		return p.length(d) == g.Rows*g.Cols || g.Rows == 0 && p.length(d) == paperRows*paperCols
	}
	first, last := s.plane[0], s.plane[len(s.plane)-1]
	byRow, byColumn := likely(first) && frames != Columns, likely(last) && frames != Rows
	if len(s.plane) == 2 && !byRow && !byColumn {
		byRow, byColumn = flat(last) && frames != Columns, flat(first) && frames != Rows
	}
	if len(s.plane) == 3 && files == 1 && g.Likely != nil && !byRow && !byColumn && frames != Rows {
		// The counts disagree either way, and the caller will say so: let it name the likelier one.
		byColumn = p.columnMajor && p.length(last) > max(p.length(first), p.length(s.plane[1]))
	}
	if len(s.plane) == 3 && byRow && !p.columnMajor {
		byColumn = false
	}
	switch {
	case len(s.plane) == 1, len(s.plane) == 2 && p.along > 0: // one flat pattern, or an image
	case len(s.plane) == 2 && files > 1 && g.Likely != nil && g.Likely(files):
	case len(s.plane) == 2 && files == 1 && g.Cols == p.length(last) && g.Rows > 1 && p.length(first)%g.Rows == 0 && !flat(first):
		s.tall = p.length(first) / g.Rows
	case byRow && byColumn && p.along == 0:
		return s, fmt.Errorf("its size is %s, so the first or the last index may count the patterns; set `pattern_frames` to rows or columns", sizeText(p.shape()))
	case (byColumn || frames == Columns) && p.along == 0:
		s.frame, s.plane = last, s.plane[:len(s.plane)-1]
	case byRow || len(s.plane) == 3 || files == 1:
		s.frame, s.plane = first, s.plane[1:]
	}
	if len(s.plane) == 2 {
		s.rows, s.cols = p.length(s.plane[0])/s.tall, p.length(s.plane[1])
		return s, nil
	}
	pixels := p.length(s.plane[0])
	switch {
	case g.Rows == 0 && pixels == paperRows*paperCols:
		s.rows, s.cols = paperRows, paperCols
	case g.Rows > 0 && g.Superpixel.X > 0 && pixels == g.Rows*g.Cols*g.Superpixel.X*g.Superpixel.Y:
		s.rows, s.cols = g.Rows*g.Superpixel.Y, g.Cols*g.Superpixel.X
	default:
		s.rows, s.cols, err = unflatten(pixels, g.Rows, g.Cols)
	}
	return s, err
}

// unflatten checks a grid against a flat frame, or takes it as a square where none is given.
func unflatten(pixels, rows, cols int) (int, int, error) {
	if rows == 0 {
		if side := int(math.Sqrt(float64(pixels))); side > 0 && side*side == pixels {
			return side, side, nil
		}
		return 0, 0, fmt.Errorf("a flat frame of %d pixels is no square; set `rows` and `cols`", pixels)
	}
	if rows*cols != pixels {
		return 0, 0, fmt.Errorf("a flat frame has %d pixels, but `rows` and `cols` make %d", pixels, rows*cols)
	}
	return rows, cols, nil
}
