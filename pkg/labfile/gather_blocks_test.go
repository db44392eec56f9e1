package labfile

import (
	"bytes"
	"io"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/spill"
)

func TestFramesThatRunFastestAreGatheredAlikeInBlocks(t *testing.T) {
	const frames, rows, cols = 151, 4, 3
	stored := make([]byte, frames*rows*cols)
	for i := range stored {
		stored[i] = byte(i * i % 251)
	}
	p := packed("patterns", []int{frames, rows, cols}, true, element{code: "u1"}, func() (io.Reader, error) { return bytes.NewReader(stored), nil })
	onDisk, closeSpace := spill.Open(t.Context(), t.TempDir(), 0)
	defer closeSpace()
	for name, c := range map[string]struct {
		width        int
		down, across []int
	}{
		"whole":              {12, ramp(rows, 0, cols), ramp(cols, 0, 1)},
		"cropped and turned": {6, []int{nowhere, 2, 1, 0}, []int{3, nowhere, 0}},
		"summed":             {2, []int{0, 0, 1, 1}, nil},
	} {
		places := [][]int{ramp(frames, 0, c.width), c.down, c.across}
		want := make([]float32, frames*c.width)
		if err := gather(t.Context(), p, want, places, finite); err != nil || !p.framesRunFastest(places, len(want)) {
			t.Fatalf("%s: the frames do not run fastest, or %v", name, err)
		}
		for _, blocks := range []int{1, 3, 100} {
			got := make([]float32, len(want))
			if err := gatherInBlocks(onDisk, p, got, places, finite, blocks); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, in %d blocks: the values differ; %v", name, blocks, err)
			}
		}
	}
}
