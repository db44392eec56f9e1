package zeromode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/adam"
	"github.com/laseflow/laseflow/internal/parallel"
)

// Classed are flattened images of one size, each with its class, which counts from 0.
type Classed struct {
	Images  [][]float64
	Classes []int
}

func (c Classed) check() error {
	if len(c.Images) == 0 || len(c.Images) != len(c.Classes) || slices.Min(c.Classes) < 0 {
		return fmt.Errorf("there are %d images and %d classes: it takes some images, each with a class from 0", len(c.Images), len(c.Classes))
	}
	return checkPixels(c.Images, len(c.Images[0]))
}

// Schedule says which images a model of many classes is shown, and how fast it learns from them.
// The bands and their [Baselines] share one, so that they compare like with like.
type Schedule struct {
	Epochs int
	Batch  int     // images a step
	Rate   float64 // Adam's, at the start; it falls to 0 along a cosine
	Decay  float64 // each step shrinks a transform by Decay times the rate
	// Jitter and Warp are as in a [Recipe], but every other image is left as it is. Sets whose
	// pictures are carefully aligned then lose little by a warp that suits handwriting.
	Jitter float64
	Warp   Warp
	Seed   int
}

// UsualEpochs suits a number of training images: they show three million, in at most 300 passes.
func UsualEpochs(images int) int { return min(max(3_000_000/images, 1), 300) }

// batches deals out varied training images, epoch after epoch. A batch depends only on its number.
type batches struct {
	Schedule
	Classed
	background background
	orders     map[int][]int // of the epochs in the last batch

	varied []float64 // [image, pixel]: room to vary and prepare a batch
	inputs []float32 // [image, pixel]: the last batch, prepared
	wanted []int     // its classes
}

func newBatches(set Classed, s Schedule) (*batches, error) {
	if err := set.check(); err != nil {
		return nil, err
	}
	images := set.Images
	switch {
	case s.Epochs < 1 || s.Batch < 1 || !(s.Rate > 0):
		return nil, errors.New("the epochs, the batch and the rate must be positive")
	case s.Warp.Strength != 0 && (s.Warp.Cols < 1 || len(images[0])%s.Warp.Cols != 0):
		return nil, errors.New("a warp needs the number of columns in an image")
	}
	s.Batch = min(s.Batch, len(images))
	return &batches{
		Schedule: s, Classed: set, background: Examples{Images: images}.background(),
		varied: make([]float64, s.Batch*len(images[0])), inputs: make([]float32, s.Batch*len(images[0])), wanted: make([]int, s.Batch),
	}, nil
}

func (b *batches) pixels() int { return len(b.Images[0]) }

// stepsFor is how many batches hold a number of images.
func (b *batches) stepsFor(images int) int { return (images + b.Batch - 1) / b.Batch }

// steps is how many batches hold all the epochs.
func (b *batches) steps() int { return b.stepsFor(b.Epochs * len(b.Images)) }

// deal fills inputs and wanted with a batch.
func (b *batches) deal(ctx context.Context, step int) error {
	first, n := step*b.Batch, len(b.Images)
	orders := map[int][]int{}
	for epoch := first / n; epoch <= (first+b.Batch-1)/n; epoch++ {
		orders[epoch] = b.orders[epoch]
		if orders[epoch] == nil {
			orders[epoch] = stream(b.Seed, orderStream, epoch).Perm(n)
		}
	}
	b.orders = orders
	return parallel.For(ctx, b.Batch, func(i int) error {
		shown := first + i
		at, rng := orders[shown/n][shown%n], stream(b.Seed, jitterStream, shown)
		image := b.varied[i*b.pixels():][:b.pixels()]
		if i%2 == step%2 {
			b.Warp.apply(image, b.Images[at], rng)
			addNoise(image, b.Jitter*b.background.remainder, rng)
		} else {
			copy(image, b.Images[at])
		}
		b.prepare(b.inputs[i*b.pixels():], image)
		b.wanted[i] = b.Classes[at]
		return nil
	})
}

// prepare damps an image's background and brings it to unit length. The first is a linear map, which
// the finished transform takes in, and the second has no effect on a lattice at its threshold. It overwrites the image.
func (b *batches) prepare(dst []float32, image []float64) {
	scale := 1 / cmp.Or(lengthOf(b.background.damp(image)), 1)
	for j, pixel := range image {
		dst[j] = float32(pixel * scale)
	}
}

func (b *batches) input() array[float32] { return newArray(&b.inputs, b.Batch, b.pixels()) }

// Weights are a matrix in training.
type Weights struct {
	Values []float32
	Adam   adam.State[float32]
}

// firstSpread is the standard deviation of a transform's entries at the start.
const firstSpread = 0.3

func randomWeights(count int, spread float64, seed, item int) Weights {
	w, rng := Weights{Values: make([]float32, count)}, stream(seed, startStream, item)
	for i := range w.Values {
		w.Values[i] = float32(spread * rng.NormFloat64())
	}
	return w
}

// descend takes a step of Adam with decoupled weight decay.
func (w *Weights) descend(gradient []float32, rate, decay float64) {
	kept, values := float32(max(1-rate*decay, 0)), w.Values
	for i := range values {
		values[i] *= kept
	}
	w.Adam.Step(w.Values, gradient, rate)
}

// cosine falls from 1 to 0 over a number of steps.
func cosine(step, steps int) float64 {
	return (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
}
