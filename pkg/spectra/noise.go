package spectra

import (
	"cmp"
	"math"
	"slices"
)

const (
	// significance is how many standard deviations a line must stand out.
	significance = 5
	// madScale turns a normal variable's median absolute value into its standard deviation.
	madScale = 1.4826
)

// noise is read noise plus shot noise: σ² = floor + gain·level.
type noise struct {
	floor, gain float64
}

func (n noise) variance(level float64) float64 {
	if level <= 0 {
		return n.floor
	}
	return n.floor + n.gain*level
}

func (n noise) sigma(level float64) float64 { return math.Sqrt(n.variance(level)) }

// measureNoise fits the noise to fourth differences, which a smooth spectrum
// hardly enters. They are grouped by level, and the brightest groups, which hold
// the lines, are left out.
func (d *detector) measureNoise(frames []frame, top float64) (n noise, dark float64) {
	const samples, groups, quiet = 4096, 10, 8
	type sample struct{ level, scatter float64 }
	var (
		all     []sample
		y       [5]float64
		quantum = math.Inf(1) // the least step between samples: one count, if they are whole
		windows = len(frames[0].counts) - 4
		total   = len(frames) * windows
		taken   = min(total, samples)
	)
	for k := range taken {
		// The golden ratio spreads the windows over frames and wavelengths alike.
		_, along := math.Modf(float64(k) * math.Phi)
		first := int(along * float64(windows))
		if d.reversed {
			first = windows - 1 - first
		}
		d.load(y[:], frames[k*len(frames)/taken].counts[first:][:len(y)])
		level, difference := (y[0]+y[1]+y[2]+y[3]+y[4])/5, y[0]-4*y[1]+6*y[2]-4*y[3]+y[4]
		all = append(all, sample{min(level, d.ceiling), math.Abs(difference) / math.Sqrt(70)})
		if y[0] != y[1] {
			quantum = min(quantum, math.Abs(y[0]-y[1]))
		}
	}
	slices.SortFunc(all, func(a, b sample) int { return cmp.Compare(a.level, b.level) })

	var levels, variances, slopes []float64
	for g := range quiet {
		group := all[g*len(all)/groups : (g+1)*len(all)/groups]
		scatter := make([]float64, len(group))
		for i, s := range group {
			scatter[i] = s.scatter
		}
		sigma := madScale * median(scatter)
		level := group[len(group)/2].level
		for h := range g {
			if level > levels[h] {
				slopes = append(slopes, (sigma*sigma-variances[h])/(level-levels[h]))
			}
		}
		levels, variances = append(levels, level), append(variances, sigma*sigma)
	}
	n.gain, dark = max(median(slopes), 0), levels[0] // Theil and Sen's line
	lowest := variances[0]
	for g := range variances {
		variances[g] -= n.gain * (levels[g] - dark)
	}
	// Even a computed spectrum is known no better than its rounding, or than any line shape fits it.
	least := max(1e-4*(top-dark), math.SmallestNonzeroFloat32)
	if quantum < (top-dark)/4 {
		least = max(least, quantum/2)
	}
	n.floor = max(median(variances), lowest, least*least)
	return n, dark
}

// median reorders x, and returns 0 if it is empty.
func median(x []float64) float64 {
	if len(x) == 0 {
		return 0
	}
	slices.Sort(x)
	return (x[(len(x)-1)/2] + x[len(x)/2]) / 2
}

// A vote is a value with a weight.
type vote struct{ value, weight float64 }

// weightedMedian reorders the votes, of which there must be some.
func weightedMedian(votes []vote) float64 {
	slices.SortFunc(votes, func(a, b vote) int { return cmp.Compare(a.value, b.value) })
	half := 0.0
	for _, v := range votes {
		half += v.weight / 2
	}
	for _, v := range votes {
		if half -= v.weight; half <= 0 {
			return v.value
		}
	}
	return votes[len(votes)-1].value
}
