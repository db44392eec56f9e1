package kinds

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/field"
	"github.com/laseflow/laseflow/internal/kinds/kindtest"
	"github.com/laseflow/laseflow/internal/kinds/simulator"
	"github.com/laseflow/laseflow/pkg/flow/task"
	"github.com/laseflow/laseflow/pkg/flow/task/tasktest"
	"github.com/laseflow/laseflow/pkg/steps"
)

// releasedResults gives the datasets of each KIND.h5 in an archive. A release wrote those files when it
// ran the workflow beside them. The networks' large kernels and the emitted light's long traces were
// then overwritten with zeros, which compress.
func releasedResults(t *testing.T, archive string) map[string][]hdf5.Dataset {
	t.Helper()
	files, err := zip.OpenReader(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer files.Close()
	folder := t.TempDir()
	if err := os.CopyFS(folder, files); err != nil {
		t.Fatal(err)
	}
	names, _ := fs.Glob(files, "*.h5")
	results := map[string][]hdf5.Dataset{}
	for _, name := range names {
		contents, err := hdf5.Load(filepath.Join(folder, name))
		if err != nil {
			t.Fatal(err)
		}
		results[strings.TrimSuffix(name, ".h5")] = contents.Datasets
	}
	return results
}

// readsWhole says why a type cannot hold all of an older file, or returns nil.
func readsWhole(result reflect.Type, older []hdf5.Dataset) error {
	value := reflect.New(result).Interface()
	if err := hdf5.Unmarshal(older, value); err != nil {
		return err
	}
	again, err := hdf5.Marshal(value)
	if err != nil {
		return err
	}
	for _, want := range older {
		i := slices.IndexFunc(again, func(d hdf5.Dataset) bool { return d.Name == want.Name })
		if i < 0 {
			return fmt.Errorf("dataset %q is lost", want.Name)
		}
		if !sameDataset(again[i], want) {
			return fmt.Errorf("dataset %q changes from %v to %v, or in its values", want.Name, want.Info, again[i].Info)
		}
	}
	return nil
}

func sameDataset(a, b hdf5.Dataset) bool {
	if a.Type != b.Type || a.Unit != b.Unit || !slices.Equal(a.Shape, b.Shape) {
		return false
	}
	if a.Type == hdf5.String {
		return slices.Equal(a.Values().([]string), b.Values().([]string))
	}
	return bytes.Equal(a.Bytes(), b.Bytes())
}

func TestResultsOfEveryReleaseOpenWhole(t *testing.T) {
	archives, _ := filepath.Glob("testdata/released-*.zip")
	if len(archives) == 0 {
		t.Fatal("there are no released results")
	}
	kinds := All()
	for _, archive := range archives {
		for name, older := range releasedResults(t, archive) {
			i := slices.IndexFunc(kinds, func(k task.Kind) bool { return k.Name == name })
			if i < 0 {
				t.Errorf("%s: the kind %s is gone", archive, name)
				continue
			}
			if err := readsWhole(kinds[i].Func.Type().Out(0), older); err != nil {
				t.Errorf("%s: %s: %v. A released field must stay as it is, and a new one needs the tag `added`", archive, name, err)
			}
		}
	}
}

func TestOnlySafeChangesToAResultTypePass(t *testing.T) {
	older := releasedResults(t, "testdata/released-0.1.0.zip")["instrument"]
	type others struct {
		Command   []string
		Timeout   float64 `unit:"s"`
		Simulated bool
	}
	type released struct {
		others
		Sample string
	}
	for change, test := range map[string]struct {
		result any
		fault  string
	}{
		"none": {released{}, ""},
		"a tagged field": {struct {
			released
			Levels int `added:"2"`
		}{}, ""},
		"an untagged field": {struct {
			released
			Levels int
		}{}, `no dataset "levels"`},
		"a new name": {struct {
			others
			Chip string `added:""`
		}{}, `"sample" is lost`},
		"a new type": {struct {
			others
			Sample []string `added:""`
		}{}, "does not fit"},
		"a new unit": {struct {
			others
			Sample string `unit:"nm"`
		}{}, `"sample" changes`},
		"a removal": {others{}, `"sample" is lost`},
	} {
		err := readsWhole(reflect.TypeOf(test.result), older)
		if (err == nil) != (test.fault == "") || err != nil && !strings.Contains(err.Error(), test.fault) {
			t.Errorf("%s: got %v, want %q", change, err, test.fault)
		}
	}
}

// A change to a parameter or to a science package must not change a file.
func TestNoParameterOrScienceStructIsAFileFormat(t *testing.T) {
	own := []string{"", reflect.TypeFor[steps.Shots]().PkgPath(), reflect.TypeFor[task.Output]().PkgPath()}
	var check func(place string, stored reflect.Type)
	check = func(place string, stored reflect.Type) {
		if slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map, reflect.Pointer}, stored.Kind()) {
			check(place, stored.Elem())
		}
		if hdf5.Storable(stored) != nil { // it is a dataset, and no group
			return
		}
		for _, f := range field.List(stored) {
			if !slices.Contains(own, f.Owner.PkgPath()) {
				t.Errorf("%s/%s is declared in %v", place, f.Key, f.Owner)
			}
			if slices.ContainsFunc([]string{"default", "required", "min", "max", "above", "below", "oneof"}, f.Has) {
				t.Errorf("%s/%s is also a parameter", place, f.Key)
			}
			check(place+"/"+f.Key, f.Type)
		}
	}
	for _, kind := range All() {
		check(kind.Name, kind.Func.Type().Out(0))
	}
}

func TestAReleasedDeviceStillGivesItsShots(t *testing.T) {
	released := releasedResults(t, "testdata/released-0.1.0.zip")
	var device steps.MicroringArray
	var want steps.Shots
	if err := errors.Join(hdf5.Unmarshal(released["microring-array"], &device), hdf5.Unmarshal(released["acquire"], &want)); err != nil {
		t.Fatal(err)
	}
	got := kindtest.Shoot(t, tasktest.Context(t), simulator.Device(device), steps.ShotRequest{Patterns: want.Patterns, Take: 1})
	if !slices.Equal(got.Spectra.Data, want.Spectra.Data) || !slices.Equal(got.References.Data, want.References.Data) {
		t.Error("the spectra differ from those that the release simulated")
	}
}
