package zeromode

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/adam"
)

// Recipe says how to train.
type Recipe struct {
	Cost
	Epochs int
	Batch  int     // images a step
	Rate   float64 // Adam's, at the start
	// Jitter is the noise that is added afresh to each training image, against
	// overfitting: its standard deviation over the image's root mean square, which
	// leaves out most of a bright background that all the images share.
	Jitter float64
	// Warp distorts each training image afresh, also against overfitting.
	Warp Warp
	// Noise is met in training, with a new chip for every image. Validation is without it.
	Noise Noise
	// Negatives bounds the negative examples of an epoch, as a multiple of the positive
	// ones. Each epoch draws its own. At 0 it has them all.
	Negatives int
	// Patience is the number of epochs without a lower validation cost after which
	// training stops, with the best transform. At 0 it runs on, and keeps the last.
	Patience int
	Seed     int
}

// History has an entry for each finished epoch.
type History struct {
	Cost               []float64 // the mean over the epoch's batches
	ValidationCost     []float64 // empty without validation images
	ValidationAccuracy []float64
}

// State is all that a [Trainer] has learnt. A trainer that is given a saved state
// goes on to the same bits.
type State struct {
	Transform []float64
	Adam      adam.State[float64]
	EpochCost float64   // of the batches so far in this epoch
	Best      []float64 // the transform with the lowest validation cost
	BestEpoch int       // counted from 1
	History   History
}

// Trainer optimises a classifier's transform, a batch at a time.
type Trainer struct {
	State State

	start                Classifier
	training, validation Examples
	recipe               Recipe
	loss                 *Loss
	negatives            int // the negative examples in an epoch
	epochSize            int
	background           background
	shuffled             []int // the order of the epoch shuffledFor
	shuffledFor          int
}

// NewTrainer starts from the classifier's transform, which it leaves untouched.
// Only patience needs validation examples. Close the trainer after use.
func NewTrainer(backend string, start Classifier, training, validation Examples, recipe Recipe) (*Trainer, error) {
	switch {
	case len(training.Images) == 0 || recipe.Batch < 1:
		return nil, errors.New("training needs at least one image, and one a batch")
	case recipe.Patience > 0 && len(validation.Images) == 0:
		return nil, errors.New("patience needs validation images")
	case !(recipe.Sharpness > 0 && recipe.Steepness > 0 && recipe.Rate > 0):
		return nil, errors.New("the sharpness, the steepness and the rate must be positive")
	case recipe.Warp.Strength != 0 && (recipe.Warp.Cols < 1 || len(training.Images[0])%recipe.Warp.Cols != 0):
		return nil, errors.New("a warp needs the number of columns in an image")
	}
	if err := cmp.Or(training.check(start), validation.check(start)); err != nil {
		return nil, err
	}
	loss, err := NewLoss(backend, recipe.Cost)
	if err != nil {
		return nil, err
	}
	positives := 0
	for _, yes := range training.Labels {
		if yes {
			positives++
		}
	}
	negatives := len(training.Labels) - positives
	if recipe.Negatives > 0 && positives > 0 {
		negatives = min(negatives, recipe.Negatives*positives)
	}
	return &Trainer{
		negatives: negatives, epochSize: positives + negatives,
		State: State{Transform: mat.DenseCopyOf(start.Transform).RawMatrix().Data},
		start: start, training: training, validation: validation, recipe: recipe, loss: loss, background: training.background(),
	}, nil
}

// Close frees the compiled loss.
func (t *Trainer) Close() { t.loss.Close() }

func (t *Trainer) batches() int { return (t.epochSize-1)/t.recipe.Batch + 1 }

// Progress counts the batches that are done, and those in all the epochs.
func (t *Trainer) Progress() (done, total int) {
	return t.State.Adam.Steps, t.recipe.Epochs * t.batches()
}

// Costs lists the cost of each finished epoch.
func (t *Trainer) Costs() []float64 { return t.State.History.Cost }

// Done reports whether the epochs or the patience have run out.
func (t *Trainer) Done() bool {
	epochs := len(t.State.History.Cost)
	return epochs >= t.recipe.Epochs || t.recipe.Patience > 0 && epochs-t.State.BestEpoch >= t.recipe.Patience
}

// Classifier returns the result so far.
func (t *Trainer) Classifier() Classifier {
	if t.recipe.Patience > 0 && t.State.BestEpoch > 0 {
		return t.with(slices.Clone(t.State.Best))
	}
	return t.with(slices.Clone(t.State.Transform))
}

func (t *Trainer) with(transform []float64) Classifier {
	c := t.start
	cavities, pixels := c.Transform.Dims()
	c.Transform = mat.NewDense(cavities, pixels, transform)
	return c
}

// Step trains on the next batch, or closes an epoch whose batches are done. After
// an error, as from an interrupt, the state is as it was.
func (t *Trainer) Step(ctx context.Context) error {
	s := &t.State
	epoch := len(s.History.Cost)
	index := s.Adam.Steps - epoch*t.batches()
	if index == t.batches() {
		return t.closeEpoch(ctx)
	}
	if t.shuffled == nil || t.shuffledFor != epoch {
		t.shuffled, t.shuffledFor = t.order(epoch), epoch
	}
	order := t.shuffled
	batch := order[index*t.recipe.Batch : min((index+1)*t.recipe.Batch, len(order))]
	examples := t.training.Pick(batch).varied(t.recipe.Warp, t.recipe.Jitter*t.background.remainder, stream(t.recipe.Seed, jitterStream, s.Adam.Steps))
	cost, gradient, err := t.loss.gradientUnder(ctx, t.with(s.Transform), examples, t.recipe.Noise, stream(t.recipe.Seed, noiseStream, s.Adam.Steps))
	if err != nil {
		return err
	}
	rate := t.recipe.Rate * cosine(t.Progress())
	step := make([]float64, len(s.Transform))
	s.Adam.Step(step, t.background.damp(gradient.RawMatrix().Data), rate)
	floats.Add(s.Transform, t.background.damp(step))
	s.EpochCost += cost * float64(len(batch)) / float64(len(order))
	return nil
}

// order lists an epoch's examples.
func (t *Trainer) order(epoch int) []int {
	rng := stream(t.recipe.Seed, orderStream, epoch)
	order := rng.Perm(len(t.training.Images))
	if len(order) == t.epochSize {
		return order
	}
	drawn, room := order[:0], t.negatives
	for _, i := range order {
		if t.training.Labels[i] {
			drawn = append(drawn, i)
		} else if room > 0 {
			drawn, room = append(drawn, i), room-1
		}
	}
	rng.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
	return drawn
}

func (t *Trainer) closeEpoch(ctx context.Context) error {
	s, history := &t.State, &t.State.History
	if len(t.validation.Images) > 0 {
		gaps, err := t.with(s.Transform).Gaps(ctx, t.validation.Images)
		if err != nil {
			return err
		}
		var cost float64
		for i, gap := range gaps {
			cost += t.recipe.of(gap, t.start.Lattice.Gamma(), t.validation.Labels[i]) / float64(len(gaps))
		}
		if s.BestEpoch == 0 || cost < history.ValidationCost[s.BestEpoch-1] {
			s.Best, s.BestEpoch = slices.Clone(s.Transform), len(history.Cost)+1
		}
		history.ValidationCost = append(history.ValidationCost, cost)
		history.ValidationAccuracy = append(history.ValidationAccuracy, Score(gaps, t.validation.Labels).Accuracy())
	}
	history.Cost, s.EpochCost = append(history.Cost, s.EpochCost), 0
	return nil
}
