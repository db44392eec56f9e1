package zeromode

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// Cost shapes the loss, which is the mean over the images of
//
//	log(1 + exp(−η·y·gap)),  y = ±1.
//
// The gap has its exact value, and the slope that it would have with each maximum
// replaced by the softmax (1/β)·log Σ exp(β·Im ε). Both fields are in units of 1/γ,
// so that a recipe carries over to any unit of rate.
type Cost struct {
	Sharpness float64 // β·γ
	Steepness float64 // η·γ
}

// of is the cost of one exact gap. An infinite gap counts as γ, the size of a large one.
func (c Cost) of(gap, gamma float64, label bool) float64 {
	if math.IsInf(gap, 0) {
		gap = math.Copysign(gamma, gap)
	}
	x := -c.Steepness * sign(label) * gap / gamma
	return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x)))
}

func sign(label bool) float64 {
	if label {
		return 1
	}
	return -1
}

// Loss computes a cost and its gradient, for one goroutine at a time.
type Loss struct {
	program *program[float64]
	solvers sync.Pool
	spectra linearised
}

// NewLoss prepares the loss on GoMLX's backend "go", which "" also means, or "cuda". Close it after use.
func NewLoss(backendName string, cost Cost) (*Loss, error) {
	p, err := newProgram[float64](backendName, cost.graph)
	if err != nil {
		return nil, err
	}
	return &Loss{program: p, solvers: sync.Pool{New: func() any { return new(lattice.Solver) }}}, nil
}

// Close frees the compiled graphs and the backend.
func (l *Loss) Close() { l.program.close() }

// Gradient returns the loss on the examples, and its gradient by the transform.
func (l *Loss) Gradient(ctx context.Context, c Classifier, examples Examples) (float64, *mat.Dense, error) {
	return l.gradientUnder(ctx, c, examples, Noise{}, stream(0, noiseStream, 0))
}

// gradientUnder shows each example to a new chip, with new noise.
func (l *Loss) gradientUnder(ctx context.Context, c Classifier, examples Examples, noise Noise, rng *rand.Rand) (float64, *mat.Dense, error) {
	if err := examples.check(c); err != nil {
		return 0, nil, err
	}
	cavities, pixels := c.Transform.Dims()
	transform := mat.DenseCopyOf(c.Transform).RawMatrix().Data
	count := len(examples.Images)
	// Images go in groups, to bound the memory that their Jacobians take.
	group := min(max(1<<24/(cavities*cavities), 2), 64)
	loss, gradient := 0.0, make([]float64, len(transform))
	for start := 0; start < count; start += group {
		end := min(start+group, count)
		shots, images := make([]shot, end-start), make([]float64, 0, (end-start)*pixels)
		for i := range shots {
			shots[i] = noise.shoot(c, noise.fabricate(c.Lattice, rng), examples.Images[start+i], rng)
			images = append(images, shots[i].image...)
		}
		if err := l.solve(ctx, c, shots, examples.Labels[start:end]); err != nil {
			return 0, nil, err
		}
		inputs := []array[float64]{newArray(&transform, cavities, pixels), newArray(&images, end-start, pixels)}
		outputs, err := l.program.run(append(inputs, l.spectra.parts()...)...)
		if err != nil {
			return 0, nil, fmt.Errorf("the loss in GoMLX: %w", err)
		}
		loss += outputs[0][0] / float64(count)
		floats.AddScaled(gradient, 1/float64(count), outputs[1])
	}
	return loss, mat.NewDense(cavities, pixels, gradient), nil
}

// solve fills l.spectra, on every core.
func (l *Loss) solve(ctx context.Context, c Classifier, shots []shot, labels []bool) error {
	l.spectra.reset(len(shots), c.Lattice.Cavities())
	return parallel.For(ctx, len(shots), func(i int) error {
		solver := l.solvers.Get().(*lattice.Solver)
		defer l.solvers.Put(solver)
		spectrum, err := solver.Threshold(ctx, shots[i].chip, shots[i].pump)
		if err == nil {
			l.spectra.set(i, c, shots[i], spectrum, labels[i])
		}
		return err
	})
}

// graph builds the summed cost and its gradient. GoMLX has no eigensolver, so the
// spectrum enters to first order about the host's solution, which is exact in
// value and slope. Rates are in units of γ.
func (c Cost) graph(inputs []*graph.Node) []*graph.Node {
	transform, images := inputs[0], inputs[1]
	scale, lead, gains, jacobian, sets, labels := inputs[2], inputs[3], inputs[4], inputs[5], inputs[6], inputs[7]
	rounding, flicker := inputs[8], inputs[9]
	change := func(x *graph.Node) *graph.Node { return graph.Sub(x, graph.StopGradient(x)) }

	// The slope passes through the modulator as if it did not round.
	pump := graph.Mul(flicker, graph.Add(graph.Abs(graph.Einsum("bp,cp->bc", images, transform)), rounding))
	// The leading mode stays at threshold: dα = −α·(w·dp)/(w·p).
	alpha := graph.Mul(scale, graph.OneMinus(graph.ReduceAndKeep(graph.Mul(lead, change(pump)), graph.ReduceSum, 1)))
	gains = graph.Add(gains, graph.Einsum("bmc,bc->bm", jacobian, change(graph.Mul(alpha, pump))))

	logits := graph.Add(graph.InsertAxes(graph.MulScalar(gains, c.Sharpness), 1), sets) // [image, set, mode]
	exact := graph.StopGradient(graph.ReduceAndKeep(logits, graph.ReduceMax, 2))
	excess := graph.Log(graph.ReduceAndKeep(graph.Exp(graph.Sub(logits, exact)), graph.ReduceSum, 2))
	highest := graph.Add(exact, change(excess))
	margin := graph.ReduceSum(graph.Mul(highest, labels), 1, 2) // β·y·gap

	cost := graph.ReduceAllSum(graph.Softplus(graph.MulScalar(margin, -c.Steepness/c.Sharpness)))
	return []*graph.Node{cost, autodiff.Gradient(cost, transform)[0]}
}
