package spectra

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

const (
	// significance is how many standard deviations a line must stand out.
	significance = 5
	// madScale turns a normal variable's median absolute value into its standard deviation.
	madScale = 1.4826
)

// noise is σ² = floor + gain·level + (share·level)². A CCD has the first two, as read noise and shot
// noise. The last rules an analyser that changes its range with the light.
type noise struct {
	floor, gain, share float64
}

func (n noise) variance(level float64) float64 {
	if level <= 0 {
		return n.floor
	}
	return n.floor + level*(n.gain+level*n.share*n.share)
}

func (n noise) sigma(level float64) float64 { return math.Sqrt(n.variance(level)) }

// measureNoise returns the noise, and the level of the darkest background. Top is the height of a bright frame.
func (d *detector) measureNoise(frames []frame, top float64) (n noise, dark float64) {
	patches, quantum := d.samplePatches(frames, 1)
	n, dark = fitNoise(patches, 8)
	n.floor = max(n.floor, noiseOverCut(patches))
	n.gain = max(n.gain, n.gainOnBands(patches, dark))
	// Smoothing and resampling hide noise from neighbouring samples, but not from a line.
	// So look at wider boxes for as long as those show much more of it.
	for box, seen := 3, n.floor; box <= 12 && 5*box < len(d.axis); box *= 2 {
		patches, _ = d.samplePatches(frames, box)
		coarse, _ := fitNoise(patches, 5)
		if coarse.floor <= 2.5*seen {
			break
		}
		// The differences still miss about half of it.
		n, seen = noise{2 * coarse.floor, 2 * coarse.gain, max(n.share, coarse.share)}, coarse.floor
	}
	// Even a computed spectrum is known no better than its rounding.
	const widestRange = 1e9
	least := max((top-dark)/widestRange, 1e-7*math.Abs(dark), math.SmallestNonzeroFloat32)
	if quantum < (top-dark)/4 {
		least = max(least, quantum/2)
	}
	n.floor = max(n.floor, least*least)
	return n, dark
}

// A patch is a short piece of a frame.
type patch struct {
	level   float64
	scatter float64 // its fourth difference, which a smooth spectrum hardly enters, scaled to one sample's noise
	relief  float64 // the size of its slope and its bend, which the fourth difference owes nothing to
	cut     bool    // it touches the detector's bottom
	zigzag  bool    // it turns at every sample, as noise may and lines do not
}

// gainOnBands returns the gain that bright and smooth patches show, or 0 if there are few. Where
// most of the axis is dark, only they show how the noise grows with the light. The patches must ascend.
func (n noise) gainOnBands(patches []patch, dark float64) float64 {
	const enough = 30
	var gains []float64
	for _, p := range patches[len(patches)*8/10:] {
		light := p.level - dark
		if light > 10*math.Sqrt(n.floor) && p.relief < light/10 {
			gains = append(gains, (square(madScale*p.scatter)-n.floor)/light-light*n.share*n.share)
		}
	}
	if len(gains) < enough {
		return 0
	}
	return statistic.Median(gains)
}

// noiseOverCut returns the variance of the noise that shows above the detector's bottom,
// where that hides it from most of the darker patches. Otherwise it returns 0.
func noiseOverCut(patches []patch) float64 {
	var scatter []float64
	cut := 0
	for _, p := range patches {
		if p.cut {
			cut++
		}
		if p.zigzag {
			scatter = append(scatter, p.scatter)
		}
	}
	if cut < len(patches)/2 || len(scatter) < 3 {
		return 0
	}
	sigma := statistic.Median(scatter)
	return sigma * sigma
}

// samplePatches returns patches of five boxes of samples, and the least step between
// neighbouring samples: one count, if they are whole.
func (d *detector) samplePatches(frames []frame, box int) (patches []patch, quantum float64) {
	y, places := make([]float64, 5*box), len(d.axis)-5*box+1
	patches, quantum = make([]patch, min(len(frames)*places, 4096/min(box, 2))), math.Inf(1)
	for k := range patches {
		// The golden ratio spreads the patches over frames and wavelengths alike.
		_, along := math.Modf(float64(k) * math.Phi)
		first := int(along * float64(places))
		if d.reversed {
			first = places - 1 - first
		}
		d.load(y, frames[k*len(frames)/len(patches)].counts[first:][:len(y)])
		var sum, difference float64
		for i, value := range y {
			sum, difference = sum+value, difference+value*[...]float64{1, -4, 6, -4, 1}[i/box]
		}
		turns := func(i int) bool { return (y[i]-y[i-1])*(y[i+1]-y[i]) < 0 }
		patches[k] = patch{
			level: min(sum/float64(len(y)), d.ceiling), scatter: math.Abs(difference) / math.Sqrt(float64(70*box)),
			relief: math.Abs(2*(y[4]-y[0])+y[3]-y[1])/5 + math.Abs(2*(y[0]+y[4]-y[2])-y[1]-y[3])/4,
			cut:    slices.Min(y) <= d.bottom, zigzag: turns(1) && turns(2) && turns(3),
		}
		if y[0] != y[1] {
			quantum = min(quantum, math.Abs(y[0]-y[1]))
		}
	}
	return patches, quantum
}

// fitNoise sorts the patches into tenths by level, and fits the variances of so many of the darkest.
// The others hold the lines.
func fitNoise(patches []patch, tenths int) (n noise, dark float64) {
	slices.SortFunc(patches, func(a, b patch) int { return cmp.Compare(a.level, b.level) })
	var levels, variances, scatter []float64
	for g := range tenths {
		group := patches[g*len(patches)/10:][:max(len(patches)/10, 1)]
		scatter = scatter[:0]
		for _, p := range group {
			scatter = append(scatter, p.scatter)
		}
		sigma := madScale * statistic.Median(scatter)
		levels = append(levels, group[len(group)/2].level)
		variances = append(variances, sigma*sigma)
	}
	dark = levels[0]
	floats.AddConst(-dark, levels)
	n = straightNoise(levels, variances)

	// Noise in proportion to the light shows as what the brightest tenth has over the line through the darker half.
	// Sharp lines that crowd a spectrum look alike, so it is bounded.
	const largestShare = 0.05
	darker := straightNoise(levels[:tenths/2], variances[:tenths/2])
	level, variance := levels[tenths-1], variances[tenths-1]
	if expected := darker.variance(level); level > 0 && variance > 2*expected {
		n = darker
		n.share = min(math.Sqrt(variance-expected)/level, largestShare)
		n.gain = max(n.gain, (variance-n.floor)/level-level*n.share*n.share)
	}
	return n, dark
}

// straightNoise fits Theil and Sen's line to variances against levels that rise from 0.
func straightNoise(levels, variances []float64) noise {
	var slopes []float64
	for g := range levels {
		for h := range g {
			if levels[g] > levels[h] {
				slopes = append(slopes, (variances[g]-variances[h])/(levels[g]-levels[h]))
			}
		}
	}
	gain := max(statistic.Median(slopes), 0)
	floors := floats.AddScaledTo(make([]float64, len(levels)), variances, -gain, levels)
	return noise{floor: max(variances[0], statistic.Median(floors)), gain: gain}
}
