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

// baselineModels hold the weights. All that act on the pixels are rows of one matrix, so that a batch
// takes one product forwards and one backwards. The other layers have their bias as a last column.
type baselineModels struct {
	classes, cavities, pixels int

	onPixels            []float32 // the rows of the classifier's M for prepared images, of transform, and of logistic
	transform, logistic Weights   // whose values lie in onPixels
	logisticBias        Weights
	readout, network    Weights
}

func (c BandClassifier) newBaselineModels(b *batches) *baselineModels {
	classes, n, pixels := c.Bands.Classes(), c.Lattice.Cavities(), b.pixels()
	zeros := func(count int) Weights { return Weights{Values: make([]float32, count)} }
	m := &baselineModels{
		classes: classes, cavities: n, pixels: pixels, onPixels: make([]float32, (2*n+classes)*pixels),
		logisticBias: zeros(classes), readout: zeros(classes * (n + 1)), network: zeros(classes * (n + 1)),
	}
	for i, entry := range b.background.undamp(mat.DenseCopyOf(c.Transform).RawMatrix().Data) {
		m.onPixels[i] = float32(entry)
	}
	m.transform.Values = m.onPixels[n*pixels : 2*n*pixels]
	m.logistic.Values = m.onPixels[2*n*pixels:]
	copy(m.transform.Values, randomWeights(n*pixels, firstSpread, b.Seed, 0).Values)
	return m
}

func (m *baselineModels) inputs(images array[float32]) []array[float32] {
	return []array[float32]{
		images, newArray(&m.onPixels, 2*m.cavities+m.classes, m.pixels), newArray(&m.logisticBias.Values, 1, m.classes),
		newArray(&m.readout.Values, m.classes, m.cavities+1), newArray(&m.network.Values, m.classes, m.cavities+1),
	}
}

// baselinePass is a batch on its way through the three models.
type baselinePass struct {
	networkSums                *graph.Node // its M·image
	readoutPump, networkPump   *graph.Node // each with a last column of ones
	logistic, readout, network *graph.Node // the logits
}

func (m *baselineModels) forwards(inputs []*graph.Node) baselinePass {
	images, onPixels, bias, readout, network := inputs[0], inputs[1], inputs[2], inputs[3], inputs[4]
	sums, n := backend.Product(images, onPixels, 1), m.cavities
	columns := func(first, count int) *graph.Node {
		return graph.SliceAxis(sums, 1, graph.AxisRange(first, first+count))
	}
	pump := func(sums *graph.Node) *graph.Node {
		return graph.Concatenate([]*graph.Node{graph.Abs(sums), graph.OnesLike(columns(0, 1))}, 1)
	}
	p := baselinePass{networkSums: columns(n, n), logistic: graph.Add(columns(2*n, m.classes), bias)}
	p.readoutPump, p.networkPump = pump(columns(0, n)), pump(p.networkSums)
	p.readout = backend.Product(p.readoutPump, readout, 1)
	p.network = backend.Product(p.networkPump, network, 1)
	return p
}

func (m *baselineModels) logits(inputs []*graph.Node) []*graph.Node {
	p := m.forwards(inputs)
	return []*graph.Node{p.logistic, p.readout, p.network}
}

// gradients takes the wanted classes as a last input, in rows with a single 1. It returns the gradients of the
// cross-entropy by the trained rows of onPixels, by the logistic bias, by the readout and by the network's layer.
func (m *baselineModels) gradients(inputs []*graph.Node) []*graph.Node {
	images, wanted, p := inputs[0], inputs[5], m.forwards(inputs)
	cost := graph.ScalarZero(images.Graph(), images.DType())
	for _, logits := range []*graph.Node{p.logistic, p.readout, p.network} {
		cost = graph.Sub(cost, graph.ReduceAllSum(graph.Mul(wanted, graph.LogSoftmax(logits, 1))))
	}
	slopes := autodiff.Gradient(cost, p.networkSums, p.logistic, p.readout, p.network)
	return []*graph.Node{
		byWeights(graph.Concatenate(slopes[:2], 1), images), backend.SumRows(slopes[1]),
		byWeights(slopes[2], p.readoutPump), byWeights(slopes[3], p.networkPump),
	}
}

func (m *baselineModels) train(ctx context.Context, backendName string, b *batches, progress func(done, total int)) error {
	gradientsOf, err := newProgram[float32](backendName, m.gradients)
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
		entries := len(m.transform.Values)
		m.transform.descend(gradients[0][:entries], rate, b.Decay)
		m.logistic.descend(gradients[0][entries:], rate, 0)
		m.logisticBias.descend(gradients[1], rate, 0)
		m.readout.descend(gradients[2], rate, 0)
		m.network.descend(gradients[3], rate, 0)
		progress(step+1, b.steps())
	}
	return nil
}

func (m *baselineModels) answer(ctx context.Context, backendName string, b *batches, test [][]float64) (Baselines, error) {
	logitsOf, err := newProgram[float32](backendName, m.logits)
	if err != nil {
		return Baselines{}, err
	}
	defer logitsOf.close()
	var answers [3][]int
	for images := range slices.Chunk(test, b.Batch) {
		for i, image := range images {
			b.prepare(b.inputs[i*m.pixels:], slices.Clone(image))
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
