package labfile

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"slices"
	"sync/atomic"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Pumps are patterns of [n, rows, cols], in one of two forms. The other is empty.
type Pumps struct {
	Patterns h5.Array[uint8]   // of 0 and 1
	Grey     h5.Array[float32] // of levels from 0 to 1
}

func (p Pumps) patternCount() int { return max(p.Patterns.Len(), p.Grey.Len()) }

func (p Pumps) isFullyLit(i int) bool {
	spill.Glance()
	if p.Grey.Len() > 0 {
		return !slices.ContainsFunc(p.Grey.Row(i), func(level float32) bool { return level != 1 })
	}
	return !slices.Contains(p.Patterns.Row(i), 0)
}

func (p *Pumps) dropPatterns(rows []int) {
	if p.Grey.Len() > 0 {
		takeRows(&p.Grey, rows)
	} else {
		takeRows(&p.Patterns, rows)
	}
}

// ReadPumps is [ReadPatterns] for patterns that may be grey. A grey superpixel has the mean level of its mirrors.
func ReadPumps(ctx context.Context, src Source, g Grid) (Pumps, error) {
	if g.White == 0 {
		g.sawGrey = new(atomic.Bool)
		binary, err := ReadPatterns(ctx, src, g)
		if err == nil || !g.sawGrey.Load() {
			return Pumps{Patterns: binary}, err
		}
	}
	grey, err := g.readGrey(ctx, src)
	return Pumps{Grey: grey}, err
}

func (g Grid) readGrey(ctx context.Context, src Source) (h5.Array[float32], error) {
	paths, err := src.ordered()
	if err != nil {
		return h5.Array[float32]{}, err
	}
	means, layout, err := g.readMeans(ctx, src, paths)
	if err != nil {
		return h5.Array[float32]{}, err
	}
	top := highest(means)
	white, err := g.whiteOf(means, top)
	if err != nil {
		return h5.Array[float32]{}, fmt.Errorf("%s: %w", paths[0], err)
	}
	if isDithered := g.White > 0 && !g.hasGreyMirrors(ctx, src, paths); !isDithered {
		superpixel, err := g.checkCut(ctx, src, paths, means, layout, top/2)
		if err != nil {
			return h5.Array[float32]{}, err
		}
		if superpixel != image.Pt(1, 1) && superpixel != layout.superpixel {
			g.Superpixel = superpixel
			means, layout, err = g.readMeans(ctx, src, paths)
			if err != nil {
				return h5.Array[float32]{}, err
			}
		}
	}
	if g.White == 0 && white > 1 {
		src.warn("the patterns are grey, and %g was taken for the full pump; set `white` to confirm or change that, or `threshold` if they are meant to be binary", white)
	}
	levels := h5.Array[float32]{Shape: []int{len(means) / (layout.rows * layout.cols), layout.rows, layout.cols}, Data: means}
	return levels, parallel.For(ctx, levels.Len(), func(i int) error {
		g.toLevels(levels.Row(i), white)
		return nil
	})
}

// checkCut cuts grey patterns at a threshold. They then show their superpixel, which it returns, and the order of their pixels, as binary ones do.
func (g Grid) checkCut(ctx context.Context, src Source, paths []string, means []float32, layout binLayout, threshold float64) (image.Point, error) {
	if layout.isOneToOne() { // the means are the files' own values, so those need no second reading
		cut := binned{binLayout: layout, data: make([]uint8, min(len(means), tellingPixels))}
		for i := range cut.data {
			if float64(means[i]) > threshold {
				cut.data[i] = 1
			}
		}
		return layout.superpixel, g.checkFlat(src, paths[0], cut)
	}
	ctx, closeSpace := spill.Temporary(ctx)
	defer closeSpace()
	g.Threshold = threshold
	cut, err := g.readChecked(ctx, src, paths)
	return cut.superpixel, err
}

// toLevels turns the files' values into levels from 0 to 1.
func (g Grid) toLevels(values []float32, white float64) {
	for i, value := range values {
		if g.Invert {
			value = float32(white) - value
		}
		switch level := float64(value) / white; {
		case level <= 0:
			values[i] = 0
		case level >= 1:
			values[i] = 1
		default:
			values[i] = float32(level)
		}
	}
}

// highest is the greatest of some values, of which none is negative or NaN. It is several times faster than slices.Max.
func highest(values []float32) float64 {
	var top float32
	for _, value := range values {
		if value > top {
			top = value
		}
	}
	return float64(top)
}

// hasGreyMirrors reports whether the first files hold more than black and white.
func (g Grid) hasGreyMirrors(ctx context.Context, src Source, paths []string) bool {
	g.sawGrey = new(atomic.Bool)
	src.Warn, src.Progress = nil, nil
	ctx, closeSpace := spill.Temporary(ctx)
	defer closeSpace()
	_, err := g.read(ctx, src, paths, min(sample, len(paths)))
	return err != nil && g.sawGrey.Load()
}

// readMeans gives the mean value of each superpixel's mirrors, as the files hold them.
func (g Grid) readMeans(ctx context.Context, src Source, paths []string) ([]float32, binLayout, error) {
	src.Warn = nil // the reading of their layout gives the warnings
	return binFiles(ctx, g, src, paths, len(paths), func(dst []float32, s stack, l binLayout) error {
		if l.mirrors() == 1 {
			return gather(ctx, s.part, dst, l.placesOf(s), areLevels)
		}
		temporary, closeSpace := spill.Temporary(ctx)
		defer closeSpace()
		sums, err := spill.Make[float64](temporary, len(dst))
		if err != nil {
			return err
		}
		if err := gather(ctx, s.part, sums, l.placesOf(s), areLevels); err != nil {
			return err
		}
		for i, sum := range sums {
			dst[i] = float32(sum / float64(l.mirrors()))
		}
		return nil
	})
}

func areLevels(values []float64) (int, string) {
	if i := slices.IndexFunc(values, func(v float64) bool { return !(v >= 0 && v <= math.MaxFloat32) }); i >= 0 {
		return i, "is no level of a pump, which is 0 or more; for signed patterns, set `threshold` to the level above which a mirror is on"
	}
	return 0, ""
}

// whiteOf gives the value that stands for the full pump. Unless it is stated, it is 1, or the top of 8 or 16 bits where the values reach halfway there.
func (g Grid) whiteOf(values []float32, top float64) (float64, error) {
	const rounding = 1 + 1e-6
	switch {
	case g.White > 0 && top > g.White*rounding:
		return 0, fmt.Errorf("the patterns reach %g, which is above `white`, %g", top, g.White)
	case g.White > 0, top <= rounding:
		return cmp.Or(g.White, 1), nil
	}
	for _, white := range []float64{math.MaxUint8, math.MaxUint16} {
		if white/2 < top && top <= white && !isNearlyBinary(values, white) {
			return white, nil
		}
	}
	return 0, fmt.Errorf("the patterns hold values up to %g, and not only black and white; if they are grey, set `white` to the value of the full pump, and if not, set `threshold` to the level above which a mirror is on", top)
}

// isNearlyBinary reports whether hardly a value is far from black and white, as in a JPEG of a binary pattern.
func isNearlyBinary(values []float32, white float64) bool {
	between := 0
	for _, value := range values {
		if level := float64(value) / white; level > 0.1 && level < 0.9 {
			between++
		}
		if 50*between >= len(values) {
			return false
		}
	}
	return true
}
