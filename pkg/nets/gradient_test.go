package nets

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/gomlx/gomlx/core/tensors"

	"github.com/laseflow/laseflow/internal/backend"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// plainForward is the network written out, in float64 and without GoMLX.
func plainForward(n Network, x []float64) []float64 {
	for l, layer := range n {
		var sums mat.VecDense
		sums.MulVec(layer.matrix(), mat.NewVecDense(len(x), x))
		x = sums.RawVector().Data
		for o, bias := range layer.Bias {
			if x[o] += float64(bias); l < len(n)-1 {
				x[o] = max(x[o], 0)
			} else {
				x[o] = 1 / (1 + math.Exp(-x[o]))
			}
		}
	}
	return x
}

func plainCrossEntropy(labels, p []float64) (sum float64) {
	for m, y := range labels {
		sum -= y*math.Log(p[m]) + (1-y)*math.Log(1-p[m])
	}
	return sum
}

func reals(bits pattern.Pump) (values []float64) {
	for _, bit := range bits.Levels() {
		values = append(values, float64(bit))
	}
	return values
}

func TestLossesAndGradientsMatchThePapersEquations(t *testing.T) {
	const modes, pixels, alpha = 2, 2 * pixelsPerMode, 0.25
	shots, random := toyShots(9, modes, 1), rand.New(rand.NewPCG(3, 4))
	sn, control := newNetwork(random, []int{pixels, 7, 5, modes}, 1), newNetwork(random, []int{modes, 4, 6, 6, pixels}, 1)
	for _, layer := range slices.Concat(sn, control) {
		for o := range layer.Bias {
			layer.Bias[o] = random.Float32() - 0.3
		}
	}
	t.Run("SN", func(t *testing.T) {
		checkGradient(t, sn, shots.forward(), labelLoss, func(pattern, labels []float64) float64 {
			return plainCrossEntropy(labels, plainForward(sn, pattern)) / modes
		})
	})
	t.Run("TNN", func(t *testing.T) {
		loss := tandem{sn: sn, alpha: alpha}.paperLoss
		checkGradient(t, control, shots.inverse(), loss, func(labels, pattern []float64) float64 {
			answer := plainForward(control, labels)
			return plainCrossEntropy(labels, plainForward(sn, answer)) + alpha*math.Pow(floats.Distance(answer, pattern, 2), 2)
		})
	})
}

// checkGradient compares a step's loss with the mean of plain, and its gradient with finite differences.
func checkGradient(t *testing.T, n Network, batch examples, loss lossFunc, plain func(input, wanted []float64) float64) {
	mean := func() (sum float64) {
		for i, input := range batch.inputs {
			sum += plain(reals(input), reals(batch.wanted[i]))
		}
		return sum / float64(len(batch.inputs))
	}
	b, err := backend.Open("")
	if err != nil {
		t.Fatal(err)
	}
	defer b.Finalize()
	s, err := newStepper(b, n, 0, loss)
	if err != nil {
		t.Fatal(err)
	}
	o, err := newHostOptimiser(s, nil, nil, s.weights, forward)
	if err != nil {
		t.Fatal(err)
	}
	got, gradients, err := o.gradients(batch)
	for block, tensor := range gradients {
		const h = 1.0 / (1 << 16)
		weights, gradient := n.blocks()[block], tensors.MustCopyFlatData[float32](tensor)
		for i, w := range weights {
			weights[i] = w + h
			above := mean()
			weights[i] = w - h
			want := (above - mean()) / float64((w+h)-(w-h))
			weights[i] = w
			if !(math.Abs(float64(gradient[i])-want) < 1e-5) {
				t.Errorf("block %d, weight %d: slope %g, want %g", block, i, gradient[i], want)
			}
		}
	}
	if err != nil || !(math.Abs(got-mean()) < 1e-5) {
		t.Errorf("loss %g, want %g (%v)", got, mean(), err)
	}
}

func TestRegressionRecoversALinearRule(t *testing.T) {
	shots := Shots{Labels: toyShots(2000, 2, 1).Labels}
	for _, labels := range shots.Labels {
		shots.Patterns = append(shots.Patterns, pattern.Binary{labels[1], 1 - labels[0], 1}.Pump())
	}
	fit, err := regressPatterns(shots)
	if err != nil {
		t.Fatal(err)
	}
	if want := mat.NewDense(3, 2, []float64{0, 1, -1, 0, 0, 0}); !mat.EqualApprox(fit[0].matrix(), want, 0.01) || math.Abs(float64(fit[0].Bias[1])-1) > 0.01 {
		t.Errorf("got %v", fit)
	}
}
