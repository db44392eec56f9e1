package hdf5_test

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/h5"
)

func read[T any](t *testing.T, path string) (value T, err error) {
	t.Helper()
	contents, err := hdf5.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	err = hdf5.Unmarshal(contents.Datasets, &value)
	return value, err
}

type motion struct {
	Shift []float64
	Scale float64 `added:"1.5"`
}

type chirp struct{ Tail float64 }

type grown struct {
	Seed    int
	Share   float32           `added:"NaN"`
	Count   int               `added:"-3"`
	Levels  uint8             `added:"2"`
	Pulsed  bool              `added:"true"`
	Label   string            `added:"none"`
	Centres h5.Array[float32] `added:""`
	Motion  motion            `added:""`
	chirp   `added:""`
}

func TestAddedFieldsReadAsTheirDefaultsFromAnOlderFile(t *testing.T) {
	got, err := read[grown](t, write(t, embedded{7}))
	if err != nil || !math.IsNaN(float64(got.Share)) {
		t.Fatalf("share %v, error %v", got.Share, err)
	}
	got.Share = 0
	want := grown{Seed: 7, Count: -3, Levels: 2, Pulsed: true, Label: "none", Motion: motion{Scale: 1.5}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestStoredZerosAreNotReplacedByDefaults(t *testing.T) {
	want := grown{Centres: h5.NewArray[float32](1, 2), chirp: chirp{3}}
	if got, err := read[grown](t, write(t, want)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, error %v", got, err)
	}
}

func TestOnlyAddedFieldsMayBeMissing(t *testing.T) {
	_, err := read[grown](t, write(t, chirp{}))
	wantError(t, err, `there is no dataset "seed"`)

	type partial struct {
		Seed   int
		Motion struct{ Scale float64 }
	}
	_, err = read[grown](t, write(t, partial{}))
	wantError(t, err, `there is no dataset "motion/shift"`)
}

func TestADefaultMustFitItsField(t *testing.T) {
	type tooLarge struct {
		Levels uint8 `added:"256"`
	}
	type list struct {
		Shift []float64 `added:"1"`
	}
	wantError(t, hdf5.Storable(reflect.TypeFor[tooLarge]()), `tooLarge.Levels: its default "256" is not a uint8`)
	wantError(t, hdf5.Storable(reflect.TypeFor[list]()), "list.Shift: only a number")
}

type named struct {
	Conditions map[string][]float64
	Layers     map[string]map[string]layer
}

func TestMapsSurviveAFile(t *testing.T) {
	full := named{
		Conditions: map[string][]float64{"current": {1, 2}, "T (°C)": {3}, " 50% ": nil, "0": {4}, "a.b": {5}},
		Layers:     map[string]map[string]layer{"first": {"real": {Bias: []float32{1}}}},
	}
	for _, want := range []named{{}, full} {
		if got, err := read[named](t, write(t, want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v, error %v", got, want, err)
		}
	}
	datasets, _ := hdf5.Marshal(named{Conditions: full.Conditions})
	var names []string
	for _, d := range datasets {
		names = append(names, d.Name)
	}
	if len(names) != 5 || !slices.IsSorted(names) || names[4] != "conditions/current" {
		t.Errorf("the datasets are %q", names)
	}
}

func TestKeysThatWouldNotComeBackAreRefused(t *testing.T) {
	for _, key := range []string{"", ".", "..", "(nil)", "(empty)", "a/b", "/", `a\b`, "a\x00", "a\n", "\xff"} {
		_, err := hdf5.Marshal(named{Conditions: map[string][]float64{key: {1}}})
		wantError(t, err, "cannot name a dataset")
	}
	wantError(t, hdf5.Storable(reflect.TypeFor[struct{ ByMode map[int]float64 }]()), "cannot be stored")

	_, err := read[named](t, write(t, struct{ Conditions []float64 }{}))
	wantError(t, err, "needs a group")
}
