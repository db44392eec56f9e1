package nanolaser

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/kinds/draw/drawtest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

// inventedEvaluation is a random classifier's answers. Its first image is blank.
func inventedEvaluation(t *testing.T, n steps.Nanolasers, rows, cols int) steps.ZeroModeEvaluation {
	const images = 12
	rng := rand.New(rand.NewPCG(3, 4))
	e := steps.ZeroModeEvaluation{Nanolasers: n, Positive: "cat", Negative: "rest", Transform: mat.NewDense(n.Rows*n.Cols, rows*cols, nil), Confusion: [][]int{{4, 2}, {1, 5}}}
	e.Transform.Apply(func(int, int, float64) float64 { return rng.NormFloat64() }, e.Transform)
	e.Images, e.Labels = h5.NewArray[float64](images, rows, cols), slices.Repeat([]uint8{0, 1}, images/2)
	for i := rows * cols; i < len(e.Images.Data); i++ {
		e.Images.Data[i] = rng.Float64()
	}
	gaps, err := zeroModeClassifier(n, e.Transform).Gaps(t.Context(), e.Images.Rows())
	if err != nil {
		t.Fatal(err)
	}
	e.Gaps, e.InitialGaps = gaps, gaps
	return e
}

func TestZeroModeFiguresSuitAnyLattice(t *testing.T) {
	for name, n := range map[string]steps.Nanolasers{
		"chain":    {Rows: 1, Cols: 6, KappaX: 1, Gamma: 0.2, Delta: 0.01},
		"odd":      {Rows: 5, Cols: 3, KappaX: 1e9, KappaY: 2e9, Gamma: 3e8, Delta: 1e7},
		"all-wide": {Rows: 2, Cols: 2, Gamma: 0.2, Delta: 50},
	} {
		t.Run(name, func(t *testing.T) {
			in, style := plotEvaluationInputs{inventedEvaluation(t, n, 3, 7)}, drawtest.DraftStyle()
			f := drawtest.Drawn(t, "classification", plotClassification, in, plotExamplesParams{[]int{0, 1}, style})
			if gains := drawtest.PlottedColumn(t, f, "Lasing", "Im ε / γ"); !f.Simulated || len(gains) == 0 || floats.Norm(gains, 2) > 1e-6 {
				t.Errorf("the lasing modes have the net gains %v", gains)
			}
			power := drawtest.PlottedColumn(t, drawtest.Drawn(t, "mode", plotLasingMode, in, plotExamplesParams{[]int{0, 1}, style}), "", "Power (%)")
			if total := floats.Sum(slices.DeleteFunc(power, math.IsNaN)); math.Abs(total-100) > 1e-6 {
				t.Errorf("a dark lattice and a mode have %g%% of power", total)
			}
			paths := drawtest.Drawn(t, "paths", plotExceptionalPoint, in, plotExceptionalPointParams{-1, style})
			svg := string(paths.Outputs[1].Data)
			if !strings.Contains(svg, ">Other modes<") || strings.Contains(svg, ">Exceptional point<") != strings.Contains(svg, ">Merging mode 2<") {
				t.Error("some curves are not in the legend")
			}
			if counted := floats.Sum(drawtest.PlottedColumn(t, drawtest.Drawn(t, "gaps", plotGaps, in, style), "", "Test images")); counted != 24 {
				t.Errorf("two histograms of 12 gaps, some infinite, count %g", counted)
			}
			if cells := drawtest.PlottedColumn(t, drawtest.Drawn(t, "confusion", plotConfusion, plotConfusionInputs{in.Evaluation}, style), "", "Test images"); !slices.Equal(cells, []float64{5, 1, 2, 4}) {
				t.Errorf("the confusion matrix reads %v", cells)
			}
		})
	}
}

func TestNoGapBinMixesTheAnswers(t *testing.T) {
	gaps := []float64{math.Inf(-1), -1, 0, 1e-12, 2, math.Inf(1)}
	bars := newGapBins(gaps, 0.2).count(gaps)
	zero := slices.IndexFunc(bars.X, func(x float64) bool { return x > 0 })
	if last := len(bars.Y) - 1; floats.Sum(bars.Y[:zero]) != 3 || bars.Y[0] != 1 || bars.Y[1] != 0 || bars.Y[last] != 1 || bars.Y[last-1] != 0 {
		t.Errorf("the bins at %v hold %v", bars.X, bars.Y)
	}
}
