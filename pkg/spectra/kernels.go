package spectra

import "math"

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

// accumulate sets sums[i] to the sum of y up to and with i. Taking four at a time shortens the chain of additions that wait on each other.
func accumulate(sums, y []float64) {
	sum, i := 0.0, 0
	for ; i+4 <= len(y); i += 4 {
		from, to := y[i:i+4:i+4], sums[i:i+4:i+4]
		two := from[0] + from[1]
		three := two + from[2]
		to[0], to[1], to[2] = sum+from[0], sum+two, sum+three
		sum += three + from[3]
		to[3] = sum
	}
	for ; i < len(y); i++ {
		sum += y[i]
		sums[i] = sum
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
