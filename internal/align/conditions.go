package align

import (
	"math"
	"slices"
)

// JoinConditions gives each condition's values through all the parts of a run, of which
// describe tells the conditions and the number of shots. It is NaN in a part that lacks it.
func JoinConditions[Part any](parts []Part, describe func(Part) (conditions map[string][]float64, shots int)) map[string][]float64 {
	total := 0
	for _, part := range parts {
		_, shots := describe(part)
		total += shots
	}
	joined, start := map[string][]float64{}, 0
	for _, part := range parts {
		conditions, shots := describe(part)
		for name, values := range conditions {
			if joined[name] == nil {
				joined[name] = slices.Repeat([]float64{math.NaN()}, total)
			}
			copy(joined[name][start:], values)
		}
		start += shots
	}
	return joined
}
