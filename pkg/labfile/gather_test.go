package labfile

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// offsets is a part whose values are their offsets in the file, but for some that are NaN.
func offsets(stored, tile []int, spoilt ...int) part {
	return part{stored: stored, tile: tile, fetch: func(b box, buf *buffer) (func() error, error) {
		buf.values = resize(buf.values, product(b.shape...))
		fill(buf.values, func(i int) float64 {
			offset := b.offset + (i/b.shape[2]/b.shape[1]*stored[1]+i/b.shape[2]%b.shape[1])*stored[2] + i%b.shape[2]
			if slices.Contains(spoilt, offset) {
				return math.NaN()
			}
			return float64(offset)
		})
		return decoded, nil
	}}
}

func TestGatherPlacesEveryValueWhateverTheBoxes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	for range 300 {
		stored, tile, places, size := make([]int, 3), make([]int, 3), make([][]int, 3), 1
		for _, d := range random.Perm(3) {
			stored[d] = 1 + random.IntN(9)
			tile[d] = 1 + random.IntN(stored[d])
			bin, crop := 1+random.IntN(5)/3*random.IntN(4), random.IntN(5)/4*random.IntN(stored[d])
			places[d] = direction{length: (stored[d] - crop + bin - 1) / bin, stride: size, reversed: random.IntN(2) == 0}.places(stored[d], crop, bin)
			size += slices.Max(places[d])
		}
		got, want := make([]float64, size), make([]float64, size)
		for i := range product(stored...) {
			if at := places[0][i/stored[2]/stored[1]] + places[1][i/stored[2]%stored[1]] + places[2][i%stored[2]]; at >= 0 {
				want[at] += float64(i)
			}
		}
		if err := gather(t.Context(), offsets(stored, tile), got, places, finite); err != nil || !slices.Equal(got, want) {
			t.Fatalf("%v in boxes of %v to %v: got %v, %v", stored, tile, places, got, err)
		}
	}
}

func TestTheFirstFaultIsReportedOnAnyCore(t *testing.T) {
	for range 50 {
		p := offsets([]int{50, 2, 4}, []int{1, 2, 4}, 8*20+6, 8*21, 8*22)
		err := gather(t.Context(), p, make([]float64, 400), [][]int{ramp(50, 0, 8), {0, 4}, ramp(4, 0, 1)}, finite)
		wantError(t, err, "[21 2 3]")
	}
}
