package inputs

import (
	"errors"

	"github.com/laseflow/laseflow/pkg/h5"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// NeedPatterns refuses the patterns of shots, or of their modes, that were taken without any.
func NeedPatterns(patterns h5.Array[uint8]) error {
	if patterns.Len() == 0 {
		return errors.New("these shots have no pump patterns, and this step needs them: if you have the patterns, name their files in `patterns` of the import-shots step")
	}
	return nil
}

// Pumps reads stored patterns, without copying them. It alone knows how a result holds a pump's levels.
func Pumps(patterns h5.Array[uint8]) []pattern.Pump { return pattern.Pumps(patterns.Rows()) }

// BinaryPumps is for a kind that needs patterns, and holds only for binary ones.
func BinaryPumps(patterns h5.Array[uint8]) ([]pattern.Binary, error) {
	if err := NeedPatterns(patterns); err != nil {
		return nil, err
	}
	return pattern.Binaries(Pumps(patterns))
}
