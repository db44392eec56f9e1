package zeromode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/lattice"
)

// BandRecipe says how to train a [BandClassifier]. The epochs use first-order theory in the lattice's
// cold modes, which costs one matrix product a batch. Training then ends on the exact eigenvalues.
type BandRecipe struct {
	Schedule
	ExactImages int     // how many images that last stage solves
	Sharpness   float64 // β·γ
	PumpNoise   float64 // as in [Noise]
	Margin      float64 // of the [Bands]
}

// UsualExactImages is as many as the solver takes about a minute for, up to 40 passes over the training images.
func UsualExactImages(images, cavities int) int {
	const aMinute, growth = 120_000, 2.25 // the thresholds of 64 cavities; the power of the cavities with which the time grows
	return min(int(math.Ceil(aMinute*math.Pow(64/float64(cavities), growth))), 40*images)
}

// BandState is all that a [BandTrainer] has learnt. One that is given a saved state goes on to the same bits.
type BandState struct {
	Transform Weights   // for prepared images
	Cost      []float64 // the mean over each round, which is an epoch's worth of batches or the rest of a stage
	RoundCost float64   // the sum over the batches so far in this round
	RoundSize int       // their number
}

// BandTrainer optimises the transform of a [BandClassifier], a batch at a time.
type BandTrainer struct {
	State BandState

	lattice lattice.Lattice
	bands   Bands
	recipe  BandRecipe
	batches *batches
	flicker []float32 // [image, cavity]

	cold, tangents           gainModel
	firstOrder, exact, pumps *program[float32]
	solvers                  sync.Pool
}

// NewBandTrainer chooses a number of bands, one for each class, and prepares to train. Close the trainer after use.
func NewBandTrainer(backendName string, l lattice.Lattice, training Classed, bands int, recipe BandRecipe) (*BandTrainer, error) {
	dealer, err := newBatches(training, recipe.Schedule)
	if err != nil {
		return nil, err
	}
	cold, err := l.ColdModes()
	switch {
	case err != nil:
		return nil, err
	case l.Mirrored():
		return nil, errors.New("without detuning, each mode lases together with its mirror image in another band: detune the lattice")
	case slices.Max(training.Classes) >= bands:
		return nil, fmt.Errorf("class %d has no band among %d", slices.Max(training.Classes), bands)
	case !(recipe.Sharpness > 0):
		return nil, errors.New("the sharpness must be positive")
	}
	n := l.Cavities()
	t := &BandTrainer{
		State:   BandState{Transform: randomWeights(n*dealer.pixels(), firstSpread, recipe.Seed, 0)},
		lattice: l, recipe: recipe, batches: dealer, flicker: make([]float32, dealer.Batch*n),
		solvers: sync.Pool{New: func() any { return new(lattice.Solver) }},
	}
	t.bands, err = ChooseBands(cold.Frequencies, bands, recipe.Margin)
	if err != nil {
		return nil, err
	}
	t.cold = coldModel(l, cold, t.bands)
	slots := dealer.Batch * tangentModes
	t.tangents = gainModel{own: make([]float32, slots), slopes: make([]float32, slots*n), losses: make([]float32, slots)}

	cost := bandCost{recipe.Sharpness}
	var errs [3]error
	t.firstOrder, errs[0] = newProgram[float32](backendName, cost.firstOrder)
	t.exact, errs[1] = newProgram[float32](backendName, cost.exact)
	t.pumps, errs[2] = newProgram[float32](backendName, func(inputs []*graph.Node) []*graph.Node {
		return []*graph.Node{graph.Mul(graph.Abs(backend.Product(inputs[1], inputs[0], 1)), inputs[2])}
	})
	if err := errors.Join(errs[:]...); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// Close frees the compiled graphs.
func (t *BandTrainer) Close() {
	for _, p := range []*program[float32]{t.firstOrder, t.exact, t.pumps} {
		if p != nil {
			p.close()
		}
	}
}

// steps counts the batches that are done, and those of both stages.
func (t *BandTrainer) steps() (done, total int) {
	return t.State.Transform.Adam.Steps, t.batches.steps() + t.batches.stepsFor(t.recipe.ExactImages)
}

// Progress measures the work that is done, and all of it, in batches of the first stage.
func (t *BandTrainer) Progress() (done, total int) {
	const exactBatch = 100 // takes roughly as long as this many
	work := func(steps int) int { return steps + (exactBatch-1)*max(steps-t.batches.steps(), 0) }
	done, total = t.steps()
	return work(done), work(total)
}

// Costs lists the cost of each finished round.
func (t *BandTrainer) Costs() []float64 { return t.State.Cost }

// Done reports whether both stages are over.
func (t *BandTrainer) Done() bool {
	done, total := t.steps()
	return done >= total
}

// Classifier returns the result so far.
func (t *BandTrainer) Classifier() BandClassifier {
	entries := t.batches.background.damp(widened(t.State.Transform.Values))
	return BandClassifier{t.lattice, t.bands, mat.NewDense(t.lattice.Cavities(), t.batches.pixels(), entries)}
}

// stage is the steps from start up to, but not including, end.
type stage struct {
	start, end int
	rate       float64                                    // Adam's, at the start
	gradient   func(context.Context) ([][]float32, error) // gives the cost, and its gradient by the transform
}

func (t *BandTrainer) stageAt(step int) stage {
	firstOrder := t.batches.steps()
	if step < firstOrder {
		return stage{end: firstOrder, rate: t.recipe.Rate, gradient: t.firstOrderGradient}
	}
	// The shorter the exact stage is, the less of the first one it may undo.
	exact := t.batches.stepsFor(t.recipe.ExactImages)
	share := min(1.5*math.Sqrt(float64(exact)/float64(firstOrder)), 1)
	return stage{start: firstOrder, end: firstOrder + exact, rate: share * t.recipe.Rate, gradient: t.exactGradient}
}

// Step trains on the next batch. After an error, as from an interrupt, the state is as it was.
func (t *BandTrainer) Step(ctx context.Context) error {
	step, _ := t.steps()
	if err := t.deal(ctx, step); err != nil {
		return err
	}
	stage := t.stageAt(step)
	outputs, err := stage.gradient(ctx)
	if err != nil {
		return err
	}
	s := &t.State
	s.Transform.descend(outputs[1], stage.rate*cosine(step-stage.start, stage.end-stage.start), t.recipe.Decay)
	s.RoundCost += float64(outputs[0][0])
	s.RoundSize++
	if step+1 == stage.end || s.RoundSize == t.batches.stepsFor(len(t.batches.Images)) {
		s.Cost = append(s.Cost, s.RoundCost/float64(s.RoundSize))
		s.RoundCost, s.RoundSize = 0, 0
	}
	return nil
}

// deal draws a step's images and its pump noise.
func (t *BandTrainer) deal(ctx context.Context, step int) error {
	rng := stream(t.recipe.Seed, noiseStream, step)
	for i := range t.flicker {
		t.flicker[i] = float32(max(0, 1+t.recipe.PumpNoise*rng.NormFloat64()))
	}
	return t.batches.deal(ctx, step)
}

// pumpInputs are those with which every graph begins.
func (t *BandTrainer) pumpInputs() []array[float32] {
	n := t.lattice.Cavities()
	return []array[float32]{newArray(&t.State.Transform.Values, n, t.batches.pixels()), t.batches.input(), newArray(&t.flicker, t.batches.Batch, n)}
}

func (t *BandTrainer) firstOrderGradient(context.Context) ([][]float32, error) {
	b, n := t.batches.Batch, t.lattice.Cavities()
	own := make([]float32, 0, b*n)
	for _, class := range t.batches.wanted {
		own = append(own, t.cold.own[class*n:][:n]...)
	}
	return t.firstOrder.run(append(t.pumpInputs(), newArray(&own, b, n), newArray(&t.cold.slopes, n, n), newArray(&t.cold.losses, 1, n))...)
}

func (t *BandTrainer) exactGradient(ctx context.Context) ([][]float32, error) {
	b, n, m := t.batches.Batch, t.lattice.Cavities(), &t.tangents
	pumps, err := t.pumps.run(t.pumpInputs()...)
	if err != nil {
		return nil, err
	}
	err = parallel.For(ctx, b, func(i int) error {
		pump := widened(pumps[0][i*n:][:n])
		solver := t.solvers.Get().(*lattice.Solver)
		defer t.solvers.Put(solver)
		spectrum, err := solver.Threshold(ctx, t.lattice, pump)
		if err == nil {
			m.setTangent(i, spectrum, pump, t.lattice.Gamma(), func(f float64) bool { return t.bands.Resolves(f, t.batches.wanted[i]) })
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return t.exact.run(append(t.pumpInputs(),
		newArray(&m.own, b, tangentModes), newArray(&m.slopes, b, tangentModes, n), newArray(&m.losses, b, tangentModes))...)
}
