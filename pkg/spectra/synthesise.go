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
		l.centre += shift
		lines.Shape.addLine(light, k.Axis, l)
	}
	return light
}

// addLine adds [Shape.at] for every point of an axis. Nearly all lie
// beyond the Gaussian's reach, where only the Lorentzian h w² / (w² + d²) is left.
func (s Shape) addLine(light []float32, axis []float64, l line) {
	top, height := l.top(), s.Lorentz*l.height()
	right := l.width / 2 * (1 + l.skew)
	left := l.width - right
	for i, nm := range axis {
		distance, halfWidth := nm-top, right
		if distance < 0 {
			halfWidth = left
		}
		d2, w2 := distance*distance, halfWidth*halfWidth
		if d2 < gaussianReach*w2 {
			light[i] += float32(s.at(l, nm))
		} else {
			light[i] += float32(height * w2 / (w2 + d2))
		}
	}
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
