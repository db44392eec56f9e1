// Package pattern has the type of a pump, and makes random pump patterns.
//
// A [Pump] is a level from 0 (dark) to 1 for each pixel, in row-major order. Code that holds for
// any levels takes a Pump, and reads it through its methods. Code that holds only for pixels that are
// on or off takes a [Binary], which a Pump gives up only if it is one.
package pattern

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
)

// ErrGrey says that a pump with grey levels came to code that holds only for binary ones.
var ErrGrey = errors.New("it has grey levels, and only pixels that are on or off will do here")

// Pump is the light on each pixel. It shares the slice that it was made from, and never changes
// it. The zero value has no pixels, and stands for a shot without a pattern.
type Pump struct {
	pixels Binary    // nil if it is grey
	levels []float32 // nil if it is binary
}

// Binary is the compact case of a pump: a byte a pixel, which is 0 (dark) or 1 (pumped).
type Binary []uint8

// Pump gives the pattern as a pump.
func (b Binary) Pump() Pump { return Pump{pixels: b} }

// Uniform is the pattern that pumps all of so many pixels.
func Uniform(pixels int) Binary { return slices.Repeat(Binary{1}, pixels) }

// FromLevels makes a pump of levels from 0 to 1. It is binary if they allow.
func FromLevels(levels []float32) (Pump, error) {
	pixels := make(Binary, len(levels))
	grey := false
	for i, level := range levels {
		switch {
		case level == 0:
		case level == 1:
			pixels[i] = 1
		case 0 < level && level < 1:
			grey = true
		default:
			return Pump{}, fmt.Errorf("pixel %d has the level %g, but a level lies from 0 to 1", i, level)
		}
	}
	if grey {
		return Pump{levels: levels}, nil
	}
	return pixels.Pump(), nil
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

// Len is the number of pixels.
func (p Pump) Len() int { return len(p.pixels) + len(p.levels) }

// Mean is the mean level, which for a binary pump is the lit share. It is 0 without pixels.
func (p Pump) Mean() float64 {
	sum := float64(bytes.Count(p.pixels, []byte{1}))
	for _, level := range p.levels {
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

// Hash is the same for pumps that are [Pump.Equal].
func (p Pump) Hash(seed maphash.Seed) uint64 {
	if p.levels == nil {
		return maphash.Bytes(seed, p.pixels)
	}
	data := make([]byte, 0, 4*len(p.levels))
	for _, level := range p.levels {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(max(level, 0))) // −0 is 0
	}
	return maphash.Bytes(seed, data)
}
