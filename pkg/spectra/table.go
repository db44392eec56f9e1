package spectra

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// maxTracks bounds the work and memory of an analysis.
const maxTracks = 2000

var errTooManyLines = fmt.Errorf("the mode table would have over %d lines, which is the most that can be followed", maxTracks)

// discover starts a track wherever peaks recur once their motion is taken out. It returns
// the least number of sightings that chance does not explain.
func (d *detector) discover(lines *Lines, shots []frame) (least int) {
	least = d.startTracks(lines, shots, func(p line) bool { return !d.isBroadlyClipped(p) }, resolution*d.width)
	if !math.IsInf(d.ceiling, 1) {
		// A mode may be so strong that it is always clipped. Near other lines, a flat top is theirs.
		d.startTracks(lines, shots, d.isBroadlyClipped, 2*d.width)
	}
	for _, nm := range d.fixed {
		lamp := untracked(d.width, d.shape).Usual
		lamp.Centre.Base, lamp.Area = nm, lines.Usual.Area
		lamp.fixed, lamp.dropped = true, true
		lines.Tracks = append(lines.Tracks, lamp)
	}
	return least
}

// isBroadlyClipped reports whether a peak is clipped over such a width that it may be several lines.
func (d *detector) isBroadlyClipped(p line) bool { return p.clipped && p.height() > 4*d.ceiling }

// startTracks adds a track wherever the chosen peaks recur, at least so many nm from a line seen more often.
func (d *detector) startTracks(lines *Lines, shots []frame, chosen func(line) bool, apart float64) (least int) {
	const reach = binsPerWidth / 4 // bins to each side
	a := d.newAtlas(lines.Usual.Centre.Scatter)
	counts, areas := make([]int, len(a.density)), make([]float64, len(a.density))
	for _, f := range shots {
		for p := range d.moving(f) {
			nm := lines.atRest(p, f)
			i := int((nm-a.start)/a.bin + 0.5)
			if !chosen(p) || i <= reach || i >= len(counts)-reach-1 {
				continue
			}
			a.add(nm, 1)
			for j := i - reach; j <= i+reach; j++ {
				counts[j]++
				areas[j] += p.area
			}
		}
	}
	least = beyondChance(counts[len(counts)/4 : len(counts)*3/4])

	tops := slices.DeleteFunc(a.tops(), func(i int) bool { return counts[i] < least })
	slices.SortStableFunc(tops, func(i, j int) int { return cmp.Compare(a.density[j], a.density[i]) })
	for _, i := range tops {
		track := lines.Usual
		track.Centre.Base = a.summit(i)
		track.Rate = float64(counts[i]) / float64(len(shots))
		track.Area = areas[i] / float64(counts[i])
		track.Wavelength = track.Centre.mean(lines.x(track.Area))
		isClose := func(other Track) bool { return math.Abs(other.Centre.Base-track.Centre.Base) < apart }
		if len(lines.Tracks) <= maxTracks && !slices.ContainsFunc(lines.Tracks, isClose) {
			lines.Tracks = append(lines.Tracks, track)
		}
	}
	return least
}

// finestSpacing is the least distance in nm at which two modes are told apart. Where they overlap
// that takes their tracks, so it depends on how closely lines keep to those.
func (l *Lines) finestSpacing(width float64) float64 {
	return min(max(0.4*width, 3*l.Usual.Centre.scatter(l.x(l.Usual.Area))), resolution*width)
}

// splitTracks starts a track for each mode that was taken for its neighbour. Among raw peaks, blends fill the
// valley between two close modes. Lines that were fitted alone, and are of a single line's width, show it.
func (d *detector) splitTracks(lines *Lines, shots []frame, readouts []readout) {
	const leastRate, leastPatterns = 0.015, 200 // a few patterns gather a mode's lines in places of their own
	if distinctPatterns(shots) < leastPatterns {
		return
	}
	singles := make([]frame, len(shots))
	for i, out := range readouts {
		singles[i] = shots[i]
		singles[i].peaks = nil
		for j, seen := range out.lines {
			x := lines.x(seen.area)
			isSingle := math.Log(seen.width) < lines.Usual.Width.mean(x)+2*lines.Usual.Width.scatter(x)
			if isSingle && !seen.clipped && seen.height() > clearLine*out.noise && out.standsAlone(j, 1) {
				singles[i].peaks = append(singles[i].peaks, seen)
			}
		}
	}
	fresh := *lines
	fresh.Tracks = nil
	spacing := lines.finestSpacing(d.width)
	d.startTracks(&fresh, singles, func(line) bool { return true }, spacing)

	// Each track moves to the nearest of the places found, and the others that are common get new ones.
	known, claimed := len(lines.Tracks), make([]bool, len(fresh.Tracks))
	nearest := make([]int, known)
	for t := range known {
		var distance float64
		nearest[t], distance = fresh.closest(lines.Tracks[t].Wavelength, len(fresh.Tracks))
		if distance < spacing {
			claimed[nearest[t]] = true
		}
	}
	for f, track := range fresh.Tracks {
		if claimed[f] || track.Rate < leastRate {
			continue
		}
		if t, distance := lines.closest(track.Wavelength, known); distance < 2*d.width && claimed[nearest[t]] {
			sibling := fresh.Tracks[nearest[t]]
			sibling.Rate, sibling.Area = lines.Tracks[t].Rate, lines.Tracks[t].Area
			lines.Tracks[t] = sibling
		}
		lines.Tracks = append(lines.Tracks, track)
	}
}

// distinctPatterns counts the different patterns of some shots. Shots without one all count.
func distinctPatterns(shots []frame) int {
	seed, seen := maphash.MakeSeed(), map[uint64]bool{}
	for _, f := range shots {
		if f.pattern.Len() == 0 {
			return len(shots)
		}
		seen[f.pattern.Hash(seed)] = true
	}
	return len(seen)
}

// beyondChance returns a count that stray peaks, from cosmic rays and noise, reach
// anywhere on the axis in only one run of a thousand.
func beyondChance(counts []int) int {
	sorted := slices.Sorted(slices.Values(counts))
	rate := float64(sorted[len(sorted)/4])
	for range 3 {
		strays, _ := slices.BinarySearch(sorted, int(rate+4*math.Sqrt(rate))+3)
		sum := 0
		for _, count := range sorted[:strays] {
			sum += count
		}
		rate = float64(sum) / float64(strays)
	}
	// Strays favour whole samples and a bright background: allow twice their mean rate.
	chance := distuv.Poisson{Lambda: 2 * rate}
	least := max(3, int(chance.Lambda))
	for rate > 0 && chance.Survival(float64(least-1))*float64(2*len(counts)/binsPerWidth) > 1e-3 {
		least++
	}
	return least
}

// closest returns the one of the first count tracks that is nearest to a wavelength and its distance, or −1 and +Inf.
func (l *Lines) closest(nm float64, count int) (index int, distance float64) {
	index, distance = -1, math.Inf(1)
	for i, t := range l.Tracks[:count] {
		if gap := math.Abs(t.Wavelength - nm); gap < distance && !t.fixed {
			index, distance = i, gap
		}
	}
	return index, distance
}

// Edits change the mode table that the spectra give. All are in nm, as at the
// first reference. The zero value changes nothing.
type Edits struct {
	Only []float64 // the whole table, in place of the modes found
	Add  []float64 // further modes
	Drop []float64 // modes to leave out
}

func (e Edits) isZero() bool { return len(e.Only)+len(e.Add)+len(e.Drop) == 0 }

// crowds returns a neighbour of one of some ascending wavelengths, if it lies within a distance.
func crowds(wavelengths []float64, index int, distance float64) (neighbour float64, found bool) {
	for j := max(index-1, 0); j < min(index+2, len(wavelengths)); j++ {
		if j != index && math.Abs(wavelengths[j]-wavelengths[index]) < distance {
			return wavelengths[j], true
		}
	}
	return 0, false
}

// edit names, adds and drops tracks. Those that it adds come last.
func (l *Lines) edit(e Edits, width float64) error {
	wanted := slices.Sorted(slices.Values(slices.Concat(e.Only, e.Add)))
	found := len(l.Tracks)
	if len(wanted) > maxTracks || found > maxTracks {
		return errTooManyLines
	}
	for i, nm := range wanted {
		// A line that was found goes to the nearest wavelength that asks for it.
		j, distance := l.closest(nm, found)
		isNearer := func(other float64) bool { return math.Abs(other-l.Tracks[j].Wavelength) < distance }
		if distance >= resolution*width || l.Tracks[j].named != 0 || slices.ContainsFunc(wanted, isNearer) {
			if other, crowded := crowds(wanted, i, width/4); crowded {
				return fmt.Errorf("the modes at %g and %g nm cannot be told apart with lines %.3g nm wide; keep one", min(nm, other), max(nm, other), width)
			}
			j = len(l.Tracks)
			l.Tracks = append(l.Tracks, l.trackAt(nm))
		}
		l.Tracks[j].named = nm
	}
	for i, t := range l.Tracks {
		l.Tracks[i].dropped = t.named == 0 && (t.dropped || len(e.Only) > 0)
	}
	for _, nm := range e.Drop {
		j, distance := l.closest(nm, len(l.Tracks))
		if j < 0 {
			return ErrNoLines
		}
		if distance > width {
			return fmt.Errorf("there is no mode to drop at %g nm; the nearest is at %.3f nm", nm, l.Tracks[j].Wavelength)
		}
		l.Tracks[j].dropped = true
	}
	return nil
}
