package chip

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/emission"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// Point is a value for every unknown.
type Point struct {
	Shared   []float64 // what all shots share
	Flickers []float64 // for each shot in turn, the logarithm of the error in each lit cavity's gain
}

// shot is one pump.
type shot struct {
	lit   []int     // the cavities that it pumps
	gains []float64 // G·p of each
	first int       // the place of its first flicker
}

func (s shot) flickers(p Point) []float64 { return p.Flickers[s.first:][:len(s.lit)] }

// pump is G·p·exp(u) of every cavity.
func (s shot) pump(cavities int, p Point) []float64 {
	pump := make([]float64, cavities)
	for k, u := range s.flickers(p) {
		pump[s.lit[k]] = s.gains[k] * math.Exp(u)
	}
	return pump
}

// model turns unknowns into spectra, and into the normal equations of their misfit.
type model struct {
	layout
	design  lattice.Lattice
	shots   []shot
	mostLit int
	bins    bins

	backend        compute.Backend
	counts, normal *graph.Exec
	workspaces     sync.Pool
}

// workspace serves one batch at a time.
type workspace struct {
	light  emission.Spontaneous
	slopes []float64
}

func (m *model) compile(backendName string) (err error) {
	m.workspaces.New = func() any { return new(workspace) }
	m.backend, err = backend.OpenSerial(backendName)
	if err != nil {
		return err
	}
	m.counts = graph.MustNewExec(m.backend, countsGraph)
	m.normal = graph.MustNewExec(m.backend, normalGraph)
	return nil
}

func (m *model) close() {
	m.counts.Finalize()
	m.normal.Finalize()
	m.backend.Finalize()
}

// solve finds one shot's lines. Where the point has it lase, it first lowers that shot's flickers in place.
func (m *model) solve(ctx context.Context, light *emission.Spontaneous, array lattice.Lattice, s shot, p Point) (emission.Lines, error) {
	const retreat = 0.95 // of the threshold
	pump := s.pump(m.cavities, p)
	lines, err := light.Solve(ctx, array, pump)
	if !errors.Is(err, emission.ErrLasing) {
		return lines, err
	}
	threshold, err := light.Threshold(ctx, array, pump)
	if err != nil {
		return lines, err
	}
	floats.AddConst(math.Log(retreat*threshold), s.flickers(p))
	return light.Solve(ctx, array, s.pump(m.cavities, p))
}

// batch is a run of shots, with a graph's outputs for it.
type batch struct {
	first, end int
	outputs    [][]float64
}

// eachBatch runs a graph over the first shots, in batches whose slopes fit a processor's cache. It spreads
// them over the cores, and hands them to use in order.
func (m *model) eachBatch(ctx context.Context, exec *graph.Exec, p Point, shots int, misfit float64, use func(batch)) error {
	const together = 16 // batches, whose outputs are held at once
	size := min(max(1<<19/(lineParts*m.cavities*m.rates()), 1), 8)
	var batches []batch
	for first := 0; first < shots; first += size {
		batches = append(batches, batch{first: first, end: min(first+size, shots)})
	}
	array := m.latticeAt(m.design, p.Shared)
	for group := range slices.Chunk(batches, together) {
		err := parallel.For(ctx, len(group), func(i int) error {
			space := m.workspaces.Get().(*workspace)
			defer m.workspaces.Put(space)
			in, err := m.operands(ctx, space, array, p, group[i], exec == m.normal)
			if err != nil {
				return err
			}
			floats.Scale(1/misfit, in[inPrecisions].Values)
			group[i].outputs, err = backend.Call(m.backend, exec, in)
			return err
		})
		if err != nil {
			return err
		}
		for i := range group {
			use(group[i])
			group[i].outputs = nil
		}
	}
	return nil
}

type operand = backend.Operand[float64]

func newOperand(values []float64, dimensions ...int) operand {
	return operand{Values: values, Dimensions: dimensions}
}

// operands solves a batch of shots, for the first graph, or with slopes for the second.
func (m *model) operands(ctx context.Context, space *workspace, array lattice.Lattice, p Point, b batch, withSlopes bool) ([]operand, error) {
	shots, n, rates, bins := m.shots[b.first:b.end], m.cavities, m.rates(), len(m.bins.frequencies)
	lines, gains := make([]float64, len(shots)*lineParts*n), make([]float64, len(shots))
	lit := make([]float64, len(shots)*m.mostLit*m.size())
	space.slopes = slices.Grow(space.slopes[:0], len(lines)*rates)[:len(lines)*rates]
	for i, s := range shots {
		found, err := m.solve(ctx, &space.light, array, s, p)
		if err != nil {
			return nil, fmt.Errorf("shot %d: %w", b.first+i+1, err)
		}
		for a := range n {
			putLine(lines[i*lineParts*n+a:], n, found.Modes[a], found.Weights[a])
		}
		gains[i] = floats.Sum(s.gains)
		for k, j := range s.lit {
			lit[(i*m.mostLit+k)*m.size()+m.efficiencyAt(j)] = 1
		}
		if withSlopes {
			space.light.Slopes(func(a, r int, mode, weight complex128) {
				putLine(space.slopes[(i*lineParts*n+a)*rates+r:], n*rates, mode, weight)
			})
		}
	}
	in := make([]operand, inputCount)
	in[inLines] = newOperand(lines, len(shots), lineParts, n)
	in[inDetector] = newOperand(m.detector(p.Shared), detectorSize)
	in[inFrequencies] = newOperand(m.bins.frequencies, bins)
	in[inSpreads] = newOperand(m.bins.spreads, bins)
	in[inBroadening] = newOperand([]float64{m.bins.broadening})
	in[inGains] = newOperand(gains, len(shots))
	in[inCounts] = newOperand(slices.Concat(m.bins.counts[b.first:b.end]...), len(shots), bins)
	in[inPrecisions] = newOperand(slices.Concat(m.bins.precisions[b.first:b.end]...), len(shots), bins)
	in[inSlopes] = newOperand(space.slopes, len(shots), lineParts*n, rates)
	in[inLit] = newOperand(lit, len(shots), m.mostLit, m.size())
	if !withSlopes {
		in = in[:inSlopes]
	}
	return in, nil
}

// putLine writes the four parts of a line, or of its slope, a stride apart.
func putLine(dst []float64, stride int, mode, weight complex128) {
	dst[0] = real(mode)
	dst[stride] = imag(mode)
	dst[2*stride] = real(weight)
	dst[3*stride] = imag(weight)
}

// expected returns the counts [shot][bin] of the first shots.
func (m *model) expected(ctx context.Context, p Point, shots int) ([][]float64, error) {
	var counts [][]float64
	err := m.eachBatch(ctx, m.counts, p, shots, 1, func(b batch) {
		counts = slices.AppendSeq(counts, slices.Chunk(b.outputs[0], len(m.bins.frequencies)))
	})
	return counts, err
}

// linearise returns the normal equations of the first shots' residuals, whose noise is misfit times that of the detector.
func (m *model) linearise(ctx context.Context, p Point, shots int, misfit float64) (*equations, error) {
	size := m.size()
	e := &equations{point: p, curvature: mat.NewSymDense(size, nil), gradient: mat.NewVecDense(size, nil)}
	err := m.eachBatch(ctx, m.normal, p, shots, misfit, func(b batch) {
		curvature, gradient, crosses, flickerGradients := b.outputs[0], b.outputs[1], b.outputs[2], b.outputs[3]
		floats.Add(e.curvature.RawSymmetric().Data, curvature)
		floats.Add(e.gradient.RawVector().Data, gradient)
		for i, s := range m.shots[b.first:b.end] {
			e.blocks = append(e.blocks, m.blockOf(s, crosses[i*m.mostLit*size:], flickerGradients[i*m.mostLit:]))
		}
	})
	return e, err
}

// blockOf takes a shot's rows of LᵀJ and Lᵀr. LᵀL is among the former, since a flicker acts as its cavity's efficiency does.
func (m *model) blockOf(s shot, cross, gradient []float64) flickerBlock {
	lit := len(s.lit)
	block := flickerBlock{
		shot: s, curvature: mat.NewSymDense(lit, nil),
		cross: mat.NewDense(lit, m.size(), cross[:lit*m.size()]), gradient: mat.NewVecDense(lit, gradient[:lit]),
	}
	for a := range lit {
		for b, j := range s.lit {
			block.curvature.SetSym(a, b, block.cross.At(a, m.efficiencyAt(j)))
		}
	}
	return block
}
