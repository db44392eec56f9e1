package steps

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
)

func draftStyle() figureParams { return figureParams{Font: "sans", FontSize: 8, DPI: 110} }

// drawn runs a plot kind. Its PNG goes to t.ArtifactDir, where it can be kept for a look.
func drawn[I, P any](t *testing.T, name string, kind func(task.Context, I, P) (Figure, error), in I, p P) Figure {
	t.Helper()
	f, err := kind(tasktest.Context(t), in, p)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if err := os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), f.Outputs[2].Data, 0o666); err != nil {
		t.Fatal(err)
	}
	if marked := bytes.Contains(f.Outputs[1].Data, []byte(">Simulated data</text>")); marked != f.Simulated {
		t.Errorf("%s: simulated is %v, but its mark is %v", name, f.Simulated, marked)
	}
	return f
}

// plottedColumn reads a quantity from a figure's CSV, for one series or, without a name, for all.
func plottedColumn(t *testing.T, f Figure, series, quantity string) []float64 {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(f.Outputs[3].Data)).ReadAll()
	column := slices.Index(rows[0], quantity)
	if err != nil || column < 0 {
		t.Fatalf("no column %q in %q: %v", quantity, rows[0], err)
	}
	var values []float64
	for _, row := range rows[1:] {
		if v, err := strconv.ParseFloat(row[column], 64); err == nil && (series == "" || row[2] == series) {
			values = append(values, v)
		}
	}
	return values
}

// inventedLaser is the results for a measured laser. Mode m lies at 1550 + m/2 nm, and draws its gain from
// pixel m, but for the last, which shares the first's. The higher a mode, the better its control.
func inventedLaser(modes, rows, cols int, descending bool) (Modes, Profiles, Control) {
	const shots = 40
	rng, pixels := rand.New(rand.NewPCG(1, 2)), rows*cols
	origin := Origin{LineWidth: 0.1}
	var wavelengths []float64
	for m := range modes {
		wavelengths = append(wavelengths, 1550+float64(m)/2)
	}
	for w := 1548.0; w < wavelengths[modes-1]+2; w += 0.04 {
		origin.Axis = append(origin.Axis, w)
	}
	if descending {
		slices.Reverse(origin.Axis)
	}
	spectrum := func(drift float64, lasing ...float64) []float32 {
		counts := make([]float32, len(origin.Axis))
		for i, w := range origin.Axis {
			for _, line := range lasing {
				off := (w - drift - line) / 0.05
				counts[i] += float32((900 + 500*math.Sin(3*line)) * math.Exp2(-off*off))
			}
		}
		return counts
	}
	bits := func(shape ...int) h5.Array[uint8] {
		a := h5.NewArray[uint8](shape...)
		for i := range a.Data {
			a.Data[i] = uint8(rng.IntN(2))
		}
		return a
	}
	origin.Reference = spectrum(0, wavelengths...)
	data := Modes{
		Wavelengths: wavelengths, Patterns: bits(shots, rows, cols), Labels: bits(shots, modes), Origin: origin,
		Drift: floats.Span(make([]float64, shots), 0, 0.12), ReferenceShots: []int{0, shots}, ReferenceDrift: []float64{0, 0.12},
		References: h5.Stack([][]float32{origin.Reference, spectrum(0.12, wavelengths...)}, len(origin.Axis)),
	}
	profiles := Profiles{Wavelengths: wavelengths, Profiles: h5.NewArray[float64](modes, rows, cols), Similarity: h5.NewArray[float64](modes, modes), Origin: origin}
	for m := range modes {
		profiles.Profiles.Row(m)[m%max(modes-1, 1)%pixels] = 1
	}
	for i := range profiles.Similarity.Data {
		profiles.Similarity.Data[i] = floats.Dot(profiles.Profiles.Row(i/modes), profiles.Profiles.Row(i%modes))
	}
	control := Control{Wavelengths: wavelengths, Axis: origin.Axis, Origin: origin}
	var targets [][]uint8
	var spectra [][]float32
	aim := func(a, b int) {
		target := make([]uint8, modes)
		target[a], target[b] = 1, 1
		targets, spectra = append(targets, target), append(spectra, spectrum(0.12, wavelengths[a], wavelengths[b]))
		control.SMSR, control.Drift = append(control.SMSR, float64(a)/4-3), append(control.Drift, 0.12)
	}
	for m := range modes {
		if aim(m, m); m > 0 {
			aim(m-1, m)
		}
	}
	control.Targets, control.Spectra, control.Patterns = h5.Stack(targets, modes), h5.Stack(spectra, len(origin.Axis)), bits(len(targets), rows, cols)
	return data, profiles, control
}

func TestMicroringFiguresSuitAnyMeasuredLaser(t *testing.T) {
	for _, laser := range []struct {
		modes, rows, cols int
		descending        bool
	}{{1, 5, 9, false}, {2, 1, 32, false}, {100, 14, 10, true}} {
		t.Run(fmt.Sprint(laser.modes), func(t *testing.T) {
			data, profiles, control := inventedLaser(laser.modes, laser.rows, laser.cols, laser.descending)
			style, chip := draftStyle(), chipParams{figureParams: draftStyle()}
			gains, controls, last := plotProfilesInputs{Profiles: profiles}, plotControlInputs{Control: control}, data.Wavelengths[laser.modes-1]

			if f := drawn(t, "array", plotArray, plotArrayInputs{Data: data}, plotArrayParams{5, chip}); f.Simulated || len(plottedColumn(t, f, "", "Pump")) != 5*laser.rows*laser.cols {
				t.Error("the array's figure is not of five measured patterns")
			}
			spectrum := drawn(t, "spectrum", plotSpectrum, plotModesInputs{data}, style)
			if peaks := plottedColumn(t, spectrum, "modes", "Intensity (counts)"); len(peaks) != laser.modes || slices.Min(peaks) < 300 {
				t.Errorf("the modes are marked at the heights %v", peaks)
			}
			drawn(t, "drift", plotDrift, plotModesInputs{data}, style)
			drawn(t, "profile", plotProfile, gains, plotProfileParams{last, chipParams{PixelWidth: 2.5, figureParams: style}})
			if gain := plottedColumn(t, drawn(t, "gallery", plotGallery, gains, plotGalleryParams{0, chip}), "", "Gain (norm.)"); !slices.Equal(gain, profiles.Profiles.Data) {
				t.Error("the gallery's CSV does not hold the profiles")
			}
			drawn(t, "similarity", plotSimilarity, plotSimilarityInputs{profiles}, plotSimilarityParams{figureParams: style})
			if f := drawn(t, "abc", plotABC, gains, plotABCParams{chipParams: chip}); laser.modes == 100 && !strings.Contains(f.Caption, "B is at 1599.50 nm, C is at 1550.50 nm, S(A, B) = 1.000, S(B, C) = 0.000") {
				t.Errorf("the first and last mode are alike, but: %s", f.Caption)
			}
			singles := drawn(t, "singles", plotSingleModes, controls, plotSingleModesParams{Count: 6, chipParams: chip})
			if shown := plottedColumn(t, singles, "target", "Wavelength (nm)"); !slices.Equal(shown, data.Wavelengths[max(0, laser.modes-6):]) {
				t.Errorf("the best single modes are not %v", shown)
			}
			dual := drawn(t, "dual", plotDualMode, controls, plotDualModeParams{chipParams: chip})
			if peaks := plottedColumn(t, dual, "target", "Intensity (counts)"); len(peaks) != min(2, laser.modes) || slices.Min(peaks) < 300 {
				t.Errorf("the targets are marked at the heights %v, off their drifted peaks", peaks)
			}
		})
	}
}

func TestDriftIsCorrectedTheRightWay(t *testing.T) {
	data, _, _ := inventedLaser(1, 2, 2, false)
	for part, want := range map[string]float64{"before": 1550.12, "after": 1550} {
		style := draftStyle()
		style.Panels = []string{part}
		f := drawn(t, part, plotDrift, plotModesInputs{data}, style)
		if peak := plottedColumn(t, f, "Shot 40", "Wavelength (nm)")[floats.MaxIdx(plottedColumn(t, f, "Shot 40", "Intensity (counts)"))]; math.Abs(peak-want) > 0.02 {
			t.Errorf("%s the correction the line is at %g nm, want %g", part, peak, want)
		}
	}
}

func TestMarksStandOnLinesThatThePumpHasMoved(t *testing.T) {
	const moved = 0.2 // nm, which is two widths
	data, _, control := inventedLaser(5, 4, 4, false)
	onLines := data.Wavelengths
	data.Wavelengths, control.Wavelengths = shifted(onLines, -moved), shifted(onLines, -moved)
	data.Origin.Lines.Centre = make([][5]float64, 6)
	f := drawn(t, "spectrum", plotSpectrum, plotModesInputs{data}, draftStyle())
	if got := plottedColumn(t, f, "modes", "Wavelength (nm)"); len(got) != 5 || floats.Distance(got, onLines, math.Inf(1)) > 0.025 {
		t.Errorf("the modes are marked at %g, want %g", got, onLines)
	}

	control.Centres = h5.NewArray[float32](control.Targets.Len(), 5)
	for i := range control.Centres.Data {
		control.Centres.Data[i] = float32(onLines[i%5] + control.Drift[i/5])
	}
	f = drawn(t, "single", plotSingleModes, plotControlInputs{Control: control}, plotSingleModesParams{Count: 5, chipParams: chipParams{figureParams: draftStyle()}})
	if got := plottedColumn(t, f, "target", "Wavelength (nm)"); len(got) != 5 || floats.Distance(got, onLines, math.Inf(1)) > 1e-3 {
		t.Errorf("the targets are marked at %g, want %g", got, onLines)
	}
}

func TestFiguresNeedNoReferenceSpectra(t *testing.T) {
	data, profiles, _ := inventedLaser(3, 4, 4, false)
	data.Origin.Reference, profiles.Origin.Reference, data.References, data.ReferenceShots, data.ReferenceDrift = nil, nil, h5.Array[float32]{}, nil, nil
	for _, f := range []Figure{
		drawn(t, "spectrum", plotSpectrum, plotModesInputs{data}, draftStyle()),
		drawn(t, "drift", plotDrift, plotModesInputs{data}, draftStyle()),
		drawn(t, "abc", plotABC, plotProfilesInputs{Profiles: profiles}, plotABCParams{chipParams: chipParams{figureParams: draftStyle()}}),
	} {
		if bytes.Contains(f.Outputs[1].Data, []byte("Intensity")) {
			t.Errorf("an empty spectrum is drawn in: %s", f.Caption)
		}
	}
}

func TestRingsAreDrawnOnlyOnTheirOwnData(t *testing.T) {
	data, profiles, _ := inventedLaser(3, 4, 4, false)
	device := MicroringArray{Profiles: profiles.Profiles}
	device.X, device.Y, device.Diameters, device.Gaps = []float64{5, 15}, []float64{8, 8}, []float64{8, 8}, []float64{100}
	device.RingWidth, device.PixelWidth, device.PixelHeight = 1, 5, 4
	in, p := plotArrayInputs{data, simulatedDevice(device)}, plotArrayParams{1, chipParams{figureParams: draftStyle()}}
	if _, err := plotArray(tasktest.Context(t), in, p); err == nil || !strings.Contains(err.Error(), "was measured") {
		t.Errorf("simulated rings on measured data: %v", err)
	}
	in.Data.Origin.Simulated = true
	if f := drawn(t, "array", plotArray, in, p); !f.Simulated || floats.Sum(plottedColumn(t, f, "", "Rings")) != 2 {
		t.Error("the figure is not of two simulated rings")
	}
}

func TestAnEditIsOneValueAListOrByPanel(t *testing.T) {
	for text, want := range map[string]perPanel[[2]float64]{
		"[1, 2]":           {"all": {1, 2}},
		"[[1, 2], [3, 4]]": {"a": {1, 2}, "b": {3, 4}},
		"{smsr: [0, 30]}":  {"smsr": {0, 30}},
		"[1, 2, 3]":        nil,
		"{a: 5}":           nil,
	} {
		var got perPanel[[2]float64]
		if err := yaml.Unmarshal([]byte(text), &got); (err != nil) != (want == nil) || err == nil && !maps.Equal(got, want) {
			t.Errorf("%s is read as %v: %v", text, got, err)
		}
	}
}

func TestAWiderRangeShowsMoreOfTheSpectrum(t *testing.T) {
	data, _, _ := inventedLaser(3, 4, 4, false)
	style := draftStyle()
	style.XRange = perPanel[[2]float64]{"all": {1540, 1560}}
	if drawn := plottedColumn(t, drawn(t, "wide", plotSpectrum, plotModesInputs{data}, style), "spectrum", "Wavelength (nm)"); len(drawn) != len(data.Origin.Axis) {
		t.Errorf("%d of the %d points are drawn", len(drawn), len(data.Origin.Axis))
	}
}

func TestFigureParametersAreChecked(t *testing.T) {
	_, profiles, control := inventedLaser(3, 4, 4, false)
	ctx, chip := tasktest.Context(t), chipParams{figureParams: draftStyle()}
	_, noMode := plotProfile(ctx, plotProfilesInputs{Profiles: profiles}, plotProfileParams{1560, chip})
	_, noPair := plotDualMode(ctx, plotControlInputs{Control: control}, plotDualModeParams{[]float64{1551, 1550}, chip})
	for want, err := range map[string]error{
		"the nearest is at 1551.000 nm": noMode,
		"no pattern for the pair":       noPair,
		"use single, double":            figureParams{Width: "NaN"}.Check(),
		"linear or log":                 figureParams{editParams: editParams{YScale: perPanel[string]{"a": "dB"}}}.Check(),
		"two wavelengths":               plotDualModeParams{Modes: []float64{1}}.Check(),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// inventedEvaluation is a random classifier's answers. Its first image is blank.
func inventedEvaluation(t *testing.T, n Nanolasers, rows, cols int) ZeroModeEvaluation {
	const images = 12
	rng := rand.New(rand.NewPCG(3, 4))
	e := ZeroModeEvaluation{Nanolasers: n, Positive: "cat", Negative: "rest", Transform: mat.NewDense(n.Rows*n.Cols, rows*cols, nil), Confusion: [][]int{{4, 2}, {1, 5}}}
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
	for name, n := range map[string]Nanolasers{
		"chain":    {Rows: 1, Cols: 6, KappaX: 1, Gamma: 0.2, Delta: 0.01},
		"odd":      {Rows: 5, Cols: 3, KappaX: 1e9, KappaY: 2e9, Gamma: 3e8, Delta: 1e7},
		"all-wide": {Rows: 2, Cols: 2, Gamma: 0.2, Delta: 50},
	} {
		t.Run(name, func(t *testing.T) {
			in, style := plotEvaluationInputs{inventedEvaluation(t, n, 3, 7)}, draftStyle()
			f := drawn(t, "classification", plotClassification, in, plotExamplesParams{[]int{0, 1}, style})
			if gains := plottedColumn(t, f, "Lasing", "Im ε / γ"); !f.Simulated || len(gains) == 0 || floats.Norm(gains, 2) > 1e-6 {
				t.Errorf("the lasing modes have the net gains %v", gains)
			}
			power := plottedColumn(t, drawn(t, "mode", plotLasingMode, in, plotExamplesParams{[]int{0, 1}, style}), "", "Power (%)")
			if total := floats.Sum(slices.DeleteFunc(power, math.IsNaN)); math.Abs(total-100) > 1e-6 {
				t.Errorf("a dark lattice and a mode have %g%% of power", total)
			}
			drawn(t, "paths", plotExceptionalPoint, in, plotExceptionalPointParams{-1, style})
			if counted := floats.Sum(plottedColumn(t, drawn(t, "gaps", plotGaps, in, style), "", "Test images")); counted != 24 {
				t.Errorf("two histograms of 12 gaps, some infinite, count %g", counted)
			}
			if cells := plottedColumn(t, drawn(t, "confusion", plotConfusion, plotConfusionInputs{in.Evaluation}, style), "", "Test images"); !slices.Equal(cells, []float64{5, 1, 2, 4}) {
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

func TestLearningCurvesTakeAnyHistory(t *testing.T) {
	one := drawn(t, "cost", plotCost, plotCostInputs{ZeroModeModel{Cost: []float64{0}}}, draftStyle())
	sn := SN{Network{TrainingLoss: []float64{9, 0.5, 0.1}, ValidationLoss: []float64{8, 1, 2}, KeptEpoch: 2}}
	three := drawn(t, "training", plotTraining, plotTrainingInputs{SN: sn}, draftStyle())
	if !slices.Equal(plottedColumn(t, one, "", "Epoch"), []float64{1}) || !slices.Equal(plottedColumn(t, three, "Validation", "Loss"), sn.ValidationLoss) {
		t.Error("the curves are not the histories")
	}
}
