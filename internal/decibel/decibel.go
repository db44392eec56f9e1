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

// Possible reports whether spectra could as well be levels as linear. Levels are not whole numbers,
// stay below 80, which is 10⁸ counts, and have lines of 3 dB or more. Linear spectra that are
// as small were scaled or had their background subtracted, and so have their floor near 0.
func Possible(spectra []float32) bool {
	var (
		highest    = float32(math.Inf(-1))
		fractional bool
		nearZero   int
	)
	for _, v := range spectra {
		if v > 80 {
			return false
		}
		highest = max(highest, v)
		fractional = fractional || v != float32(int32(v))
		if -1 < v && v < 1 {
			nearZero++
		}
	}
	if !fractional || 4*nearZero > len(spectra) {
		return false
	}
	return highest-slices.Min(spectra) >= 3
}
