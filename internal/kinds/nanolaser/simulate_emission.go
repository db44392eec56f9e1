package nanolaser

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/emission"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/lattice"
	"github.com/laseflow/laseflow/pkg/steps"
)

type simulateEmissionInputs struct{ Evaluation steps.ZeroModeEvaluation }

type simulateEmissionParams struct {
	Excess float64 `default:"0.05" min:"0.0001" max:"10"` // the pump is 1 + excess times its threshold
	// How long the pump is on before the detector opens, in units of 1/(excess·gamma), the time in which the lasing mode grows e-fold.
	Wait float64 `default:"20" min:"0" max:"100000"`
	// The power that spontaneous emission adds to a cavity in the time 1/gamma, over the saturation intensity.
	Spontaneous float64 `default:"1e-6" min:"1e-30" max:"1"`
	Seed        int     `default:"1"` // chooses the spontaneous emission
}

func simulateEmission(ctx task.Context, in simulateEmissionInputs, p simulateEmissionParams) (steps.Emission, error) {
	const group = 8 // images between checkpoints
	test := in.Evaluation
	if test.Delta == 0 {
		return steps.Emission{}, errors.New("a filter with a delta of 0 passes no light: train with a wider one")
	}
	if test.Imperfections != (steps.Imperfections{}) {
		ctx.Warn("the evaluation has imperfections, but the light is that of the model's own lattice, without them")
	}
	e := steps.Emission{Nanolasers: test.Nanolasers, Excess: p.Excess, Labels: test.Labels, Gaps: test.Gaps, Simulated: true}
	ctx.Resume(&e)
	n := len(e.Labels)
	for len(e.Passed) < n {
		done := len(e.Passed)
		lights := make([]emission.Light, min(group, n-done))
		err := parallel.For(ctx, len(lights), func(i int) (err error) {
			if lights[i], err = p.observe(ctx, test, done+i); err != nil {
				return fmt.Errorf("test image %d, with delta %g and excess %g: %w", done+i, test.Delta, p.Excess, err)
			}
			return nil
		})
		for i := 0; err == nil && i < len(lights); i++ {
			recordLight(&e, lights[i])
		}
		if err := cmp.Or(ctx.Checkpoint(&e), err); err != nil {
			return steps.Emission{}, err
		}
		ctx.Progress(len(e.Passed), n)
	}
	agree, right := 0, 0
	for i, label := range e.Labels {
		if e.Detects(i) == (e.Gaps[i] > 0) {
			agree++
		}
		if e.Detects(i) == (label == 1) {
			right++
		}
	}
	e.Agreement, e.Accuracy = float64(agree)/float64(n), float64(right)/float64(n)
	return e, nil
}

// observe takes only the threshold from the eigenvalues, as an experiment would by turning up the pump.
func (p simulateEmissionParams) observe(ctx task.Context, test steps.ZeroModeEvaluation, image int) (emission.Light, error) {
	classifier := zeroModeClassifier(test.Nanolasers, test.Transform)
	gain := classifier.Pump(test.Images.Row(image))
	threshold, err := new(lattice.Solver).Threshold(ctx, classifier.Lattice, gain)
	if err != nil {
		return emission.Light{}, err
	}
	if len(threshold.Modes) > 0 {
		floats.Scale((1+p.Excess)*threshold.Scale, gain)
	}
	// A line is two steps of the resolution wide on each side, so it fits well within the filter.
	exposure := emission.Exposure{Wait: p.Wait / (p.Excess * test.Gamma), Resolution: min(test.Delta/4, test.Gamma/20), Spontaneous: p.Spontaneous * test.Gamma}
	return emission.Observe(ctx, classifier.Lattice, gain, exposure, rand.New(rand.NewPCG(uint64(p.Seed), uint64(image))))
}

func recordLight(e *steps.Emission, light emission.Light) {
	i := len(e.Passed)
	e.Passed = append(e.Passed, light.Within(e.Delta))
	alike := func(x steps.EmittedLight) bool {
		return e.Detects(x.Image) == e.Detects(i) && (e.Gaps[x.Image] > 0) == (e.Gaps[i] > 0)
	}
	if !slices.ContainsFunc(e.Examples, alike) {
		e.Examples = append(e.Examples, steps.EmittedLight{Image: i, Times: light.Times, Power: light.Power, Frequencies: light.Frequencies, Spectrum: light.Spectrum})
	}
}
