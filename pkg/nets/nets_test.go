package nets

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// In the toy laser each mode has its own run of pixels, and lases where most of them are pumped.
const pixelsPerMode = 5

func toyLabels(pump pattern.Pump) []uint8 {
	var labels []uint8
	for own := range slices.Chunk(pump.Levels(), pixelsPerMode) {
		lases := uint8(0)
		if own.Pump().Mean() > 0.5 {
			lases = 1
		}
		labels = append(labels, lases)
	}
	return labels
}

func toyShots(count, modes int, seed uint64) Shots { return greyToyShots(count, modes, 2, seed) }

func greyToyShots(count, modes, levels int, seed uint64) Shots {
	var shots Shots
	random := rand.New(rand.NewPCG(seed, 0))
	for range count {
		pixels := make(pattern.Grey, modes*pixelsPerMode)
		for i := range pixels {
			pixels[i] = float32(random.IntN(levels)) / float32(levels-1)
		}
		shots.Patterns, shots.Labels = append(shots.Patterns, pixels.Pump()), append(shots.Labels, toyLabels(pixels.Pump()))
	}
	return shots
}

func mustTrainSN(t *testing.T, training, validation Shots, o Options) (Network, History) {
	t.Helper()
	n, history, err := TrainSpectral(t.Context(), training, validation, o)
	if err != nil {
		t.Fatal(err)
	}
	return n, history
}

func accuracy(t *testing.T, n Network, shots Shots) float64 {
	t.Helper()
	predicted, err := n.Predict(t.Context(), "", shots.Patterns)
	if err != nil {
		t.Fatal(err)
	}
	return Compare(predicted, shots.Labels).Accuracy()
}

func TestBothRecipesLearnPredictUnfoldAndControl(t *testing.T) {
	const modes = 4
	training, validation, test := toyShots(1000, modes, 1), toyShots(100, modes, 2), toyShots(300, modes, 3)
	for recipe, epochs := range map[Recipe][2]int{Fast: {15, 2}, Paper: {40, 5}} {
		t.Run(string(recipe), func(t *testing.T) {
			sn, _ := mustTrainSN(t, training, validation, Options{Recipe: recipe, Epochs: epochs[0]})
			if got := accuracy(t, sn, test); got < 0.98 {
				t.Errorf("test accuracy is %.3f", got)
			}
			profiles := sn.Unfold()
			for m := range modes {
				row := profiles.RawRowView(m)
				cosine := floats.Sum(row[m*pixelsPerMode:][:pixelsPerMode]) / math.Sqrt(pixelsPerMode) / floats.Norm(row, 2)
				if !(cosine > 0.9) {
					t.Errorf("the cosine of mode %d to its true profile is %.3f", m, cosine)
				}
			}

			frozen := sn.clone()
			control, _, err := TrainTandem(t.Context(), sn, 0.25, 2, training, validation, Options{Recipe: recipe, Epochs: epochs[1]})
			if err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(sn, frozen) {
				t.Error("training the tandem changed the SN")
			}
			targets := [][]uint8{{1, 0, 0, 0}, {0, 0, 1, 0}, {0, 1, 0, 1}, {1, 1, 1, 0}}
			patterns, err := control.Design(t.Context(), "", targets, 2)
			if err != nil {
				t.Fatal(err)
			}
			for i, pattern := range patterns {
				if got := toyLabels(pattern); !slices.Equal(got, targets[i]) {
					t.Errorf("the pattern for %v makes %v lase", targets[i], got)
				}
			}
		})
	}
}

func TestNetworksOfAnyDepthLearnAndUnfold(t *testing.T) {
	training, test := toyShots(600, 2, 1), toyShots(200, 2, 2)
	for _, hidden := range [][]int{{}, {32}, {64, 64, 64}} {
		sn, _ := mustTrainSN(t, training, Shots{}, Options{Hidden: hidden, Rate: 0.02, Batch: 32})
		profile := sn.Unfold().RawRowView(1)
		cosine := floats.Sum(profile[pixelsPerMode:]) / math.Sqrt(pixelsPerMode) / floats.Norm(profile, 2)
		if got := accuracy(t, sn, test); len(sn) != len(hidden)+1 || got < 0.97 || !(cosine > 0.9) {
			t.Errorf("%v: %d layers have an accuracy of %.3f, and a cosine of %.3f", hidden, len(sn), got, cosine)
		}
	}
}

func TestRatePenaltyAndBatchActAsTheySay(t *testing.T) {
	shots := toyShots(128, 2, 1)
	size := func(o Options) (norm float64, steps int) {
		monitor := &interrupter{t: t, every: math.MaxInt}
		o.Hidden, o.Epochs, o.Monitor = []int{}, 20, monitor
		sn, _ := mustTrainSN(t, shots, Shots{}, o)
		return mat.Norm(sn.Unfold(), 2), monitor.steps
	}
	usual, _ := size(Options{Rate: 0.1})
	slow, _ := size(Options{Rate: 0.001})
	free, _ := size(Options{Rate: 0.1, Penalty: NoPenalty})
	held, steps := size(Options{Rate: 0.1, Penalty: 1, Batch: 32})
	if !(slow < usual/2 && held < usual/10 && free > usual) || steps != 20*4 {
		t.Errorf("norms of %g, slow %g, free %g and held %g, in %d steps", usual, slow, free, held, steps)
	}
}

func TestNetworksLearnFromGreyPumpsAndDesignThem(t *testing.T) {
	const levels = 4
	training := greyToyShots(1000, 3, 256, 1)
	sn, _ := mustTrainSN(t, training, Shots{}, Options{Hidden: []int{32}})
	if got := accuracy(t, sn, greyToyShots(300, 3, 256, 2)); got < 0.96 { // thresholded pixels would give 0.83
		t.Errorf("test accuracy is %.3f", got)
	}
	control, _, err := TrainTandem(t.Context(), sn, 0.25, levels, training, Shots{}, Options{Hidden: []int{32}, Rate: 0.02})
	if err != nil {
		t.Fatal(err)
	}
	targets := [][]uint8{{1, 0, 0}, {0, 1, 1}}
	patterns, err := control.Design(t.Context(), "", targets, levels)
	if err != nil {
		t.Fatal(err)
	}
	for i, p := range patterns {
		if !slices.Equal(toyLabels(p), targets[i]) || !p.IsGrey() || !p.Rounded(levels).Equal(p) {
			t.Errorf("the pattern for %v is %v", targets[i], p.Levels())
		}
	}
}

func TestJudgeGivesAccuracyAndCrossEntropy(t *testing.T) {
	n := Network{{Kernel: []float32{2}, Bias: []float32{-1}}}
	shots := Shots{pattern.GreyPumps([][]float32{{1}, {0.25}}), [][]uint8{{1}, {1}}}
	accuracy, cost, err := n.Judge(t.Context(), "", shots)
	if want := (math.Log(1+math.Exp(-1)) + math.Log(1+math.Exp(0.5))) / 2; err != nil || accuracy != 0.5 || math.Abs(cost-want) > 1e-7 {
		t.Errorf("got %v, %v, %v; want a cost of %v", accuracy, cost, err, want)
	}
}

func TestTheLinearModelSolvesALinearLaser(t *testing.T) {
	linear, err := TrainLinear(t.Context(), toyShots(600, 3, 1), "")
	if err != nil {
		t.Fatal(err)
	}
	if got := accuracy(t, linear, toyShots(300, 3, 2)); got != 1 || len(linear) != 1 {
		t.Errorf("%d layers reach an accuracy of %.4f", len(linear), got)
	}
}

func TestWithFewShotsTheLinearModelIsNoWorseThanAlwaysOff(t *testing.T) {
	// One mode of a laser with many more pixels than shots, which lases in an eighth of them.
	rare := func(shots Shots) Shots {
		for i, l := range shots.Labels {
			shots.Labels[i] = []uint8{l[0] & l[1] & l[2]}
		}
		return shots
	}
	linear, err := TrainLinear(t.Context(), rare(toyShots(100, 100, 1)), "")
	if err != nil {
		t.Fatal(err)
	}
	test := rare(toyShots(500, 100, 2))
	if got, off := accuracy(t, linear, test), Compare(test.Labels, test.Labels).AlwaysOff(); got < off-0.01 {
		t.Errorf("accuracy %.3f, and always-off has %.3f", got, off)
	}
}

func TestOneModeTrainsOnLessThanABatchWithoutValidation(t *testing.T) {
	shots := toyShots(41, 1, 1)
	sn, history := mustTrainSN(t, shots, Shots{}, Options{Epochs: 150, Patience: 1})
	if got := accuracy(t, sn, shots); got != 1 || history.KeptEpoch != 150 || len(history.ValidationLoss) != 0 {
		t.Errorf("accuracy %.3f from epoch %d, with %d validation losses", got, history.KeptEpoch, len(history.ValidationLoss))
	}
}

// contrary shots have every label wrong, so their loss rises as training succeeds.
func contrary(shots Shots) Shots {
	for _, labels := range shots.Labels {
		for m := range labels {
			labels[m] ^= 1
		}
	}
	return shots
}

func TestEarlyStoppingKeepsTheBestEpoch(t *testing.T) {
	training, validation := toyShots(600, 2, 1), contrary(toyShots(50, 2, 2))
	stopped, history := mustTrainSN(t, training, validation, Options{Recipe: Paper, Patience: 3})
	if best := floats.MinIdx(history.ValidationLoss) + 1; history.KeptEpoch != best || len(history.TrainingLoss) != best+3 {
		t.Fatalf("kept epoch %d with validation losses %.3f", history.KeptEpoch, history.ValidationLoss)
	}
	want, _ := mustTrainSN(t, training, Shots{}, Options{Recipe: Paper, Epochs: history.KeptEpoch})
	if !reflect.DeepEqual(stopped, want) {
		t.Error("the weights are not those of training for that many epochs without validation shots")
	}
	epochs := history.KeptEpoch + 35
	if _, h := mustTrainSN(t, training, validation, Options{Recipe: Paper, Epochs: epochs, Patience: NeverStopEarly}); h.KeptEpoch != epochs {
		t.Errorf("never stopping early kept epoch %d of %d", h.KeptEpoch, epochs)
	}
}

// interrupter ends the context after every few steps, and keeps checkpoints through a codec.
type interrupter struct {
	unmonitored
	t       *testing.T
	every   int
	cancel  context.CancelFunc
	restore func(state any) error
	steps   int
}

func (m *interrupter) Progress(done, _ int) {
	if m.steps++; done%m.every == 0 {
		m.cancel()
	}
}

func (m *interrupter) Checkpoint(state any) (err error) {
	m.restore, err = save(state)
	return err
}

func (m *interrupter) Resume(state any) bool {
	if m.restore == nil {
		return false
	}
	if err := m.restore(state); err != nil {
		m.t.Fatal(err)
	}
	return true
}

func TestInterruptsAndThreadsChangeNoBit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	training, validation := toyShots(700, 27, 1), toyShots(70, 27, 2)
	sn, _ := mustTrainSN(t, training, validation, Options{Epochs: 1})
	spectral := func(ctx context.Context, o Options) (Network, History, error) {
		return TrainSpectral(ctx, training, validation, o)
	}
	tandem := func(ctx context.Context, o Options) (Network, History, error) {
		return TrainTandem(ctx, sn, 0.25, 2, training, validation, o)
	}
	for name, c := range map[string]struct {
		train        func(context.Context, Options) (Network, History, error)
		options      Options
		every, steps int
	}{
		"paper SN":  {spectral, Options{Recipe: Paper, Epochs: 4}, 2, 12},
		"fast SN":   {spectral, Options{Epochs: 3}, 4, 18},
		"paper TNN": {tandem, Options{Recipe: Paper, Epochs: 2}, 4, 6},
		"fast TNN":  {tandem, Options{Epochs: 1}, 9, 16},
	} {
		t.Run(name, func(t *testing.T) {
			runtime.GOMAXPROCS(1)
			want, wantHistory, err := c.train(t.Context(), c.options)
			if err != nil {
				t.Fatal(err)
			}
			runtime.GOMAXPROCS(4)
			monitor := &interrupter{t: t, every: c.every}
			c.options.Monitor = monitor
			for runs := 1; ; runs++ {
				ctx, cancel := context.WithCancel(t.Context())
				monitor.cancel = cancel
				got, history, err := c.train(ctx, c.options)
				if errors.Is(err, context.Canceled) && runs <= c.steps {
					continue
				}
				if err != nil || runs != c.steps/c.every+1 || monitor.steps != c.steps {
					t.Fatalf("%d runs took %d steps, and ended in %v", runs, monitor.steps, err)
				}
				if !reflect.DeepEqual(got, want) || !reflect.DeepEqual(history, wantHistory) {
					t.Error("the result differs from that of an unbroken run on one thread")
				}
				return
			}
		})
	}
}

func TestBadShotsAndOptionsAreExplained(t *testing.T) {
	good := toyShots(3, 2, 1)
	for want, c := range map[string]struct {
		shots   Shots
		options Options
	}{
		"no training shots":      {},
		"nothing to learn":       {shots: Shots{good.Patterns, [][]uint8{{}, {}, {}}}},
		"3 patterns but 2 rows":  {shots: Shots{good.Patterns, good.Labels[:2]}},
		"pattern 1 has 1 values": {shots: Shots{pattern.Pumps([][]uint8{{0, 1}, {1}}), good.Labels[:2]}},
		"holds the value 255":    {shots: Shots{pattern.Pumps([][]uint8{{0, 255}}), good.Labels[:1]}},
		"superpixels":            {shots: Shots{pattern.Pumps([][]uint8{make([]uint8, 912*1140)}), good.Labels[:1]}},
		"unknown recipe":         {good, Options{Recipe: "slow"}},
		"make them narrower":     {good, Options{Hidden: []int{50_000, 50_000}}},
		"65 hidden layers":       {good, Options{Hidden: slices.Repeat([]int{1}, 65)}},
		"unknown backend":        {good, Options{Backend: "tpu"}},
	} {
		if _, _, err := TrainSpectral(t.Context(), c.shots, Shots{}, c.options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	other := newNetwork(rand.New(rand.NewPCG(1, 1)), []int{10, 3}, 1)
	if _, _, err := TrainTandem(t.Context(), other, 0.25, 2, good, Shots{}, Options{}); err == nil || !strings.Contains(err.Error(), "to 3 modes") {
		t.Errorf("an SN for other modes gave %v", err)
	}
}

func TestUnfoldMultipliesTheKernels(t *testing.T) {
	n := Network{
		{Kernel: []float32{1, 2, 0, 0, 1, -1}, Bias: []float32{7, 7}},
		{Kernel: []float32{1, 1, 0, 2}, Bias: []float32{7, 7}},
		{Kernel: []float32{1, -1, 0, 0, -3, 3}, Bias: []float32{7, 7, 7}},
	}
	profiles := n.Unfold()
	if want := mat.NewDense(3, 3, []float64{1, 1, 1, 0, 0, 0, -3, -3, -3}); !mat.Equal(profiles, want) {
		t.Errorf("profiles\n%v", mat.Formatted(profiles))
	}
}

func TestScoresOfAWorkedExample(t *testing.T) {
	truth := [][]uint8{{1, 0, 0}, {1, 0, 0}, {1, 1, 0}, {0, 0, 0}}
	score := Compare([][]uint8{{1, 0, 0}, {0, 0, 0}, {0, 0, 0}, {1, 0, 0}}, truth)
	got := []float64{score.Accuracy(), score.AlwaysOff(), score.MacroF1(), score[0].Precision(), score[0].Recall(), score[1].Precision()}
	if want := []float64{8. / 12, 8. / 12, 0.2, 0.5, 1. / 3, 0}; !floats.EqualApprox(got, want, 1e-12) {
		t.Errorf("got %v, want %v", got, want)
	}
	if perfect := Compare(truth, truth); perfect.Accuracy() != 1 || perfect.MacroF1() != 1 || perfect.AlwaysOff() != 8./12 {
		t.Errorf("a perfect prediction scores %v", perfect)
	}
}
