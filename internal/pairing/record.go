package pairing

import (
	"cmp"
	"context"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"slices"

	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// More than these add time, but hardly any evidence.
const (
	mostPixels = 1024
	mostModes  = 32
)

// A record is a run in the form in which it is quick to correlate.
type record struct {
	shots    int
	pixels   []series // lit or not
	modes    []mode   // those that vary, the liveliest first
	fresh    []bool   // for each shot, whether its pattern differs from all recent ones
	distinct int      // how many different patterns there are
}

// A series has a bit for each shot, 64 to a word. The bits past the last shot are 0.
type series []uint64

func newSeries(shots int) series { return make(series, (shots+63)/64) }

// add sets a shot's bit if on is true. It compiles without a branch, which would be unpredictable.
func (s series) add(shot int, on bool) {
	var bit uint64
	if on {
		bit = 1
	}
	s[shot>>6] |= bit << (shot & 63)
}

// shared counts the bits that are set in both series.
func (s series) shared(other series) int {
	other = other[:len(s)]
	count := 0
	for w, word := range s {
		count += bits.OnesCount64(word & other[w])
	}
	return count
}

// A mode is one line's part of a record.
type mode struct {
	// The amplitude in each shot is the root of the power, over its typical value when the
	// mode is bright. It is capped, so that no mode and no shot outweighs the others.
	amplitudes []float32
	variance   float64
	// The mean amplitude of each 64 shots. A shot is judged against its own neighbours, so
	// that neither a trend nor a frozen stretch decides what counts as bright.
	levels []float32
}

// excess is how far the mode is above its level in a shot.
func (m *mode) excess(shot int) float32 { return m.amplitudes[shot] - m.levels[shot>>6] }

// isBright leaves a margin for the rounding of a level, where the amplitude is constant.
func (m *mode) isBright(shot int) bool { return m.excess(shot) > 1e-4 }

func newRecord(ctx context.Context, patterns []pattern.Binary, powers [][]float32) (*record, error) {
	modes, err := livelyModes(ctx, powers)
	if err != nil {
		return nil, err
	}
	r := &record{shots: len(patterns), pixels: transpose(patterns), modes: modes}
	r.fresh, r.distinct = freshPatterns(patterns)
	return r, nil
}

func (r *record) whole() Stretch { return Stretch{0, r.shots} }

// light returns the mean over a stretch of the summed squares of the amplitudes.
func (r *record) light(s Stretch) float64 {
	sum := 0.0
	for _, m := range r.modes {
		for _, amplitude := range m.amplitudes[s.From:s.To] {
			sum += float64(amplitude * amplitude)
		}
	}
	return sum / float64(max(s.length(), 1))
}

// differsInFill reports whether a stretch has a clearly other share of lit pixels than the rest of the run.
func (r *record) differsInFill(s Stretch) bool {
	within := r.mask(s)
	var inside, all int
	for _, pixel := range r.pixels {
		inside += pixel.shared(within)
		all += pixel.shared(pixel)
	}
	litInside := float64(inside) / float64(s.length())
	litOutside := float64(all-inside) / float64(max(r.shots-s.length(), 1))
	return math.Abs(litInside-litOutside) > 0.2*max(litInside, litOutside)
}

// mask returns the series whose bits are set for the shots of a stretch.
func (r *record) mask(s Stretch) series {
	mask := newSeries(r.shots)
	for i := s.From; i < s.To; i++ {
		mask.add(i, true)
	}
	return mask
}

// transpose returns the series of each pixel, or of evenly spread groups of eight if there are too many.
func transpose(patterns []pattern.Binary) []series {
	size := len(patterns[0])
	stride := 8 * ((size + mostPixels - 1) / mostPixels)
	var starts []int // of the groups
	var pixels []series
	for start := 0; start < size; start += stride {
		starts = append(starts, start)
		for range min(8, size-start) {
			pixels = append(pixels, newSeries(len(patterns)))
		}
	}
	// Byte k of tiles[g][b] holds pixel k of group g in the eight shots of byte b of a word.
	tiles := make([][8]uint64, len(starts))
	for first := 0; first < len(patterns); first += 64 {
		clear(tiles)
		for i, pattern := range patterns[first:min(first+64, len(patterns))] {
			for g, start := range starts {
				tiles[g][i/8%8] |= eightPixels(pattern[start:]) << (i % 8)
			}
		}
		for p, pixel := range pixels {
			var word uint64
			for b, tile := range &tiles[p/8] {
				word |= (tile >> (8 * (p & 7)) & 0xff) << (8 * b)
			}
			pixel[first/64] = word
		}
	}
	return pixels
}

// eightPixels returns up to eight pixels, one to a byte.
func eightPixels(pixels []uint8) uint64 {
	if len(pixels) >= 8 {
		return binary.LittleEndian.Uint64(pixels)
	}
	var padded [8]uint8
	copy(padded[:], pixels)
	return binary.LittleEndian.Uint64(padded[:])
}

// livelyModes returns the modes whose amplitudes vary most.
func livelyModes(ctx context.Context, powers [][]float32) ([]mode, error) {
	amplitudes, err := spill.Rows[float32](ctx, len(powers[0]), len(powers))
	if err != nil {
		return nil, err
	}
	modes := make([]mode, len(powers[0]))
	for m := range modes {
		modes[m].amplitudes = amplitudes[m]
	}
	for i, row := range powers {
		for m, power := range row {
			if power > 0 && power <= math.MaxFloat32 {
				modes[m].amplitudes[i] = float32(math.Sqrt(float64(power)))
			}
		}
	}
	for m := range modes {
		modes[m].normalise()
	}
	modes = slices.DeleteFunc(modes, func(m mode) bool { return m.variance < 1e-10 })
	slices.SortStableFunc(modes, func(a, b mode) int { return cmp.Compare(b.variance, a.variance) })
	return modes[:min(len(modes), mostModes)], nil
}

// normalise scales and caps the amplitudes, and takes their variance and levels.
func (m *mode) normalise() {
	const most = 1.5
	var sum, squares float64
	for _, amplitude := range m.amplitudes {
		sum += float64(amplitude)
		squares += float64(amplitude) * float64(amplitude)
	}
	if sum == 0 {
		return
	}
	scale := float32(sum / squares) // dark shots count in neither
	sum, squares = 0, 0
	for i, amplitude := range m.amplitudes {
		amplitude *= scale
		if amplitude > most {
			amplitude = most
		}
		m.amplitudes[i] = amplitude
		sum += float64(amplitude)
		squares += float64(amplitude) * float64(amplitude)
	}
	n := float64(len(m.amplitudes))
	m.variance = squares/n - sum*sum/(n*n)
	for neighbours := range slices.Chunk(m.amplitudes, 64) {
		var level float32
		for _, amplitude := range neighbours {
			level += amplitude
		}
		m.levels = append(m.levels, level/float32(len(neighbours)))
	}
}

// freshPatterns marks the shots whose pattern was not fired just before, and counts the
// different patterns. A pattern that is predicted badly must not count against a run
// each time that it comes round.
func freshPatterns(patterns []pattern.Binary) (fresh []bool, distinct int) {
	const recent = 32 // shots
	seed := maphash.MakeSeed()
	lastFired := make(map[uint64]int, len(patterns))
	fresh = make([]bool, len(patterns))
	for i, pattern := range patterns {
		hash := maphash.Bytes(seed, pattern)
		last, seen := lastFired[hash]
		fresh[i] = !seen || i-last > recent
		lastFired[hash] = i
	}
	return fresh, len(lastFired)
}
