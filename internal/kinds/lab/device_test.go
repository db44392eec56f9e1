package lab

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
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func TestReferencesComeFirstLastAndAtEachInterval(t *testing.T) {
	device, patterns := kindtest.SmallMicrorings(t), kindtest.Patterns(t, 20, 11, 13)
	for every, want := range map[int][]int{0: {0, 20}, 8: {0, 8, 16, 20}, 10: {0, 10, 20}, 1000: {0, 20}} {
		shots := kindtest.Shoot(t, tasktest.Context(t), simulator.Device(device), steps.ShotRequest{Patterns: patterns, ReferenceEvery: every})
		if !slices.Equal(shots.ReferenceShots, want) || shots.References.Len() != len(want) || !shots.Simulated {
			t.Errorf("every %d: references at %v, want %v", every, shots.ReferenceShots, want)
		}
	}
}

func TestASimulatedShotDependsOnItsTakeAndNumberAlone(t *testing.T) {
	ctx, device, patterns := tasktest.Context(t), kindtest.SmallMicrorings(t), kindtest.Patterns(t, 200, 11, 13)
	whole := kindtest.Shoot(t, ctx, simulator.Device(device), steps.ShotRequest{Patterns: patterns, Take: 1})

	datasets, err := hdf5.Marshal(device)
	var stored steps.MicroringArray
	if err != nil || hdf5.Unmarshal(datasets, &stored) != nil {
		t.Fatalf("the device cannot be stored: %v", err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	rest := kindtest.Shoot(t, ctx, simulator.Device(stored), steps.ShotRequest{Patterns: h5.Stack(patterns.Rows()[120:], 11, 13), ReferenceEvery: 7, Take: 1, Fired: 120})
	if !reflect.DeepEqual(rest.Spectra.Rows(), whole.Spectra.Rows()[120:]) {
		t.Error("the same shots differ in a later run on more threads")
	}
	for name, request := range map[string]steps.ShotRequest{"take": {Patterns: patterns, Take: 2}, "age": {Patterns: patterns, Take: 1, Fired: 200}} {
		other := kindtest.Shoot(t, ctx, simulator.Device(device), request)
		if slices.Equal(other.Spectra.Row(0), whole.Spectra.Row(0)) || slices.Equal(other.References.Row(0), whole.References.Row(0)) || slices.Equal(other.References.Row(0), whole.References.Row(1)) {
			t.Errorf("another %s repeats a frame's noise", name)
		}
	}
}

func TestPatternsThatDoNotSuitTheDeviceAreRefused(t *testing.T) {
	device, grey := kindtest.SmallMicrorings(t), kindtest.Patterns(t, 3, 11, 13)
	grey.Row(2)[5] = 255
	for want, patterns := range map[string]h5.Array[uint8]{
		"no patterns": {}, "pattern 3 holds the value 255": grey, "13 rows and 11 cols": kindtest.Patterns(t, 3, 13, 11),
	} {
		if _, err := simulator.Device(device).Shoot(tasktest.Context(t), steps.ShotRequest{Patterns: patterns}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAcquireResumesOnARigThatKeepsDying(t *testing.T) {
	ctx := tasktest.Context(t)
	in := acquireInputs{Patterns: steps.Patterns{Patterns: kindtest.Patterns(t, 450, 26, 30)}, Device: RealDevice(steps.Instrument{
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
	if imported, err := ImportShots(ctx, task.None{}, ImportParams{Measurement: task.Path{Written: "measurements/rig", Files: files}}); err != nil || !reflect.DeepEqual(imported, shots) {
		t.Errorf("the record does not import as the same shots: %v", err)
	}
}

// The release recorded a round of refining, after 400 shots, as take 401000001.
func TestARoundIsAnsweredByTheRecordOfItsOwnAge(t *testing.T) {
	ctx := tasktest.Context(t)
	rig := RealDevice(steps.Instrument{Command: []string{testenv.Interpreter(), "-B", testenv.Rig("rig.py")}, Sample: "rig", Simulated: true})
	patterns := kindtest.Patterns(t, 3, 26, 30)
	ctx.Access.Measure = true
	recorded := kindtest.Shoot(t, ctx, rig, steps.ShotRequest{Patterns: patterns, Take: 401_000_001})
	ctx.Access.Measure = false
	round := steps.ShotRequest{Patterns: patterns, Take: 1, Fired: 400, TiedToAge: true}
	if answer := kindtest.Shoot(t, ctx, rig, round); !slices.Equal(answer.Spectra.Data, recorded.Spectra.Data) {
		t.Error("the round has other shots than were recorded")
	}
	round.Fired++
	if _, err := rig.Shoot(ctx, round); !errors.Is(err, measurement.ErrNotMeasured) {
		t.Errorf("a round at another age gives %v", err)
	}
}
