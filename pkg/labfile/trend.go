package labfile

import (
	"math"
	"slices"
)

// sureLength is the number of values from which a steady rise or fall is no accident.
const sureLength = 8

// trend counts the steps that follow the main direction of values, and those that
// go against it. It also returns the index of the first value that goes against it.
func trend(values []float64) (with, against, first int) {
	var steps, firsts [2]int // falling, rising
	for i := len(values) - 1; i > 0; i-- {
		if values[i] < values[i-1] {
			steps[0], firsts[0] = steps[0]+1, i
		} else if values[i] > values[i-1] {
			steps[1], firsts[1] = steps[1]+1, i
		}
	}
	if steps[0] > steps[1] {
		return steps[0], steps[1], firsts[1]
	}
	return steps[1], steps[0], firsts[0]
}

// monotonic allows some equal neighbours, which rounding makes.
func monotonic(values []float64) bool {
	with, against, _ := trend(values)
	return against == 0 && with > 0 && 2*with >= len(values) && !math.IsInf(values[0]-values[len(values)-1], 0) && !slices.ContainsFunc(values, math.IsNaN)
}

func strictlyMonotonic(values []float64) bool {
	with, _, _ := trend(values)
	return with > 0 && with == len(values)-1
}

// even reports whether values rise or fall in steps that change slowly, as an axis does.
// The fewer they are, the more alike the steps must be.
func even(values []float64) bool {
	if len(values) < 3 || !strictlyMonotonic(values) {
		return false
	}
	limit := 2.5
	if len(values) < sureLength {
		limit = 1.1
	}
	for i := 2; i < len(values); i++ {
		if ratio := (values[i] - values[i-1]) / (values[i-1] - values[i-2]); ratio > limit || ratio < 1/limit {
			return false
		}
	}
	return true
}

// counts reports whether values are 0, 1, 2, … or 1, 2, 3, …: numbers of pixels or shots.
func counts(values []float64) bool {
	for i, v := range values {
		if v != values[0]+float64(i) {
			return false
		}
	}
	return len(values) > 0 && (values[0] == 0 || values[0] == 1)
}

// likeness ranks a monotonic series as an axis: 0 for a count or a time from
// zero, 2 for what can be nanometres or wavenumbers, and else 1.
func likeness(values []float64) int {
	switch middle := values[len(values)/2]; {
	case counts(values) || values[0] == 0:
		return 0
	case middle >= 150 && middle <= 30000:
		return 2
	}
	return 1
}
