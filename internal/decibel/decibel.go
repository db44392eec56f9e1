// Package decibel recognises spectra in dB or dBm, whose heights and ratios would mean nothing as counts.
package decibel

import (
	"math"
	"slices"
)

// Likely reports whether spectra can only be levels: most lie far below zero, as the floor of an
// optical spectrum analyser does, and none above 60, which would be a kilowatt. Counts from
// which too much was subtracted have peaks above that.
func Likely(spectra []float32) bool {
	low := 0
	for _, v := range spectra {
		if v > 60 {
			return false
		}
		if v <= -10 {
			low++
		}
	}
	return 2*low > len(spectra)
}

// Possible reports whether spectra could as well be levels as linear. Levels stay below 100,
// which is 10¹⁰ counts, and have lines of 3 dB or more. Linear spectra that are as small have
// their floor near 0, after scaling or subtraction, or are whole counts on a floor that is not negative.
func Possible(spectra []float32) bool {
	var (
		highest    = float32(math.Inf(-1))
		fractional bool
		nearZero   int
		negative   int
	)
	for _, v := range spectra {
		if v > 100 {
			return false
		}
		highest = max(highest, v)
		fractional = fractional || v != float32(int32(v))
		if -1 < v && v < 1 {
			nearZero++
		}
		if v <= -2 {
			negative++
		}
	}
	areCounts := !fractional && 4*negative < 3*len(spectra)
	if areCounts || 4*nearZero > len(spectra) {
		return false
	}
	return highest-slices.Min(spectra) >= 3
}
