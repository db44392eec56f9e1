package models

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kinds/analysis"
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// surveyed is the modes of a device under the default mix of scales.
func surveyed(t *testing.T, ctx task.Context, device steps.Device, count, rows, cols int) steps.Modes {
	t.Helper()
	patterns := kindtest.Perlin(t, count, pattern.Perlin{Rows: rows, Cols: cols, Scales: []float64{2, 3, 4, 6}, Seed: 1})
	data, _ := preprocessed(t, kindtest.Shoot(t, ctx, device, steps.ShotRequest{Patterns: patterns, Take: 1}))
	return data
}

func preprocessed(t *testing.T, shots steps.Shots) (data steps.Modes, warnings string) {
	t.Helper()
	ctx := tasktest.Context(t)
	data, err := analysis.Preprocess(ctx, analysis.PreprocessInputs{Shots: shots}, analysis.PreprocessParams{Split: "random", TestFraction: 0.15, ValidationFraction: 0.1, Seed: 1})
	if err != nil {
		t.Fatal(err)
	}
	return data, strings.Join(ctx.Warnings, "\n")
}

func fittedGain(t *testing.T, in gainInputs) steps.GainModel {
	t.Helper()
	model, err := fitGainModel(tasktest.Context(t), in, gainParams{})
	if err != nil {
		t.Fatal(err)
	}
	return model
}

func designedWith(t *testing.T, ctx task.Context, model steps.GainModel, targets targetChoice) steps.Design {
	t.Helper()
	design, err := designPatterns(ctx, designInputs{gainDesigner(model)}, designParams{Targets: targets})
	if err != nil {
		t.Fatal(err)
	}
	return design
}

func scoredGain(t *testing.T, device steps.MicroringArray, count int) (steps.GainModel, steps.ProfileScore) {
	t.Helper()
	ctx := tasktest.Context(t)
	model := fittedGain(t, gainInputs{Data: surveyed(t, ctx, simulator.Device(device), count, device.Profiles.Shape[1], device.Profiles.Shape[2])})
	score, err := simulator.ScoreProfiles(ctx, simulator.ScoreProfilesInputs{Device: device, Profiles: model}, task.None{})
	if err != nil {
		t.Fatal(err)
	}
	return model, score
}

func TestAFitToFewerShotsTakesAShareOfEachRoleFromTheWholeRun(t *testing.T) {
	// The roles take turns, so that every fourth shot would be a poor draw.
	given := slices.Repeat([]uint8{steps.RoleTraining, steps.RoleTraining, steps.RoleValidation, steps.RoleTest}, 250)
	roles := gainParams{Shots: 250}.roles(given)
	counts, late := map[uint8]int{}, 0
	for i, role := range roles {
		counts[role]++
		if role != unused && role != given[i] {
			t.Fatalf("shot %d has gone from the role %d to %d", i, given[i], role)
		}
		if role != unused && i >= 500 {
			late++
		}
	}
	if counts[steps.RoleTraining] != 125 || counts[steps.RoleValidation] != 63 || counts[steps.RoleTest] != 63 || late < 100 || late > 150 {
		t.Errorf("the roles have %v shots, of which %d are in the later half", counts, late)
	}
	if !slices.Equal(gainParams{Shots: 2000}.roles(given), given) {
		t.Error("a limit above the number of shots leaves some out")
	}
}

func TestGainIntervalsFromRawSpectraCoverTheTruth(t *testing.T) {
	var covered, pixels float64
	for i, saturation := range []float64{0, 0, 0, 1} {
		seed := 6 + i
		device := kindtest.PaperMicrorings(t, seed)
		device.PumpSaturation = saturation
		model, score := scoredGain(t, device, 1000)
		if score.Median < 0.98 || model.Accuracy < 0.97 || math.Abs(model.PumpSaturation-saturation) > 0.05 {
			t.Errorf("seed %d: median cosine %.3f, accuracy %.3f, saturation %.3f", seed, score.Median, model.Accuracy, model.PumpSaturation)
		}
		power := math.Exp(-device.Bleaching * float64(model.Age) / 1000)
		for mode, m := range score.Match {
			counts := device.Brightness * (power*device.Gain[mode] + device.Absorption[mode]) / device.Competition[mode][mode]
			for j, share := range device.Overlap[mode] {
				if m >= 0 && share > slices.Max(device.Overlap[mode])/20 {
					if pixels++; math.Abs(model.Profiles.Profiles.Row(m)[j]-counts*share) <= 1.645*model.Uncertainty.Row(m)[j] {
						covered++
					}
				}
			}
		}
	}
	t.Logf("90%% intervals cover the truth on %.1f%% of the pixels with gain", 100*covered/pixels)
	if share := covered / pixels; !(share > 0.85 && share < 0.95) {
		t.Fail()
	}
}

func TestAWideModeThatSeldomLasesIsNotLeftBlank(t *testing.T) {
	const rows, cols = 48, 56
	ctx := tasktest.Context(t)
	device, err := simulator.MicroringArray(ctx, task.None{}, simulator.MicroringParams{
		Seed: 3, Rings: 4, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4, BandStart: 622, BandEnd: 634, Modes: 8, Chips: 24,
		Rows: rows, Cols: cols, PixelWidth: 0.9, PixelHeight: 1, Blur: 1.5, Pump: 1, Jitter: 0.02, Drift: -0.03, Bleaching: 0.003,
		Points: 1024, LineWidth: 0.05, Exposure: 0.6, Background: 300, ReadNoise: 6, CosmicRays: 0.02,
	})
	if err != nil {
		t.Fatal(err)
	}
	model := fittedGain(t, gainInputs{Data: surveyed(t, ctx, simulator.Device(device), 600, rows, cols)})
	for m, profile := range model.Profiles.Profiles.Rows() {
		best := 0.0
		for _, truth := range device.Overlap {
			best = max(best, statistic.Cosine(profile, truth))
		}
		if !(best > 0.8) {
			t.Errorf("the profile at %.3f nm has a cosine of %.2f to the nearest true one", model.Wavelengths[m], best)
		}
	}
}

func TestAGainModelDegradesGracefully(t *testing.T) {
	for name, change := range map[string]func(*steps.MicroringArray){
		"mild saturation": func(d *steps.MicroringArray) { d.PumpSaturation = 1 },
		"pump saturation": func(d *steps.MicroringArray) { d.PumpSaturation = 2 },
		"saturated peaks": func(d *steps.MicroringArray) { d.Brightness *= 6 },
		"bleaching":       func(d *steps.MicroringArray) { d.Bleaching = 0.15 },
		"blur": func(d *steps.MicroringArray) {
			for m, sharp := range d.Overlap {
				d.Overlap[m] = make([]float64, len(sharp))
				for j, share := range sharp {
					for _, step := range []int{0, 0, 0, 0, -1, 1, -13, 13} {
						d.Overlap[m][min(max(j+step, 0), len(sharp)-1)] += share / 8
					}
				}
			}
		},
	} {
		device := kindtest.SmallMicrorings(t)
		change(&device)
		model, score := scoredGain(t, device, 600)
		// Under blur the model finds the blurred profiles, and is scored against the sharp ones.
		if score.Median < 0.85 || model.Accuracy < 0.96 || model.HeightError > 0.15 {
			t.Errorf("%s: median cosine %.3f, accuracy %.3f, height error %.3f", name, score.Median, model.Accuracy, model.HeightError)
		}
	}
}

func TestAGainModelIsScoredBesideAnSNOnShotsThatNeitherSaw(t *testing.T) {
	ctx := tasktest.Context(t)
	data := surveyed(t, ctx, simulator.Device(kindtest.SmallMicrorings(t)), 400, 11, 13)
	sn := switchedSN(t, data, trainingParams{Recipe: "fast", Epochs: 5, Patience: -1, Seed: 1})
	model := fittedGain(t, gainInputs{data, sn})
	evaluated, err := evaluateSN(ctx, snWithData{sn, data}, task.None{})
	if err != nil || model.SNAccuracy != evaluated.Accuracy || model.SNMacroF1 != evaluated.MacroF1 || model.Accuracy <= model.SNAccuracy {
		t.Errorf("accuracy %g beside %g, which evaluate-sn has as %g; %v", model.Accuracy, model.SNAccuracy, evaluated.Accuracy, err)
	}
	for i, role := range data.Role {
		if role == steps.RoleTest {
			clear(data.Intensities.Row(i))
			clear(data.Labels.Row(i))
		}
	}
	blind := fittedGain(t, gainInputs{Data: data})
	if !reflect.DeepEqual(presentModel(blind), presentModel(model)) || blind.Accuracy >= model.Accuracy || !math.IsNaN(blind.SNAccuracy) {
		t.Error("the test shots guide the fit, or do not decide its score")
	}
	if _, err := fitGainModel(ctx, gainInputs{data, sn}, gainParams{}); err == nil || !strings.Contains(err.Error(), "other shots") {
		t.Errorf("an SN of other data gives %v", err)
	}
}

func TestRefinedPatternsFollowTheDriftAndGoWhereADesignDoes(t *testing.T) {
	ctx, device := tasktest.Context(t), kindtest.SmallMicrorings(t)
	device.Drift = -0.5 // two line widths in the course of refining
	model := fittedGain(t, gainInputs{Data: surveyed(t, ctx, simulator.Device(device), 400, 11, 13)})
	design := designedWith(t, ctx, model, allTargets)
	said, first := strings.Join(ctx.Warnings, "\n"), slices.Index(design.Reachable, 0)
	if first < 0 || !strings.Contains(said, design.TargetWavelengths(first)[0]) || !strings.Contains(said, "nm is in the way") {
		t.Errorf("reachable %v, and the warnings are %q", design.Reachable, said)
	}
	reachable := float64(len(design.Reachable) - strings.Count(string(design.Reachable), "\x00"))
	for i := range design.Patterns.Data {
		design.Patterns.Data[i] = 1
	}
	refined, err := refinePatterns(ctx, refineInputs{simulator.Device(device), model, design}, refineParams{Shots: 400, Take: 1})
	if err != nil {
		t.Fatal(err)
	}
	if drift := simulator.BenchOf(device).Shift(refined.Origin.Shots); refined.Shots > 400 || refined.Origin.Shots != 400+refined.Shots-12 || math.Abs(refined.Origin.Drift-drift) > 0.02 {
		t.Errorf("%d shots leave the sample at %d shots and %.3f nm, want %.3f nm", refined.Shots, refined.Origin.Shots, refined.Origin.Drift, drift)
	}
	control, err := analysis.EvaluateControl(ctx, analysis.ControlInputs{Device: simulator.Device(device), Design: refined}, analysis.ControlParams{Take: 1})
	if reached := len(slices.DeleteFunc(control.SMSR, func(dB float64) bool { return dB < 10 })); err != nil || float64(reached) < 0.9*reachable {
		t.Errorf("from uniform patterns, %d targets were reached of %g; %v", reached, reachable, err)
	}
	if exported := steps.Showable(refined).ToShow(); !reflect.DeepEqual(exported.Patterns, refined.Patterns) {
		t.Error("a refined design exports other patterns")
	}
	design.Wavelengths = design.Wavelengths[1:]
	if _, err := refinePatterns(ctx, refineInputs{simulator.Device(device), model, design}, refineParams{Shots: 400, Take: 1}); err == nil {
		t.Error("a design for other modes is accepted")
	}
}

func TestRefiningResumesOnARigThatKeepsDying(t *testing.T) {
	ctx := tasktest.Context(t)
	ctx.Access.Measure = true
	rig := steps.Instrument{Command: []string{testenv.Interpreter(), "-B", testenv.Rig("rig.py"), "--state", "fired"}, Sample: "rig", Simulated: true}
	model := fittedGain(t, gainInputs{Data: surveyed(t, ctx, lab.RealDevice(rig), 400, 26, 30)})
	rig.Command = append(rig.Command, "--die-after", "30")
	in, p := refineInputs{lab.RealDevice(rig), model, designedWith(t, ctx, model, singleTargets)}, refineParams{Shots: 300, Take: 1}
	for round := 1; round <= 6; round++ {
		if _, err := refinePatterns(ctx, in, p); err == nil || !strings.Contains(err.Error(), fmt.Sprint("round ", round)) {
			t.Fatalf("the rig died in round %d, but: %v", round, err)
		}
	}
	resumed, err := refinePatterns(ctx, in, p)
	if err != nil {
		t.Fatal(err)
	}
	ctx.Access.Measure = false
	replayed, err := refinePatterns(ctx, in, p)
	if err != nil || !reflect.DeepEqual(replayed.Design, resumed.Design) || resumed.Shots > p.Shots {
		t.Errorf("the record does not replay the %d shots: %v", resumed.Shots, err)
	}
	if _, err := hdf5.Marshal(replayed); err != nil {
		t.Error(err)
	}
}

func TestAGainModelNeedsPatternsAndCountsAgeWithTheDroppedFrames(t *testing.T) {
	ctx := tasktest.Context(t)
	data := surveyed(t, ctx, simulator.Device(kindtest.SmallMicrorings(t)), 200, 11, 13)
	data.Age = make([]int, len(data.Role))
	for i := range data.Age {
		data.Age[i] = 1000 + 2*i
	}
	if model := fittedGain(t, gainInputs{Data: data}); model.Age < 1380 || slices.Min(model.Shots.Age) < 1000 {
		t.Errorf("the model's age is %d, and that of its first shot %d", model.Age, slices.Min(model.Shots.Age))
	}
	data.Patterns = h5.NewArray[uint8](0)
	if _, err := fitGainModel(ctx, gainInputs{Data: data}, gainParams{}); err == nil || !strings.Contains(err.Error(), "no pump patterns") {
		t.Errorf("modes without patterns give %v", err)
	}
}

// blinking is a device whose camera loses every fifth frame.
type blinking struct{ steps.MicroringArray }

func (b blinking) Shoot(ctx task.Context, request steps.ShotRequest) (steps.Shots, error) {
	shots, err := simulator.Device(b.MicroringArray).Shoot(ctx, request)
	for i := 0; err == nil && i < shots.Spectra.Len(); i += 5 {
		clear(shots.Spectra.Row(i))
	}
	return shots, err
}

func TestRefiningLeavesOutDroppedFrames(t *testing.T) {
	ctx, device := tasktest.Context(t), kindtest.SmallMicrorings(t)
	model := fittedGain(t, gainInputs{Data: surveyed(t, ctx, simulator.Device(device), 400, 11, 13)})
	design := designedWith(t, ctx, model, singleTargets)
	refined, err := refinePatterns(ctx, refineInputs{blinking{device}, model, design}, refineParams{Shots: 200, Take: 1})
	if err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(strings.Join(ctx.Warnings, "\n"), "left out") {
		t.Errorf("the warnings are %q", ctx.Warnings)
	}
	// A blank frame would read as a target that does not lase.
	for target, expected := range design.PredictedSMSR {
		if measured := refined.Before[target]; expected > 15 && measured < 15 {
			t.Errorf("start %d is expected at %.1f dB, and measured at %.1f", target, expected, measured)
		}
	}
}

func TestPredictedAndMeasuredSMSRShareOneFloor(t *testing.T) {
	ctx, device := tasktest.Context(t), kindtest.SmallMicrorings(t)
	model := fittedGain(t, gainInputs{Data: surveyed(t, ctx, simulator.Device(device), 600, 11, 13)})
	design := designedWith(t, ctx, model, allTargets)
	control, err := analysis.EvaluateControl(ctx, analysis.ControlInputs{Device: simulator.Device(device), Design: design}, analysis.ControlParams{Take: 1})
	if err != nil {
		t.Fatal(err)
	}
	var errors []float64
	for target, predicted := range design.PredictedSMSR {
		if predicted > 15 {
			errors = append(errors, math.Abs(predicted-control.SMSR[target]))
		}
	}
	if median := statistic.Median(errors); len(errors) < 10 || median > 1 {
		t.Errorf("the forecasts of %d targets miss by a median of %.1f dB", len(errors), median)
	}
}
