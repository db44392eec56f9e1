package labfile

import (
	"context"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/h5"
)

// blockValues is the size of a block of frames, which memory holds with ease.
const blockValues = 1 << 25

// fastestDimension is the one along which a part's values follow each other in the file.
func (p part) fastestDimension() int {
	if p.columnMajor {
		return 0
	}
	return len(p.stored) - 1
}

// framesRunFastest reports whether the fastest dimension counts frames, which fill so many values between them.
// MATLAB stores patterns(shot, row, col) that way: one pixel of all the shots, and then the next.
func (p part) framesRunFastest(places [][]int, values int) bool {
	frames := places[p.fastestDimension()]
	return len(frames) > 1 && values%len(frames) == 0 && slices.Equal(frames, ramp(len(frames), 0, values/len(frames)))
}

// gatherInBlocks is [gather] where frames run fastest, and dst may lie on disk. That would be written from end to end
// for every few pixels. So the values go first to blocks of [pixels, frames], each of which fills in the file's order.
func gatherInBlocks[T h5.Number](ctx context.Context, p part, dst []T, places [][]int, accept filter, blocks int) error {
	frames := len(places[p.fastestDimension()])
	width, blockFrames := len(dst)/frames, (frames+blocks-1)/blocks
	stagedPlaces, pixels := p.inFileOrder(places, blockFrames)
	blockSize := len(pixels) * blockFrames
	starts := make([]int, frames)
	for frame := range starts {
		starts[frame] = frame/blockFrames*blockSize + frame%blockFrames
	}
	stagedPlaces[p.fastestDimension()] = starts

	ctx, closeSpace := spill.Temporary(ctx)
	defer closeSpace()
	staged, err := spill.Make[T](ctx, blocks*blockSize)
	if err != nil {
		return err
	}
	if err := gatherBoxes(ctx, p, staged, stagedPlaces, accept, p.fills(len(dst))); err != nil {
		return err
	}
	const few = 64 // frames, whose values of one pixel share the cache's lines
	return parallel.For(ctx, (frames+few-1)/few, func(group int) error {
		first := group * few
		for i, pixel := range pixels {
			for k, start := range starts[first:min(first+few, frames)] {
				dst[(first+k)*width+pixel] += staged[start+i*blockFrames]
			}
		}
		return nil
	})
}

// inFileOrder lists the places within a frame as the file first comes to them. It also
// gives the tables, but for the fastest dimension's, that send the i-th of them to i×stride.
func (p part) inFileOrder(places [][]int, stride int) (tables [][]int, pixels []int) {
	tables, pixels = make([][]int, len(places)), []int{0}
	dimensions := p.slowestFirst(ramp(len(places), 0, 1))
	for _, d := range slices.Backward(dimensions[:len(dimensions)-1]) {
		if places[d] == nil {
			continue
		}
		var distinct []int
		staged := map[int]int{}
		tables[d] = slices.Clone(places[d])
		for i, place := range places[d] {
			if place < 0 {
				continue
			}
			if _, seen := staged[place]; !seen {
				staged[place] = len(distinct) * len(pixels) * stride
				distinct = append(distinct, place)
			}
			tables[d][i] = staged[place]
		}
		pixels = pairSums(distinct, pixels)
	}
	return tables, pixels
}
