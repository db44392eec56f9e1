// Package gain learns a laser's gain profiles, thresholds and mode competition from
// the heights of its peaks, and finds the pump patterns that make chosen modes lase.
//
// Under a pattern p of levels from 0 to 1, and at P times the usual power, mode m has
// the gain G, the net gain g and the height I, in counts:
//
//	Gₘ = (1 + κ·(P − 1))·Gainₘ·p·(1 + s)/(1 + s·fₘ)
//	gₘ = Gₘ − Lossₘ − Σₙ Competitionₘₙ Iₙ   (n ≠ m)
//	Iₘ·(Iₘ − gₘ) = β·Gₘ
//
// Here fₘ is the share of Gainₘ that p pumps, s is the pump's saturation, and κ is the share of the gain that
// follows the power. β is the spontaneous emission, which rounds the threshold; without it Iₘ = max(gₘ, 0).
// A height stands for the mode's power.
// From shot to shot, jitter scales all the gains together, and scatter scales each height on its own.
//
// [Fit] estimates these terms from shots, [Model.Design] searches them for patterns, and [Refine]
// does both in turn on a device. [Model.Locate] finds a sample that has moved, and [Model.Informative]
// chooses the patterns from which a model would learn most. A laser of thousands of pixels is fitted on a
// coarser grid where its shots allow. Results are the same to the bit at any number of threads.
package gain

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/vector"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// Setup describes the pump and the detector.
type Setup struct {
	Rows, Cols int       // of a pattern
	Limits     []float64 // counts, the least height at which each mode counts as lasing

	// The standard deviation of the background, in counts, under no pump and under
	// uniform pump. Its variance is linear in the lit share. They are 0 if unknown.
	DarkNoise, LitNoise float64

	// ReadJitter is the relative standard deviation of the power that the shots' ExtraPower
	// shows. The fit allows for it shot by shot, but a design must still bear it.
	ReadJitter float64
}

// Floor is the height, in counts, under which no side mode is seen under a pattern: three
// standard deviations of the background, or the median limit if the background is unknown.
func (s Setup) Floor(pixels pattern.Pump) float64 {
	onePixel := 1 / float64(pixels.Len()) // so that a detector without dark noise has a floor too
	return s.floorAt(max(pixels.Mean(), onePixel))
}

// faintestOver is the least height at which a mode is seen over some floor.
func (s *Setup) faintestOver(floor float64, mode int) float64 {
	if s.LitNoise == 0 {
		return s.Limits[mode]
	}
	return min(floor, s.Limits[mode])
}

func (s Setup) highestFloor() float64 { return max(s.floorAt(0), s.floorAt(1)) }

func (s Setup) floorAt(lit float64) float64 {
	if s.LitNoise == 0 {
		return statistic.Median(slices.Clone(s.Limits))
	}
	return floorDeviations * math.Sqrt((1-lit)*square(s.DarkNoise)+lit*square(s.LitNoise))
}

// floorDeviations is the height of the floor, in standard deviations of the background.
const floorDeviations = 3

// Shot is a pattern and the peaks that it gave.
type Shot struct {
	Pattern pattern.Pump
	Heights []float32 // counts, a mode each
	Clipped []uint8   // 1 where the detector clipped a peak, whose height is then rough; nil if it clipped none
	Age     int       // the shots that the sample had taken before

	ExtraPower float64 // P − 1: the share by which the pump was stronger than usual
}

func (s Shot) isClipped(mode int) bool { return s.Clipped != nil && s.Clipped[mode] != 0 }

// Model is a laser as it stood at one age.
type Model struct {
	Setup
	Modes          []Mode
	Age            int
	Jitter         float64 // the pump's relative standard deviation from shot to shot, beside ReadJitter
	PowerResponse  float64 // κ
	Scatter        float64 // each mode's own relative standard deviation from shot to shot
	Spontaneous    float64 // counts, β; at 0, thresholds are sharp
	Regularisation float64 // the weight of the prior against the shots

	// Spacing is the distance, in pixels, between the nodes at which the profiles were fitted, and
	// between which they are interpolated. At 1 or 0, each pixel was fitted on its own.
	Spacing float64

	// Saturation is s, with its standard deviation. At 0, gain is linear in the pump. Below 0 it bends upwards.
	Saturation, SaturationUncertainty float64

	// further is empty except within Refine, whose last modes may be parts of a blend or missing
	// from the mode table. It holds the entry of each of those in the table, or Unlisted.
	further []int
}

// Mode holds the terms of one mode's net gain.
type Mode struct {
	Gain        []float64 // counts, from each pumped pixel
	Uncertainty []float64 // counts, the standard deviation of each Gain
	Outside     float64   // counts, the gain of the part that a moved sample has carried out of the pump
	Loss        float64   // counts, the gain at which the mode lases when alone
	Competition []float64 // the counts lost to one count of each mode; 1 for itself
	Bleaching   float64   // the gain falls by the factor exp(−Bleaching) with each shot
	Noise       float64   // counts, the error of a typical height, beside jitter and scatter
	Margin      float64   // counts, how far off the net gain may be under a new pattern
}

// Threshold is the share of its gain under uniform pump at which the mode lases when alone.
func (m Mode) Threshold() float64 { return m.Loss / floats.Sum(m.Gain) }

// total is the gain of the whole mode, against which the pump saturates.
func (m Mode) total() float64 { return floats.Sum(m.Gain) + m.Outside }

// UnderPump is the share of the mode that the pump reaches.
func (m Mode) UnderPump() float64 { return 1 - share(m.Outside, m.total()) }

// response is the gain at some extra power, over that at the usual one.
func response(kappa, extraPower float64) float64 { return max(1+kappa*extraPower, 1e-6) }

// wholeJitter is the relative standard deviation of the gains under a pulse that is yet to come.
func (m *Model) wholeJitter() float64 { return math.Hypot(m.Jitter, m.PowerResponse*m.ReadJitter) }

// At returns the model of the same laser at another age, by its bleaching.
func (m *Model) At(age int) *Model {
	aged := *m
	aged.Age, aged.Modes = age, slices.Clone(m.Modes)
	for n := range aged.Modes {
		mode := &aged.Modes[n]
		mode.Gain, mode.Uncertainty = slices.Clone(mode.Gain), slices.Clone(mode.Uncertainty)
		floats.Scale(mode.left(age-m.Age), mode.Gain)
		floats.Scale(mode.left(age-m.Age), mode.Uncertainty)
		mode.Outside *= mode.left(age - m.Age)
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
		if shot.Pattern.Len() != s.Rows*s.Cols || len(shot.Heights) != len(s.Limits) || shot.Clipped != nil && len(shot.Clipped) != len(s.Limits) {
			return fmt.Errorf("shot %d has %d pixels and %d modes, but the laser has %d and %d", i+1, shot.Pattern.Len(), len(shot.Heights), s.Rows*s.Cols, len(s.Limits))
		}
		if pixels, err := shot.Pattern.Binary(); err == nil && slices.Max(pixels) > 1 {
			return fmt.Errorf("the pattern of shot %d holds the value %d, but a binary pixel is 0 or 1", i+1, slices.Max(pixels))
		}
		if !(shot.ExtraPower >= -1) || math.IsInf(shot.ExtraPower, 0) {
			return fmt.Errorf("shot %d has %g times the usual power, but a power is finite and not negative", i+1, 1+shot.ExtraPower)
		}
		if low, high := slices.Min(shot.Heights), slices.Max(shot.Heights); !(low >= 0 && high <= math.MaxFloat32) {
			return fmt.Errorf("shot %d has heights from %g to %g, but a height is finite and not negative", i+1, low, high)
		}
	}
	return nil
}

// Predict gives the height of each mode under the pattern of each shot, at that shot's age and power.
func (m *Model) Predict(ctx context.Context, shots []Shot) ([][]float64, error) {
	if err := m.check(shots); err != nil {
		return nil, err
	}
	heights := make([][]float64, len(shots))
	err := m.eachShot(ctx, shots, func(b *balance, i int, gains []float64) { heights[i] = b.heights(gains) })
	return heights, err
}

// gains gives each mode's gain G under a pattern, at the model's own age and the usual power.
func (m *Model) gains(pump pattern.Pump) []float64 { return m.gainsIn(Shot{Pattern: pump, Age: m.Age}) }

// gainsIn gives each mode's gain G in a shot.
func (m *Model) gainsIn(shot Shot) []float64 {
	pump, gains := levels(shot.Pattern), make([]float64, len(m.Modes))
	for n, mode := range m.Modes {
		gains[n] = m.gainOf(n, shot, floats.Dot(mode.Gain, pump), mode.total())
	}
	return gains
}

// gainOf is a mode's gain G in a shot that pumps so much of its total.
func (m *Model) gainOf(mode int, shot Shot, pumped, total float64) float64 {
	gain, _ := newBend(m.Saturation).at(pumped, total)
	return gain * m.Modes[mode].left(shot.Age-m.Age) * response(m.PowerResponse, shot.ExtraPower)
}

// eachShot calls do, in parallel, with [Model.gainsIn] of each shot. It takes
// a batch of shots at a time, and passes over the pixels at which a mode has no gain.
func (m *Model) eachShot(ctx context.Context, shots []Shot, do func(b *balance, shot int, gains []float64)) error {
	const batch = 64
	var totals []float64
	for _, mode := range m.Modes {
		totals = append(totals, mode.total())
	}
	type scratch struct {
		*balance
		levels, pumped [][]float64 // [pixels, batch] and [modes, batch]
	}
	newScratch := func() scratch {
		return scratch{m.newBalance(), matrix[float64](m.Rows*m.Cols, batch), matrix[float64](len(m.Modes), batch)}
	}
	return parallel.With(ctx, (len(shots)+batch-1)/batch, newScratch, func(s scratch, b int) error {
		first := b * batch
		own := shots[first:min(first+batch, len(shots))]
		for k, shot := range own {
			for j, level := range shot.Pattern.Levels() {
				s.levels[j][k] = float64(level)
			}
		}
		for n, mode := range m.Modes {
			clear(s.pumped[n])
			for j, gain := range mode.Gain {
				if gain != 0 {
					vector.AddScaled(s.pumped[n], gain, s.levels[j])
				}
			}
		}
		gains := make([]float64, len(m.Modes))
		for k, shot := range own {
			for n, total := range totals {
				gains[n] = m.gainOf(n, shot, s.pumped[n][k], total)
			}
			do(s.balance, first+k, gains)
		}
		return nil
	})
}

func levels(pump pattern.Pump) []float64 {
	levels := make([]float64, pump.Len())
	pump.AddTo(levels)
	return levels
}

// pumpOf is the inverse of levels. Rounding may have carried a level just out of its range.
func pumpOf(levels []float64) pattern.Pump {
	clamped := make(pattern.Grey, len(levels))
	for j, level := range levels {
		clamped[j] = float32(min(max(level, 0), 1))
	}
	return clamped.Pump()
}

func square(x float64) float64 { return x * x }
