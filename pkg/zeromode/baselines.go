package zeromode

import (
	"context"
	"slices"

	"github.com/gomlx/gomlx/core/autodiff"
	"github.com/gomlx/gomlx/core/graph"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/backend"
)

// Baselines are the answers of three models without a laser, each of which ends in a trained linear layer and a softmax.
type Baselines struct {
	Logistic []int // that layer on the pixels
	Readout  []int // on the classifier's own pump |M·image|, in the laser's place
	Network  []int // on |M·image| for another M of that size, which is trained with the layer
}

// BaselineEpochs gives the baselines as many passes over the images as both stages gave a classifier. They stop
// at the usual number, or at the classifier's epochs where those are more.
func BaselineEpochs(epochs, exactImages, images int) int {
	exactPasses := (exactImages + images - 1) / images
	return max(epochs, min(epochs+exactPasses, UsualEpochs(images)))
}

// Baselines trains those models on the very batches that the schedule dealt to the classifier, and
// returns their answers to the test images. It reports each batch to progress.
func (c BandClassifier) Baselines(ctx context.Context, backendName string, training Classed, s Schedule,
	test [][]float64, progress func(done, total int),
) (Baselines, error) {
	dealer, err := newBatches(training, s)
	if err != nil {
		return Baselines{}, err
	}
	if err := c.optics().check(slices.Concat(training.Images[:1], test)); err != nil {
		return Baselines{}, err
	}
	models := c.newBaselineModels(dealer)
	if err := models.train(ctx, backendName, dealer, progress); err != nil {
		return Baselines{}, err
	}
	return models.answer(ctx, backendName, dealer, test)
}

// baselineModels hold the weights. A layer's last column is its bias.
type baselineModels struct {
	classes, cavities, pixels int

	fixed                                 []float32 // the classifier's M, for prepared images
	transform, logistic, readout, network Weights
}

func (c BandClassifier) newBaselineModels(b *batches) *baselineModels {
	classes, n, pixels := c.Bands.Classes(), c.Lattice.Cavities(), b.pixels()
	layer := func(inputs int) Weights { return Weights{Values: make([]float32, classes*(inputs+1))} }
	m := &baselineModels{
		classes: classes, cavities: n, pixels: pixels, transform: randomWeights(n*pixels, firstSpread, b.Seed, 0),
		logistic: layer(pixels), readout: layer(n), network: layer(n),
	}
	for _, entry := range b.background.undamp(mat.DenseCopyOf(c.Transform).RawMatrix().Data) {
		m.fixed = append(m.fixed, float32(entry))
	}
	return m
}

func (m *baselineModels) inputs(images array[float32]) []array[float32] {
	return []array[float32]{
		images, newArray(&m.fixed, m.cavities, m.pixels), newArray(&m.transform.Values, m.cavities, m.pixels),
		newArray(&m.logistic.Values, m.classes, m.pixels+1),
		newArray(&m.readout.Values, m.classes, m.cavities+1), newArray(&m.network.Values, m.classes, m.cavities+1),
	}
}

// baselinePass returns what enters and leaves each model's layer, and the network's M·image.
func baselinePass(inputs []*graph.Node) (features, logits []*graph.Node, sums *graph.Node) {
	images, fixed, transform, layers := inputs[0], inputs[1], inputs[2], inputs[3:6]
	ones := graph.OnesLike(graph.SliceAxis(images, 1, graph.AxisElem(0)))
	sums = backend.Product(images, transform, 1)
	for i, x := range []*graph.Node{images, graph.Abs(backend.Product(images, fixed, 1)), graph.Abs(sums)} {
		features = append(features, graph.Concatenate([]*graph.Node{x, ones}, 1))
		logits = append(logits, backend.Product(features[i], layers[i], 1))
	}
	return features, logits, sums
}

// baselineGradients takes the wanted classes as a last input, in rows with a single 1. It returns
// the gradients of the cross-entropy by the transform and by each layer.
func baselineGradients(inputs []*graph.Node) []*graph.Node {
	features, logits, sums := baselinePass(inputs)
	cost := graph.ScalarZero(sums.Graph(), sums.DType())
	for _, own := range logits {
		cost = graph.Sub(cost, graph.ReduceAllSum(graph.Mul(inputs[6], graph.LogSoftmax(own, 1))))
	}
	slopes := autodiff.Gradient(cost, append([]*graph.Node{sums}, logits...)...)
	gradients := []*graph.Node{byWeights(slopes[0], inputs[0])}
	for i := range features {
		gradients = append(gradients, byWeights(slopes[1+i], features[i]))
	}
	return gradients
}

func (m *baselineModels) train(ctx context.Context, backendName string, b *batches, progress func(done, total int)) error {
	gradientsOf, err := newProgram[float32](backendName, baselineGradients)
	if err != nil {
		return err
	}
	defer gradientsOf.close()
	wanted := make([]float32, b.Batch*m.classes)
	for step := range b.steps() {
		if err := b.deal(ctx, step); err != nil {
			return err
		}
		clear(wanted)
		for i, class := range b.wanted {
			wanted[i*m.classes+class] = 1
		}
		gradients, err := gradientsOf.run(append(m.inputs(b.input()), newArray(&wanted, b.Batch, m.classes))...)
		if err != nil {
			return err
		}
		rate := b.Rate * cosine(step, b.steps())
		m.transform.descend(gradients[0], rate, b.Decay)
		m.logistic.descend(gradients[1], rate, 0)
		m.readout.descend(gradients[2], rate, 0)
		m.network.descend(gradients[3], rate, 0)
		progress(step+1, b.steps())
	}
	return nil
}

func (m *baselineModels) answer(ctx context.Context, backendName string, b *batches, test [][]float64) (Baselines, error) {
	logitsOf, err := newProgram[float32](backendName, func(inputs []*graph.Node) []*graph.Node {
		_, logits, _ := baselinePass(inputs)
		return logits
	})
	if err != nil {
		return Baselines{}, err
	}
	defer logitsOf.close()
	var answers [3][]int
	for images := range slices.Chunk(test, b.Batch) {
		for i, image := range images {
			b.prepare(b.inputs[i*m.pixels:], image)
		}
		logits, err := logitsOf.run(m.inputs(b.input())...)
		if err != nil {
			return Baselines{}, err
		}
		for model := range answers {
			for row := range slices.Chunk(widened(logits[model][:len(images)*m.classes]), m.classes) {
				answers[model] = append(answers[model], floats.MaxIdx(row))
			}
		}
	}
	return Baselines{Logistic: answers[0], Readout: answers[1], Network: answers[2]}, ctx.Err()
}
