// Package pattern has the type of a pump, and makes random pump patterns.
//
// A [Pump] is a level from 0 (dark) to 1 for each pixel, in row-major order. Code that holds for
// any levels takes a Pump, and reads it through its methods. Code that holds only for pixels that are
// on or off takes a [Binary], which a Pump gives up only if it is one.
package pattern

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"unsafe"

	"github.com/laseflow/laseflow/internal/spill"
)

// ErrGrey says that a pump with grey levels came to code that holds only for binary ones.
var ErrGrey = errors.New("it has grey levels, and only pixels that are on or off will do here")

// Pump is the light on each pixel. It shares the slice that it was made from, and never changes
// it. The zero value has no pixels, and stands for a shot without a pattern.
type Pump struct {
	pixels Binary // nil if it is grey
	levels Grey   // nil if it is binary
}

// Binary is the compact case of a pump: a byte a pixel, which is 0 (dark) or 1 (pumped).
type Binary []uint8

// Pump gives the pattern as a pump.
func (b Binary) Pump() Pump { return Pump{pixels: b} }

// Uniform is the pattern that pumps all of so many pixels.
func Uniform(pixels int) Binary { return slices.Repeat(Binary{1}, pixels) }

// Grey is the general case of a pump: a level from 0 to 1 for each pixel.
type Grey []float32

// Pump gives the levels as a pump. It is binary if they allow.
func (g Grey) Pump() Pump {
	if slices.ContainsFunc(g, func(level float32) bool { return level != 0 && level != 1 }) {
		return Pump{levels: g}
	}
	return Pump{levels: g}.Above(0).Pump()
}

// Bytes is a view of the levels as they lie in memory, for hashing.
func (g Grey) Bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(g))), 4*len(g))
}

// FromLevels is [Grey.Pump] for levels that may lie outside 0 to 1, which it refuses.
func FromLevels(levels []float32) (Pump, error) {
	for i, level := range levels {
		if !(0 <= level && level <= 1) {
			return Pump{}, fmt.Errorf("pixel %d has the level %g, but a level lies from 0 to 1", i, level)
		}
	}
	return Grey(levels).Pump(), nil
}

// GreyPumps gives a pump for each row of levels.
func GreyPumps(rows [][]float32) []Pump {
	pumps := make([]Pump, len(rows))
	for i, row := range rows {
		spill.Glance()
		pumps[i] = Grey(row).Pump()
	}
	return pumps
}

// Pumps gives a pump for each row of 0 and 1.
func Pumps[Row ~[]uint8](rows []Row) []Pump {
	pumps := make([]Pump, len(rows))
	for i, row := range rows {
		pumps[i] = Binary(row).Pump()
	}
	return pumps
}

// Binary gives the pump's pixels, or [ErrGrey].
func (p Pump) Binary() (Binary, error) {
	if p.levels != nil {
		return nil, ErrGrey
	}
	return p.pixels, nil
}

// Binaries gives the pixels of each pump, or names the first that is grey.
func Binaries(pumps []Pump) ([]Binary, error) {
	patterns := make([]Binary, len(pumps))
	for i, pump := range pumps {
		pixels, err := pump.Binary()
		if err != nil {
			return nil, fmt.Errorf("pattern %d: %w", i+1, err)
		}
		patterns[i] = pixels
	}
	return patterns, nil
}

// Bytes gives binary patterns as the plain rows that files and networks take.
func Bytes(patterns []Binary) [][]uint8 {
	rows := make([][]uint8, len(patterns))
	for i, pixels := range patterns {
		rows[i] = pixels
	}
	return rows
}

// IsGrey reports whether any pixel is neither on nor off.
func (p Pump) IsGrey() bool { return p.levels != nil }

// Levels gives each pixel's level. The caller must not change them.
func (p Pump) Levels() Grey {
	if p.IsGrey() {
		return p.levels
	}
	levels := make(Grey, len(p.pixels))
	for i, pixel := range p.pixels {
		levels[i] = float32(pixel)
	}
	return levels
}

// Levels gives the levels of each pump, as plain rows.
func Levels(pumps []Pump) [][]float32 {
	rows := make([][]float32, len(pumps))
	for i, pump := range pumps {
		rows[i] = pump.Levels()
	}
	return rows
}

// Above gives the pixels that are brighter than a level, which is from 0 to below 1.
func (p Pump) Above(level float32) Binary {
	if !p.IsGrey() {
		return p.pixels
	}
	pixels := make(Binary, len(p.levels))
	for i, own := range p.levels {
		var lit uint8 // set this way, it takes no branch
		if own > level {
			lit = 1
		}
		pixels[i] = lit
	}
	return pixels
}

// Rounded is the pump as a modulator shows it that has so many even levels, 2 or more.
func (p Pump) Rounded(levels int) Pump {
	if !p.IsGrey() {
		return p
	}
	steps := float64(levels - 1)
	shown := make(Grey, len(p.levels))
	for i, level := range p.levels {
		shown[i] = float32(math.Round(float64(level)*steps) / steps)
	}
	return shown.Pump()
}

// Over spreads a pump of one pixel evenly over so many. Any other pump stays as it is.
func (p Pump) Over(pixels int) Pump {
	if p.Len() != 1 {
		return p
	}
	return slices.Repeat(p.Levels(), pixels).Pump()
}

// Len is the number of pixels.
func (p Pump) Len() int { return len(p.pixels) + len(p.levels) }

// Mean is the mean level, which for a binary pump is the lit share. It is 0 without pixels.
func (p Pump) Mean() float64 {
	sum := float64(bytes.Count(p.pixels, []byte{1}))
	levels := p.levels
	for ; len(levels) >= 4; levels = levels[4:] { // so that the additions do not all wait on each other
		sum += (float64(levels[0]) + float64(levels[1])) + (float64(levels[2]) + float64(levels[3]))
	}
	for _, level := range levels {
		sum += float64(level)
	}
	return sum / float64(max(p.Len(), 1))
}

// AddTo adds each pixel's level to its sum.
func (p Pump) AddTo(sums []float64) {
	for i, pixel := range p.pixels {
		sums[i] += float64(pixel)
	}
	for i, level := range p.levels {
		sums[i] += float64(level)
	}
}

// Equal reports whether two pumps have the same levels.
func (p Pump) Equal(other Pump) bool {
	return bytes.Equal(p.pixels, other.pixels) && slices.Equal(p.levels, other.levels)
}

// Within reports whether no pixel's level differs between two pumps by more than a tolerance, which is under 1.
func (p Pump) Within(other Pump, tolerance float32) bool {
	if !p.IsGrey() && !other.IsGrey() {
		return p.Equal(other)
	}
	return slices.EqualFunc(p.Levels(), other.Levels(), func(a, b float32) bool { return max(a-b, b-a) <= tolerance })
}

// Hash is the same for pumps that are [Pump.Equal].
func (p Pump) Hash(seed maphash.Seed) uint64 {
	if p.levels == nil {
		return maphash.Bytes(seed, p.pixels)
	}
	var anyBits uint32
	for _, level := range p.levels {
		anyBits |= math.Float32bits(level)
	}
	levels := p.levels
	if hasMinusZero := anyBits>>31 != 0; hasMinusZero {
		levels = slices.Clone(levels)
		for i, level := range levels {
			levels[i] = max(level, 0)
		}
	}
	return maphash.Bytes(seed, levels.Bytes())
}
