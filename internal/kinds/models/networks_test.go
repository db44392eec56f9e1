package models

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

// switchedModes is a laser under 2×3 pixels, whose mode m lases where pixel 2m is pumped.
func switchedModes() steps.Modes {
	const shots = 300
	data := steps.Modes{
		Wavelengths: []float64{624.9, 627.78, 630.58}, Origin: steps.Origin{LineWidth: 0.05, Shots: shots, Simulated: true},
		Patterns: h5.NewArray[uint8](shots, 2, 3), Labels: h5.NewArray[uint8](shots, 3),
	}
	random := rand.New(rand.NewPCG(1, 1))
	for i := range data.Patterns.Data {
		data.Patterns.Data[i] = uint8(random.IntN(2))
	}
	for i := range data.Labels.Data {
		data.Labels.Data[i] = data.Patterns.Data[2*i]
	}
	data.Role = slices.Repeat([]uint8{steps.RoleTraining, steps.RoleTest, steps.RoleTraining, steps.RoleValidation, steps.RoleTraining}, shots/5)
	return data
}

func switchedSN(t *testing.T, data steps.Modes, p trainingParams) steps.SN {
	t.Helper()
	p.Penalty = recipesOwn
	sn, err := trainSN(tasktest.Context(t), snInputs{data}, snParams{trainingParams: p})
	if err != nil {
		t.Fatal(err)
	}
	return sn
}

func TestNetworksTurnModesIntoProfilesAndPatterns(t *testing.T) {
	ctx, data := tasktest.Context(t), switchedModes()
	sn := switchedSN(t, data, trainingParams{Epochs: 30})

	score, err := evaluateSN(ctx, snWithData{sn, data}, task.None{})
	if err != nil || score.Accuracy != 1 || score.MacroF1 != 1 || score.LinearAccuracy != 1 || score.TestShots != 60 || len(ctx.Warnings) > 0 {
		t.Errorf("got %+v, %v, %v", score, err, ctx.Warnings)
	}
	if lasing := score.Lasing[0] + score.Lasing[1] + score.Lasing[2]; score.AlwaysOffAccuracy != float64(180-lasing)/180 {
		t.Errorf("always-off scores %g where %d of 180 labels are on", score.AlwaysOffAccuracy, lasing)
	}

	profiles, err := unfold(ctx, unfoldInputs{sn}, task.None{})
	if err != nil || !slices.Equal(profiles.Profiles.Shape, []int{3, 2, 3}) || !reflect.DeepEqual(profiles.Origin, data.Origin) {
		t.Fatalf("got %+v, %v", profiles, err)
	}
	for m, profile := range profiles.Profiles.Rows() {
		if floats.MaxIdx(profile) != 2*m || floats.MaxIdx(profiles.Similarity.Row(m)) != m {
			t.Errorf("mode %d has profile %.2f and similarities %.2f", m, profile, profiles.Similarity.Row(m))
		}
	}

	tnn, err := trainTNN(ctx, snWithData{sn, data}, tnnParams{trainingParams: trainingParams{Epochs: 2}, Alpha: 0.25, Levels: 2})
	if err != nil {
		t.Fatal(err)
	}
	if sn.Validation.Accuracy != 1 || tnn.Validation.Accuracy != 1 || !(sn.Validation.Cost < 0.1) {
		t.Errorf("on the validation shots the SN has %+v, and the TNN %+v", sn.Validation, tnn.Validation)
	}
	design, err := designPatterns(ctx, designInputs{tandemDesigner(tnn)}, designParams{Targets: allTargets})
	if err != nil || !slices.Equal(design.Patterns.Shape, []int{6, 2, 3}) || !reflect.DeepEqual(design.Origin, data.Origin) {
		t.Fatalf("got %+v, %v", design, err)
	}
	for i, p := range design.Patterns.Rows() {
		if lasing := []uint8{p[0], p[2], p[4]}; !slices.Equal(lasing, design.Targets.Row(i)) {
			t.Errorf("the pattern for %v makes %v lase", design.Targets.Row(i), lasing)
		}
	}
}

// withWrongLabels flips the labels of the shots that have a role.
func withWrongLabels(role uint8) steps.Modes {
	data := switchedModes()
	for i, labels := range data.Labels.Rows() {
		if data.Role[i] != role {
			continue
		}
		for m := range labels {
			labels[m] ^= 1
		}
	}
	return data
}

func TestTestShotsNeverGuideTraining(t *testing.T) {
	p := trainingParams{Recipe: "paper", Epochs: 5, Patience: -1}
	honest, flipped := switchedSN(t, switchedModes(), p), switchedSN(t, withWrongLabels(steps.RoleTest), p)
	honest.TrainedOn = flipped.TrainedOn
	if !reflect.DeepEqual(honest, flipped) {
		t.Error("the test shots' labels changed the network")
	}
	ctx := tasktest.Context(t)
	score, err := evaluateSN(ctx, snWithData{flipped, withWrongLabels(steps.RoleTest)}, task.None{})
	if err != nil || score.Accuracy > 0.3 || score.LinearAccuracy != 0 || len(ctx.Warnings) != 1 {
		t.Errorf("wrong test labels gave %+v, %v, %v", score, err, ctx.Warnings)
	}
}

func TestPatienceOfZeroNeverStopsEarly(t *testing.T) {
	data := withWrongLabels(steps.RoleValidation)
	if sn := switchedSN(t, data, trainingParams{Epochs: 30}); sn.Validation.Accuracy != 0 {
		t.Errorf("wrong validation labels have %+v", sn.Validation)
	}
	for patience, want := range map[int]int{0: 40, 2: 3, -1: 31} {
		if sn := switchedSN(t, data, trainingParams{Recipe: "paper", Epochs: 40, Patience: patience}); sn.Epochs != want {
			t.Errorf("patience %d ran %d epochs and kept number %d", patience, sn.Epochs, sn.KeptEpoch)
		}
	}
}

func TestANetworkRefusesOtherData(t *testing.T) {
	ctx, sn := tasktest.Context(t), switchedSN(t, switchedModes(), trainingParams{Epochs: 1})
	for name, change := range map[string]func(*steps.Modes){
		"split":      func(d *steps.Modes) { d.Role[0], d.Role[1] = d.Role[1], d.Role[0] },
		"label":      func(d *steps.Modes) { d.Labels.Data[7] ^= 1 },
		"pattern":    func(d *steps.Modes) { d.Patterns.Data[7] ^= 1 },
		"grid":       func(d *steps.Modes) { d.Patterns.Shape = []int{300, 3, 2} },
		"wavelength": func(d *steps.Modes) { d.Wavelengths[2] += 0.5 },
	} {
		in := snWithData{sn, switchedModes()}
		change(&in.Data)
		_, evaluateErr := evaluateSN(ctx, in, task.None{})
		_, trainErr := trainTNN(ctx, in, tnnParams{})
		for _, err := range []error{evaluateErr, trainErr} {
			if err == nil || !strings.Contains(err.Error(), "the same data") {
				t.Errorf("another %s gave %v", name, err)
			}
		}
	}
}

func TestANetworkTrainsOnGreyPumpsAndKnowsThemAgain(t *testing.T) {
	ctx, data := tasktest.Context(t), switchedModes()
	data.Pumps = steps.Pumps{Grey: data.Levels()}
	for i, level := range data.Grey.Data {
		data.Grey.Data[i] = 0.55 + 0.4*level // all would be on, if they were made binary
	}
	sn := switchedSN(t, data, trainingParams{Epochs: 30})
	if score, err := evaluateSN(ctx, snWithData{sn, data}, task.None{}); err != nil || score.Accuracy != 1 {
		t.Errorf("got %+v, %v", score, err)
	}
	data.Grey.Data[0] += 0.01
	if _, err := evaluateSN(ctx, snWithData{sn, data}, task.None{}); err == nil {
		t.Error("other levels passed for the network's own")
	}
}

func TestTargetsAsUsersWriteThem(t *testing.T) {
	data := switchedModes()
	scope := steps.DesignScope{Wavelengths: data.Wavelengths, Origin: data.Origin}
	read := func(text string) ([][]int, error) {
		var choice targetChoice
		if err := yaml.Unmarshal([]byte(text), &choice); err != nil {
			return nil, err
		}
		return choice.modeSets(scope)
	}
	for text, want := range map[string][][]int{
		"singles":                          {{0}, {1}, {2}},
		"pairs":                            {{0, 1}, {0, 2}, {1, 2}},
		"all":                              {{0}, {1}, {2}, {0, 1}, {0, 2}, {1, 2}},
		"627.8":                            {{1}},
		"[630.6, 624.9]":                   {{2, 0}},
		"[[630.6], [624.9, 627.8, 630.6]]": {{2}, {0, 1, 2}},
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gave %v, %v", text, got, err)
		}
	}
	for text, want := range map[string]string{
		"single":            "give singles, pairs, all",
		"[]":                "give singles, pairs, all",
		"[[624.9], []]":     "give singles, pairs, all",
		"[[red]]":           "give singles, pairs, all",
		"[[628]]":           "of 628 nm; the nearest is at 627.780 nm",
		"[[.nan]]":          "give singles, pairs, all",
		"[[624.9, 624.91]]": "name each mode once",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	scope.Wavelengths = scope.Wavelengths[:1]
	if _, err := read("pairs"); err == nil || !strings.Contains(err.Error(), "only one mode") {
		t.Errorf("the pairs of one mode gave %v", err)
	}
}

func TestATandemNetworkDesignsAtTheLevelsThatItWasTrainedFor(t *testing.T) {
	data := switchedModes()
	sn := switchedSN(t, data, trainingParams{Epochs: 10})
	for trained, wantGrey := range map[int]bool{2: false, 256: true} {
		ctx := tasktest.Context(t)
		tnn, err := trainTNN(ctx, snWithData{sn, data}, tnnParams{Layers: []int{8}, trainingParams: trainingParams{Epochs: 1}, Alpha: 0.25, Levels: trained})
		if err != nil {
			t.Fatal(err)
		}
		design, err := designPatterns(ctx, designInputs{tandemDesigner(tnn)}, designParams{Targets: singleTargets, Levels: 256})
		if warned := len(ctx.Warnings) > 0; err != nil || design.IsGrey() != wantGrey || warned == wantGrey {
			t.Errorf("trained for %d levels: grey is %v, with %v and %q", trained, design.IsGrey(), err, ctx.Warnings)
		}
	}
}
