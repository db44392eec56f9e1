// Package statistic has the few summaries that gonum lacks.
package statistic

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Median sorts x, and returns its middle value, the mean of the two middle ones, or 0 if it is empty.
func Median(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	slices.Sort(x)
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}

// Cosine is that of the angle between two vectors, and 0 where either is blank.
func Cosine(a, b []float64) float64 {
	return floats.Dot(a, b) / max(math.Sqrt(floats.Dot(a, a))*math.Sqrt(floats.Dot(b, b)), math.SmallestNonzeroFloat64)
}

// Cosines returns the [Cosine] of each two rows, as a square matrix in row-major order.
func Cosines(rows [][]float64) []float64 {
	n := len(rows)
	cosines, norms := make([]float64, n*n), make([]float64, n)
	for i, a := range rows {
		norms[i] = math.Sqrt(floats.Dot(a, a))
		for j, b := range rows[:i+1] {
			cosines[i*n+j] = floats.Dot(a, b) / max(norms[i]*norms[j], math.SmallestNonzeroFloat64)
			cosines[j*n+i] = cosines[i*n+j]
		}
	}
	return cosines
}

// SpreadOut picks up to count of n places, evenly from the first to the last.
func SpreadOut(n, count int) []int {
	places := make([]int, min(n, count))
	for i := range places {
		places[i] = i * (n - 1) / max(len(places)-1, 1)
	}
	return places
}
