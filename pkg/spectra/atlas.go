package spectra

import (
	"math"
	"slices"
)

// binsPerWidth is the number of an atlas's bins in a line width.
const binsPerWidth = 12

// landmark is the weight in an atlas of a line that is known from one sighting,
// as those of a reference are. One sighting in a shot may be a cosmic ray.
const landmark = 4

// nearly is the share of the best match from which another one counts as just as good.
const nearly = 0.8

// An atlas is the density of peaks along the axis, with their shifts taken out.
type atlas struct {
	start, bin float64 // nm
	density    []float64
	frames     float64 // how many have been entered
}

// newAtlas leaves a margin for lines that drift in from beyond the axis. Where
// peaks scatter by much, in nm, about their places, it counts lines as wider.
func (d *detector) newAtlas(scatter float64, known ...float64) *atlas {
	bin := max(d.width, 5*scatter) / binsPerWidth
	a := &atlas{start: d.axis[0] - d.extent()/2, bin: bin, density: make([]float64, int(2*d.extent()/bin)+2)}
	for _, nm := range known {
		a.add(nm, landmark)
	}
	return a
}

// width is that of a line, as the atlas counts it.
func (a *atlas) width() float64 { return a.bin * binsPerWidth }

// add enters a peak as a smooth hump of the given height, a third of a line width to each side.
func (a *atlas) add(nm, weight float64) {
	const reach = binsPerWidth / 3
	x := (nm - a.start) / a.bin
	for i := max(int(x)-reach+1, 0); i <= min(int(x)+reach, len(a.density)-1); i++ {
		u := (float64(i) - x) / reach
		a.density[i] += weight * (1 - u*u) * (1 - u*u)
	}
}

// at returns the density at a wavelength.
func (a *atlas) at(nm float64) float64 {
	if i := int((nm-a.start)/a.bin + 0.5); i >= 0 && i < len(a.density) {
		return a.density[i]
	}
	return 0
}

// settle returns the shift, within half a line width of near, that lays the peaks best on the atlas.
// A lone line fits each of two close neighbours, so it takes the nearest shift that is nearly as good as the best.
func (a *atlas) settle(peaks []float64, near float64) float64 {
	const reach = binsPerWidth / 2
	var score [2*reach + 1]float64
	for _, nm := range peaks {
		x := (nm-near-a.start)/a.bin - reach
		if x < 0 || int(x)+len(score) >= len(a.density) {
			continue
		}
		density, part := a.density[int(x):][:len(score)+1], x-math.Floor(x)
		for j := range score {
			score[j] += density[j] + part*(density[j+1]-density[j])
		}
	}
	enough := nearly * slices.Max(score[:])
	for step := range 2*reach - 1 {
		j := reach + outwards(step)
		if score[j] >= enough && score[j] > score[j-1] && score[j] >= score[j+1] {
			return near - a.bin*(float64(j-reach)+vertex(score[j-1], score[j], score[j+1]))
		}
	}
	return near // only the skirt of some other line is in reach
}

// outwards counts 0, −1, 1, −2, 2 and so on.
func outwards(step int) int {
	if step%2 == 1 {
		return -(step + 1) / 2
	}
	return step / 2
}

// matched returns the share of the peaks that fall on known lines under a shift.
func (a *atlas) matched(peaks []float64, shift float64) float64 {
	known, count := 1.2+0.004*a.frames, 0
	for _, nm := range peaks {
		if a.at(nm-shift) > known {
			count++
		}
	}
	return float64(count) / float64(max(len(peaks), 1))
}

// locate is settle for peaks that may have jumped, by up to half of the axis.
// Evenly spaced modes match almost as well one period off, so it takes the nearest
// shift that is nearly as good as the best. It stays near unless some shift matches
// the given share of the peaks.
func (a *atlas) locate(peaks []float64, near, share float64) float64 {
	settled := a.settle(peaks, near)
	here := a.matched(peaks, settled)
	if here >= nearly {
		return settled
	}
	shifts := make([]float64, len(a.density)/2)
	shares := make([]float64, len(shifts))
	for j := range shifts {
		shifts[j] = near + a.bin*float64(outwards(j))
		shares[j] = a.matched(peaks, shifts[j])
	}
	best := slices.Max(shares)
	if best < share || here >= nearly*best {
		return settled
	}
	return a.settle(peaks, shifts[slices.IndexFunc(shares, func(s float64) bool { return s >= nearly*best })])
}

// distinct keeps one peak of each line.
func (a *atlas) distinct(peaks []float64) []float64 {
	var lines []float64
	for _, nm := range slices.Sorted(slices.Values(peaks)) {
		if len(lines) == 0 || nm-lines[len(lines)-1] > resolution*a.width() {
			lines = append(lines, nm)
		}
	}
	return lines
}

// tops returns the bins at which the density has a maximum.
func (a *atlas) tops() (bins []int) {
	for i := 1; i < len(a.density)-1; i++ {
		if a.density[i] > a.density[i-1] && a.density[i] >= a.density[i+1] {
			bins = append(bins, i)
		}
	}
	return bins
}

// summit is the wavelength of the maximum at a bin.
func (a *atlas) summit(i int) float64 {
	return a.start + a.bin*(float64(i)+vertex(a.density[i-1], a.density[i], a.density[i+1]))
}
