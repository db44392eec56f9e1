package pattern

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
)

// Perlin describes a family of clustered random patterns: gradient noise
// (Perlin, 1985), pumped where it is positive. Half of the pixels are pumped on average.
type Perlin struct {
	Rows, Cols int
	Scales     []float64 // pixels a noise cell, at least 1; successive patterns take them in turn
	Seed       int
}

// Grey returns the family's first count patterns in so many even levels, one after another. A pixel's
// level is ½ plus twice the noise, held between 0 and 1, so that those above ½ are the binary pattern.
func (p Perlin) Grey(ctx context.Context, count, levels int) ([]float32, error) {
	steps := float64(levels - 1)
	return drawAll(ctx, p, count, func(noise float64) float32 {
		return float32(math.Round(min(max(0.5+2*noise, 0), 1)*steps) / steps)
	})
}

// Patterns returns the family's first count patterns as they are stored: a byte a pixel, one after another.
// Pattern i does not depend on count.
func (p Perlin) Patterns(ctx context.Context, count int) ([]uint8, error) {
	return drawAll(ctx, p, count, func(noise float64) uint8 { return uint8(1 - math.Float64bits(noise)>>63) }) // 1 less the sign bit
}

// drawAll gives the level of the noise at each pixel of each pattern.
func drawAll[T uint8 | float32](ctx context.Context, p Perlin, count int, level func(noise float64) T) ([]T, error) {
	if err := p.check(count); err != nil {
		return nil, err
	}
	pixels := p.Rows * p.Cols
	patterns, err := spill.Make[T](ctx, count*pixels)
	if err != nil {
		return nil, err
	}
	err = parallel.With(ctx, count, func() *canvas { return newCanvas(p.Rows, p.Cols) }, func(c *canvas, i int) error {
		random := rand.New(rand.NewPCG(uint64(p.Seed), uint64(i)))
		c.draw(p.Scales[i%len(p.Scales)], random)
		for pixel, noise := range c.noise {
			patterns[i*pixels+pixel] = level(noise)
		}
		return nil
	})
	return patterns, err
}

// Pumps returns the same patterns as [Perlin.Patterns], a pump each.
func (p Perlin) Pumps(ctx context.Context, count int) ([]Pump, error) {
	pixels, err := p.Patterns(ctx, count)
	if err != nil {
		return nil, err
	}
	return Pumps(slices.Collect(slices.Chunk(pixels, p.Rows*p.Cols))), nil
}

func (p Perlin) check(count int) error {
	if count < 0 || p.Rows < 1 || p.Cols < 1 {
		return fmt.Errorf("cannot make %d patterns of %d×%d pixels", count, p.Rows, p.Cols)
	}
	if len(p.Scales) == 0 {
		return errors.New("no scale is given: name at least one, in pixels a cell")
	}
	for _, scale := range p.Scales {
		if !(scale >= 1) {
			return fmt.Errorf("scale %g is less than one pixel a cell", scale)
		}
	}
	return nil
}

// position is where a pixel lies along one axis of the noise lattice.
type position struct {
	cell   int
	within float64 // from 0 to 1
	blend  float64 // 6t⁵ − 15t⁴ + 10t³ of within
}

type gradient struct{ x, y float64 }

// canvas is the scratch space for one pattern.
type canvas struct {
	rows, cols []position
	gradients  []gradient
	noise      []float64 // at each pixel
}

func newCanvas(rows, cols int) *canvas {
	return &canvas{make([]position, rows), make([]position, cols), make([]gradient, (rows+2)*(cols+2)), make([]float64, rows*cols)}
}

func (c *canvas) draw(scale float64, random *rand.Rand) {
	// The noise is zero on the lattice, so a lattice that stood still would mark some pixels out.
	height := locate(c.rows, scale, random.Float64())
	width := locate(c.cols, scale, random.Float64())
	for i := range height * width {
		y, x := math.Sincos(2 * math.Pi * random.Float64())
		c.gradients[i] = gradient{x, y}
	}
	for r, y := range c.rows {
		above, below := c.gradients[y.cell*width:], c.gradients[(y.cell+1)*width:]
		line := c.noise[r*len(c.cols):]
		for i, x := range c.cols {
			top := along(above, x, y.within)
			bottom := along(below, x, y.within-1)
			line[i] = top + y.blend*(bottom-top)
		}
	}
}

// along blends the slopes of the two lattice points on either side of x, in a row that lies dy away.
func along(row []gradient, x position, dy float64) float64 {
	left := row[x.cell].x*x.within + row[x.cell].y*dy
	right := row[x.cell+1].x*(x.within-1) + row[x.cell+1].y*dy
	return left + x.blend*(right-left)
}

// locate lays an axis's pixels on the lattice, and returns how many lattice points they span.
func locate(pixels []position, scale, offset float64) int {
	for i := range pixels {
		cell, t := math.Modf(offset + float64(i)/scale)
		pixels[i] = position{int(cell), t, t * t * t * (t*(6*t-15) + 10)}
	}
	return pixels[len(pixels)-1].cell + 2
}
