package steps

import (
	"fmt"

	"github.com/laseflow/laseflow/pkg/h5"
)

// Pumps are pump patterns, as every result holds them: in Patterns where all pixels are on
// or off, and otherwise in Grey. The other field is then empty. A file has one dataset,
// "patterns", of levels from 0 to 1, and its type is uint8 or float32.
type Pumps struct {
	Patterns h5.Array[uint8]   // [n, rows, cols] of 0 and 1, or float32 from 0 to 1 where they are grey; empty where there are none
	Grey     h5.Array[float32] `name:"patterns" instead:""`
}

// Patterned is a result that can stand for patterns: any that embeds [Pumps], or [Profiles].
type Patterned interface{ AsPumps() Pumps }

// AsPumps gives the patterns of a result that embeds them.
func (p Pumps) AsPumps() Pumps { return p }

// IsGrey reports whether the patterns are in Grey.
func (p Pumps) IsGrey() bool { return len(p.Grey.Data) > 0 }

// Shape is [n, rows, cols], where there are patterns.
func (p Pumps) Shape() []int {
	if p.IsGrey() {
		return p.Grey.Shape
	}
	return p.Patterns.Shape
}

// Count is the number of patterns.
func (p Pumps) Count() int { return max(p.Patterns.Len(), p.Grey.Len()) }

// Levels gives the patterns as levels from 0 to 1, whichever field holds them.
func (p Pumps) Levels() h5.Array[float32] {
	if p.IsGrey() {
		return p.Grey
	}
	levels := h5.Array[float32]{Shape: p.Patterns.Shape, Data: make([]float32, len(p.Patterns.Data))}
	for i, pixel := range p.Patterns.Data {
		levels.Data[i] = float32(pixel)
	}
	return levels
}

// CheckLevels refuses patterns with a pixel that is not from 0 to 1.
func (p Pumps) CheckLevels() error {
	for i, pixel := range p.Patterns.Data {
		if pixel > 1 {
			return fmt.Errorf("pattern %d holds the value %d, but a pixel is 0 or 1", i/len(p.Patterns.Row(0))+1, pixel)
		}
	}
	for i, level := range p.Grey.Data {
		if !(0 <= level && level <= 1) {
			return fmt.Errorf("pattern %d holds the value %g, but a grey level lies from 0 to 1", i/len(p.Grey.Row(0))+1, level)
		}
	}
	return nil
}
