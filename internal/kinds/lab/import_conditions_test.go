package lab

import (
	"bytes"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/steps"
)

func exportedShots(t *testing.T, shots steps.Shots) task.Path {
	t.Helper()
	datasets, err := hdf5.Marshal(shots)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := hdf5.Write(&file, hdf5.Contents{Datasets: datasets}); err != nil {
		t.Fatal(err)
	}
	return labFile(t, filepath.Join(t.TempDir(), "shots.h5"), file.Bytes())
}

func TestReferencesAmongTheSpectraTakeTheirConditionsWithThem(t *testing.T) {
	want := labShots(10)
	want.Conditions = map[string][]float64{"current": {1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}
	patterns, spectra, current := want.Patterns.Rows(), want.Spectra.Rows(), slices.Clone(want.Conditions["current"])
	for i, before := range slices.Backward(want.ReferenceShots) {
		patterns = slices.Insert(patterns, before, slices.Repeat([]uint8{1}, 15))
		spectra = slices.Insert(spectra, before, want.References.Row(i))
		current = slices.Insert(current, before, -1)
	}
	mixed := exportedShots(t, steps.Shots{Spectra: h5.Stack(spectra, 6), Axis: want.Axis, Conditions: map[string][]float64{"current": current}})
	apart := exportedShots(t, steps.Shots{Spectra: want.Spectra, Axis: want.Axis, Conditions: want.Conditions})
	for name, p := range map[string]ImportParams{
		"at even steps":            {Spectra: mixed, Patterns: npyPath(t, want.Patterns), ReferenceEvery: 4},
		"as full patterns":         {Spectra: mixed, Patterns: npyPath(t, h5.Stack(patterns, 3, 5))},
		"listed, with no patterns": {Spectra: mixed, ReferenceShots: want.ReferenceShots},
		"apart, with no patterns":  {Spectra: apart, References: npyPath(t, want.References), ReferenceEvery: 4, Conditions: []string{"current"}},
	} {
		want := want
		if p.Patterns.Written == "" {
			want.Patterns = h5.Array[uint8]{}
		}
		if got, err := ImportShots(tasktest.Context(t), task.None{}, p); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
	_, err := ImportShots(tasktest.Context(t), task.None{}, ImportParams{Spectra: mixed, ReferenceShots: []int{0, 13}})
	if err == nil || !strings.Contains(err.Error(), "does not fit 14 spectra") {
		t.Errorf("a reference past the end gives %v", err)
	}
}

func TestMeasuredSweepsImportWithoutPatternsOrWarnings(t *testing.T) {
	for file, want := range map[string]struct {
		shape     []int
		condition string
		largest   float64
	}{
		"diode-16C.npz":         {[]int{31, 4497}, "current", 28.88},
		"diode-23C.npz":         {[]int{26, 4497}, "current", 28.92},
		"diode-temperature.npz": {[]int{17, 4497}, "temperature", 48.002},
		"diode-405.npz":         {[]int{84, 140}, "time", 5722},
		"random-laser.npz":      {[]int{420, 1340}, "fluence", 237.87974974998247},
	} {
		path := testenv.Reference(t, "measured", file)
		for _, names := range [][]string{nil, {want.condition}} {
			ctx := tasktest.Context(t)
			p := ImportParams{Spectra: task.Path{Written: path, Files: []string{path}}, Conditions: names, ReferenceEvery: 1000}
			shots, err := ImportShots(ctx, task.None{}, p)
			if err != nil || len(ctx.Warnings) > 0 || !slices.Equal(shots.Spectra.Shape, want.shape) || len(shots.Conditions) != len(names) {
				t.Fatalf("%s: spectra %v, conditions %v, warnings %q, %v", file, shots.Spectra.Shape, shots.Conditions, ctx.Warnings, err)
			}
			for _, values := range shots.Conditions {
				if len(values) != want.shape[0] || slices.Max(values) != want.largest {
					t.Errorf("%s: %s is %v", file, want.condition, values)
				}
			}
		}
	}
}
