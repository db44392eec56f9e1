package inputs

import (
	"errors"

	"github.com/laseflow/laseflow/pkg/h5"
)

// NeedPatterns refuses the patterns of shots, or of their modes, that were taken without any.
func NeedPatterns(patterns h5.Array[uint8]) error {
	if patterns.Len() == 0 {
		return errors.New("these shots have no pump patterns, and this step needs them: if you have the patterns, name their files in `patterns` of the import-shots step")
	}
	return nil
}
