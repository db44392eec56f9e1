// Package scoring compares what was learnt of a simulated laser with its truth.
//
// A table of modes is first matched to the true modes by wavelength. Labels and gain profiles
// are then judged on the modes that a spectrometer could have told from their neighbours.
package scoring

import (
	"math"
	"slices"
)

// liveRate is the least share of the shots in which a mode lases if it is to be found.
const liveRate = 0.01

// Matching pairs the modes of a table with the true ones.
type Matching struct {
	TrueWavelengths []float64 // nm
	Match           []int     // for each true mode that is resolvable, its place in the table; otherwise −1

	Live       int // true modes that lase in at least 1% of the shots
	Resolvable int // those of them with no other lasing mode within a line width
	Found      int // those of them that the table has, within half a line width
	Invented   int // modes of the table with no true mode of their own within a line width
}

// Match lets each of a table's wavelengths in turn claim the nearest true one that is still free.
// Powers holds the true modes' lasing powers, a row a shot.
func Match(table, truth []float64, lineWidth float64, powers [][]float64) Matching {
	m := Matching{TrueWavelengths: truth, Match: slices.Repeat([]int{-1}, len(truth))}
	claimed := make([]bool, len(truth))
	for place, wavelength := range table {
		mode, distance := nearestFree(truth, claimed, wavelength)
		if !(distance < lineWidth) {
			m.Invented++
			continue
		}
		claimed[mode] = true
		if distance < lineWidth/2 {
			m.Match[mode] = place
		}
	}
	rates := make([]float64, len(truth))
	for mode := range truth {
		rates[mode], _ = lasing(powers, mode)
	}
	for mode := range truth {
		live := rates[mode] >= liveRate
		if live {
			m.Live++
		}
		if !live || hasLasingNeighbour(truth, rates, mode, lineWidth) {
			m.Match[mode] = -1
			continue
		}
		m.Resolvable++
		if m.Match[mode] >= 0 {
			m.Found++
		}
	}
	return m
}

// nearestFree returns an infinite distance where every mode is claimed.
func nearestFree(truth []float64, claimed []bool, wavelength float64) (mode int, distance float64) {
	distance = math.Inf(1)
	for other := range truth {
		if gap := math.Abs(truth[other] - wavelength); gap < distance && !claimed[other] {
			mode, distance = other, gap
		}
	}
	return mode, distance
}

func hasLasingNeighbour(truth, rates []float64, mode int, lineWidth float64) bool {
	for other := range truth {
		if other != mode && rates[other] > 0 && math.Abs(truth[other]-truth[mode]) < lineWidth {
			return true
		}
	}
	return false
}

// lasing returns the share of the shots in which a mode lases, and its mean power in those.
func lasing(powers [][]float64, mode int) (rate, mean float64) {
	var count, sum float64
	for _, shot := range powers {
		if shot[mode] > 0 {
			count++
			sum += shot[mode]
		}
	}
	return count / float64(len(powers)), sum / max(count, 1)
}
