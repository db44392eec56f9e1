package analysis

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/lab"
	"github.com/laseflow/laseflow/internal/kinds/readings"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/scoring"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func defaultPreprocess() PreprocessParams {
	return PreprocessParams{Split: "random", TestFraction: 0.15, ValidationFraction: 0.1, Seed: 1}
}

func mustPreprocess(t *testing.T, shots steps.Shots, p PreprocessParams) (data steps.Modes, warnings string) {
	t.Helper()
	ctx := tasktest.Context(t)
	data, err := Preprocess(ctx, PreprocessInputs{shots}, p)
	if err != nil {
		t.Fatal(err)
	}
	return data, strings.Join(ctx.Warnings, "\n")
}

func smallShots(t *testing.T, device steps.MicroringArray) steps.Shots {
	t.Helper()
	return kindtest.Shoot(t, tasktest.Context(t), simulator.Device(device), steps.ShotRequest{Patterns: kindtest.Patterns(t, 600, 11, 13), ReferenceEvery: 200})
}

func TestPreprocessingFindsTheSimulatorsTruth(t *testing.T) {
	ctx, patterns := tasktest.Context(t), kindtest.Patterns(t, 2000, 26, 30)
	for _, seed := range []int{1, 3, 8} { // 3 and 8 have modes under a line width apart
		device := kindtest.PaperMicrorings(t, seed)
		data, _ := mustPreprocess(t, kindtest.Shoot(t, ctx, simulator.Device(device), steps.ShotRequest{Patterns: patterns, ReferenceEvery: 1000}), defaultPreprocess())
		s, err := simulator.ScoreModes(ctx, simulator.ScoreModesInputs{Device: device, Data: data}, task.None{})
		if err != nil || s.Resolvable < 18 || s.Found != s.Resolvable || s.Invented > 0 || s.LabelAgreement < 0.995 || s.ClearShare < 0.85 {
			t.Errorf("seed %d: %+v, %v", seed, s, err)
		}
		if want := simulator.BenchOf(device).Shift(2000); math.Abs(data.Origin.Drift-want) > 0.005 || math.Abs(data.ReferenceDrift[2]-want) > 0.005 {
			t.Errorf("seed %d: drift %g, by the references %g, want %g", seed, data.Origin.Drift, data.ReferenceDrift, want)
		}
		for i, label := range data.Labels.Data {
			if (label == 1) != (float64(data.Intensities.Data[i]) >= data.Limit[i%len(data.Limit)]) {
				t.Fatalf("seed %d: label %d disagrees with its intensity", seed, i)
			}
		}
	}
}

func TestPreprocessingSatisfiesTheRigsScorer(t *testing.T) {
	ctx := tasktest.Context(t)
	ctx.Access.Measure = true
	rig := steps.Instrument{Command: []string{testenv.Interpreter(), "-B", testenv.Rig("rig.py")}, Sample: "rig"}
	data, _ := mustPreprocess(t, kindtest.Shoot(t, ctx, lab.RealDevice(rig), steps.ShotRequest{Patterns: kindtest.Patterns(t, 500, 26, 30), Take: 1}), defaultPreprocess())
	score := kindtest.ScoreOnRig(t, []string{testenv.Rig("score.py")}, data)[0]
	if score["found"] != score["live"] || score["spurious"] > 0 || score["label_agreement"] < 0.995 {
		t.Error(score)
	}
}

func TestScoresNoticeMistakes(t *testing.T) {
	ctx, device := tasktest.Context(t), kindtest.PaperMicrorings(t, 1)
	data, _ := mustPreprocess(t, kindtest.Shoot(t, ctx, simulator.Device(device), steps.ShotRequest{Patterns: kindtest.Patterns(t, 500, 26, 30)}), defaultPreprocess())
	data.Wavelengths[0] = 620
	clear(data.Labels.Data[:len(data.Labels.Data)/2])
	if s, err := simulator.ScoreModes(ctx, simulator.ScoreModesInputs{Device: device, Data: data}, task.None{}); err != nil || s.Invented != 1 || s.Found >= s.Resolvable || s.LabelAgreement > 0.95 {
		t.Errorf("spoilt modes score %+v, %v", s, err)
	}

	m := len(device.Wavelengths)
	truth := steps.Profiles{Wavelengths: device.Wavelengths, Profiles: device.Profiles, Similarity: h5.NewArray[float64](m, m), Origin: data.Origin}
	truth.Similarity.Data = statistic.Cosines(device.Profiles.Rows())
	if s, err := simulator.ScoreProfiles(ctx, simulator.ScoreProfilesInputs{Device: device, Profiles: truth}, task.None{}); err != nil || s.Least < 0.999 || s.FSRPairs == 0 || s.FSRSeen != 1 {
		t.Errorf("the true profiles score %+v, %v", s, err)
	}
	truth.Profiles = h5.Stack(slices.Concat(device.Profiles.Rows()[1:], device.Profiles.Rows()[:1]), 26, 30)
	clear(truth.Similarity.Data)
	if s, err := simulator.ScoreProfiles(ctx, simulator.ScoreProfilesInputs{Device: device, Profiles: truth}, task.None{}); err != nil || s.Median > 0.3 || s.FSRSeen != 0 {
		t.Errorf("their neighbours' profiles score %+v, %v", s, err)
	}
}

func TestFramesThatTheDetectorDroppedAreLeftOut(t *testing.T) {
	shots := kindtest.Shoot(t, tasktest.Context(t), simulator.Device(kindtest.PaperMicrorings(t, 1)), steps.ShotRequest{Patterns: kindtest.Patterns(t, 600, 26, 30), ReferenceEvery: 200})
	clear(shots.Spectra.Row(4))
	clear(shots.Spectra.Row(300))
	data, warnings := mustPreprocess(t, shots, defaultPreprocess())
	if data.Labels.Len() != 598 || !slices.Equal(data.Patterns.Row(4), shots.Patterns.Row(5)) || !strings.Contains(warnings, "2 frames are blank") {
		t.Errorf("%d shots are left, with the warnings %q", data.Labels.Len(), warnings)
	}
	if !slices.Equal(data.ReferenceShots, []int{0, 199, 398, 598}) || data.Origin.Shots != 600 {
		t.Errorf("references at %v, of %d shots fired", data.ReferenceShots, data.Origin.Shots)
	}
	for i, counts := range shots.Spectra.Data { // a flat frame is only dark once the background is cut away
		shots.Spectra.Data[i] = max(0, counts-1500)
	}
	if dropped := readings.RunOf(shots).Dropped(); dropped != nil {
		t.Errorf("dark frames count as dropped: %v", dropped)
	}
}

func TestTheLatestShotsCanBeTheTestShots(t *testing.T) {
	p := defaultPreprocess()
	p.Split = "time"
	data, _ := mustPreprocess(t, smallShots(t, kindtest.SmallMicrorings(t)), p)
	want := slices.Concat(make([]uint8, 459), slices.Repeat([]uint8{steps.RoleValidation}, 51), slices.Repeat([]uint8{steps.RoleTest}, 90))
	if !slices.Equal(data.Role, want) {
		t.Errorf("the roles are %v", data.Role)
	}
}

func TestTheModeTableCanComeFromAFile(t *testing.T) {
	shots := smallShots(t, kindtest.SmallMicrorings(t))
	found, _ := mustPreprocess(t, shots, defaultPreprocess())
	p := defaultPreprocess()
	table := filepath.Join(t.TempDir(), "modes.csv")
	if err := os.WriteFile(table, fmt.Appendf(nil, "wavelengths\n%.2f\n620.5\n%.2f\n", found.Wavelengths[2], found.Wavelengths[0]), 0o666); err != nil {
		t.Fatal(err)
	}
	p.Table = pathOf(table)
	edited, warnings := mustPreprocess(t, shots, p)
	if len(edited.Wavelengths) != 3 || edited.Wavelengths[0] != 620.5 || !strings.Contains(warnings, "almost never lase, so little can be learnt of them: 620.500 nm") {
		t.Fatalf("got %v, with warnings %q", edited.Wavelengths, warnings)
	}
	for i, row := range edited.Labels.Rows() {
		if want := []uint8{0, found.Labels.Row(i)[0], found.Labels.Row(i)[2]}; !reflect.DeepEqual(row, want) {
			t.Fatalf("shot %d has labels %v, want %v", i, row, want)
		}
	}
}

func TestPreprocessingSaysWhatWouldWasteADay(t *testing.T) {
	healthy := kindtest.SmallMicrorings(t)
	_, quiet := mustPreprocess(t, smallShots(t, healthy), defaultPreprocess())
	for symptom, spoil := range map[string]func(*steps.MicroringArray){
		"saturated":          func(d *steps.MicroringArray) { d.Brightness *= 4 },
		"drifted":            func(d *steps.MicroringArray) { d.Drift = 0.5 },
		"bleaching":          func(d *steps.MicroringArray) { d.Bleaching = 0.2 },
		"almost always lase": func(d *steps.MicroringArray) { d.Absorption = slices.Repeat([]float64{-2}, len(d.Gain)) },
	} {
		device := healthy
		spoil(&device)
		if _, warnings := mustPreprocess(t, smallShots(t, device), defaultPreprocess()); !strings.Contains(warnings, symptom) || strings.Contains(quiet, symptom) {
			t.Errorf("%s: the warnings are %q, and when all is well %q", symptom, warnings, quiet)
		}
	}

	shots := smallShots(t, healthy)
	shots.Patterns = h5.Stack(slices.Concat(shots.Patterns.Rows()[1:], shots.Patterns.Rows()[:1]), 11, 13)
	if _, err := Preprocess(tasktest.Context(t), PreprocessInputs{shots}, defaultPreprocess()); err == nil || !strings.Contains(err.Error(), "out of step by 1 throughout") {
		t.Errorf("shifted patterns: %v", err)
	}
}

func TestMeasuredControlAgreesWithTheTruth(t *testing.T) {
	ctx, device := tasktest.Context(t), kindtest.SmallMicrorings(t)
	device.Jitter, device.Drift, device.Spectrometer.CosmicRays = 0, -0.3, 0.1
	data, _ := mustPreprocess(t, smallShots(t, device), defaultPreprocess())
	data.Origin.Shots += 1500 // it has drifted by four line widths since

	// Each pattern's target is its strongest mode, or its two strongest.
	patterns := kindtest.Patterns(t, 200, 11, 13)
	heights, err := simulator.BenchOf(device).Heights(ctx, inputs.Pumps(steps.Pumps{Patterns: patterns}), data.Origin.Shots+200)
	if err != nil {
		t.Fatal(err)
	}
	match := scoring.Match(data.Wavelengths, device.Wavelengths, device.Spectrometer.LineWidth, heights).Match
	design := steps.Design{Wavelengths: data.Wavelengths, Patterns: patterns, Targets: h5.NewArray[uint8](200, len(data.Wavelengths)), Origin: data.Origin}
	want := slices.Repeat([]float64{math.NaN()}, 200)
	for i, row := range heights {
		sorted := slices.Sorted(slices.Values(row))
		weakest, side := sorted[len(row)-1-i%2], sorted[len(row)-2-i%2]
		sure := weakest > 2000
		for mode, h := range row {
			if h >= weakest && h > 0 && match[mode] >= 0 {
				design.Targets.Row(i)[match[mode]] = 1
			} else if h >= weakest {
				sure = false
			}
		}
		if !slices.Contains(design.Targets.Row(i), 1) {
			design.Targets.Row(i)[0] = 1
		}
		if sure {
			want[i] = 10 * math.Log10(weakest/max(side, 40))
		}
	}
	control, err := EvaluateControl(ctx, ControlInputs{simulator.Device(device), design}, ControlParams{Take: 1})
	if err != nil {
		t.Fatal(err)
	}
	compared := 0
	for i, got := range control.SMSR {
		if math.IsNaN(want[i]) {
			continue
		}
		// Near the floor, the bleaching between repeats matters.
		if compared++; math.Abs(min(got, 15)-min(want[i], 15)) > 1 {
			t.Errorf("pattern %d: %.1f dB, want %.1f", i, got, want[i])
		}
	}
	if compared < 50 || control.SingleBest < 20 || !(control.DualShare > 0) || math.Abs(control.Drift[0]-simulator.BenchOf(device).Shift(2300)) > 0.06 {
		t.Errorf("%d compared, best %.1f dB, %.2f of pairs, drift %g", compared, control.SingleBest, control.DualShare, control.Drift[0])
	}

	// The same from shots that were fired by hand, backwards and after a stray one.
	fired := append(slices.Repeat(design.Patterns.Rows(), 3), make([]uint8, len(design.Patterns.Row(0))))
	slices.Reverse(fired)
	shots, err := simulator.Device(device).Shoot(ctx, steps.ShotRequest{Patterns: h5.Stack(fired, design.Patterns.Shape[1:]...), Take: 2, Fired: design.Origin.Shots})
	if err != nil {
		t.Fatal(err)
	}
	byHand, err := evaluateShots(ctx, evaluateShotsInputs{design, shots}, task.None{})
	if err != nil {
		t.Fatal(err)
	}
	for i, got := range byHand.SMSR {
		if math.Abs(min(got, 15)-min(want[i], 15)) > 1 {
			t.Errorf("pattern %d by hand: %.1f dB, want %.1f", i, got, want[i])
		}
	}
	// The detector drops every shot of the last target, and two of the three of the one before.
	count := len(want)
	for _, i := range []int{1, 1 + count, 1 + 2*count, 2, 2 + count} {
		clear(shots.Spectra.Row(i))
	}
	gappy, err := evaluateShots(ctx, evaluateShotsInputs{design, shots}, task.None{})
	if err != nil || !math.IsNaN(gappy.SMSR[count-1]) || !(math.Abs(gappy.SMSR[count-2]-byHand.SMSR[count-2]) < 1) || math.IsNaN(gappy.DualMedian) {
		t.Errorf("with dropped frames the last SMSRs are %.1f, and without %.1f (%v)", gappy.SMSR[count-2:], byHand.SMSR[count-2:], err)
	}
	slices.Reverse(shots.Patterns.Data)
	if _, err := evaluateShots(ctx, evaluateShotsInputs{design, shots}, task.None{}); err == nil || !strings.Contains(err.Error(), "no shot has pattern 1 ") {
		t.Errorf("patterns that were imported upside down gave %v", err)
	}
}
