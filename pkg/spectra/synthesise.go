package spectra

import (
	"cmp"
	"math"
	"slices"
)

// Spectrum gives the light of the modes at some powers, along Axis, under a pattern of some mean level. Each
// line has the place, width and skew that it usually has at its power. There is no background, noise or drift.
func (k Known) Spectrum(powers []float32, fill float64) []float32 {
	lines := k.Lines
	if len(lines.Tracks) == 0 {
		lines = untracked(k.LineWidth, lines.Shape)
	}
	var seen []line
	for m, power := range powers {
		if power <= 0 {
			continue
		}
		track, area := k.trackOf(&lines, m), float64(power)*k.LineWidth
		x := lines.x(area)
		const mostSkewed = 0.9
		skew := min(max(track.Skew.mean(x), -mostSkewed), mostSkewed)
		seen = append(seen, line{area: area, centre: track.Centre.mean(x), width: math.Exp(track.Width.mean(x)), skew: skew})
	}
	shift := lines.pumpShift([]float64{toFill: fill, toLight: totalArea(seen) / lines.AreaScale})
	light := make([]float32, len(k.Axis))
	for _, l := range seen {
		for i, nm := range k.Axis {
			light[i] += float32(lines.Shape.at(l, nm-shift))
		}
	}
	return light
}

// trackOf is a mode's own track, or else one like the usual.
func (k Known) trackOf(lines *Lines, mode int) Track {
	distance := func(t Track) float64 { return math.Abs(t.Wavelength - k.Wavelengths[mode]) }
	if len(lines.Tracks) > 0 {
		nearest := slices.MinFunc(lines.Tracks, func(a, b Track) int { return cmp.Compare(distance(a), distance(b)) })
		if distance(nearest) < k.LineWidth/2 {
			return nearest
		}
	}
	return lines.trackAt(k.Wavelengths[mode])
}
