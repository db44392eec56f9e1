package hdf5_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/testenv"
	"github.com/laseflow/laseflow/pkg/h5"
)

type layer struct {
	Weights *mat.Dense
	Bias    []float32
}

type embedded struct{ Seed int }

type everything struct {
	Axis    []float64 `unit:"nm"`
	Counts  h5.Array[uint16]
	Rows    [][]int
	Corner  [2]float64
	Large   int64
	Flag    bool
	Flags   []bool
	Label   string `unit:"µm"`
	Names   []string
	Nothing []float64
	Layers  []layer
	Absent  *layer
	Present *embedded
	embedded
}

func sample() everything {
	return everything{
		Axis: []float64{622.5, math.Inf(1)}, Counts: h5.Array[uint16]{Shape: []int{2, 1, 2}, Data: []uint16{1, 2, 3, 65535}},
		Rows: [][]int{{1, 2, 3}, {4, 5, -1 << 40}}, Corner: [2]float64{1, 2}, Large: 1 << 60, Flag: true, Flags: []bool{false, true},
		Label: "κ → γ", Names: []string{"", "δ", "three"},
		Layers:  []layer{{mat.NewDense(2, 2, []float64{1, 2, 3, 4}), []float32{0.1}}, {nil, []float32{2, 3}}},
		Present: &embedded{3}, embedded: embedded{7},
	}
}

func write(t *testing.T, value any) string {
	t.Helper()
	datasets, err := hdf5.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	var file bytes.Buffer
	if err := hdf5.Write(&file, hdf5.Contents{Datasets: datasets, Attributes: map[string]string{"made_by": "a test ✓"}, Note: []byte("note")}); err != nil {
		t.Fatal(err)
	}
	return save(t, file.Bytes())
}

func save(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.h5")
	if err := os.WriteFile(path, content, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestEveryTypeSurvivesAFile(t *testing.T) {
	contents, err := hdf5.Load(write(t, sample()))
	if err != nil {
		t.Fatal(err)
	}
	var got everything
	if err := hdf5.Unmarshal(contents.Datasets, &got); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, sample()) {
		t.Errorf("got  %+v\nwant %+v", got, sample())
	}
	if contents.Attributes["made_by"] != "a test ✓" || string(contents.Note) != "note" {
		t.Errorf("attributes %v, note %q", contents.Attributes, contents.Note)
	}
}

type bulky struct {
	everything
	Patterns []uint8
	Groups   []struct{ Frames h5.Array[float32] }
}

// The largest array bypasses the library, so both readers must find it where the library says that it is.
func TestBulkyArraysSurviveAFile(t *testing.T) {
	for _, groups := range []int{1, 200} { // the library stores the links of a large group in another way
		want := bulky{everything: sample(), Patterns: bytes.Repeat([]byte{1, 2, 3}, 400_001)}
		want.Groups = make([]struct{ Frames h5.Array[float32] }, groups)
		for i := range want.Groups {
			want.Groups[i].Frames = h5.NewArray[float32](1, 1)
		}
		frames := h5.NewArray[float32](1001, 1340)
		for i := range frames.Data {
			frames.Data[i] = float32(i + 1)
		}
		want.Groups[0].Frames = frames
		path := write(t, want)
		contents, err := hdf5.Load(path)
		var got bulky
		if err := errors.Join(err, hdf5.Unmarshal(contents.Datasets, &got)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("with %d groups it reads back otherwise: %v", groups, err)
		}
		file, err := hdf5.OpenSealed(path)
		if err != nil {
			t.Fatal(err)
		}
		for i, e := range file.Entries {
			pieces, err := e.Floats()
			whole, wantErr := contents.Datasets[i].Floats()
			if (err == nil) != (wantErr == nil) || err == nil && !reflect.DeepEqual(pieces, whole) {
				t.Errorf("%s converts otherwise piece by piece: %v", e.Name, err)
			}
		}
		_ = file.Close()
		testenv.Python(t, "-c", `
import sys, h5py, numpy
f = h5py.File(sys.argv[1], "r")
frames = f["groups"][min(f["groups"])]["frames"][()]
assert (frames.ravel() == numpy.arange(1, 1001 * 1340 + 1)).all() and f["patterns"][-1] == 3 and f["axis"].attrs["units"] == "nm"
`, path)
	}
}

func TestH5pyReadsNamesUnitsAndText(t *testing.T) {
	testenv.Python(t, "-c", `
import sys, h5py
f = h5py.File(sys.argv[1], "r")
assert f.attrs["made_by"] == "a test ✓"
assert f["axis"].attrs["units"] == "nm" and f["axis"][0] == 622.5 and f["axis"].dtype == "f8"
assert f["counts"].shape == (2, 1, 2) and f["counts"].dtype == "u2" and f["counts"][1, 0, 1] == 65535
assert f["rows"][1, 2] == -2**40 and f["seed"][()] == 7 and f["nothing"].shape == (0,)
assert f["label"].asstr()[()] == "κ → γ" and list(f["names"].asstr()) == ["", "δ", "three"]
assert f["layers/0/weights"][()].tolist() == [[1, 2], [3, 4]]
`, write(t, sample()))
}

func TestAViewOfAMatrixIsStoredWithoutItsStride(t *testing.T) {
	view := mat.NewDense(2, 3, []float64{1, 2, 3, 4, 5, 6}).Slice(0, 2, 1, 3).(*mat.Dense)
	datasets, err := hdf5.Marshal(layer{Weights: view})
	if err != nil || !slices.Equal(datasets[0].Values().([]float64), []float64{2, 3, 5, 6}) {
		t.Fatal(datasets, err)
	}
}

func TestWhatWouldBeLostIsRefused(t *testing.T) {
	type loop struct{ Next *loop }
	for text, value := range map[string]any{
		"complex128":       struct{ Field []complex128 }{},
		"map[int]int":      struct{ Table map[int]int }{},
		"would be lost":    struct{ When time.Time }{},
		"differ in length": struct{ Rows [][]int }{[][]int{{1}, {2, 3}}},
		"but 1 values":     struct{ A h5.Array[int8] }{h5.Array[int8]{Shape: []int{9}, Data: []int8{1}}},
		"without NUL":      struct{ S string }{"a\x00b"},
		"contains itself":  loop{},
	} {
		_, err := hdf5.Marshal(value)
		wantError(t, err, text)
	}
}

func TestADatasetOfAnotherTypeOrRankIsNotReinterpreted(t *testing.T) {
	datasets, _ := hdf5.Marshal(struct{ X []uint16 }{[]uint16{1, 2}})
	wantError(t, hdf5.Unmarshal(datasets, &struct{ X []float32 }{}), "does not fit")
	wantError(t, hdf5.Unmarshal(datasets, &struct{ X uint16 }{}), "does not fit")
	wantError(t, hdf5.Unmarshal(datasets, &struct{ X [1]uint16 }{}), "does not fit")
	wantError(t, hdf5.Unmarshal(datasets, &struct{ Y []uint16 }{}), `no dataset "y"`)
}

func TestEveryFlippedBitAndTruncationIsNoticed(t *testing.T) {
	path := write(t, struct{ X []float64 }{[]float64{1, 2, 3}})
	whole, _ := os.ReadFile(path)
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for i, b := range whole {
		_, _ = file.WriteAt([]byte{b ^ 1<<(i%8)}, int64(i))
		if _, err := hdf5.Load(path); !errors.Is(err, hdf5.ErrDamaged) {
			t.Fatalf("a bit of byte %d flipped: %v", i, err)
		}
		_, _ = file.WriteAt([]byte{b}, int64(i))
	}
	for length := len(whole) - 1; length >= 0; length -= 97 {
		_ = file.Truncate(int64(length))
		if _, err := hdf5.Load(path); !errors.Is(err, hdf5.ErrDamaged) {
			t.Fatalf("cut to %d bytes: %v", length, err)
		}
	}
}

func foreign(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "foreign.h5")
	testenv.Python(t, "-c", `
import sys, h5py, numpy as np
f = h5py.File(sys.argv[1], "w")
f["counts"] = np.array([[1, 300]], "u2")
f["group/big"] = np.array([0.5, -np.inf], ">f8")
f["bools"] = np.array([True, False])
f["scalar"] = 4
f["complex"] = np.array([1j])
f["text"] = "words"
f["counts"].attrs["units"] = np.bytes_("counts")
f["counts"].attrs["number"] = 3
f.create_dataset("zipped", data=np.ones(100000), compression="gzip")
f.create_dataset("lzf", data=np.ones(1000), compression="lzf")
f.create_dataset("unwritten", (30000, 30000), "f4", chunks=(100, 100))
f.create_dataset("vast", (2**40, 2**20), "f4", chunks=(100, 100))
f.create_dataset("outside", (4,), "u1", external=[("other.bin", 0, 4)])
f["link"] = h5py.ExternalLink("other.h5", "/x")
f["soft"] = h5py.SoftLink("/counts")
f["type"] = np.dtype("f4")
f["group/loop"] = f["group"]
`, path)
	return path
}

func TestOtherProgramsFilesAreConverted(t *testing.T) {
	f, err := hdf5.Open(foreign(t))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for name, want := range map[string]any{"counts": []uint16{1, 300}, "group/big": []float64{0.5, math.Inf(-1)}, "bools": []int8{1, 0}} {
		native, _ := binary.Append(nil, binary.NativeEndian, want)
		b, err := f.Boxes(name)
		if err != nil {
			t.Fatal(err)
		}
		got := make([]byte, len(native))
		err = b.Read(make([]int, len(b.Shape)), b.Shape, got)
		if err != nil || !bytes.Equal(got, native) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, want)
		}
	}
	for name, text := range map[string]string{
		"complex": "type is other", "text": "type is str",
		"unwritten": "holds only 0 bytes", "vast": "past the limit", "outside": "other files", "missing": "no dataset",
	} {
		_, err := f.Boxes(name)
		wantError(t, err, text)
	}
	listing, err := f.List()
	infos := listing.Datasets
	if err != nil || len(infos) != 11 || len(listing.Unopened) > 0 {
		t.Fatalf("listed %v, %v", listing, err)
	}
	if want := []hdf5.Link{{Name: "link", Target: "/x", File: "other.h5"}, {Name: "soft", Target: "/counts"}}; !reflect.DeepEqual(listing.Links, want) {
		t.Errorf("the links are %v, want %v", listing.Links, want)
	}
	if want := (hdf5.Info{Name: "counts", Type: hdf5.Uint16, Shape: []int{1, 2}, Unit: "counts"}); !reflect.DeepEqual(infos[2], want) {
		t.Errorf("got %v, want %v", infos[2], want)
	}
}

func TestATruncatedForeignFileIsRefusedInTheLibrarysWords(t *testing.T) {
	whole, _ := os.ReadFile(foreign(t))
	_, err := hdf5.Open(save(t, whole[:len(whole)/2]))
	wantError(t, err, "truncated file")
}

func TestAChildProcessInheritsNoLock(t *testing.T) {
	path := write(t, sample())
	f, err := hdf5.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	child := exec.CommandContext(t.Context(), "sleep", "60")
	if err := errors.Join(child.Start(), f.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })
	testenv.Python(t, "-c", `import sys, h5py; h5py.File(sys.argv[1], "r+").close()`, path)
}

func TestManyGoroutinesShareTheLibrary(t *testing.T) {
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 5 {
				if _, err := hdf5.Load(write(t, sample())); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
}
