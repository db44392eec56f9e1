package chip

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gomlx/compute"
	"github.com/gomlx/compute/dtypes"
	"github.com/gomlx/compute/shapes"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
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
	lights         sync.Pool
	slopes         []float64 // of a batch
}

func (m *model) compile(backendName string) (err error) {
	m.lights.New = func() any { return new(emission.Spontaneous) }
	m.backend, err = backend.Open(backendName)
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

// batches cuts the first shots into runs whose slopes fit a processor's cache, and yields each run's ends.
func (m *model) batches(shots int) func(yield func(first, end int) bool) {
	size := min(max(1<<19/(lineParts*m.cavities*m.rates()), 2), 16)
	return func(yield func(int, int) bool) {
		for first := 0; first < shots && yield(first, min(first+size, shots)); first += size {
		}
	}
}

// operand is an input of a graph.
type operand struct {
	values     []float64
	dimensions []int
}

func newOperand(values []float64, dimensions ...int) operand { return operand{values, dimensions} }

// operands solves a batch of shots on every core, for the first graph, or with slopes for the second.
func (m *model) operands(ctx context.Context, array lattice.Lattice, p Point, first, end int, withSlopes bool) ([]operand, error) {
	shots, n, bins := m.shots[first:end], m.cavities, len(m.bins.frequencies)
	lines, gains := make([]float64, len(shots)*lineParts*n), make([]float64, len(shots))
	lit := make([]float64, len(shots)*m.mostLit*m.size())
	m.slopes = slices.Grow(m.slopes[:0], len(lines)*m.rates())[:len(lines)*m.rates()]
	err := parallel.For(ctx, len(shots), func(i int) error {
		light := m.lights.Get().(*emission.Spontaneous)
		defer m.lights.Put(light)
		found, err := m.solve(ctx, light, array, shots[i], p)
		if err != nil {
			return fmt.Errorf("shot %d: %w", first+i+1, err)
		}
		for a := range n {
			putLine(lines[i*lineParts*n+a:], n, found.Modes[a], found.Weights[a])
		}
		gains[i] = floats.Sum(shots[i].gains)
		if withSlopes {
			rates := m.rates()
			light.Slopes(func(a, r int, mode, weight complex128) {
				putLine(m.slopes[(i*lineParts*n+a)*rates+r:], n*rates, mode, weight)
			})
			for k, j := range shots[i].lit {
				lit[(i*m.mostLit+k)*m.size()+m.efficiencyAt(j)] = 1
			}
		}
		return nil
	})
	in := make([]operand, inputCount)
	in[inLines] = newOperand(lines, len(shots), lineParts, n)
	in[inDetector] = newOperand(m.detector(p.Shared), detectorSize)
	in[inFrequencies] = newOperand(m.bins.frequencies, bins)
	in[inSpreads] = newOperand(m.bins.spreads, bins)
	in[inGains] = newOperand(gains, len(shots))
	in[inCounts] = newOperand(slices.Concat(m.bins.counts[first:end]...), len(shots), bins)
	in[inPrecisions] = newOperand(slices.Concat(m.bins.precisions[first:end]...), len(shots), bins)
	in[inSlopes] = newOperand(m.slopes, len(shots), lineParts*n, m.rates())
	in[inLit] = newOperand(lit, len(shots), m.mostLit, m.size())
	if !withSlopes {
		in = in[:inSlopes]
	}
	return in, err
}

// putLine writes the four parts of a line, or of its slope, a stride apart.
func putLine(dst []float64, stride int, mode, weight complex128) {
	dst[0] = real(mode)
	dst[stride] = imag(mode)
	dst[2*stride] = real(weight)
	dst[3*stride] = imag(weight)
}

// run executes a graph. It hands all buffers back to the backend for the next call.
func (m *model) run(exec *graph.Exec, operands []operand) ([][]float64, error) {
	args := make([]any, len(operands))
	for i, o := range operands {
		buffer, err := m.backend.BufferFromFlatData(0, o.values, shapes.Make(dtypes.Float64, o.dimensions...))
		if err != nil {
			return nil, err
		}
		tensor, err := tensors.FromBuffer(buffer)
		if err != nil {
			return nil, err
		}
		defer tensor.MustFinalizeAll()
		args[i] = tensor
	}
	outputs, err := exec.Call(args...)
	if err != nil {
		return nil, fmt.Errorf("the spectra in GoMLX: %w", err)
	}
	results := make([][]float64, len(outputs))
	for i, output := range outputs {
		results[i] = tensors.MustCopyFlatData[float64](output)
		output.MustFinalizeAll()
	}
	return results, nil
}

// expected returns the counts [shot][bin] of the first shots.
func (m *model) expected(ctx context.Context, p Point, shots int) ([][]float64, error) {
	array := m.latticeAt(m.design, p.Shared)
	var counts [][]float64
	for first, end := range m.batches(shots) {
		in, err := m.operands(ctx, array, p, first, end, false)
		if err != nil {
			return nil, err
		}
		out, err := m.run(m.counts, in)
		if err != nil {
			return nil, err
		}
		counts = slices.AppendSeq(counts, slices.Chunk(out[0], len(m.bins.frequencies)))
	}
	return counts, nil
}

// linearise returns the normal equations of the first shots' residuals, whose noise is misfit times that of the detector.
func (m *model) linearise(ctx context.Context, p Point, shots int, misfit float64) (*equations, error) {
	array, size := m.latticeAt(m.design, p.Shared), m.size()
	e := &equations{point: p, curvature: mat.NewSymDense(size, nil), gradient: mat.NewVecDense(size, nil)}
	for first, end := range m.batches(shots) {
		in, err := m.operands(ctx, array, p, first, end, true)
		if err != nil {
			return nil, err
		}
		floats.Scale(1/misfit, in[inPrecisions].values)
		out, err := m.run(m.normal, in)
		if err != nil {
			return nil, err
		}
		floats.Add(e.curvature.RawSymmetric().Data, out[0])
		floats.Add(e.gradient.RawVector().Data, out[1])
		for i, s := range m.shots[first:end] {
			lit := len(s.lit)
			block := flickerBlock{
				shot: s, curvature: mat.NewSymDense(lit, nil),
				cross:    mat.NewDense(lit, size, out[2][i*m.mostLit*size:][:lit*size]),
				gradient: mat.NewVecDense(lit, out[3][i*m.mostLit:][:lit]),
			}
			for a := range lit {
				for b, j := range s.lit {
					block.curvature.SetSym(a, b, block.cross.At(a, m.efficiencyAt(j)))
				}
			}
			e.blocks = append(e.blocks, block)
		}
	}
	return e, nil
}
