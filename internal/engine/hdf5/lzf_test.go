package hdf5

import "testing"

func FuzzLZFStaysWithinItsBuffers(f *testing.F) {
	f.Add([]byte{1, 'a', 'b', 0xe0, 5, 1})
	f.Fuzz(func(t *testing.T, src []byte) {
		if undoLZF(make([]byte, 16), src) && undoLZF(make([]byte, 17), src) {
			t.Errorf("%v has two lengths", src)
		}
	})
}
