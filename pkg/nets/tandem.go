package nets

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/backend"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// TrainTandem trains a control network, by default modes-64-1024-1024-pixels, in front
// of sn, which stays as it is. The loss of one shot is Eq. 6 of the paper,
//
//	Σ_modes crossEntropy(label, sn(answer)) + alpha·Σ_pixels (answer − pattern)²
//
// where answer is the pattern that the control network gives for the shot's labels.
//
// Few shots have only one or two modes, which is what the network is later asked
// for. So the fast recipe trains mostly on such targets. It shows sn the answer
// rounded to the levels of the modulator, which are 2 for a DMD, and takes for pattern
// the mean that a linear regression expects of shots with those labels.
func TrainTandem(ctx context.Context, sn Network, alpha float64, levels int, training, validation Shots, o Options) (Network, History, error) {
	pixels, modes, err := checkShots(training, validation)
	if err != nil {
		return nil, History{}, err
	}
	if sn.inputs() != pixels || sn.outputs() != modes {
		return nil, History{}, fmt.Errorf("the SN maps %d pixels to %d modes, but the shots have %d and %d", sn.inputs(), sn.outputs(), pixels, modes)
	}
	tandem := tandem{sn: sn, alpha: alpha, levels: levels}
	hidden := []int{64, 1024, 1024}
	p := plan{
		sizes:      o.sizes(modes, hidden, pixels),
		training:   training.inverse(),
		validation: validation.inverse(),
		loss:       tandem.paperLoss,
		epochs:     30, patience: 10, batch: paperBatch, rate: paperRate, schedule: constantRate, gain: 1,
	}
	if o.Recipe != Paper {
		if tandem.meanPattern, err = regressPatterns(training); err != nil {
			return nil, History{}, err
		}
		targets := pattern.Pumps(drawTargets(training.Labels, uint64(o.Seed)))
		p.training, p.validation.wanted = examples{targets, targets}, p.validation.inputs
		p.loss, p.gain = tandem.fastLoss, gainAtDepth(2, hidden, p.sizes)
		p.epochs, p.patience, p.batch = 10, NeverStopEarly, fastBatch
		p.rate, p.schedule = 3e-3, oneCycle
	}
	return train(ctx, p, o)
}

// tandem holds what is fixed in the control network's loss.
type tandem struct {
	sn          Network
	alpha       float64
	levels      int
	meanPattern Network // one linear layer, from labels to pixels
}

func (t tandem) paperLoss(labels, patterns, logits *graph.Node) *graph.Node {
	answer := activation.Apply(activation.TypeSigmoid, logits)
	return t.loss(labels, answer, graph.Sub(answer, patterns))
}

func (t tandem) fastLoss(labels, _, logits *graph.Node) *graph.Node {
	answer := activation.Apply(activation.TypeSigmoid, logits)
	rounded := graph.ConvertDType(graph.GreaterThan(logits, graph.ScalarZero(logits.Graph(), logits.DType())), logits.DType())
	if t.levels > 2 {
		rounded = graph.DivScalar(graph.Round(graph.MulScalar(answer, t.levels-1)), t.levels-1)
	}
	// The rounded value, with the slope of the sigmoid.
	shown := graph.Add(answer, graph.StopGradient(graph.Sub(rounded, answer)))
	patterns := graph.ClipScalar(t.meanPattern.logits(labels), 0, 1)
	return t.loss(labels, shown, graph.Sub(answer, patterns))
}

func (t tandem) loss(labels, shown, deviation *graph.Node) *graph.Node {
	spectral := backend.Sum(crossEntropy(labels, t.sn.logits(shown)))
	spatial := backend.Sum(graph.Square(deviation))
	return graph.DivScalar(graph.Add(spectral, graph.MulScalar(spatial, t.alpha)), labels.Shape().Dim(0))
}

// drawTargets draws an epoch of the fast recipe: a quarter single modes, half pairs,
// and a quarter the labels of measured shots, which cover the larger sets.
func drawTargets(measured [][]uint8, seed uint64) [][]uint8 {
	random, modes := rand.New(rand.NewPCG(seed, math.MaxUint64)), len(measured[0])
	targets := make([][]uint8, min(max(2*modes*modes, 2048), 32768))
	for i := range targets {
		size := [...]int{0, 1, 2, 2}[i%4]
		if size == 0 {
			targets[i] = measured[random.IntN(len(measured))]
			continue
		}
		targets[i] = make([]uint8, modes)
		for range size {
			targets[i][random.IntN(modes)] = 1
		}
	}
	return targets
}

// regressPatterns fits pattern ≈ Kernel·labels + Bias by least squares. A ridge
// worth one shot settles modes that never lase, or always together.
func regressPatterns(shots Shots) (Network, error) {
	pixels, modes := shots.Patterns[0].Len(), len(shots.Labels[0])
	gram, moments := mat.NewDense(modes+1, modes+1, nil), mat.NewDense(modes+1, pixels, nil)
	for n, labels := range shots.Labels {
		terms := append(slices.Clip(labels), 1)
		for m, on := range terms {
			if on == 1 {
				pattern.Binary(terms).Pump().AddTo(gram.RawRowView(m))
				shots.Patterns[n].AddTo(moments.RawRowView(m))
			}
		}
	}
	for m := range modes {
		gram.Set(m, m, gram.At(m, m)+1)
	}
	var fit mat.Dense
	if err := fit.Solve(gram, moments); err != nil {
		return nil, fmt.Errorf("regressing patterns on labels: %w", err)
	}
	var layer Layer
	for i := range pixels {
		for m := range modes {
			layer.Kernel = append(layer.Kernel, float32(fit.At(m, i)))
		}
		layer.Bias = append(layer.Bias, float32(fit.At(modes, i)))
	}
	return Network{layer}, nil
}
