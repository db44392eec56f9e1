// Package decibel recognises spectra in dB or dBm, whose heights and ratios would mean nothing as counts.
package decibel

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
