package inputs

import (
	"maps"
	"math"
	"slices"
	"strings"
)

// SweptConditions names the conditions that vary, in alphabetical order. One that only
// wavers, as the reading of a setting does, is left out where another varies more.
func SweptConditions(conditions map[string][]float64) []string {
	const waver = 0.01 // of its size
	var varied, swept []string
	for _, name := range slices.Sorted(maps.Keys(conditions)) {
		low, high := math.Inf(1), math.Inf(-1)
		for _, value := range conditions[name] {
			if !math.IsNaN(value) {
				low, high = min(low, value), max(high, value)
			}
		}
		if high > low {
			varied = append(varied, name)
		}
		if high > low && high-low > waver*max(-low, high) {
			swept = append(swept, name)
		}
	}
	if len(swept) == 0 {
		return varied
	}
	return swept
}

// FewestValues returns the one of some conditions that takes the fewest values: what was set, and not what was read.
func FewestValues(conditions map[string][]float64, names []string) string {
	return slices.MinFunc(names, func(a, b string) int { return CountValues(conditions[a]) - CountValues(conditions[b]) })
}

// CountValues counts the different values.
func CountValues(values []float64) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

// ConditionChoice ends a message about a condition that is not there.
func ConditionChoice(conditions map[string][]float64) string {
	if len(conditions) == 0 {
		return "they have none, so name them under conditions in import-shots"
	}
	return "choose from " + strings.Join(slices.Sorted(maps.Keys(conditions)), ", ")
}
