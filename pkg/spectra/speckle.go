package spectra

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// isSpeckled reports whether the shots of a series hold spikes that stand somewhere else in every shot, as those of a random
// laser with moving scatterers do. Chains then join spikes by chance, so they lie side by side with no room between,
// and a spike seldom has another in its place in the shot before.
func isSpeckled(chains []chain, readouts []readout, width float64) bool {
	const strong, many = 0.05, 12            // of the strongest line; chains
	const tiled, same, seldom = 2, 0.2, 0.35 // widths between chains; widths; of the strong lines
	strongest, _ := usualLevels(readouts)
	least := strong * strongest
	var places []float64
	var lines, lasting float64
	for _, c := range chains {
		var own []float64
		for i, link := range c.links {
			if link.area < least {
				continue
			}
			own = append(own, link.place)
			lines++
			if i > 0 && c.links[i-1].shot == link.shot-1 && math.Abs(link.place-c.links[i-1].place) < same*link.width {
				lasting++
			}
		}
		if len(own) > 0 {
			places = append(places, quantile(own, 0.5))
		}
	}
	if len(places) < many || lasting >= seldom*lines {
		return false
	}
	slices.Sort(places)
	gaps := floats.SubTo(make([]float64, len(places)-1), places[1:], places[:len(places)-1])
	return quantile(gaps, 0.5) < tiled*width
}

// mergeSpeckle makes one line of all the spikes of each shot, with their sum, their mean place and their spread.
// It returns the one track that those belong to, and makes their usual width the detector's.
func (d *detector) mergeSpeckle(readouts []readout) *Lines {
	var centres, widths, weights []float64
	for i, out := range readouts {
		if len(out.lines) == 0 {
			continue
		}
		band := line{area: totalArea(out.lines)}
		var places, areas []float64
		for _, l := range out.lines {
			places = append(places, l.centre)
			areas = append(areas, l.area/band.area)
			band.clipped = band.clipped || l.clipped
		}
		band.centre = stat.Mean(places, areas)
		band.width = math.Sqrt(square(d.width) + 8*math.Ln2*stat.MomentAbout(2, places, band.centre, areas))
		readouts[i].lines = []line{band}
		centres = append(centres, band.centre)
		widths = append(widths, band.width)
		weights = append(weights, band.area)
	}
	d.width, d.speckled = stat.Mean(widths, weights), true
	lines := untracked(d.width, d.shape)
	lines.Tracks = []Track{lines.trackAt(stat.Mean(centres, weights))}
	return &lines
}
