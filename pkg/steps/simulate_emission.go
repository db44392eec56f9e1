package steps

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
)

func init() {
	ship(task.Define("simulate-emission", "Let the array lase in time with gain saturation, and read each test image's answer from its light.", simulateEmission))
}

// Emission is what a detector reads from a perfect array that is pumped above threshold.
type Emission struct {
	Nanolasers
	Excess    float64
	Labels    []uint8   // [n]: 1 for yes, 0 for no
	Gaps      []float64 // [n], of the eigenvalues at threshold
	Passed    []float64 // [n], the share of the light within delta of zero frequency; over one half means yes
	Examples  []EmittedLight
	Agreement float64 `metric:""` // the share of images for which the detector and the eigenvalues give one answer
	Accuracy  float64 `metric:""` // of the detector
	Simulated bool    // always
}

// EmittedLight is the light for the first test image that got a given pair of answers.
type EmittedLight struct {
	Image                 int
	Times, Power          []float64 // Σ|a|² over the saturation intensity, from when the pump is switched on
	Frequencies, Spectrum []float64
}

type simulateEmissionInputs struct{ Evaluation ZeroModeEvaluation }

type simulateEmissionParams struct {
	Excess float64 `default:"0.05" min:"0.0001" max:"10"` // the pump is 1 + excess times its threshold
	// How long the pump is on before the detector opens, in units of 1/(excess·gamma), the time in which the lasing mode grows e-fold.
	Wait float64 `default:"20" min:"0" max:"100000"`
	// The power that spontaneous emission adds to a cavity in the time 1/gamma, over the saturation intensity.
	Spontaneous float64 `default:"1e-6" min:"1e-30" max:"1"`
	Seed        int     `default:"1"` // chooses the spontaneous emission
}

func simulateEmission(ctx task.Context, in simulateEmissionInputs, p simulateEmissionParams) (Emission, error) {
	const group = 8 // images between checkpoints
	test := in.Evaluation
	if test.Delta == 0 {
		return Emission{}, errors.New("a filter with a delta of 0 passes no light: train with a wider one")
	}
	if test.Imperfections != (Imperfections{}) {
		ctx.Warn("the evaluation has imperfections, but the light is that of a perfect array")
	}
	e := Emission{Nanolasers: test.Nanolasers, Excess: p.Excess, Labels: test.Labels, Gaps: test.Gaps, Simulated: true}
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
			return Emission{}, err
		}
		ctx.Progress(len(e.Passed), n)
	}
	agree, right := 0, 0
	for i, label := range e.Labels {
		if e.detects(i) == (e.Gaps[i] > 0) {
			agree++
		}
		if e.detects(i) == (label == 1) {
			right++
		}
	}
	e.Agreement, e.Accuracy = float64(agree)/float64(n), float64(right)/float64(n)
	return e, nil
}

// observe takes only the threshold from the eigenvalues, as an experiment would by turning up the pump.
func (p simulateEmissionParams) observe(ctx task.Context, test ZeroModeEvaluation, image int) (emission.Light, error) {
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

func (e *Emission) detects(image int) bool { return e.Passed[image] > 0.5 }

func recordLight(e *Emission, light emission.Light) {
	i := len(e.Passed)
	e.Passed = append(e.Passed, light.Within(e.Delta))
	alike := func(x EmittedLight) bool {
		return e.detects(x.Image) == e.detects(i) && (e.Gaps[x.Image] > 0) == (e.Gaps[i] > 0)
	}
	if !slices.ContainsFunc(e.Examples, alike) {
		e.Examples = append(e.Examples, EmittedLight{i, light.Times, light.Power, light.Frequencies, light.Spectrum})
	}
}
