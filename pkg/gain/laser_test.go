package gain

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/pattern"
)

const testRows, testCols, testLimit = 12, 14, 50

// A testLaser is a known model with noise. It shares nothing with the microring array.
type testLaser struct {
	*Model
	random *rand.Rand
	fired  int
	bend   float64 // saturates the pump for every other mode, which a model cannot follow
}

// blobs is a laser of Gaussian modes of the given radius, in pixels. The last mode lies
// right on the first and has a higher threshold, so it cannot lase without it.
func blobs(seed uint64, radius float64) *testLaser {
	random := rand.New(rand.NewPCG(seed, 0))
	model := &Model{Setup: Setup{Rows: testRows, Cols: testCols}, Jitter: 0.02}
	for n, at := range [][2]float64{{2, 2}, {2, 7}, {3, 11}, {6, 4}, {7, 9}, {9, 2}, {9, 12}, {2, 2}} {
		mode := Mode{Gain: make([]float64, testRows*testCols), Loss: 20000 * (0.45 + 0.1*random.Float64()), Margin: 200}
		for j := range mode.Gain {
			mode.Gain[j] = math.Exp(-(square(float64(j/testCols)-at[0]) + square(float64(j%testCols)-at[1])) / (2 * radius * radius))
		}
		if floats.Scale(20000/floats.Sum(mode.Gain), mode.Gain); n == 7 {
			mode.Loss = model.Modes[0].Loss + 2000
		}
		model.Modes, model.Limits = append(model.Modes, mode), append(model.Limits, testLimit)
	}
	for m := range model.Modes {
		mode := &model.Modes[m]
		for _, other := range model.Modes {
			mode.Competition = append(mode.Competition, 0.4*floats.Dot(mode.Gain, other.Gain)/floats.Dot(other.Gain, other.Gain))
		}
		mode.Competition[m] = 1
	}
	return &testLaser{Model: model, random: random}
}

func (l *testLaser) heights(pump pattern.Pump, power float64) []float64 {
	gains := l.gainsIn(Shot{Pattern: pump, Age: l.fired})
	for m, gain := range gains {
		bend := l.bend * float64(m%2)
		gains[m] = power * gain * (1 + bend/2) / (1 + bend*gain/20000)
	}
	return l.newBalance().heights(gains)
}

func (l *testLaser) shoot(pump pattern.Pump) Shot {
	shot := Shot{Pattern: pump, Age: l.fired}
	for _, height := range l.heights(pump, 1+l.Jitter*l.random.NormFloat64()) {
		if l.Scatter > 0 {
			height *= math.Exp(l.Scatter * l.random.NormFloat64())
		}
		height += math.Sqrt(100+height/2) * l.random.NormFloat64()
		if height < l.Floor(pump) {
			height = 0
		}
		shot.Heights = append(shot.Heights, float32(height))
	}
	l.fired++
	return shot
}

func (l *testLaser) survey(t *testing.T, count int) (shots []Shot) {
	t.Helper()
	pixels, err := pattern.Perlin{Rows: testRows, Cols: testCols, Scales: []float64{2, 3, 4, 6}, Seed: l.fired}.Patterns(t.Context(), count)
	if err != nil {
		t.Fatal(err)
	}
	for pump := range slices.Chunk(pixels, testRows*testCols) {
		shots = append(shots, l.shoot(pattern.Binary(pump).Pump()))
	}
	return shots
}

func smsr[T float32 | float64](heights []T, target Target) float64 {
	weakest, side := math.Inf(1), float64(testLimit)
	for m, height := range heights {
		if target.Modes[m] != 0 {
			weakest = min(weakest, max(float64(height), testLimit/3))
		} else {
			side = max(side, float64(height))
		}
	}
	return 10 * math.Log10(weakest/side)
}

func (l *testLaser) smsr(pump pattern.Pump, target Target) float64 {
	return smsr(l.heights(pump, 1), target)
}

func (l *testLaser) target(modes ...int) Target {
	target := make([]uint8, len(l.Modes))
	for _, m := range modes {
		target[m] = 1
	}
	return Target{Modes: target}
}

// fit validates on every eighth shot.
func (l *testLaser) fit(t *testing.T, shots []Shot) (*Model, Validation) {
	t.Helper()
	var training, validation []Shot
	for i, shot := range shots {
		if i%8 == 0 {
			validation = append(validation, shot)
		} else {
			training = append(training, shot)
		}
	}
	model, v, err := Fit(t.Context(), l.Setup, training, validation)
	if err != nil {
		t.Fatal(err)
	}
	return model, v
}

// covered counts the pixels with gain, and those of them whose 90% interval holds the truth.
func (l *testLaser) covered(model *Model) (covered, pixels float64) {
	for m, mode := range l.Modes {
		for j, gain := range mode.Gain {
			if gain > slices.Max(mode.Gain)/20 {
				if pixels++; math.Abs(model.Modes[m].Gain[j]-gain) <= 1.645*model.Modes[m].Uncertainty[j] {
					covered++
				}
			}
		}
	}
	return covered, pixels
}

// leastCosine is that of the profile that a model has most wrong.
func (l *testLaser) leastCosine(model *Model) float64 {
	least := 1.0
	for m, mode := range l.Modes {
		least = min(least, statistic.Cosine(mode.Gain, model.Modes[m].Gain))
	}
	return least
}
