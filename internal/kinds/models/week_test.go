package models

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/analysis"
	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/gain"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// must ends the test at an error.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// chip is 4×4 rings with a margin of pump around them.
func chip(t *testing.T, seed int, turn float64, move ...float64) steps.Device {
	t.Helper()
	return simulator.Device(must(simulator.MicroringArray(tasktest.Context(t), task.None{}, simulator.MicroringParams{
		Seed: seed, Rings: 4, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4, BandStart: 622, BandEnd: 634, Modes: 8, Chips: 4,
		Rows: 15, Cols: 18, PixelWidth: 4, PixelHeight: 4.7, Pump: 1, Blur: 1.5, Jitter: 0.02, Drift: -0.03, Bleaching: 0.003, Meter: true,
		Points: 512, LineWidth: 0.1, Exposure: 0.3, Background: 300, ReadNoise: 6, Move: move, Turn: turn,
	}))(t))
}

func TestAWeekWithOneModel(t *testing.T) {
	still, moved := chip(t, 1, 0), chip(t, 1, 3, 1.6, -2.3)
	rounds := roundsParams{Shots: 400, Uncertainty: 0.05, Rows: 15, Cols: 18, Settings: inputs.Settings{"power": {1.2}}, Seed: 1, Take: 1}
	data, _ := preprocessed(t, must(acquireRounds(tasktest.Context(t), roundsInputs{still}, rounds))(t))
	model := fittedGain(t, gainInputs{Data: data})
	if model.ProfileUncertainty > 0.075 || model.Usual.Power != 1.2 || model.Jitter > 0.01 || math.Abs(model.ReadJitter-0.02) > 0.005 {
		t.Errorf("the uncertainty is %.3f at %+v, with jitters of %.3f unread and %.3f read", model.ProfileUncertainty, model.Usual, model.Jitter, model.ReadJitter)
	}
	fresh := func(device steps.Device, settings map[string]float64) steps.Shots {
		patterns := kindtest.Perlin(t, 150, pattern.Perlin{Rows: 15, Cols: 18, Scales: []float64{2, 3, 4, 6}, Seed: 2})
		return kindtest.Shoot(t, tasktest.Context(t), device, steps.ShotRequest{Patterns: patterns, Settings: settings, Take: 2, Fired: model.Origin.Shots})
	}

	t.Run("it holds at another exposure, and gives the spectra", func(t *testing.T) {
		ctx, shots := tasktest.Context(t), fresh(still, map[string]float64{"power": 1.2, "exposure": 0.5})
		modes, _ := preprocessed(t, shots)
		for _, given := range []steps.Patterned{shots, modes} {
			p := must(predict(ctx, predictInputs{model, given}, predictParams{1}))(t)
			if p.Holds != 1 || p.Shift != 0 || p.HeightError > 0.1 || len(ctx.Warnings) > 0 {
				t.Errorf("%T: holds %g, shift %g, error %.3f; %q", given, p.Holds, p.Shift, p.HeightError, ctx.Warnings)
			}
			var cosines []float64
			for i, spectrum := range p.Spectra.Rows() {
				measured := draw.Plotted(shots.Spectra.Row(i))
				for j, background := 0, statistic.Median(slices.Clone(measured)); j < len(measured); j++ {
					measured[j] -= background
				}
				cosines = append(cosines, statistic.Cosine(draw.Plotted(spectrum), measured))
			}
			if cosine := statistic.Median(cosines); cosine < 0.95 {
				t.Errorf("%T: the median cosine between the spectra is %.3f", given, cosine)
			}
		}
	})

	t.Run("uniform shots are predicted, and a misfit far from the model's power is put down to that", func(t *testing.T) {
		ctx := tasktest.Context(t)
		uniform := inputs.StoredPumps(slices.Repeat([]pattern.Pump{pattern.Uniform(1).Pump()}, 10), 1, 1)
		shots := kindtest.Shoot(t, ctx, still, steps.ShotRequest{Pumps: uniform, Settings: model.Origin.Settings, Take: 1})
		if p := must(predict(ctx, predictInputs{model, shots}, predictParams{1}))(t); p.MeanModes < 2 || p.Shift != 0 {
			t.Errorf("%.1f modes lase under uniform pump, at a shift of %g", p.MeanModes, p.Shift)
		}
		fitted := gainShotsOf(model.Shots)
		stronger := slices.Clone(fitted[:10])
		for i := range stronger {
			stronger[i].ExtraPower = 0.4
		}
		if !strings.Contains(explainMisfit(fitted, stronger, gain.Fix{}), "own settings") || !strings.Contains(explainMisfit(fitted, fitted[:10], gain.Fix{}), "register-sample") {
			t.Error("the advice does not follow the shots' power")
		}
	})

	t.Run("a move is noticed and found", func(t *testing.T) {
		ctx := tasktest.Context(t)
		if p := must(predict(ctx, predictInputs{model, fresh(moved, model.Origin.Settings)}, predictParams{1}))(t); p.Holds != 0 || math.Abs(p.Shift-2.8) > 0.3 {
			t.Errorf("holds %g, shift %g", p.Holds, p.Shift)
		}
		fire := func(device steps.Device, design steps.Design) (share float64, warned bool) {
			ctx := tasktest.Context(t)
			control := must(analysis.EvaluateControl(ctx, analysis.ControlInputs{Device: device, Design: design}, analysis.ControlParams{Take: 1}))(t)
			return control.SingleShare, strings.Contains(strings.Join(ctx.Warnings, ""), "register-sample")
		}
		design := designedWith(t, ctx, model, singleTargets)
		before, warnedBefore := fire(still, design)
		_, warned := fire(moved, design)
		if _, err := refinePatterns(ctx, refineInputs{moved, model, design}, refineParams{Shots: 200, Take: 1}); err == nil || !strings.Contains(err.Error(), "register-sample") {
			t.Errorf("refining on the moved sample gives %v", err)
		}

		placed := must(registerSample(ctx, registerInputs{moved, model}, registerParams{Shots: 100, Take: 1}))(t)
		if math.Hypot(placed.ShiftRows-1.6, placed.ShiftCols+2.3) > 0.15 || math.Abs(placed.Turn-3) > 1 {
			t.Errorf("the sample is found at %+v", placed.Placement)
		}
		design = must(designPatterns(ctx, designInputs{registeredDesigner(placed)}, designParams{Targets: singleTargets}))(t)
		refined := must(refinePatterns(ctx, refineInputs{moved, placed, design}, refineParams{Shots: 40, Take: 1}))(t)
		if after, warnedAfter := fire(moved, refined.Design); warnedBefore || !warned || warnedAfter || after < before || before < 0.5 {
			t.Errorf("%.2f of the singles passed before and %.2f after; warned before %v, when moved %v, after %v", before, after, warnedBefore, warned, warnedAfter)
		}
		if _, err := registerSample(ctx, registerInputs{chip(t, 2, 0), model}, registerParams{Shots: 100, Take: 1}); err == nil {
			t.Error("another chip is registered")
		}
	})

	t.Run("days and chips are compared", func(t *testing.T) {
		ctx := tasktest.Context(t)
		params := compareParams{Names: []string{"a", "b"}, Params: draw.Params{FontSize: 8, DPI: 30}}
		compared := func(device steps.Device) steps.Comparison {
			other := fittedGain(t, gainInputs{Data: surveyed(t, ctx, device, 300, 15, 18)})
			return must(compareModels(ctx, compareInputs{model, other}, params))(t)
		}
		// The second day has a sixth less power.
		if c := compared(moved); c.SharedModes < c.SecondModes-1 || c.Cosine < 0.9 || math.Abs(c.ShiftCols+2.3) > 0.3 || math.Abs(c.ThresholdChange-0.17) > 0.08 {
			t.Errorf("two days share %d of %d modes, at a cosine of %.3f and %+v; the thresholds change by %.3f", c.SharedModes, c.SecondModes, c.Cosine, c.Placement, c.ThresholdChange)
		}
		if c := compared(chip(t, 2, 0)); c.SharedModes != 0 || len(c.Cosines) != c.FirstModes+c.SecondModes {
			t.Errorf("two chips share %d modes", c.SharedModes)
		}
	})

	t.Run("a grey design has its ratio in the order of its target", func(t *testing.T) {
		ctx := tasktest.Context(t)
		pairs := designedWith(t, ctx, model, pairTargets)
		best := pairs.TargetWavelengths(slices.Index(pairs.PredictedSMSR, slices.Max(pairs.PredictedSMSR)))
		params := designParams{Targets: targetChoice("[[" + best[1] + ", " + best[0] + "]]"), Ratios: []float64{3, 1}, Levels: 256}
		design := must(designPatterns(ctx, designInputs{gainDesigner(model)}, params))(t)
		refined := must(refinePatterns(ctx, refineInputs{still, model, design}, refineParams{Shots: 60, Take: 1}))(t)
		control := must(analysis.EvaluateControl(ctx, analysis.ControlInputs{Device: still, Design: refined}, analysis.ControlParams{Take: 1}))(t)
		var heights []float64
		for m, wanted := range design.Targets.Row(0) {
			if wanted == 1 {
				heights = append(heights, float64(control.MeanIntensities.Row(0)[m]))
			}
		}
		if ratio := heights[1] / heights[0]; !control.IsGrey() || math.Abs(ratio-3) > 0.3 || control.MedianRatioError > 0.1 || control.DualShare != 1 {
			t.Errorf("the ratio is %.2f, reported as off by %.2f, at %.1f dB", ratio, control.MedianRatioError, control.DualMedian)
		}
		params.Ratios = []float64{1, 2, 3}
		if _, err := designPatterns(ctx, designInputs{gainDesigner(model)}, params); err == nil {
			t.Error("three ratios are accepted for two modes")
		}
	})

	t.Run("a profile is a pattern", func(t *testing.T) {
		ctx := tasktest.Context(t)
		design := must(designPatterns(ctx, designInputs{gainDesigner(model)}, designParams{Targets: singleTargets, Method: "profile"}))(t)
		p := must(predict(ctx, predictInputs{model, model}, predictParams{1}))(t)
		if !slices.Equal(p.Patterns.Data, design.Patterns.Data) || p.MeanModes < 1 || !math.IsNaN(p.Holds) {
			t.Errorf("predict and design-patterns differ on the patterns, or %.2f modes lase under each", p.MeanModes)
		}
	})
}
