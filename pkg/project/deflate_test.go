package project

import (
	"bytes"
	"compress/flate"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
)

func TestEntriesOfEveryLengthInflateInAnotherLibrary(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	d := newDeflater(t.Context())
	data, random := make([]byte, 2*cap(d.pending)+1), rand.New(rand.NewPCG(1, 0))
	for i := range data {
		data[i] = byte(random.IntN(4))
	}
	for _, n := range []int{len(data), 0, 1, blockBytes, blockBytes + 1, cap(d.pending)} {
		var packed bytes.Buffer
		w, _ := d.start(&packed)
		for piece := range slices.Chunk(data[:n], 100_003) {
			_, _ = w.Write(piece)
		}
		closing := w.Close()
		got, err := io.ReadAll(flate.NewReader(&packed))
		if closing != nil || err != nil || !bytes.Equal(got, data[:n]) || packed.Len() > 0 {
			t.Errorf("%d bytes came back as %d, with %d left over: %v, %v", n, len(got), packed.Len(), closing, err)
		}
	}
}
