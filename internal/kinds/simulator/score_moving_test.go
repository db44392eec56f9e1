package simulator_test

import (
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/kinds/inputs"
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/laser"
	"github.com/laseflow/laseflow/pkg/steps"
)

// restlessMicrorings is a stored device of 4×4 rings with every effect of a real laser.
func restlessMicrorings(t *testing.T) steps.MicroringArray {
	t.Helper()
	device, err := simulator.MicroringArray(tasktest.Context(t), task.None{}, simulator.MicroringParams{
		Seed: 1, Rings: 4, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4, BandStart: 622, BandEnd: 634, Modes: 8, Chips: 1,
		Rows: 11, Cols: 13, PixelWidth: 4, PixelHeight: 4.7, Pump: 1, Jitter: 0.02, Bleaching: 0.05, Points: 1024, LineWidth: 0.05, Exposure: 0.6,
		CarrierShift: -0.25, ThermalShift: 0.15, Chirp: 0.1, Spontaneous: 0.001, PartitionNoise: 0.05, Reshaping: true, CavityWidth: 0.1,
	})
	if err != nil {
		t.Fatal(err)
	}
	datasets, err := hdf5.Marshal(device)
	var stored steps.MicroringArray
	if err != nil || hdf5.Unmarshal(datasets, &stored) != nil {
		t.Fatalf("the device cannot be stored: %v", err)
	}
	e := simulator.BenchOf(stored).Effects
	if e.CarrierShift != -0.25 || e.ThermalShift != 0.15 || e.Chirp != 0.1 || e.Spontaneous != 0.001 || e.Partition != 0.05 || len(e.Reshaping.Amplitudes) != 8 {
		t.Fatalf("the stored device has the effects %+v", e)
	}
	return stored
}

func TestScoresFollowLinesThatMoveOnASampleThatAges(t *testing.T) {
	ctx, device := tasktest.Context(t), restlessMicrorings(t)
	const shots, gap = 400, 50
	data := steps.Modes{Patterns: kindtest.Patterns(t, shots, 11, 13), Labels: h5.NewArray[uint8](shots, 8), Origin: steps.Origin{Simulated: true}}
	for row := range shots {
		data.Age = append(data.Age, gap*row)
	}
	lines, err := simulator.BenchOf(device).Lines(ctx, inputs.Pumps(data.Pumps), data.AgeOf)
	if err != nil {
		t.Fatal(err)
	}
	for i, powers := range laser.LasingPowers(lines) {
		for m, power := range powers {
			if power > 0 {
				data.Labels.Row(i)[m] = 1
			}
		}
	}
	data.Wavelengths = simulator.BenchOf(device).MeanCentres(lines)
	score := func(data steps.Modes) steps.ModeScore {
		s, err := simulator.ScoreModes(ctx, simulator.ScoreModesInputs{Device: device, Data: data}, task.None{})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	if s := score(data); s.Resolvable < 4 || s.Found != s.Resolvable || s.Invented > 0 || s.LabelAgreement != 1 {
		t.Errorf("the truth scores %+v", s)
	}
	unpumped, ageless, visible := data, data, data
	unpumped.Wavelengths = device.Wavelengths
	if s := score(unpumped); s.Found > s.Resolvable/2 {
		t.Errorf("the wavelengths under no pump score %+v", s)
	}
	ageless.Age = nil
	if s := score(ageless); s.LabelAgreement > 0.95 {
		t.Errorf("the labels of an older sample score %+v", s)
	}
	visible.Labels = h5.NewArray[uint8](shots, 8)
	for i := range visible.Labels.Data {
		if lines[i/8][i%8].Power > 0 {
			visible.Labels.Data[i] = 1
		}
	}
	if s := score(visible); s.LabelAgreement > 0.6 {
		t.Errorf("labels of every visible line score %+v", s)
	}
}

func TestTrueProfilesScoreWhereTheirLinesStand(t *testing.T) {
	ctx, device := tasktest.Context(t), restlessMicrorings(t)
	lines, err := simulator.BenchOf(device).Lines(ctx, inputs.Pumps(steps.Pumps{Patterns: kindtest.Patterns(t, 1000, 11, 13)}), func(shot int) int { return shot })
	if err != nil {
		t.Fatal(err)
	}
	truth := steps.Profiles{
		Wavelengths: simulator.BenchOf(device).MeanCentres(lines), Profiles: device.Profiles, Origin: steps.Origin{Simulated: true},
		Similarity: h5.Array[float64]{Shape: []int{8, 8}, Data: statistic.Cosines(device.Profiles.Rows())},
	}
	if s, err := simulator.ScoreProfiles(ctx, simulator.ScoreProfilesInputs{Device: device, Profiles: truth}, task.None{}); err != nil || s.Found < 5 || s.Invented > 0 || s.Least < 0.999 {
		t.Errorf("the true profiles score %+v, %v", s, err)
	}
}
