package gain

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// Misfit is the mean absolute error of the predicted heights, over the mean height.
func (m *Model) Misfit(ctx context.Context, shots []Shot) (float64, error) {
	predicted, err := m.Predict(ctx, shots)
	if err != nil {
		return 0, err
	}
	return m.MisfitOf(predicted, shots), nil
}

// MisfitOf is [Model.Misfit] for heights that are already predicted.
func (m *Model) MisfitOf(predicted [][]float64, shots []Shot) float64 {
	var wrong, whole float64
	for i, shot := range shots {
		for n, height := range shot.Heights {
			wrong += math.Abs(predicted[i][n] - float64(height))
			whole += float64(height)
		}
	}
	return wrong / max(whole, floats.Sum(m.Limits))
}

// LeastMisfit is the [Model.Misfit] that jitter and scatter would leave under the shots' patterns
// if the model were exactly right. No model can remove it, since it changes from one shot to the next.
func (m *Model) LeastMisfit(ctx context.Context, shots []Shot) (float64, error) {
	const draws = 1000 // shots, at least
	if err := m.check(shots); err != nil {
		return 0, err
	}
	var simulated []Shot
	for len(shots) > 0 && len(simulated) < draws {
		simulated = append(simulated, shots...)
	}
	predicted := make([][]float64, len(simulated))
	err := m.eachShot(ctx, simulated, func(b *balance, i int, gains []float64) {
		predicted[i] = b.heights(gains)
		random := m.jitterShot(i, gains)
		simulated[i].Heights = make([]float32, len(gains))
		for n, height := range b.heights(gains) {
			simulated[i].Heights[n] = float32(height * math.Exp(m.Scatter*random.NormFloat64()))
		}
	})
	if err != nil {
		return 0, err
	}
	return m.MisfitOf(predicted, simulated), nil
}

// jitterShot scales a simulated shot's gains by a power that is drawn at random. It returns that shot's own source of chance.
func (m *Model) jitterShot(shot int, gains []float64) *rand.Rand {
	random := rand.New(rand.NewPCG(1, uint64(shot)))
	floats.Scale(max(1+m.Jitter*random.NormFloat64(), 0), gains)
	return random
}

// ExcessMisfit is the part of a misfit that lies beyond the least one, as independent errors add.
func ExcessMisfit(misfit, least float64) float64 {
	return math.Sqrt(max(square(misfit)-square(least), 0))
}

// Holds says whether a model whose test shots had some misfit still describes the laser, given that of fresh shots.
func Holds(fresh, tested float64) bool {
	const tolerated = 0.2 // of the heights
	return ExcessMisfit(fresh, tested) < max(tolerated, tested)
}

// CountUnlike counts the fresh shots whose power or lit share lies clearly outside the range of those that a model was fitted to.
func CountUnlike(fitted, fresh []Shot) (count int) {
	const slack = 0.05 // of the usual power, and of the grid
	var powers, fills []float64
	for _, shot := range fitted {
		powers = append(powers, shot.ExtraPower)
		fills = append(fills, shot.Pattern.Mean())
	}
	isOutside := func(value float64, known []float64) bool {
		return value < floats.Min(known)-slack || value > floats.Max(known)+slack
	}
	for _, shot := range fresh {
		if isOutside(shot.ExtraPower, powers) || isOutside(shot.Pattern.Mean(), fills) {
			count++
		}
	}
	return count
}

// ExplainsMost says whether a move accounts for a laser well enough to design from, though the model no longer
// [Holds]. A move by part of a pixel shows detail that the profiles never resolved, as across a thin waveguide.
func ExplainsMost(moved, unmoved, tested float64) bool {
	const tolerated = 0.35 // of the heights
	return ExcessMisfit(moved, tested) < min(tolerated, ExcessMisfit(unmoved, tested)/2)
}

// Shortfall is the median of the decibels by which the SMSR of some designs fell short of their forecasts, over those that
// were to reach the goal. It is beyond chance if it is more than a model's errors leave on a laser that has not changed.
func Shortfall(forecast, measured []float64) (median float64, beyondChance bool) {
	const usual, spread = 4, 8 // dB
	var shortfalls []float64
	for t, smsr := range forecast {
		if smsr >= Goal && !math.IsNaN(measured[t]) {
			shortfalls = append(shortfalls, smsr-measured[t])
		}
	}
	if len(shortfalls) == 0 {
		return 0, false
	}
	median = statistic.Median(shortfalls)
	return median, median > usual+spread/math.Sqrt(float64(len(shortfalls)))
}
