package hdf5_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"github.com/laseflow/laseflow/internal/engine/hdf5"
	"github.com/laseflow/laseflow/internal/testenv"
)

// chunked holds the same 9×50×7 values, stored in every way.
func chunked(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "chunked.h5")
	testenv.Python(t, "-c", `
import sys, h5py, numpy as np
f = h5py.File(sys.argv[1], "w")
values = (np.arange(9 * 50 * 7) ** 2 // 90 % 1000).astype("u2").reshape(9, 50, 7)
f["plain"] = values
for name, options in {"gzip": {}, "shuffled": dict(shuffle=True), "summed": dict(fletcher32=True), "big": dict(dtype=">u2"),
                      "lzf": dict(compression="lzf"), "shuffled lzf": dict(compression="lzf", shuffle=True)}.items():
    f.create_dataset(name, data=values, chunks=(2, 20, 4), **{"compression": "gzip", **options})
f["plain"].attrs.update(axis=np.array([1, 2, 4], "i2"), one=3, flag=True, text="words")
open(sys.argv[1] + ".at", "w").write(str(f["gzip"].id.get_chunk_info_by_coord((2, 20, 0)).byte_offset))
`, path)
	return path
}

func readBox(f *hdf5.File, name string) ([]byte, error) {
	boxes, err := f.Boxes(name)
	if err != nil {
		return nil, err
	}
	raw := make([]byte, 7*30*7*2)
	return raw, boxes.Read([]int{2, 20, 0}, []int{7, 30, 7}, raw)
}

func TestABoxIsTheSameHoweverItIsStored(t *testing.T) {
	f, err := hdf5.Open(chunked(t))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for _, name := range []string{"plain", "gzip", "shuffled", "summed", "big", "lzf", "shuffled lzf"} {
		raw, err := readBox(f, name)
		if err != nil {
			t.Fatal(err)
		}
		for i := range len(raw) / 2 {
			at := (2+i/210)*350 + 20*7 + i%210
			if got, want := int(binary.NativeEndian.Uint16(raw[2*i:])), at*at/90%1000; got != want {
				t.Fatalf("%s: value %d is %d, want %d", name, i, got, want)
			}
		}
	}
	want := hdf5.Attributes{Texts: map[string]string{"text": "words"}, Numbers: map[string][]float64{"axis": {1, 2, 4}, "one": {3}, "flag": {1}}}
	if got, err := f.Attributes("plain"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got the attributes %v, %v", got, err)
	}
}

func TestADamagedChunkIsAnError(t *testing.T) {
	path := chunked(t)
	content, _ := os.ReadFile(path)
	text, _ := os.ReadFile(path + ".at")
	at, _ := strconv.Atoi(string(text))
	content[at+20] ^= 1
	f, err := hdf5.Open(save(t, content))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	_, err = readBox(f, "gzip")
	wantError(t, err, "chunk is damaged")
}
