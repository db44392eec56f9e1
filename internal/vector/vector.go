// Package vector has the loops that are several times faster with GOEXPERIMENT=simd
// than in gonum, whose assembly stops at two lanes. Their results do not depend on the build.
package vector

import "gonum.org/v1/gonum/floats"

// Padded rounds the length of a row up to a whole number of the widest group of vectors.
func Padded(length int) int {
	const group = 32
	return (length + group - 1) / group * group
}

// SumRows sets sum to that of the rows of table that begin at starts. Their length is [Padded].
func SumRows(sum, table []float64, starts []int) {
	for i := sumVectors(sum, table, starts); i < len(sum); i += 4 {
		var a, b, c, d float64
		for _, start := range starts {
			row := table[start+i:][:4]
			a, b, c, d = a+row[0], b+row[1], c+row[2], d+row[3]
		}
		sum[i], sum[i+1], sum[i+2], sum[i+3] = a, b, c, d
	}
}

// AddScaled adds factor·x to sum.
func AddScaled(sum []float64, factor float64, x []float64) {
	done := addVectors(sum, factor, x)
	floats.AddScaled(sum[done:], factor, x[done:])
}
