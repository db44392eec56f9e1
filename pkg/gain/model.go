// Package gain learns a laser's gain profiles, thresholds and mode competition from
// the heights of its peaks, and finds the pump patterns that make chosen modes lase.
//
// Under a binary pattern p, the net gain of mode m is, in counts,
//
//	gₘ = Gainₘ·p·(1 + s)/(1 + s·fₘ) − Lossₘ − Σₙ Competitionₘₙ Iₙ   (n ≠ m)
//
// where fₘ is the share of Gainₘ that p pumps, and s is the pump's saturation. Its
// height is Iₘ = max(gₘ, 0). [Fit] estimates these terms from shots, [Model.Design]
// searches them for patterns, and [Refine] does both in turn on a device. Results
// are the same to the bit at any number of threads.
package gain

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/laser"
)

// Setup describes the pump and the detector.
type Setup struct {
	Rows, Cols int       // of a pattern
	Limits     []float64 // counts, the least height at which each mode is seen to lase
}

// Shot is a pattern and the peaks that it gave.
type Shot struct {
	Pattern []uint8   // row-major, of 0 and 1
	Heights []float32 // counts, a mode each
	Clipped []uint8   // 1 where the detector clipped a peak, whose height is then rough; nil if it clipped none
	Age     int       // the shots that the sample had taken before
}

// Model is a laser as it stood at one age.
type Model struct {
	Setup
	Modes          []Mode
	Age            int
	Jitter         float64 // the pump's relative standard deviation from shot to shot
	Regularisation float64 // the weight of the prior against the shots

	// Saturation is s, with its standard deviation. At 0, gain is linear in the pump.
	Saturation, SaturationUncertainty float64
}

// Mode holds the terms of one mode's net gain.
type Mode struct {
	Gain        []float64 // counts, from each pumped pixel
	Uncertainty []float64 // counts, the standard deviation of each Gain
	Loss        float64   // counts, the gain at which the mode lases when alone
	Competition []float64 // the counts lost to one count of each mode; 1 for itself
	Bleaching   float64   // the gain falls by the factor exp(−Bleaching) with each shot
	Noise       float64   // counts, the scatter of a height about the model, jitter aside
	Margin      float64   // counts, how far off the net gain may be under a new pattern
}

// Threshold is the share of its gain under uniform pump at which the mode lases when alone.
func (m Mode) Threshold() float64 { return m.Loss / floats.Sum(m.Gain) }

// At returns the model of the same laser at another age, by its bleaching.
func (m *Model) At(age int) *Model {
	aged := *m
	aged.Age, aged.Modes = age, slices.Clone(m.Modes)
	for n := range aged.Modes {
		mode := &aged.Modes[n]
		mode.Gain, mode.Uncertainty = slices.Clone(mode.Gain), slices.Clone(mode.Uncertainty)
		floats.Scale(mode.left(age-m.Age), mode.Gain)
		floats.Scale(mode.left(age-m.Age), mode.Uncertainty)
	}
	return &aged
}

// left is the share of the gain that is left after so many more shots.
func (m Mode) left(shots int) float64 { return math.Exp(-m.Bleaching * float64(shots)) }

func (s Setup) check(shots []Shot) error {
	if s.Rows < 1 || s.Cols < 1 || len(s.Limits) == 0 || !(slices.Min(s.Limits) > 0) {
		return fmt.Errorf("a laser needs pixels, and modes with positive detection limits, not %d×%d pixels and the limits %g", s.Rows, s.Cols, s.Limits)
	}
	for i, shot := range shots {
		if len(shot.Pattern) != s.Rows*s.Cols || len(shot.Heights) != len(s.Limits) || shot.Clipped != nil && len(shot.Clipped) != len(s.Limits) {
			return fmt.Errorf("shot %d has %d pixels and %d modes, but the laser has %d and %d", i, len(shot.Pattern), len(shot.Heights), s.Rows*s.Cols, len(s.Limits))
		}
		if slices.Max(shot.Pattern) > 1 {
			return fmt.Errorf("the pattern of shot %d holds the value %d, but a pixel is 0 or 1", i, slices.Max(shot.Pattern))
		}
		if low, high := slices.Min(shot.Heights), slices.Max(shot.Heights); !(low >= 0 && high <= math.MaxFloat32) {
			return fmt.Errorf("shot %d has heights from %g to %g, but a height is finite and not negative", i, low, high)
		}
	}
	return nil
}

// Predict gives the height of each mode under the pattern of each shot, at that shot's age.
func (m *Model) Predict(ctx context.Context, shots []Shot) ([][]float64, error) {
	if err := m.check(shots); err != nil {
		return nil, err
	}
	heights := make([][]float64, len(shots))
	err := parallel.With(ctx, len(shots), m.newBalance, func(b *balance, i int) error {
		b.settle(m.drives(shots[i].Pattern, shots[i].Age))
		heights[i] = slices.Clone(b.heights)
		return nil
	})
	return heights, err
}

// drives are the net gains before any competition.
func (m *Model) drives(pattern []uint8, age int) []float64 {
	pump := make([]float64, len(pattern))
	for j, on := range pattern {
		pump[j] = float64(on)
	}
	drives := make([]float64, len(m.Modes))
	for n, mode := range m.Modes {
		gain, _ := newBend(m.Saturation).at(floats.Dot(mode.Gain, pump), floats.Sum(mode.Gain))
		drives[n] = gain*mode.left(age-m.Age) - mode.Loss
	}
	return drives
}

// Misfit is the mean absolute error of the predicted heights, over the mean height.
func (m *Model) Misfit(ctx context.Context, shots []Shot) (float64, error) {
	predicted, err := m.Predict(ctx, shots)
	if err != nil {
		return 0, err
	}
	var wrong, whole float64
	for i, shot := range shots {
		for n, height := range shot.Heights {
			wrong += math.Abs(predicted[i][n] - float64(height))
			whole += float64(height)
		}
	}
	return wrong / max(whole, floats.Sum(m.Limits)), nil
}

// A balance finds the steady state of a model's modes. Each goroutine needs its own.
type balance struct {
	solvers []*laser.Competition
	heights []float64
}

// newBalance prepares for a fitted matrix that has no steady state under some drive, as
// where two modes were never seen together. Competition is then weakened until there is one.
func (m *Model) newBalance() *balance {
	b := &balance{heights: make([]float64, len(m.Modes))}
	for _, strength := range []float64{1, 0.8, 0.5, 0} {
		t := make([][]float64, len(m.Modes))
		for n, mode := range m.Modes {
			t[n] = floats.ScaleTo(make([]float64, len(t)), strength, mode.Competition)
			t[n][n] = 1
		}
		b.solvers = append(b.solvers, laser.NewCompetition(t))
	}
	return b
}

func (b *balance) settle(drives []float64) {
	for _, solver := range b.solvers {
		if solver.Solve(b.heights, drives) == nil {
			return
		}
	}
}

func square(x float64) float64 { return x * x }

// softplus returns log(1 + eˣ) and its slope.
func softplus(x float64) (value, slope float64) {
	const far = 20 // from where the bend is lost in rounding
	if x > far {
		return x, 1
	}
	e := math.Exp(x)
	if x < -far {
		return e, e
	}
	return math.Log1p(e), e / (1 + e)
}
