package hdf5_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/pkg/h5"
)

// Types that reflection cannot build: those that have a name, or embed another.
type (
	Celsius float64
	Row     []Celsius
	Frame   struct{ h5.Array[uint16] }
	Plain   h5.Array[float32]
	Image   struct {
		h5.Array[float32]
		Label string
	}
	Shadowed struct {
		Shape, Data string
		h5.Array[int8]
	}
	Exposure struct {
		Image
		Seconds float64
	}
	Renamed struct {
		Frame `name:"pixels"`
		Gain  int
	}
	Pointed struct {
		*h5.Array[float64]
		*mat.Dense
		Celsius
	}
	tower []tower
)

var (
	storableLeaves = []any{
		false, "", 0, int8(0), uint16(0), uint64(0), float32(0), 0.0, struct{}{}, (*mat.Dense)(nil), h5.Array[float64]{}, h5.Array[uint8]{},
		Celsius(0), Row{}, Frame{}, Plain{}, Image{}, Shadowed{}, Exposure{}, Renamed{}, Pointed{},
	}
	hopelessLeaves = []any{complex128(0), uintptr(0), func() {}, map[int]int{}, []any{}, mat.Dense{}, tower{}}
	oddNames       = []string{"", ".", "..", "f0", "f0/inner", "a/b", "a/", "0", "(nil)", "(empty)", "T (°C)"}
)

// generator makes random types, and random values of them.
type generator struct{ *rand.Rand }

func pick[T any](g generator, from []T) T { return from[g.IntN(len(from))] }

func (g generator) anyType(depth int) reflect.Type {
	if g.IntN(60) == 0 {
		return reflect.TypeOf(pick(g, hopelessLeaves))
	}
	if depth == 0 {
		return reflect.TypeOf(pick(g, storableLeaves))
	}
	inner := g.anyType(g.IntN(depth))
	switch g.IntN(12) {
	case 0, 1, 2, 3:
		return reflect.SliceOf(inner)
	case 4, 5, 6:
		return reflect.PointerTo(inner)
	case 7, 8:
		return reflect.MapOf(reflect.TypeFor[string](), inner)
	case 9:
		return reflect.ArrayOf(g.IntN(3), inner)
	}
	return g.structType(depth - 1)
}

func (g generator) structType(depth int) reflect.Type {
	fields := make([]reflect.StructField, 1+g.IntN(3))
	for i := range fields {
		fields[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: g.anyType(g.IntN(depth + 1))}
		if g.IntN(15) == 0 {
			fields[i].Tag = reflect.StructTag(fmt.Sprintf("name:%q", pick(g, oddNames)))
		}
	}
	return reflect.StructOf(fields)
}

// fill sets v at random. Slices of numbers take their lengths from shape, so that they are rectangular.
func (g generator) fill(v reflect.Value, shape []int) {
	if shape == nil {
		shape = []int{g.IntN(4), g.IntN(4), g.IntN(3), g.IntN(3), g.IntN(3), 1, 1, 1}
	}
	switch {
	case v.Type() == reflect.TypeFor[*mat.Dense]():
		if shape[0]*shape[1] > 0 {
			m := mat.NewDense(shape[0], shape[1], nil)
			m.Apply(func(int, int, float64) float64 { return g.NormFloat64() }, m)
			v.Set(reflect.ValueOf(m))
		}
	case v.Type().PkgPath() == reflect.TypeFor[h5.Array[int8]]().PkgPath():
		shape = shape[:1+g.IntN(3)]
		v.FieldByName("Shape").Set(reflect.ValueOf(shape))
		g.fill(v.FieldByName("Data"), []int{hdf5.Info{Shape: shape}.Len()})
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			g.fill(v.Field(i), nil)
		}
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Array:
		if v.Kind() == reflect.Slice && shape[0] > 0 {
			v.Set(reflect.MakeSlice(v.Type(), shape[0], shape[0]))
		}
		for i := range v.Len() {
			g.fill(v.Index(i), shape[1:])
		}
	case v.Kind() == reflect.Pointer:
		if g.IntN(3) > 0 {
			v.Set(reflect.New(v.Type().Elem()))
			g.fill(v.Elem(), nil)
		}
	case v.Kind() == reflect.Map:
		if shape[0] > 0 {
			v.Set(reflect.MakeMap(v.Type()))
		}
		for range shape[0] {
			value := reflect.New(v.Type().Elem()).Elem()
			g.fill(value, nil)
			v.SetMapIndex(reflect.ValueOf(pick(g, []string{"0", "1", "a", "δ nm"})), value)
		}
	case v.Kind() == reflect.String:
		v.SetString(pick(g, []string{"", " ", "κ → γ"}))
	case v.Kind() == reflect.Bool:
		v.SetBool(g.IntN(2) == 0)
	case v.CanInt():
		v.SetInt(int64(g.Uint64()))
	case v.CanUint():
		v.SetUint(g.Uint64())
	default:
		v.SetFloat(pick(g, []float64{0, math.Inf(-1), g.NormFloat64()}))
	}
}

func TestARandomResultTypeComesBackWholeOrIsRefusedAsAType(t *testing.T) {
	const types = 3000
	refused := 0
	for seed := range uint64(types) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		resultType := g.structType(4)
		if hdf5.Storable(resultType) != nil {
			refused++
			continue
		}
		want, got := reflect.New(resultType), reflect.New(resultType)
		g.fill(want.Elem(), nil)
		datasets, err := hdf5.Marshal(want.Interface())
		if err == nil && seed%10 == 0 { // a file is slow
			var contents hdf5.Contents
			contents, err = hdf5.Load(write(t, want.Interface()))
			datasets = contents.Datasets
		}
		if err == nil {
			err = hdf5.Unmarshal(datasets, got.Interface())
		}
		if err != nil || !reflect.DeepEqual(got.Interface(), want.Interface()) {
			t.Fatalf("seed %d, %v: %v\ngot  %+v\nwant %+v", seed, resultType, err, got.Elem(), want.Elem())
		}
	}
	if refused < types/10 || refused > types/2 {
		t.Errorf("%d of %d types were refused", refused, types)
	}
}

func TestEachLeafIsAcceptedOrRefusedAsItsListSays(t *testing.T) {
	for i, leaf := range slices.Concat(storableLeaves, hopelessLeaves) {
		err := hdf5.Storable(reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeOf(leaf)}}))
		if (err == nil) != (i < len(storableLeaves)) {
			t.Errorf("%T: %v", leaf, err)
		}
	}
}

func TestEmbeddedArraysAndNilElementsHaveTheseNames(t *testing.T) {
	datasets, err := hdf5.Marshal(struct {
		Frame  Frame `unit:"counts"`
		Image  Image `unit:"counts"`
		Trials []*embedded
	}{Trials: []*embedded{{1}, nil}})
	var got []string
	for _, d := range datasets {
		got = append(got, d.Name+":"+d.Unit)
	}
	want := []string{"frame:counts", "image/array:counts", "image/label:", "trials/0/seed:", "trials/1/(nil):"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestOlderFilesOfThoseTypesGiveAllThatTheyHold(t *testing.T) {
	type older struct {
		Image  h5.Array[float32]
		Trials map[string]embedded
	}
	type result struct {
		Image  Image
		Trials []*embedded
	}
	array := h5.Array[float32]{Shape: []int{1, 2}, Data: []float32{3, 4}}
	got, err := read[result](t, write(t, older{array, map[string]embedded{"0": {1}, "2": {3}}}))
	if want := (result{Image{Array: array}, []*embedded{{1}, nil, {3}}}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = read[result](t, write(t, older{array, map[string]embedded{"99999999999": {1}}}))
	wantError(t, err, "numbered 99999999999")
}
