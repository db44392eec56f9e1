package inputs

import (
	"errors"

	"github.com/laseflow/laseflow/pkg/h5"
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

// StoredPumps is how a result holds pumps on a grid: a byte a pixel, unless one of them is grey.
func StoredPumps(pumps []pattern.Pump, rows, cols int) steps.Pumps {
	if binary, err := pattern.Binaries(pumps); err == nil {
		return steps.Pumps{Patterns: h5.Stack(pattern.Bytes(binary), rows, cols)}
	}
	return steps.Pumps{Grey: h5.Stack(pattern.Levels(pumps), rows, cols)}
}
