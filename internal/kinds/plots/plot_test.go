package plots

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/kinds/draw"
	"github.com/laseflow/laseflow/internal/kinds/draw/drawtest"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

// inventedLaser is the results for a measured laser. Mode m lies at 1550 + m/2 nm, and draws its gain from
// pixel m, but for the last, which shares the first's. The higher a mode, the better its control.
func inventedLaser(modes, rows, cols int, descending bool) (steps.Modes, steps.Profiles, steps.Control) {
	const shots = 40
	rng, pixels := rand.New(rand.NewPCG(1, 2)), rows*cols
	origin := steps.Origin{LineWidth: 0.1}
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
	data := steps.Modes{
		Wavelengths: wavelengths, Patterns: bits(shots, rows, cols), Labels: bits(shots, modes), Origin: origin,
		Drift: floats.Span(make([]float64, shots), 0, 0.12), ReferenceShots: []int{0, shots}, ReferenceDrift: []float64{0, 0.12},
		References: h5.Stack([][]float32{origin.Reference, spectrum(0.12, wavelengths...)}, len(origin.Axis)),
	}
	profiles := steps.Profiles{Wavelengths: wavelengths, Profiles: h5.NewArray[float64](modes, rows, cols), Similarity: h5.NewArray[float64](modes, modes), Origin: origin}
	for m := range modes {
		profiles.Profiles.Row(m)[m%max(modes-1, 1)%pixels] = 1
	}
	for i := range profiles.Similarity.Data {
		profiles.Similarity.Data[i] = floats.Dot(profiles.Profiles.Row(i/modes), profiles.Profiles.Row(i%modes))
	}
	control := steps.Control{Wavelengths: wavelengths, Axis: origin.Axis, Origin: origin}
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
			style, chip := drawtest.DraftStyle(), chipParams{Params: drawtest.DraftStyle()}
			gains, controls, last := plotProfilesInputs{Profiles: profiles}, plotControlInputs{Control: control}, data.Wavelengths[laser.modes-1]

			if f := drawtest.Drawn(t, "array", plotArray, plotArrayInputs{Data: data}, plotArrayParams{5, chip}); f.Simulated || len(drawtest.PlottedColumn(t, f, "", "Pump")) != 5*laser.rows*laser.cols {
				t.Error("the array's figure is not of five measured patterns")
			}
			spectrum := drawtest.Drawn(t, "spectrum", plotSpectrum, plotModesInputs{data}, style)
			if peaks := drawtest.PlottedColumn(t, spectrum, "modes", "Intensity (counts)"); len(peaks) != laser.modes || slices.Min(peaks) < 300 {
				t.Errorf("the modes are marked at the heights %v", peaks)
			}
			drawtest.Drawn(t, "drift", plotDrift, plotModesInputs{data}, style)
			drawtest.Drawn(t, "profile", plotProfile, gains, plotProfileParams{last, chipParams{PixelWidth: 2.5, Params: style}})
			if gain := drawtest.PlottedColumn(t, drawtest.Drawn(t, "gallery", plotGallery, gains, plotGalleryParams{0, chip}), "", "Gain (norm.)"); !slices.Equal(gain, profiles.Profiles.Data) {
				t.Error("the gallery's CSV does not hold the profiles")
			}
			drawtest.Drawn(t, "similarity", plotSimilarity, plotSimilarityInputs{profiles}, plotSimilarityParams{Params: style})
			if f := drawtest.Drawn(t, "abc", plotABC, gains, plotABCParams{chipParams: chip}); laser.modes == 100 && !strings.Contains(f.Caption, "B is at 1599.50 nm, C is at 1550.50 nm, S(A, B) = 1.000, S(B, C) = 0.000") {
				t.Errorf("the first and last mode are alike, but: %s", f.Caption)
			}
			singles := drawtest.Drawn(t, "singles", plotSingleModes, controls, plotSingleModesParams{Count: 6, chipParams: chip})
			if shown := drawtest.PlottedColumn(t, singles, "target", "Wavelength (nm)"); !slices.Equal(shown, data.Wavelengths[max(0, laser.modes-6):]) {
				t.Errorf("the best single modes are not %v", shown)
			}
			dual := drawtest.Drawn(t, "dual", plotDualMode, controls, plotDualModeParams{chipParams: chip})
			if peaks := drawtest.PlottedColumn(t, dual, "target", "Intensity (counts)"); len(peaks) != min(2, laser.modes) || slices.Min(peaks) < 300 {
				t.Errorf("the targets are marked at the heights %v, off their drifted peaks", peaks)
			}
		})
	}
}

func TestTheSimilarityMapIsCroppedInNanometres(t *testing.T) {
	_, profiles, _ := inventedLaser(6, 2, 2, false)
	want, p := profiles.Wavelengths[1:4], plotSimilarityParams{Params: drawtest.DraftStyle()}
	p.XRange = map[string][2]float64{"all": {want[0] - 0.1, want[2] + 0.1}}
	shown := drawtest.PlottedColumn(t, drawtest.Drawn(t, "cropped", plotSimilarity, plotSimilarityInputs{profiles}, p), "", "Mode (nm)")
	if shown = slices.Compact(slices.Sorted(slices.Values(shown))); !slices.Equal(shown, want) {
		t.Errorf("the map shows %g nm, want %g", shown, want)
	}
}

func TestDriftIsCorrectedTheRightWay(t *testing.T) {
	data, _, _ := inventedLaser(1, 2, 2, false)
	for part, want := range map[string]float64{"before": 1550.12, "after": 1550} {
		style := drawtest.DraftStyle()
		style.Panels = []string{part}
		f := drawtest.Drawn(t, part, plotDrift, plotModesInputs{data}, style)
		if peak := drawtest.PlottedColumn(t, f, "After 40 shots", "Wavelength (nm)")[floats.MaxIdx(drawtest.PlottedColumn(t, f, "After 40 shots", "Intensity (counts)"))]; math.Abs(peak-want) > 0.02 {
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
	f := drawtest.Drawn(t, "spectrum", plotSpectrum, plotModesInputs{data}, drawtest.DraftStyle())
	if got := drawtest.PlottedColumn(t, f, "modes", "Wavelength (nm)"); len(got) != 5 || floats.Distance(got, onLines, math.Inf(1)) > 0.025 {
		t.Errorf("the modes are marked at %g, want %g", got, onLines)
	}

	control.Centres = h5.NewArray[float32](control.Targets.Len(), 5)
	for i := range control.Centres.Data {
		control.Centres.Data[i] = float32(onLines[i%5] + control.Drift[i/5])
	}
	f = drawtest.Drawn(t, "single", plotSingleModes, plotControlInputs{Control: control}, plotSingleModesParams{Count: 5, chipParams: chipParams{Params: drawtest.DraftStyle()}})
	if got := drawtest.PlottedColumn(t, f, "target", "Wavelength (nm)"); len(got) != 5 || floats.Distance(got, onLines, math.Inf(1)) > 1e-3 {
		t.Errorf("the targets are marked at %g, want %g", got, onLines)
	}
}

func TestFiguresNeedNoReferenceSpectra(t *testing.T) {
	data, profiles, _ := inventedLaser(3, 4, 4, false)
	data.Origin.Reference, profiles.Origin.Reference, data.References, data.ReferenceShots, data.ReferenceDrift = nil, nil, h5.Array[float32]{}, nil, nil
	for _, f := range []steps.Figure{
		drawtest.Drawn(t, "spectrum", plotSpectrum, plotModesInputs{data}, drawtest.DraftStyle()),
		drawtest.Drawn(t, "drift", plotDrift, plotModesInputs{data}, drawtest.DraftStyle()),
		drawtest.Drawn(t, "abc", plotABC, plotProfilesInputs{Profiles: profiles}, plotABCParams{chipParams: chipParams{Params: drawtest.DraftStyle()}}),
	} {
		if bytes.Contains(f.Outputs[1].Data, []byte("Intensity")) {
			t.Errorf("an empty spectrum is drawn in: %s", f.Caption)
		}
	}
}

func TestRingsAreDrawnOnlyOnTheirOwnData(t *testing.T) {
	data, profiles, _ := inventedLaser(3, 4, 4, false)
	device := steps.MicroringArray{Profiles: profiles.Profiles}
	device.X, device.Y, device.Diameters, device.Gaps = []float64{5, 15}, []float64{8, 8}, []float64{8, 8}, []float64{100}
	device.RingWidth, device.PixelWidth, device.PixelHeight = 1, 5, 4
	in, p := plotArrayInputs{data, simulator.Device(device)}, plotArrayParams{1, chipParams{Params: drawtest.DraftStyle()}}
	if _, err := plotArray(tasktest.Context(t), in, p); err == nil || !strings.Contains(err.Error(), "was measured") {
		t.Errorf("simulated rings on measured data: %v", err)
	}
	in.Data.Origin.Simulated = true
	if f := drawtest.Drawn(t, "array", plotArray, in, p); !f.Simulated || floats.Sum(drawtest.PlottedColumn(t, f, "", "Rings")) != 2 {
		t.Error("the figure is not of two simulated rings")
	}
}

func TestAWiderRangeShowsMoreOfTheSpectrum(t *testing.T) {
	data, _, _ := inventedLaser(3, 4, 4, false)
	style := drawtest.DraftStyle()
	style.XRange = draw.PerPanel[[2]float64]{"all": {1540, 1560}}
	if drawn := drawtest.PlottedColumn(t, drawtest.Drawn(t, "wide", plotSpectrum, plotModesInputs{data}, style), "spectrum", "Wavelength (nm)"); len(drawn) != len(data.Origin.Axis) {
		t.Errorf("%d of the %d points are drawn", len(drawn), len(data.Origin.Axis))
	}
}

func TestFigureParametersAreChecked(t *testing.T) {
	_, profiles, control := inventedLaser(3, 4, 4, false)
	ctx, chip := tasktest.Context(t), chipParams{Params: drawtest.DraftStyle()}
	_, noMode := plotProfile(ctx, plotProfilesInputs{Profiles: profiles}, plotProfileParams{1560, chip})
	_, noPair := plotDualMode(ctx, plotControlInputs{Control: control}, plotDualModeParams{[]float64{1551, 1550}, chip})
	_, noPatterns := plotArray(ctx, plotArrayInputs{Data: steps.Modes{Wavelengths: []float64{630}}}, plotArrayParams{})
	for want, err := range map[string]error{
		"no pump patterns":              noPatterns,
		"the nearest is at 1551.000 nm": noMode,
		"no pattern for the pair":       noPair,
		"use single, double":            draw.Params{Width: "NaN"}.Check(),
		"linear or log":                 draw.Params{EditParams: draw.EditParams{YScale: draw.PerPanel[string]{"a": "dB"}}}.Check(),
		"two wavelengths":               plotDualModeParams{Modes: []float64{1}}.Check(),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestLearningCurvesTakeAnyHistory(t *testing.T) {
	one := drawtest.Drawn(t, "cost", plotCost, plotCostInputs{steps.ZeroModeModel{Cost: []float64{0}}}, drawtest.DraftStyle())
	sn := steps.SN{Network: steps.Network{TrainingLoss: []float64{9, 0.5, 0.1}, ValidationLoss: []float64{8, 1, 2}, KeptEpoch: 2}}
	three := drawtest.Drawn(t, "training", plotTraining, plotTrainingInputs{SN: sn}, drawtest.DraftStyle())
	if !slices.Equal(drawtest.PlottedColumn(t, one, "", "Epoch"), []float64{1}) || !slices.Equal(drawtest.PlottedColumn(t, three, "Validation", "Loss"), sn.ValidationLoss) {
		t.Error("the curves are not the histories")
	}
}
