package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// This file tells the lines that are no modes though they recur: stray light, and the instrument's echoes of a line.

// hasNoThreshold reports whether a line's area is a + b·fill in every frame, with one of the two terms alone.
// Room light has b = 0. Scattered pump light and fringes on the luminescence have a = 0. A mode answers to the pixels
// and to its rivals, and has both terms: its threshold makes a negative, and saturation may make it positive. An area is 0 where the line is not seen.
func hasNoThreshold(areas, fills []float64, visible float64) bool {
	const (
		fewest  = 50   // frames
		steady  = 0.1  // the scatter that the pump's jitter may bring, over the mean area
		nearly  = 0.2  // the most that the other term may be, likewise
		bias    = 0.03 // how far below zero the reading of a line may put a, likewise
		certain = 3    // standard errors
	)
	n := float64(len(areas))
	mean := stat.Mean(areas, nil)
	meanFill, fillScatter := stat.PopMeanStdDev(fills, nil)
	if n < fewest || fillScatter == 0 || quantile(slices.Clone(areas), 0.2) == 0 {
		return false
	}
	intercept, slope := stat.LinearRegression(fills, areas, nil, false)
	misses := make([]float64, len(areas))
	for i, area := range areas {
		misses[i] = math.Abs(area - intercept - slope*fills[i])
	}
	scatter := quantile(misses, 0.68)
	interceptError := scatter * math.Hypot(1, meanFill/fillScatter) / math.Sqrt(n)
	isSteady := scatter < math.Hypot(steady*mean, 2*visible/significance)
	margin := certain * interceptError
	mayHaveThreshold := intercept-margin < -nearly*mean || intercept+margin < -bias*mean-visible
	saturates := min(intercept, slope*meanFill)-margin > nearly/2*mean
	return isSteady && !mayHaveThreshold && !saturates
}

// setAsideSteady finds the peaks that stand in one place and have no threshold, before they can hide the drift.
// It leaves those that the user names, and all of them if nothing else is seen.
func (d *detector) setAsideSteady(frames []frame, edits Edits) {
	frames = spreadOver(frames, 1024)
	raw, peaks := d.newAtlas(0), 0
	fills := make([]float64, len(frames))
	for i, f := range frames {
		fills[i] = f.fill
		for p := range d.moving(f) {
			raw.add(p.centre, 1)
			peaks++
		}
	}
	var found []float64
	for _, bin := range raw.tops() {
		nm := raw.summit(bin)
		isHere := func(other float64) bool { return math.Abs(other-nm) < d.width/3 }
		if raw.density[bin] < float64(len(frames))/5 || slices.ContainsFunc(slices.Concat(edits.Only, edits.Add), isHere) {
			continue
		}
		areas, sightings := make([]float64, len(frames)), 0
		for i, f := range frames {
			for p := range d.moving(f) {
				if isHere(p.centre) {
					areas[i] += p.area
					sightings++
				}
			}
		}
		if hasNoThreshold(areas, fills, d.visibleIn(math.Sqrt(d.noise.floor))) {
			found = append(found, nm)
			peaks -= sightings
		}
	}
	if peaks > len(frames)/5 {
		d.fixed = append(d.fixed, found...)
	}
}

// areasByShot returns the area of each track in each shot, which is 0 where it is not seen.
func areasByShot(tracks int, readouts []readout) [][]float64 {
	areas := make([][]float64, tracks)
	for t := range areas {
		areas[t] = make([]float64, len(readouts))
	}
	for i, out := range readouts {
		for _, l := range out.lines {
			if l.track != stray {
				areas[l.track][i] = l.area
			}
		}
	}
	return areas
}

// markStrayLight marks the tracks that have no threshold under random patterns, unless that would leave no mode.
func markStrayLight(verdicts []verdict, areas [][]float64, fills []float64, visible float64) {
	var strays []int
	hasMode := false
	for t, v := range verdicts {
		if hasNoThreshold(areas[t], fills, visible) {
			strays = append(strays, t)
		} else if !v.isSpontaneous && v.lasing > len(fills)/20 {
			hasMode = true
		}
	}
	if !hasMode {
		return
	}
	for _, t := range strays {
		verdicts[t].isSpontaneous = true
		verdicts[t].isStrayLight = true
	}
}

// markEchoes marks the tracks that hold a small and constant share of another's light, as the side lobes of a Fourier
// spectrometer and the ghosts of a grating do. A side mode is clamped at threshold, and a weak mode has a threshold of its own.
// Beside a line with several echoes, the tracks that never reach a faint share of it are more of them.
func markEchoes(verdicts []verdict, areas [][]float64, visible float64) {
	const several = 3
	for _, source := range areas {
		var plain, faint []int
		for t, own := range areas {
			shares := sharesOf(own, source)
			if len(shares) == 0 {
				continue
			}
			share := quantile(shares, 0.5)
			switch {
			case hasOwnThreshold(own, source, share, visible):
			case echoes(own, source, share, visible):
				plain = append(plain, t)
			case slices.Max(shares) < faintEcho:
				faint = append(faint, t)
			}
		}
		if len(plain) >= several {
			plain = append(plain, faint...)
		}
		for _, t := range plain {
			verdicts[t].isEcho = verdicts[t].isEcho || !verdicts[t].isSpontaneous
			verdicts[t].isSpontaneous = true
		}
	}
}

// faintEcho is the share of a line under which its flanks disturb the measurement of an echo.
const faintEcho = 0.02

// sharesOf returns a track's area over another's, up to 1, in the shots that show it.
// It returns none as soon as it has met a few in which it is the stronger.
func sharesOf(own, source []float64) (shares []float64) {
	stronger := 0
	for i, area := range own {
		if area == 0 {
			continue
		}
		if area >= source[i] {
			stronger++
		}
		if stronger > 3+len(own)/50 {
			return nil
		}
		shares = append(shares, area/max(source[i], area))
	}
	return shares
}

// hasOwnThreshold reports whether a track sets in later than the source, which no echo does. Its area is fitted as
// a + b·source, and a must lie further below zero than the scatter and the reading of a faint line can put it.
func hasOwnThreshold(own, source []float64, share, visible float64) bool {
	const (
		fewest  = 4    // shots
		certain = 4    // standard errors
		scatter = 0.03 // of an area, beside the noise; it only sets the weights
	)
	var x, y, weights []float64
	for i, area := range own {
		if expected := share * source[i]; expected > unseen*visible {
			x, y = append(x, source[i]), append(y, area)
			weights = append(weights, 1/(square(visible/significance)+square(scatter*expected)))
		}
	}
	if len(x) < fewest {
		return false
	}
	fit := fitLine(x, y, weights)
	return fit.intercept+certain*math.Sqrt(fit.variance*fit.misfit) < -visible
}

func echoes(own, source []float64, share, visible float64) bool {
	const (
		fewest  = 8    // shots
		largest = 0.08 // share; the first lobe of sinc² holds 0.03
		wide    = 2.5  // the least range of the source's light, as a ratio
	)
	if share == 0 || share > largest {
		return false
	}
	steady := 0.2 // the most that three quarters of the shares differ from their median
	if share < faintEcho {
		steady = 0.6
	}
	var misses, sources []float64
	for i, area := range own {
		if expected := share * source[i]; max(area, expected) > unseen*visible {
			misses = append(misses, max(math.Abs(area-expected)-visible/2, 0)/expected) // beyond the noise
			sources = append(sources, source[i])
		}
	}
	return len(misses) >= fewest && quantile(misses, 0.75) < steady && slices.Max(sources) > wide*quantile(sources, 0.1)
}
