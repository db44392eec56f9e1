package labfile

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func idxBytes(kind byte, shape []uint32, values any) []byte {
	content, _ := binary.Append([]byte{0, 0, kind, byte(len(shape))}, binary.BigEndian, shape)
	content, _ = binary.Append(content, binary.BigEndian, values)
	return content
}

func readIDXPair(t *testing.T, images []byte, compressed bool) (Images, error) {
	t.Helper()
	save := func(name string, content []byte) string {
		if compressed {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(content)
			_ = w.Close()
			name, content = name+".gz", packed.Bytes()
		}
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	labels := save("labels-idx1-ubyte", idxBytes(0x08, []uint32{2}, []uint8{7, 3}))
	return ReadImages(t.Context(), Source{Files: []string{save("images-idx3-ubyte", images)}}, Labelling{ClassFile: labels})
}

func TestIDXImagesAreReadPlainOrGzipped(t *testing.T) {
	shape, want := []uint32{2, 2, 2}, []float64{0, 1, 2, 3, 4, 5, 6, 200}
	for kind, values := range map[byte]any{0x08: []uint8{0, 1, 2, 3, 4, 5, 6, 200}, 0x0b: []int16{0, 1, 2, 3, 4, 5, 6, 200}, 0x0e: want} {
		for _, compressed := range []bool{false, true} {
			set, err := readIDXPair(t, idxBytes(kind, shape, values), compressed)
			if err != nil || !slices.Equal(set.Pixels.Data, want) || !slices.Equal(set.Classes, []int{7, 3}) {
				t.Errorf("type %#x, gzipped %v: %v, %v", kind, compressed, set, err)
			}
		}
	}
}

func TestDamagedIDXIsRefused(t *testing.T) {
	whole := idxBytes(0x08, []uint32{2, 2, 2}, make([]uint8, 8))
	for _, c := range []struct {
		content []byte
		want    string
	}{
		{whole[:len(whole)-1], "truncated"},
		{whole[:9], "truncated"},
		{slices.Concat(whole, whole), "more values"},
		{idxBytes(0x08, []uint32{1 << 31, 1 << 31, 1 << 31}, make([]uint8, 8)), "claims"},
		{idxBytes(0x08, []uint32{3, 3, 3}, make([]uint8, 27)), "there are 2 classes"},
		{idxBytes(0x08, []uint32{0, 2, 2}, []uint8{}), "no array"},
	} {
		for _, compressed := range []bool{false, true} {
			if _, err := readIDXPair(t, c.content, compressed); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("gzipped %v: got %v, want %q", compressed, err, c.want)
			}
		}
	}
}
