package steps

import (
	"errors"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/bench/measurement"
	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
)

// smallMicrorings is a device of 4×4 rings under 11×13 pixels.
func smallMicrorings(t *testing.T) MicroringArray {
	t.Helper()
	device, err := microringArray(tasktest.Context(t), task.None{}, microringParams{
		Seed: 1, Rings: 4, Diameter: 10, Spread: 0.12, RingWidth: 2, Coupling: 0.4, BandStart: 622, BandEnd: 634, Modes: 8, Chips: 1,
		Rows: 11, Cols: 13, PixelWidth: 4, PixelHeight: 4.7, Pump: 1, Jitter: 0.02, Drift: -0.03, Bleaching: 0.003,
		Points: 512, LineWidth: 0.1, Exposure: 0.6, Background: 300, ReadNoise: 6, CosmicRays: 0.02,
	})
	if err != nil {
		t.Fatal(err)
	}
	return device
}

func somePatterns(t *testing.T, count, rows, cols int) h5.Array[uint8] {
	t.Helper()
	made, err := perlinPatterns(tasktest.Context(t), task.None{}, perlinParams{Count: count, Rows: rows, Cols: cols, Scale: []float64{3}})
	if err != nil {
		t.Fatal(err)
	}
	return made.Patterns
}

func mustShoot(t *testing.T, ctx task.Context, device Device, request ShotRequest) Shots {
	t.Helper()
	shots, err := device.Shoot(ctx, request)
	if err != nil {
		t.Fatal(err)
	}
	return shots
}

func TestReferencesComeFirstLastAndAtEachInterval(t *testing.T) {
	device, patterns := smallMicrorings(t), somePatterns(t, 20, 11, 13)
	for every, want := range map[int][]int{0: {0, 20}, 8: {0, 8, 16, 20}, 10: {0, 10, 20}, 1000: {0, 20}} {
		shots := mustShoot(t, tasktest.Context(t), simulatedDevice(device), ShotRequest{Patterns: patterns, ReferenceEvery: every})
		if !slices.Equal(shots.ReferenceShots, want) || shots.References.Len() != len(want) || !shots.Simulated {
			t.Errorf("every %d: references at %v, want %v", every, shots.ReferenceShots, want)
		}
	}
}

func TestASimulatedShotDependsOnItsTakeAndNumberAlone(t *testing.T) {
	ctx, device, patterns := tasktest.Context(t), smallMicrorings(t), somePatterns(t, 200, 11, 13)
	whole := mustShoot(t, ctx, simulatedDevice(device), ShotRequest{Patterns: patterns, Take: 1})

	datasets, err := hdf5.Marshal(device)
	var stored MicroringArray
	if err != nil || hdf5.Unmarshal(datasets, &stored) != nil {
		t.Fatalf("the device cannot be stored: %v", err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	rest := mustShoot(t, ctx, simulatedDevice(stored), ShotRequest{Patterns: h5.Stack(patterns.Rows()[120:], 11, 13), ReferenceEvery: 7, Take: 1, Fired: 120})
	if !reflect.DeepEqual(rest.Spectra.Rows(), whole.Spectra.Rows()[120:]) {
		t.Error("the same shots differ in a later run on more threads")
	}
	for name, request := range map[string]ShotRequest{"take": {Patterns: patterns, Take: 2}, "age": {Patterns: patterns, Take: 1, Fired: 200}} {
		other := mustShoot(t, ctx, simulatedDevice(device), request)
		if slices.Equal(other.Spectra.Row(0), whole.Spectra.Row(0)) || slices.Equal(other.References.Row(0), whole.References.Row(0)) || slices.Equal(other.References.Row(0), whole.References.Row(1)) {
			t.Errorf("another %s repeats a frame's noise", name)
		}
	}
}

func TestPatternsThatDoNotSuitTheDeviceAreRefused(t *testing.T) {
	device, grey := smallMicrorings(t), somePatterns(t, 3, 11, 13)
	grey.Row(2)[5] = 255
	for want, patterns := range map[string]h5.Array[uint8]{
		"no patterns": {}, "pattern 2 holds the value 255": grey, "13 rows and 11 cols": somePatterns(t, 3, 13, 11),
	} {
		if _, err := simulatedDevice(device).Shoot(tasktest.Context(t), ShotRequest{Patterns: patterns}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAcquireResumesOnARigThatKeepsDying(t *testing.T) {
	ctx := tasktest.Context(t)
	in := acquireInputs{Patterns: Patterns{somePatterns(t, 450, 26, 30)}, Device: realDevice(Instrument{
		Command: []string{testenv.Interpreter(), "-B", testenv.Rig("rig.py"), "--state", "fired", "--die-after", "250"},
		Sample:  "rig", Simulated: true,
	})}
	p := acquireParams{ReferenceEvery: 200, Take: 1}
	if _, err := acquire(ctx, in, p); err == nil || !strings.Contains(err.Error(), "for 450 shots") {
		t.Fatalf("without --measure: %v", err)
	}
	ctx.Access.Measure = true
	if _, err := acquire(ctx, in, p); err == nil || !strings.Contains(err.Error(), "lost contact with the camera") {
		t.Fatalf("the rig died, but: %v", err)
	}
	shots, err := acquire(ctx, in, p)
	if err != nil || !slices.Equal(shots.ReferenceShots, []int{0, 200, 300, 400, 450}) || !shots.Simulated || len(ctx.Warnings) > 0 {
		t.Fatalf("references at %v, warnings %q, %v", shots.ReferenceShots, ctx.Warnings, err)
	}
	files, _ := filepath.Glob(filepath.Join(ctx.Access.Dir, "measurements", "*", "*"))
	if imported, err := importShots(ctx, task.None{}, importParams{Measurement: task.Path{Written: "measurements/rig", Files: files}}); err != nil || !reflect.DeepEqual(imported, shots) {
		t.Errorf("the record does not import as the same shots: %v", err)
	}
}

// The release recorded a round of refining, after 400 shots, as take 401000001.
func TestARoundIsAnsweredByTheRecordOfItsOwnAge(t *testing.T) {
	ctx := tasktest.Context(t)
	rig := realDevice(Instrument{Command: []string{testenv.Interpreter(), "-B", testenv.Rig("rig.py")}, Sample: "rig", Simulated: true})
	patterns := somePatterns(t, 3, 26, 30)
	ctx.Access.Measure = true
	recorded := mustShoot(t, ctx, rig, ShotRequest{Patterns: patterns, Take: 401_000_001})
	ctx.Access.Measure = false
	round := ShotRequest{Patterns: patterns, Take: 1, Fired: 400, TiedToAge: true}
	if answer := mustShoot(t, ctx, rig, round); !slices.Equal(answer.Spectra.Data, recorded.Spectra.Data) {
		t.Error("the round has other shots than were recorded")
	}
	round.Fired++
	if _, err := rig.Shoot(ctx, round); !errors.Is(err, measurement.ErrNotMeasured) {
		t.Errorf("a round at another age gives %v", err)
	}
}
