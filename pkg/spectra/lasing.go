package spectra

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/spill"
)

// glowShare is the share of its usual power under which a mode counts as below threshold, where the kink is rounded.
const glowShare = 0.02

// A verdict says whether a track is a mode, and in which shots it lases.
type verdict struct {
	limit  float64 // counts·nm, the area from which it lases
	lasing int     // the shots in which it does, or comes near
	// isSpontaneous says that it is luminescence or stray light however strong it gets, and so part of the background.
	isSpontaneous bool
	isStrayLight  bool // it is so because it has no threshold under random patterns
	isEcho        bool // it is so because it holds a constant share of another track's light
}

// judge says of each track from which area it lases, and how often it does. The readouts
// are those of random patterns with their fills, or of a series and in its order.
func (d *detector) judge(c census, readouts []readout, fills []float64, s *series) []verdict {
	tracks := len(c.areas)
	verdicts := make([]verdict, tracks)
	visible := d.visibleIn(c.noise)
	for t := range verdicts {
		verdicts[t].limit = c.limit(t, visible, s != nil)
	}
	if s != nil {
		d.judgeSeries(verdicts, c, readouts, s)
	}
	narrow := make([]int, tracks)
	for _, out := range readouts {
		for i, l := range out.lines {
			if l.track == stray || l.area < verdicts[l.track].limit || out.isRipple(i) {
				continue
			}
			verdicts[l.track].lasing++
			if l.width < bandRatio*d.width {
				narrow[l.track]++
			}
		}
	}
	for t := range verdicts {
		isBand := 10*narrow[t] < verdicts[t].lasing // it is never nearly as narrow as a line
		verdicts[t].isSpontaneous = verdicts[t].isSpontaneous || isBand
	}
	areas := areasByShot(tracks, spreadOver(readouts, 1024))
	markEchoes(verdicts, areas, visible)
	if s == nil {
		markStrayLight(verdicts, areas, spreadOver(fills, 1024), visible)
		// A track that comes near threshold stays a mode, since another pattern may take it over.
		threshold := c.roundedThreshold(visible)
		for t := range verdicts {
			if c.glow(t) == 0 {
				verdicts[t].limit = max(verdicts[t].limit, threshold)
			}
		}
	}
	return verdicts
}

// visibleIn is the least area that stands out from some noise. A Gaussian's squares sum to 0.753 of its width in samples.
func (d *detector) visibleIn(noise float64) float64 {
	return significance * noise * d.width / math.Sqrt(0.753*d.span())
}

// judgeSeries raises the limits above the steps that are below threshold, and marks the tracks that have no kink
// while the laser does. They grow no faster than the pump, as side modes, fringes and scattered light do.
func (d *detector) judgeSeries(verdicts []verdict, c census, readouts []readout, s *series) {
	const slack = 4 // faint lines are measured low below the kink, and a mode that lases grows far more than this
	unnarrowed := d.unnarrowed(readouts, c.strongest)
	visible := d.visibleIn(c.noise)
	k := findKink(s.condition(), readouts, visible)
	isProportional := proportional(len(verdicts), s.condition(), readouts)
	for t, below := range k.areasBelow(len(verdicts), readouts) {
		v := &verdicts[t]
		v.limit = max(v.limit, unnarrowed)
		greatest := quantile(c.areas[t], 1)
		// One that is too faint to be seen below the kink must show its proportion above it.
		isTooFaint := below == 0 && greatest < slack*k.growth*visible
		keepsPace := greatest < slack*k.growth*below || isTooFaint && isProportional[t]
		v.isSpontaneous = k.below != nil && keepsPace && greatest < c.strongest/2
		if !v.isSpontaneous {
			v.limit = max(v.limit, 1.01*below)
		}
	}
}

// A census is the areas of each track's lines in a run.
type census struct {
	strongest float64     // the usual area of a shot's strongest line
	noise     float64     // the usual standard deviation of the background
	on        int         // the shots in which the laser is on
	areas     [][]float64 // of each track
	whileOn   [][]float64 // the same, in those shots alone
	usual     []float64   // of each track, the [usualArea]
}

// nearStrongest is the share of the strongest line from which any line counts as lasing: 23 dB below it.
const nearStrongest = 0.005

func takeCensus(ctx context.Context, tracks int, readouts []readout) (census, error) {
	areas, areasErr := roomByTrack(ctx, tracks, readouts)
	whileOn, whileOnErr := roomByTrack(ctx, tracks, readouts)
	if err := cmp.Or(areasErr, whileOnErr); err != nil {
		return census{}, err
	}
	c := census{areas: areas, whileOn: whileOn}
	c.strongest, c.noise = usualLevels(readouts)
	for _, out := range readouts {
		isOn := slices.ContainsFunc(out.lines, func(l line) bool { return l.area >= nearStrongest*c.strongest })
		if isOn {
			c.on++
		}
		for _, l := range out.lines {
			if l.track == stray {
				continue
			}
			c.areas[l.track] = append(c.areas[l.track], l.area)
			if isOn {
				c.whileOn[l.track] = append(c.whileOn[l.track], l.area)
			}
		}
	}
	c.usual = make([]float64, tracks)
	inParallel(tracks, func(t int) { c.usual[t] = usualArea(c.areas[t]) })
	return c, nil
}

// usualLevels gives the usual area of a shot's strongest line, and the usual standard deviation of the background.
func usualLevels(readouts []readout) (strongest, noise float64) {
	var noises, tops []float64
	for _, out := range spreadOver(readouts, 2000) {
		noises = append(noises, out.noise)
		if len(out.lines) > 0 {
			tops = append(tops, largestArea(out.lines))
		}
	}
	return usualArea(tops), quantile(noises, 0.5)
}

// roomByTrack gives each track an empty list, with room for a number for each of its lines.
func roomByTrack(ctx context.Context, tracks int, readouts []readout) ([][]float64, error) {
	counts := make([]int, tracks)
	for _, out := range readouts {
		for _, l := range out.lines {
			if l.track != stray {
				counts[l.track]++
			}
		}
	}
	lists := make([][]float64, tracks)
	for t, count := range counts {
		room, err := spill.Make[float64](ctx, count)
		if err != nil {
			return nil, err
		}
		lists[t] = room[:0]
	}
	return lists, nil
}

// glow is the area that a track keeps in nine tenths of the shots in which the laser is on.
// For most modes that is their spontaneous emission, or 0 where that is not seen.
func (c census) glow(track int) float64 {
	areas := c.whileOn[track]
	unseen := c.on - len(areas)
	if unseen > c.on/10 || len(areas) == 0 {
		return 0
	}
	return quantile(areas, float64(c.on/10-unseen)/float64(len(areas)))
}

// limit returns the area from which a track lases, given the least that stands out from the noise.
func (c census) limit(track int, visible float64, isSeries bool) float64 {
	glow := c.glow(track)
	pastKink := glowShare * c.usual[track]
	if isSeries {
		// The first steps above threshold are far weaker than the last, and yet well above any glow.
		if glow > 0 {
			pastKink = min(pastKink, 3*glow)
		}
		// No pattern switches a weak mode on and off here, so a glow may lie just under the noise.
		glow = max(glow, visible)
	}
	// At threshold, a mode that spontaneous emission feeds has the geometric mean of its glow and of a lasing line.
	// A mode that always lases has no glow to show, so that bar is capped.
	atThreshold := min(math.Sqrt(glow*c.strongest), nearStrongest*c.strongest)
	return max(visible, pastKink, atThreshold)
}

// roundedThreshold returns the area T that the modes have at threshold, from how often random patterns leave them faint.
//
// With spontaneous emission, a mode of area A has a net gain of A − T²/A. Patterns spread that gain evenly
// about threshold, so the lines with areas from p to q number about (q − p) + T²·(1/p − 1/q), times a constant.
// A faint range and a brighter one give T, and the median over the modes is taken.
func (c census) roundedThreshold(visible float64) float64 {
	const span, enough = 3, 10 // the ratio of a range's ends; lines
	var estimates []float64
	for t, areas := range c.areas {
		faint := 1.3 * visible              // from where hardly a line is missed
		bright := c.usual[t] / (1.5 * span) // and up to where the gain is still spread evenly
		var inFaint, inBright float64
		for _, area := range areas {
			if area >= faint && area < span*faint {
				inFaint++
			} else if area >= bright && area < span*bright {
				inBright++
			}
		}
		if bright < span*faint || inBright < enough {
			continue
		}
		ratio := inFaint / inBright
		squared := span * (ratio*bright - faint) / max(1/faint-ratio/bright, 0.5/faint)
		estimates = append(estimates, min(math.Sqrt(max(squared, 0)), bright/2))
	}
	return quantile(estimates, 0.5)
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
