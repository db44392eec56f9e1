package analysis

import (
	"bytes"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/draw/drawtest"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

// inventedSweep is a diode against current, and its true analysis. The modes at 851 and 852 nm lase
// from 10 and 14 mA, with slopes of 300 and 100. That at 853 nm is only visible. All move 0.01 nm/mA.
func inventedSweep(currents []float64) (steps.Shots, steps.Modes) {
	r, n := rand.New(rand.NewPCG(1, 1)), len(currents)
	axis := floats.Span(make([]float64, 400), 850, 854)
	conditions := map[string][]float64{"current": currents, "temperature": floats.Span(make([]float64, n), 25, 25.01)}
	shots := steps.Shots{Axis: axis, Spectra: h5.NewArray[float32](n, len(axis)), Conditions: conditions, Simulated: true}
	data := steps.Modes{
		Wavelengths: []float64{851, 852, 853}, Conditions: conditions, Origin: steps.Origin{Axis: axis, LineWidth: 0.05, Simulated: true},
		Labels: h5.NewArray[uint8](n, 3), Saturated: h5.NewArray[uint8](n, 3),
		Intensities: h5.NewArray[float32](n, 3), Centres: h5.NewArray[float32](n, 3), Widths: h5.NewArray[float32](n, 3),
	}
	for i, current := range currents {
		spectrum := shots.Spectra.Row(i)
		for k := range spectrum {
			spectrum[k] = float32(600 + r.NormFloat64())
		}
		for m, excess := range []float64{300 * (current - 10), 100 * (current - 14), 0} {
			power, centre, width := 20+max(excess, 0)*(1+0.02*r.NormFloat64()), data.Wavelengths[m]+0.01*current, 0.12
			if excess > 0 {
				data.Labels.Row(i)[m], width = 1, 0.05
			}
			data.Intensities.Row(i)[m], data.Centres.Row(i)[m], data.Widths.Row(i)[m] = float32(power), float32(centre), float32(width)
			for k, nm := range axis {
				if off := 2 * (nm - centre) / width; math.Abs(off) < 5 {
					spectrum[k] += float32(power * math.Exp2(-off*off))
				}
			}
		}
	}
	return shots, data
}

func mustFitThresholds(t *testing.T, data steps.Modes) (result steps.Thresholds, warnings string) {
	t.Helper()
	ctx := tasktest.Context(t)
	drawtest.Drawn(t, "thresholds", func(_ task.Context, in fitThresholdsInputs, p fitThresholdsParams) (f steps.Figure, err error) {
		result, err = fitThresholds(ctx, in, p)
		return result.Figure, err
	}, fitThresholdsInputs{data}, fitThresholdsParams{Params: drawtest.DraftStyle()})
	return result, strings.Join(ctx.Warnings, "\n")
}

func TestThresholdsOfASweep(t *testing.T) {
	_, data := inventedSweep(floats.Span(make([]float64, 30), 25, 1))
	got, warnings := mustFitThresholds(t, data)
	if got.Against != "current" || warnings != "" || !got.Simulated || math.Abs(got.Threshold-10) > 0.1 {
		t.Errorf("the threshold in %s is %g, with the warnings %q", got.Against, got.Threshold, warnings)
	}
	if !floats.EqualApprox(got.Thresholds[:2], []float64{10, 14}, 0.01) || !floats.EqualApprox(got.Slopes[:2], []float64{300, 100}, 0.05) {
		t.Errorf("the modes have the thresholds %g and the slopes %g", got.Thresholds, got.Slopes)
	}
	if !math.IsNaN(got.Thresholds[2]) || !slices.Equal(got.Basis, []string{"fitted", "fitted", "never lases"}) {
		t.Errorf("the thresholds %g are %q", got.Thresholds, got.Basis)
	}
	widths := drawtest.PlottedColumn(t, got.Figure, "Strongest line", "Line width (nm)")
	if len(widths) != 30 || widths[0] < 2*widths[29] {
		t.Errorf("the figure has the widths %g", widths)
	}
}

func TestASweepThatShowsNoThresholdSaysSo(t *testing.T) {
	for want, currents := range map[string][]float64{
		"lases over the whole sweep of current from 15 to 25": {15, 20, 25},
		"does not lase anywhere":                              {1, 5, 9},
	} {
		_, data := inventedSweep(currents)
		if got, warnings := mustFitThresholds(t, data); !math.IsNaN(got.Threshold) || !strings.Contains(warnings, want) {
			t.Errorf("got %g with the warnings %q, want %q", got.Threshold, warnings, want)
		}
	}
	_, data := inventedSweep(slices.Repeat([]float64{4, 8, 12, 16, 20}, 2))
	data.Conditions["temperature"] = slices.Concat(slices.Repeat([]float64{20}, 5), slices.Repeat([]float64{30}, 5))
	ctx := tasktest.Context(t)
	if _, err := fitThresholds(ctx, fitThresholdsInputs{data}, fitThresholdsParams{"current", drawtest.DraftStyle()}); err != nil || !strings.Contains(strings.Join(ctx.Warnings, ""), "differ in temperature") {
		t.Errorf("two temperatures give %v, and the warnings %q", err, ctx.Warnings)
	}
}

func TestTheSweptConditionMustBeClear(t *testing.T) {
	two := map[string][]float64{"current": {1, 2}, "time": {0, 60}}
	for _, test := range []struct {
		conditions    map[string][]float64
		against, want string
	}{
		{nil, "current", "carry no conditions"},
		{two, "", "current, time all vary"},
		{two, "curent", "choose from current, time"},
		{map[string][]float64{"current": {1, 1}}, "", "no condition of the shots varies"},
	} {
		if _, err := (fitThresholdsParams{Against: test.against}).condition(steps.Modes{Conditions: test.conditions}); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want %q", err, test.want)
		}
	}
}

func TestTracksAreSortedByTheSweepAndCanBeZoomed(t *testing.T) {
	shots, data := inventedSweep([]float64{20, 5, 12})
	p := plotTracksParams{Params: drawtest.DraftStyle()}
	f := drawtest.Drawn(t, "tracks", plotTracks, plotTracksInputs{shots, data}, p)
	if got := drawtest.PlottedColumn(t, f, "Lasing", "Wavelength (nm)"); !floats.EqualApprox(got, []float64{851.12, 851.2, 852.2}, 1e-6) {
		t.Errorf("lines lase at %g", got)
	}
	if got := drawtest.PlottedColumn(t, f, "Only visible", "current"); !slices.Equal(got, []float64{5, 5, 5, 12, 12, 20}) {
		t.Errorf("lines are visible at %g mA", got)
	}
	p.YRange = draw.PerPanel[[2]float64]{"all": {10, 25}}
	f = drawtest.Drawn(t, "high", plotTracks, plotTracksInputs{shots, data}, p)
	if got := drawtest.PlottedColumn(t, f, "Only visible", "current"); !slices.Equal(got, []float64{12, 12, 20}) {
		t.Errorf("from 10 to 25 mA, lines are visible at %g", got)
	}
	p.SortBy, p.XRange, p.YRange = "none", draw.PerPanel[[2]float64]{"all": {851.5, 852.5}}, draw.PerPanel[[2]float64]{"all": {2, 3}}
	f = drawtest.Drawn(t, "zoomed", plotTracks, plotTracksInputs{shots, data}, p)
	if got := drawtest.PlottedColumn(t, f, "", "Shot"); !slices.Equal(got, []float64{2, 3}) {
		t.Errorf("the zoom has lines in the shots %g", got)
	}

	others, _ := inventedSweep([]float64{1, 2, 3, 4})
	if _, err := plotTracks(tasktest.Context(t), plotTracksInputs{others, data}, p); err == nil {
		t.Error("the analysis of other shots was drawn")
	}
	data.Age = []int{0, 2, 3} // the second frame was dropped
	p = plotTracksParams{"none", drawtest.DraftStyle()}
	f = drawtest.Drawn(t, "dropped", plotTracks, plotTracksInputs{others, data}, p)
	if got := drawtest.PlottedColumn(t, f, "Lasing", "Shot"); !slices.Equal(got, []float64{1, 1, 4}) {
		t.Errorf("with a dropped frame, lines lase in the shots %g", got)
	}
}

func TestThePreviewOfTracksIsSmallAndRepeats(t *testing.T) {
	shots, data := inventedSweep(floats.Span(make([]float64, 3000), 1, 25))
	shots.Conditions = map[string][]float64{"电流": shots.Conditions["current"]} // which the fonts lack
	first, err := tracksPreview(t.Context(), shots, data)
	if err != nil {
		t.Fatal(err)
	}
	again, _ := tracksPreview(t.Context(), shots, data)
	if _, err := png.Decode(bytes.NewReader(first[0].Data)); err != nil || len(first[0].Data) > 100e3 || !bytes.Equal(first[0].Data, again[0].Data) {
		t.Errorf("the PNG has %d bytes, or differs from the next (%v)", len(first[0].Data), err)
	}
}
