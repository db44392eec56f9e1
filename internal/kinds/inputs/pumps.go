package inputs

import (
	"context"
	"errors"
	"slices"

	"github.com/laseflow/laseflow/pkg/pattern"
	"github.com/laseflow/laseflow/pkg/steps"
)

// NeedPatterns refuses the patterns of shots, or of their modes, that were taken without any.
func NeedPatterns(stored steps.Pumps) error {
	if stored.Count() == 0 {
		return errors.New("these shots have no pump patterns, and this step needs them: if you have the patterns, name their files in `patterns` of the import-shots step")
	}
	return nil
}

// Pumps reads stored patterns, which they may share their memory with.
func Pumps(stored steps.Pumps) []pattern.Pump {
	if stored.IsGrey() {
		return pattern.GreyPumps(stored.Grey.Rows())
	}
	return pattern.Pumps(stored.Patterns.Rows())
}

// LargePumps is how a result holds pumps on a grid: in a [LargeArray] with a byte a pixel, unless
// one of them is grey. A pump of one pixel is spread over the grid.
func LargePumps(ctx context.Context, pumps []pattern.Pump, rows, cols int) (stored steps.Pumps, err error) {
	if slices.ContainsFunc(pumps, pattern.Pump.IsGrey) {
		stored.Grey, err = LargeArray[float32](ctx, len(pumps), rows, cols)
	} else {
		stored.Patterns, err = LargeArray[uint8](ctx, len(pumps), rows, cols)
	}
	if err != nil {
		return steps.Pumps{}, err
	}
	for i, pump := range pumps {
		pump = pump.Over(rows * cols)
		if stored.IsGrey() {
			copy(stored.Grey.Row(i), pump.Levels())
		} else {
			copy(stored.Patterns.Row(i), pump.Above(0))
		}
	}
	return stored, nil
}

// StoredPumps is [LargePumps] in memory.
func StoredPumps(pumps []pattern.Pump, rows, cols int) steps.Pumps {
	stored, _ := LargePumps(context.Background(), pumps, rows, cols) // only a disk can be full
	return stored
}
