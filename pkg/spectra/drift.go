package spectra

import (
	"math"
	"slices"
)

// binsPerWidth is the number of an atlas's bins in a line width.
const binsPerWidth = 12

// An atlas is the density of peaks along the axis, with the drift taken out.
type atlas struct {
	start, bin float64 // nm
	density    []float64
	frames     float64 // how many have been entered
}

// newAtlas leaves a margin for lines that drift in from beyond the axis.
func (d *detector) newAtlas(known ...float64) *atlas {
	bin := d.width / binsPerWidth
	a := &atlas{start: d.axis[0] - d.extent()/4, bin: bin, density: make([]float64, int(1.5*d.extent()/bin)+2)}
	for _, nm := range known {
		a.add(nm, landmark)
	}
	return a
}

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
	best := reach
	for j := range score {
		if score[j] > score[best] {
			best = j
		}
	}
	if best == 0 || best == len(score)-1 {
		return near // only the skirt of some other line is in reach
	}
	return near - a.bin*(float64(best-reach)+vertex(score[best-1], score[best], score[best+1]))
}

// matched returns the share of the peaks that fall on known lines under a shift.
func (a *atlas) matched(peaks []float64, shift float64) float64 {
	known, count := 1.2+0.004*a.frames, 0
	for _, nm := range peaks {
		if a.at(nm-shift) > known {
			count++
		}
	}
	return float64(count) / float64(len(peaks))
}

// locate is settle for peaks that may have jumped, by up to an eighth of the axis.
// Evenly spaced modes match almost as well one period off, so it takes the nearest
// shift that is nearly as good as the best. It stays near unless some shift matches
// the given share of the peaks.
func (a *atlas) locate(peaks []float64, near, share float64) float64 {
	const nearly = 0.8
	settled := a.settle(peaks, near)
	here := a.matched(peaks, settled)
	if here >= nearly {
		return settled
	}
	shifts := make([]float64, len(a.density)/6) // near, and then outwards on alternate sides
	shares := make([]float64, len(shifts))
	for j := range shifts {
		shifts[j] = near + a.bin*float64((j+1)/2*(1-j%2*2))
		shares[j] = a.matched(peaks, shifts[j])
	}
	best := slices.Max(shares)
	if best < share || here >= nearly*best {
		return settled
	}
	return a.settle(peaks, shifts[slices.IndexFunc(shares, func(s float64) bool { return s >= nearly*best })])
}

// landmark is the weight in an atlas of a line that is known from one sighting,
// as those of a reference are. One sighting in a shot may be a cosmic ray.
const landmark = 4

// A tracker follows the drift through a run. It lays each reference, and each
// small group of shots, on all that came before. So it sees what happens between
// references, and needs none.
type tracker struct {
	*atlas
	shift    float64 // nm, of the last shots
	reported float64 // nm, by the last reference
	// steady says that the patterns favour some modes, so that a change in the
	// peaks of the shots is no sign of a jump.
	steady bool
}

// follow sets every frame's shift.
func (t *tracker) follow(frames []frame) {
	first, peaks := 0, 0
	for i, f := range frames {
		peaks += len(f.peaks)
		group := frames[first : i+1]
		// The fewer the peaks, the more frames it takes, but the lines must not move far in those.
		enough := peaks >= 32 || peaks*len(group) >= 64 || len(group) >= stretchLength
		switch {
		case f.reference:
			frames[i].shift = t.placeReference(places(group, false))
		case enough || i+1 == len(frames) || frames[i+1].reference:
			t.placeShots(group)
		default:
			continue
		}
		first, peaks = i+1, 0
	}
}

// setAsideFixed finds the peaks that many frames have in one place while the modes drift, as
// room light or a filter's edge does. They leave the frames and become part of the background.
// It reports whether there were any.
func (d *detector) setAsideFixed(frames []frame) bool {
	raw, corrected, known := d.newAtlas(), d.newAtlas(), len(d.fixed)
	low, high := math.Inf(1), math.Inf(-1)
	for _, f := range frames {
		low, high = min(low, f.shift), max(high, f.shift)
		for _, p := range f.peaks {
			raw.add(p.at, 1)
			corrected.add(p.at-f.shift, 1)
		}
	}
	if high-low < d.width { // that much may be the tracker's own error
		return false
	}
	for i := 1; i < len(raw.density)-1; i++ {
		before, here, after := raw.density[i-1], raw.density[i], raw.density[i+1]
		if here < float64(len(frames))/5 || here <= before || here < after {
			continue
		}
		// The correction gathers the sightings of a mode, and smears those of anything else.
		nm, sightings, gathered := raw.start+raw.bin*(float64(i)+vertex(before, here, after)), 0.0, 0.0
		for _, f := range frames {
			for _, p := range f.peaks {
				if math.Abs(p.at-nm) < d.width/4 {
					sightings, gathered = sightings+1, gathered+corrected.at(p.at-f.shift)
				}
			}
		}
		if here*sightings > 1.25*gathered {
			d.fixed = append(d.fixed, nm)
		}
	}
	for _, nm := range d.fixed[known:] {
		for i := range frames {
			frames[i].peaks = slices.DeleteFunc(frames[i].peaks, func(p peak) bool { return math.Abs(p.at-nm) < d.width/2 })
		}
	}
	return len(d.fixed) > known
}

// places returns the wavelengths of the frames' peaks, with or without the broad ones.
func places(frames []frame, broad bool) []float64 {
	var all []float64
	for _, f := range frames {
		for _, p := range f.peaks {
			if broad || !p.broad {
				all = append(all, p.at)
			}
		}
	}
	return all
}

func (t *tracker) placeReference(peaks []float64) float64 {
	if len(peaks) > 0 {
		t.reported = t.locate(peaks, t.shift, 0.6)
	}
	for _, nm := range peaks {
		t.add(nm-t.reported, landmark+0.01*t.frames) // it may lase in no shot, and must stay known
	}
	return t.reported
}

func (t *tracker) placeShots(group []frame) {
	peaks := places(group, false)
	if len(peaks) == 0 && len(group) == stretchLength {
		peaks = places(group, true)
	}
	if len(peaks) > 0 {
		t.shift = t.shiftOf(peaks)
		t.reported = t.shift
	}
	for _, nm := range peaks {
		t.add(nm-t.shift, 1)
	}
	for i := range group {
		group[i].shift = t.shift
	}
	t.frames += float64(len(group))
}

// shiftOf aligns the peaks of a group of shots. They stay near the last shots, unless
// they side with a reference that saw a jump, or many lines have jumped together.
func (t *tracker) shiftOf(peaks []float64) float64 {
	shift := t.settle(peaks, t.shift)
	share := t.matched(peaks, shift)
	if t.reported != t.shift {
		if other := t.settle(peaks, t.reported); t.matched(peaks, other) > share {
			return other
		}
	}
	if t.steady || share >= 0.6 {
		return shift
	}
	if lines := t.distinct(peaks); len(lines) >= 6 { // fewer match somewhere by chance
		if other := t.settle(peaks, t.locate(lines, shift, 0.75)); t.matched(peaks, other) >= 0.75 {
			return other
		}
	}
	return shift
}

// distinct keeps one peak of each line.
func (a *atlas) distinct(peaks []float64) []float64 {
	return slices.CompactFunc(slices.Sorted(slices.Values(peaks)), func(p, q float64) bool {
		return math.Abs(p-q) < a.bin*binsPerWidth/2
	})
}
