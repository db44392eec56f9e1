package spectra

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/laseflow/laseflow/internal/statistic"
)

const (
	// resolution is the least distance, in line widths, at which two lines are told apart.
	resolution = 0.7
	// maxLines bounds the work and memory of a fit.
	maxLines = 2000
)

// A table is all the lines that are fitted, in no order. Some of them are not
// reported as modes, but their light must not be credited to their neighbours.
type table struct {
	lines   []line
	lorentz float64 // the Lorentzian share of the line shape
}

type line struct {
	centre, width float64 // nm
	named         float64 // the wavelength by which the caller asked for it, or 0
	dropped       bool
	// twin is the distance in nm to a second line too close to be a mode of its own, or 0.
	// The two count as one mode, whose shape changes with their shares.
	twin float64
}

func typicalWidth(lines []line) float64 {
	widths := make([]float64, len(lines))
	for i, l := range lines {
		widths[i] = l.width
	}
	return statistic.Median(widths)
}

// gather returns the places where peaks recur, and the least number of sightings
// that chance does not explain.
func (d *detector) gather(frames []frame) (lines []line, least int) {
	lines, least = d.appendRecurring(nil, frames, false, resolution)
	if !math.IsInf(d.ceiling, 1) {
		// A mode may be so strong that it is always clipped. Near other lines, a flat top is theirs.
		lines, _ = d.appendRecurring(lines, frames, true, 2)
	}
	return lines, least
}

// appendRecurring takes the broad peaks or the others, and adds a line wherever they
// recur at least so many line widths from a line seen more often.
func (d *detector) appendRecurring(lines []line, frames []frame, broad bool, apart float64) (_ []line, least int) {
	const reach = binsPerWidth / 4 // bins to each side
	a := d.newAtlas()
	counts := make([]int, len(a.density))
	for _, f := range frames {
		for _, p := range f.peaks {
			i := int((p.at-f.shift-a.start)/a.bin + 0.5)
			if p.broad != broad || i <= reach || i >= len(counts)-reach-1 {
				continue
			}
			a.add(p.at-f.shift, 1)
			for j := i - reach; j <= i+reach; j++ {
				counts[j]++
			}
		}
	}
	least = beyondChance(counts[len(counts)/6 : len(counts)*5/6])

	var tops []int
	for i := 1; i < len(counts)-1; i++ {
		if counts[i] >= least && a.density[i] > a.density[i-1] && a.density[i] >= a.density[i+1] {
			tops = append(tops, i)
		}
	}
	slices.SortStableFunc(tops, func(i, j int) int { return cmp.Compare(a.density[j], a.density[i]) })
	var crowded []float64
	for _, i := range tops {
		centre := a.start + a.bin*(float64(i)+vertex(a.density[i-1], a.density[i], a.density[i+1]))
		if _, distance := closest(lines, centre); distance < apart*d.width {
			crowded = append(crowded, centre)
		} else if len(lines) <= maxLines {
			lines = append(lines, line{centre: centre, width: d.width})
		}
	}
	if !broad {
		d.pair(lines, crowded)
	}
	return lines, least
}

// pair makes twins of the places that crowd one line alone. One between two lines is their blend.
func (d *detector) pair(lines []line, crowded []float64) {
	for _, nm := range crowded {
		j, distance := closest(lines, nm)
		_, below := closest(lines[:j], nm)
		_, above := closest(lines[j+1:], nm)
		if lines[j].twin == 0 && distance > d.width/3 && min(below, above) > resolution*d.width {
			lines[j].twin = nm - lines[j].centre
		}
	}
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

// closest returns the line nearest to a wavelength and its distance, or −1 and +Inf.
func closest(lines []line, nm float64) (index int, distance float64) {
	index, distance = -1, math.Inf(1)
	for i, l := range lines {
		if gap := math.Abs(l.centre - nm); gap < distance {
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

// edit applies the edits to lines that stand offset below their wavelengths at the first reference.
func (d *detector) edit(lines []line, e Edits, offset float64) ([]line, error) {
	wanted := slices.Sorted(slices.Values(slices.Concat(e.Only, e.Add)))
	if len(wanted)+len(lines) > maxLines {
		return nil, fmt.Errorf("the mode table would have over %d lines, which is the most that can be fitted", maxLines)
	}
	found := len(lines)
	for i, nm := range wanted {
		if i > 0 && nm-wanted[i-1] < d.width/4 {
			return nil, fmt.Errorf("the modes at %g and %g nm cannot be told apart with lines %.3g nm wide; keep one", wanted[i-1], nm, d.width)
		}
		// A line that was found goes to the nearest wavelength that asks for it.
		j, distance := closest(lines[:found], nm-offset)
		rival := func(other float64) bool { return math.Abs(other-offset-lines[j].centre) < distance }
		if distance < resolution*d.width && lines[j].named == 0 && !slices.ContainsFunc(wanted, rival) {
			lines[j].named = nm
		} else {
			if distance < 1.5*resolution*d.width {
				lines[j].twin = 0 // it is asked for by name
			}
			lines = append(lines, line{centre: nm - offset, width: d.width, named: nm})
		}
	}
	for i := range lines {
		lines[i].dropped = len(e.Only) > 0 && lines[i].named == 0
	}
	for _, nm := range e.Drop {
		j, distance := closest(lines, nm-offset)
		if j < 0 {
			return nil, ErrNoLines
		}
		if distance > d.width {
			return nil, fmt.Errorf("there is no mode to drop at %g nm; the nearest is at %.3f nm", nm, lines[j].centre+offset)
		}
		lines[j].dropped = true
	}
	return lines, nil
}
