package nets

import (
	"errors"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/gomlx/compute"
	"github.com/gomlx/gomlx/core/graph"
	"github.com/gomlx/gomlx/core/tensors"
	"github.com/gomlx/gomlx/ml/layers"
	"github.com/gomlx/gomlx/ml/layers/activation"
	"github.com/gomlx/gomlx/ml/model"
	stock "github.com/gomlx/gomlx/ml/train"
	"github.com/gomlx/gomlx/ml/train/optimizer"

	"github.com/laseflow/laseflow/internal/adam"
	"github.com/laseflow/laseflow/internal/backend"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// BenchmarkStep sets our training step beside that of GoMLX's own trainer, layers and Adam, on the
// paper's networks. It is the reason for ours, so run it again with each new GoMLX.
func BenchmarkStep(b *testing.B) {
	const pixels, modes = 780, 28
	random := rand.New(rand.NewPCG(1, 0))
	bits := func(length int) []pattern.Pump {
		rows := make([][]uint8, fastBatch)
		for i := range rows {
			for range length {
				rows[i] = append(rows[i], uint8(random.IntN(2)))
			}
		}
		return pattern.Pumps(rows)
	}
	patterns, labels := bits(pixels), bits(modes)
	spectral := plan{sizes: []int{pixels, 1024, 64, modes}, training: examples{patterns, labels}, loss: labelLoss, batch: fastBatch}
	frozen := tandem{sn: newNetwork(random, spectral.sizes, 1), alpha: 0.25}
	control := plan{sizes: []int{modes, 64, 1024, 1024, pixels}, training: examples{labels, patterns}, loss: frozen.paperLoss, batch: fastBatch}
	for name, p := range map[string]plan{"SN": spectral, "TNN": control} {
		b.Run(name+"/ours", func(b *testing.B) { timeSteps(b, ourStep(b, p)) })
		b.Run(name+"/stock", func(b *testing.B) { timeSteps(b, stockStep(b, p)) })
	}
}

func openBackend(b *testing.B) compute.Backend {
	opened, err := backend.Open("")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(opened.Finalize)
	return opened
}

func ourStep(b *testing.B, p plan) func() error {
	t := trainer{plan: p}
	t.Network = newNetwork(rand.New(rand.NewPCG(1, 0)), p.sizes, 1)
	t.Moments = make([]adam.State[float32], 2*len(t.Network))
	if err := t.start(openBackend(b)); err != nil {
		b.Fatal(err)
	}
	return func() error { return t.step(paperRate) }
}

func stockStep(b *testing.B, p plan) func() error {
	network := func(scope *model.Scope, x *graph.Node) *graph.Node {
		for l, size := range p.sizes[1:] {
			if l > 0 {
				x = activation.Relu(x)
			}
			x = layers.NewDense(scope.In("layer%d", l), x, size).Done()
		}
		return x
	}
	loss := func(labels, logits []*graph.Node) *graph.Node { return p.loss(labels[0], labels[1], logits[0]) }
	t := stock.NewTrainer(openBackend(b), model.NewStore(), network, loss, optimizer.Adam().LearningRate(paperRate).Done(), nil, nil)
	tensor := func(rows []pattern.Pump) *tensors.Tensor {
		flat := make([]float32, len(rows)*rows[0].Len())
		flatten(flat, rows)
		return tensors.FromFlatDataAndDimensions(flat, len(rows), rows[0].Len())
	}
	return func() error {
		metrics, err := t.TrainStep(stock.Batch{
			Inputs: []*tensors.Tensor{tensor(p.training.inputs)},
			Labels: []*tensors.Tensor{tensor(p.training.inputs), tensor(p.training.wanted)},
		})
		for _, metric := range metrics {
			err = errors.Join(err, metric.FinalizeAll())
		}
		return err
	}
}

// timeSteps also reports processor time, which other work on the machine disturbs less.
func timeSteps(b *testing.B, step func() error) {
	if err := step(); err != nil { // the first compiles the graph
		b.Fatal(err)
	}
	milliseconds := func() float64 {
		var usage syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	began := milliseconds()
	for b.Loop() {
		if err := step(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric((milliseconds()-began)/float64(b.N), "cpu-ms/op")
}
