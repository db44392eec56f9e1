package spectra

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// These loops touch every sample of every frame. Each leaves to its …Vectors
// counterpart what that can do on this processor, and does the rest.

// highest returns the largest count, and whether all are finite.
func highest(counts []float32) (top float32, finite bool) {
	top, zero, done := highestVectors(counts)
	for _, count := range counts[done:] {
		top, zero = max(top, count), zero+(count-count)
	}
	return top, !math.IsNaN(float64(zero))
}

// widen sets y to counts − offset.
func widen(y []float64, counts []float32, offset float64) {
	y = y[:len(counts)]
	for i := widenVectors(y, counts, offset); i < len(counts); i++ {
		y[i] = float64(counts[i]) - offset
	}
}

// project sets weights[i] to the dot product of column i with y.
func project(weights []float64, columns []column, y []float64) {
	if !projectVectors(weights, columns, y) {
		for i := range columns {
			weights[i] = floats.Dot(columns[i].values, columns[i].of(y))
		}
	}
}

// deduct takes each column, times its weight, from y.
func deduct(y []float64, columns []column, weights []float64) {
	if !deductVectors(y, columns, weights) {
		for i := range columns {
			floats.AddScaled(columns[i].of(y), -weights[i], columns[i].values)
		}
	}
}

// thirdDifference sets out[i] to s[i] − 3s[i+k] + 3s[i+2k] − s[i+3k].
func thirdDifference(out, s []float64, k int) {
	for i := thirdDifferenceVectors(out, s, k); i < len(out); i++ {
		out[i] = s[i] - s[i+3*k] + 3*(s[i+2*k]-s[i+k])
	}
}

// appendFrom appends the places at which y is at least level.
func appendFrom(places []int, y []float64, level float64) []int {
	places, done := appendFromVectors(places, y, level)
	for i := done; i < len(y); i++ {
		if y[i] >= level {
			places = append(places, i)
		}
	}
	return places
}
