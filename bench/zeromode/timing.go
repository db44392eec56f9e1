package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/laseflow/laseflow/data"
	"github.com/laseflow/laseflow/pkg/labfile"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/zeromode"
)

const delta = 0.01

// recipe is that of optimise-transform, cut to the peer's six epochs.
func recipe() zeromode.Recipe {
	return zeromode.Recipe{Cost: zeromode.Cost{Sharpness: 20, Steepness: 40}, Epochs: 6, Batch: 30, Rate: 0.015, Jitter: 0.4, Seed: 1}
}

type timing struct {
	Seconds      float64 `json:"seconds"`
	TestAccuracy float64 `json:"test_accuracy,omitempty"`
}

// zeroAgainstRest returns 270 training images, and 86 test images.
func zeroAgainstRest(ctx context.Context) (training, test zeromode.Examples, err error) {
	images, err := labfile.DecodeImages(ctx, data.Digits)
	if err != nil {
		return training, test, err
	}
	digits := zeromode.Examples{Images: images.Pixels.Rows()}
	for _, class := range images.Classes {
		digits.Labels = append(digits.Labels, class == 0)
	}
	question := zeromode.Question{Positive: 0, Negatives: []int{1, 2, 3, 4, 5, 6, 7, 8, 9}, Balance: true}
	kept, held, err := question.Split(images.Classes, 86.0/356, 1)
	return digits.Pick(kept), digits.Pick(held), err
}

// square is the paper's lattice at another size and loss.
func square(side int, gamma float64) lattice.Lattice {
	return lattice.Rectangle{Rows: side, Cols: side, KappaX: 1, KappaY: 1, Gamma: gamma}.Lattice()
}

func untrained(l lattice.Lattice, training zeromode.Examples) zeromode.Classifier {
	return zeromode.Classifier{Lattice: l, Delta: delta, Transform: training.FirstTransform(l.Cavities(), 1)}
}

func train(ctx context.Context, training zeromode.Examples) (zeromode.Classifier, error) {
	trainer, err := zeromode.NewTrainer("go", untrained(lattice.Paper(), training), training, zeromode.Examples{}, recipe())
	if err != nil {
		return zeromode.Classifier{}, err
	}
	defer trainer.Close()
	for err == nil && !trainer.Done() {
		err = trainer.Step(ctx)
	}
	return trainer.Classifier(), err
}

// timeTraining includes starting GoMLX and compiling the loss.
func timeTraining(ctx context.Context) (timing, error) {
	training, test, err := zeroAgainstRest(ctx)
	if err != nil {
		return timing{}, err
	}
	began := time.Now()
	classifier, err := train(ctx, training)
	if err != nil {
		return timing{}, err
	}
	seconds := time.Since(began).Seconds()
	gaps, err := classifier.Gaps(ctx, test.Images)
	return timing{seconds, zeromode.Score(gaps, test.Labels).Accuracy()}, err
}

func timeGradient(ctx context.Context, side int, detuning float64, images, repeats int) (timing, error) {
	training, _, err := zeroAgainstRest(ctx)
	if err != nil {
		return timing{}, err
	}
	l := square(side, lattice.Paper().Gamma())
	if err := l.Check(); err != nil {
		return timing{}, err
	}
	if images < 1 || images > len(training.Images) || repeats < 1 {
		return timing{}, fmt.Errorf("use 1 to %d images, and at least 1 repeat", len(training.Images))
	}
	classifier := untrained(l.Chip(lattice.Spread{Detuning: detuning}, rand.New(rand.NewPCG(1, 1))), training)
	batch := zeromode.Examples{Images: training.Images[:images], Labels: training.Labels[:images]}
	loss, err := zeromode.NewLoss("go", recipe().Cost)
	if err != nil {
		return timing{}, err
	}
	defer loss.Close()
	times := make([]float64, repeats)
	for i := range times {
		began := time.Now()
		if _, _, err := loss.Gradient(ctx, classifier, batch); err != nil {
			return timing{}, err
		}
		times[i] = time.Since(began).Seconds()
	}
	slices.Sort(times)
	return timing{Seconds: times[repeats/2]}, nil
}
