package gain

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// A grid is a lattice of nodes over the pixels, between which profiles are bilinear.
//
// Each node spreads its gain over the pixels near it, in shares that sum to 1. A profile is then w = B·c for
// the nodes' gains c, and w·p = c·(Bᵀp). So the laser on a grid is a smaller one, whose pixels are the nodes
// and whose patterns are the local means Bᵀp, and the fit need know nothing of grids.
type grid struct {
	pixels, nodes Setup
	spacing       float64 // pixels; 1 if every pixel is a node
	down, across  ruler
}

// leastSpacing is that below which a grid would save too little to be worth its interpolation.
const leastSpacing = 1.4

// newGrid has about the given spacing, or else a node at every pixel.
func newGrid(pixels Setup, spacing float64) grid {
	if spacing < leastSpacing {
		return grid{pixels: pixels, nodes: pixels, spacing: 1}
	}
	g := grid{pixels: pixels, nodes: pixels, spacing: spacing, down: newRuler(pixels.Rows, spacing), across: newRuler(pixels.Cols, spacing)}
	g.nodes.Rows, g.nodes.Cols = g.down.nodes, g.across.nodes
	return g
}

// A ruler is one direction of a grid. Its first and last nodes lie on the first and last pixels.
type ruler struct {
	nodes int
	taps  []tap
}

// A tap is the share of a node's gain that lies at a pixel.
type tap struct {
	pixel, node int
	share       float64
}

func newRuler(pixels int, spacing float64) ruler {
	gaps := int(math.Ceil(float64(pixels-1) / spacing))
	r, widths := ruler{nodes: gaps + 1}, make([]float64, gaps+1)
	for pixel := range pixels {
		at := share(float64(pixel*gaps), float64(pixels-1))
		for node := int(at); node <= int(math.Ceil(at)); node++ {
			nearness := 1 - math.Abs(at-float64(node))
			r.taps = append(r.taps, tap{pixel, node, nearness})
			widths[node] += nearness
		}
	}
	for k, t := range r.taps {
		r.taps[k].share /= widths[t.node]
	}
	return r
}

// squared has the squares of the shares, and so spreads variances.
func (r ruler) squared() ruler {
	r.taps = slices.Clone(r.taps)
	for k, t := range r.taps {
		r.taps[k].share = square(t.share)
	}
	return r
}

// matrix is B in one direction, as [pixels, nodes].
func (r ruler) matrix() *mat.Dense {
	b := mat.NewDense(r.taps[len(r.taps)-1].pixel+1, r.nodes, nil)
	for _, t := range r.taps {
		b.Set(t.pixel, t.node, t.share)
	}
	return b
}

// shots returns some shots as the nodes see them.
func (g grid) shots(ctx context.Context, shots []Shot) ([]Shot, error) {
	if g.spacing == 1 {
		return shots, nil
	}
	shots = slices.Clone(shots)
	err := parallel.For(ctx, len(shots), func(i int) error {
		shots[i].Pattern = g.pump(shots[i].Pattern)
		return nil
	})
	return shots, err
}

// pump gives the mean level about each node.
func (g grid) pump(pump pattern.Pump) pattern.Pump {
	if g.spacing == 1 {
		return pump
	}
	levels, cols := pump.Levels(), g.pixels.Cols
	bands := matrix[float32](g.nodes.Rows, cols)
	for _, t := range g.down.taps {
		from := blas32.Vector{N: cols, Inc: 1, Data: levels[t.pixel*cols:]}
		blas32.Axpy(float32(t.share), from, blas32.Vector{N: cols, Inc: 1, Data: bands[t.node]})
	}
	means := make(pattern.Grey, g.nodes.Rows*g.nodes.Cols)
	for row, band := range bands {
		own := means[row*g.nodes.Cols:]
		for _, t := range g.across.taps {
			own[t.node] += float32(t.share) * band[t.pixel]
		}
	}
	for j, mean := range means {
		means[j] = min(mean, 1) // against rounding
	}
	return means.Pump()
}

// spread gives B·c for some values c of the nodes.
func (g grid) spread(values []float64) []float64 {
	bands := matrix[float64](g.nodes.Rows, g.pixels.Cols)
	for row, band := range bands {
		for _, t := range g.across.taps {
			band[t.pixel] += t.share * values[row*g.nodes.Cols+t.node]
		}
	}
	image, cols := make([]float64, g.pixels.Rows*g.pixels.Cols), g.pixels.Cols
	for _, t := range g.down.taps {
		floats.AddScaled(image[t.pixel*cols:][:cols], t.share, bands[t.node])
	}
	return image
}

// onPixels carries a model from the nodes to the pixels.
func (g grid) onPixels(model *Model) *Model {
	spread := *model
	spread.Rows, spread.Cols, spread.Spacing = g.pixels.Rows, g.pixels.Cols, g.spacing
	if g.spacing == 1 {
		return &spread
	}
	spread.Modes = slices.Clone(model.Modes)
	for n, mode := range model.Modes {
		spread.Modes[n].Gain = g.spread(mode.Gain)
		if mode.Uncertainty != nil {
			spread.Modes[n].Uncertainty = g.uncertainty(mode)
		}
	}
	return &spread
}

// uncertainty gives that of a mode at each pixel. It takes the nodes' errors as independent, and adds
// the detail that lies between the nodes, which it takes to be a share of the detail that they show.
func (g grid) uncertainty(mode Mode) []float64 {
	const hidden = 0.125 // a smooth profile departs from its interpolation by about this share
	variances, detail := make([]float64, len(mode.Gain)), smooth(mode.Gain, g.nodes.Rows, g.nodes.Cols)
	for j, gain := range mode.Gain {
		variances[j] = square(mode.Uncertainty[j])
		detail[j] = square(gain - detail[j])
	}
	detail = smooth(detail, g.nodes.Rows, g.nodes.Cols)
	for j, variance := range detail {
		detail[j] = hidden * math.Sqrt(variance)
	}
	squared := g
	squared.down, squared.across = g.down.squared(), g.across.squared()
	uncertainty := g.spread(detail)
	for j, variance := range squared.spread(variances) {
		uncertainty[j] = math.Sqrt(variance + square(uncertainty[j]))
	}
	return uncertainty
}

// resume lets a learner go on from a model for some passes, on that model's own grid.
func (m *Model) resume(ctx context.Context, shots []Shot, passes int) (*learner, grid, error) {
	g := newGrid(m.Setup, m.Spacing)
	start, err := g.onNodes(m)
	if err != nil {
		return nil, g, err
	}
	shots, err = g.shots(ctx, shots)
	if err != nil {
		return nil, g, err
	}
	l, err := newTable(g.nodes, shots).learn(ctx, start, passes)
	return l, g, err
}

// onNodes is the inverse of onPixels, by least squares. It leaves the uncertainties out.
func (g grid) onNodes(model *Model) (*Model, error) {
	if g.spacing == 1 {
		return model, nil
	}
	var inverses [2]mat.Dense // of B down and across
	for k, b := range []*mat.Dense{g.down.matrix(), g.across.matrix()} {
		var normal mat.Dense
		normal.Mul(b.T(), b)
		if err := inverses[k].Solve(&normal, b.T()); err != nil {
			return nil, err
		}
	}
	gathered := *model
	gathered.Rows, gathered.Cols = g.nodes.Rows, g.nodes.Cols
	gathered.Modes = slices.Clone(model.Modes)
	for n, mode := range model.Modes {
		var nodes mat.Dense
		nodes.Product(&inverses[0], mat.NewDense(model.Rows, model.Cols, mode.Gain), inverses[1].T())
		gain := nodes.RawMatrix().Data
		rounding := 1e-9 * floats.Max(gain)
		for j := range gain {
			if gain[j] < rounding {
				gain[j] = 0
			}
		}
		gathered.Modes[n].Gain, gathered.Modes[n].Uncertainty = gain, nil
	}
	return &gathered, nil
}
