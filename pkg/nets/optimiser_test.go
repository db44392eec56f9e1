package nets

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/adam"
	"github.com/laseflow/laseflow/internal/backend"
)

// farthest is the largest difference between two networks' weights.
func farthest(a, b Network) (distance float64) {
	for i, block := range a.blocks() {
		for j, w := range block {
			distance = max(distance, math.Abs(float64(w-b.blocks()[i][j])))
		}
	}
	return distance
}

func TestEveryOptimiserAgreesWithThePlainOneAndResumes(t *testing.T) {
	b, err := backend.Open("")
	if err != nil {
		t.Fatal(err)
	}
	defer b.Finalize()
	const batch = 37
	shots := toyShots(96, 3, 1)
	type maker func(tr *trainer) (optimiser, error)
	// train goes on to each number of epochs in turn, with a new optimiser each time.
	train := func(newOptimiser maker, epochs ...int) Network {
		tr := trainer{plan: plan{training: shots.forward(), loss: labelLoss, batch: batch, rate: paperRate, schedule: constantRate, l2: 0.01, centre: 0.5}}
		tr.Network = newNetwork(rand.New(rand.NewPCG(1, 0)), []int{15, 70, 3}, 1)
		tr.Moments = make([]adam.State[float32], 4)
		for _, tr.epochs = range epochs {
			if err := tr.start(b); err != nil {
				t.Fatal(err)
			}
			tr.optimiser, err = newOptimiser(&tr)
			if err := errors.Join(err, tr.run(t.Context(), unmonitored{})); err != nil {
				t.Fatal(err)
			}
		}
		return tr.Network
	}
	plain := func(tr *trainer) (optimiser, error) {
		return newHostOptimiser(tr.stepper, tr.Moments, tr.penalties(), tr.stepper.weights, forward)
	}
	want := train(plain, 3)
	if moved := farthest(want, train(plain, 0)); moved < 5e-3 {
		t.Fatalf("training moved the weights by only %g", moved)
	}
	for name, other := range map[string]maker{
		"device": func(tr *trainer) (optimiser, error) {
			return newDeviceOptimiser(tr.stepper, tr.Moments, tr.penalties())
		},
		"binary": func(tr *trainer) (optimiser, error) {
			return newBinaryOptimiser(tr.stepper, tr.Moments, tr.penalties(), batch)
		},
	} {
		whole := train(other, 3)
		if distance := farthest(want, whole); !(distance < 1e-6) {
			t.Errorf("%s: the weights differ by %g", name, distance)
		}
		if distance := farthest(whole, train(other, 1, 3)); distance != 0 {
			t.Errorf("%s: resuming moved the weights by %g", name, distance)
		}
	}
}

func TestAGPUAgreesWithTheProcessorAndResumesToTheSameBits(t *testing.T) {
	b, err := backend.Open(backend.GPU)
	if err != nil {
		t.Skip("there is no GPU")
	}
	b.Finalize()
	training, validation := toyShots(700, 27, 1), toyShots(71, 27, 2)
	sn, _ := mustTrainSN(t, training, validation, Options{Epochs: 1})
	for name, train := range map[string]func(context.Context, Options) (Network, History, error){
		"SN": func(ctx context.Context, o Options) (Network, History, error) {
			return TrainSpectral(ctx, training, validation, o)
		},
		"TNN": func(ctx context.Context, o Options) (Network, History, error) {
			return TrainTandem(ctx, sn, 0.25, 2, training, validation, o)
		},
	} {
		o := Options{Recipe: Paper, Epochs: 4}
		_, want, err := train(t.Context(), o)
		o.Backend = backend.GPU
		whole, got, gpuErr := train(t.Context(), o)
		if err := errors.Join(err, gpuErr); err != nil {
			t.Fatal(err)
		}
		if !floats.EqualApprox(got.TrainingLoss, want.TrainingLoss, 1e-3) || !floats.EqualApprox(got.ValidationLoss, want.ValidationLoss, 1e-3) {
			t.Errorf("%s: the GPU's history is %v, and the processor's %v", name, got, want)
		}
		ctx, cancel := context.WithCancel(t.Context())
		o.Monitor = &interrupter{t: t, every: 7, cancel: cancel}
		if _, _, err := train(ctx, o); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: the interrupt gave %v", name, err)
		}
		if resumed, _, err := train(t.Context(), o); err != nil || !reflect.DeepEqual(resumed, whole) {
			t.Errorf("%s: a resumed run differs from an unbroken one (%v)", name, err)
		}
	}
}
