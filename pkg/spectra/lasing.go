package spectra

import (
	"math"
	"slices"
)

// glowShare is the share of its usual power under which a mode counts as below threshold, where the kink is rounded.
const glowShare = 0.02

// A verdict says whether a track is a mode, and in which shots it lases.
type verdict struct {
	limit  float64 // counts·nm, the area from which it lases
	lasing int     // shots
	isBand bool    // it is luminescence: never nearly as narrow as a line
}

// judge finds the area from which each track lases. That is the greatest of three:
//
//   - what stands out from the noise;
//   - a fiftieth of the track's usual area;
//   - the geometric mean of its glow and of the laser's strongest line, which is where a mode
//     that is fed by spontaneous emission stands at threshold. Its glow is what it keeps in three
//     quarters of the shots in which the laser is on. Where a mode lases in all of those, that is no glow,
//     so a line within 20 dB of the strongest counts all the same.
//
// Random patterns show that a weak mode lases by switching it on and off. A series cannot,
// so there a glow that is too faint to see is taken to lie just under the noise.
func (d *detector) judge(tracks int, readouts []readout, isSeries bool) []verdict {
	const near = 0.01
	areas := make([][]float64, tracks)
	var noises, tops []float64
	for _, out := range readouts {
		noises = append(noises, out.noise)
		if len(out.lines) > 0 {
			tops = append(tops, slices.MaxFunc(out.lines, byArea).area)
		}
	}
	verdicts := make([]verdict, tracks)
	if len(tops) == 0 {
		return verdicts
	}
	strongest := usualArea(tops)

	glows, on := make([][]float64, tracks), 0
	for _, out := range readouts {
		isOn := slices.ContainsFunc(out.lines, func(l line) bool { return l.area >= near*strongest })
		if isOn {
			on++
		}
		for _, l := range out.lines {
			if l.track == stray {
				continue
			}
			areas[l.track] = append(areas[l.track], l.area)
			if isOn {
				glows[l.track] = append(glows[l.track], l.area)
			}
		}
	}
	// A Gaussian's squares sum to 0.753 of its width in samples.
	visible := significance * quantile(spreadOver(noises, 512), 0.5) * d.width / math.Sqrt(0.753*d.span())
	for t := range verdicts {
		glow := 0.0
		if unseen := on - len(glows[t]); unseen <= on/4 && len(glows[t]) > 0 {
			glow = quantile(glows[t], float64(on/4-unseen)/float64(len(glows[t])))
		}
		if isSeries {
			glow = max(glow, visible)
		}
		verdicts[t].limit = max(visible, glowShare*usualArea(areas[t]), min(math.Sqrt(glow*strongest), near*strongest))
	}

	narrow := make([]int, tracks)
	for _, out := range readouts {
		for i, l := range out.lines {
			if l.track != stray && l.area >= verdicts[l.track].limit && !out.isRipple(i) {
				verdicts[l.track].lasing++
				if l.width < bandRatio*d.width {
					narrow[l.track]++
				}
			}
		}
	}
	for t := range verdicts {
		verdicts[t].isBand = 10*narrow[t] < verdicts[t].lasing
	}
	return verdicts
}

// isRipple reports whether a line lies on the foot of a far stronger one, where an instrument has ripples of its own.
func (out readout) isRipple(index int) bool {
	const reach, share = 12, 0.003 // widths; of the area
	own := out.lines[index]
	return slices.ContainsFunc(out.lines[max(index-reach, 0):min(index+reach+1, len(out.lines))], func(other line) bool {
		return own.area < share*other.area && math.Abs(other.centre-own.centre) < reach*other.width
	})
}

// usualArea is the area of the lines that hold the middle of the light, or 0 if there are none.
// The few greatest of many may be cosmic rays, and count as no more than the next.
func usualArea(areas []float64) float64 {
	if len(areas) == 0 {
		return 0
	}
	areas = slices.Sorted(slices.Values(spreadOver(areas, 1024)))
	sound := len(areas) - min(len(areas)/50, 3)
	for i := range areas[sound:] {
		areas[sound+i] = areas[sound-1]
	}
	return weightedQuantile(areas, 0.5)
}
