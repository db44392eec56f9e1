package pairing

import (
	"context"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
)

// A step compares one shot's change of spectrum with a change of pattern. The package
// comment defines its terms. Both are 0 where there is nothing to compare.
type step struct{ agreement, contrast float32 }

// compare returns the steps of a stretch of spectra against the patterns at a lag.
func (p *prediction) compare(s Stretch, lag int) []step {
	steps := make([]step, s.length())
	from, to := max(s.From, -lag), min(s.To, p.shots-lag)
	if from >= to {
		return steps
	}
	paired := steps[from-s.From : to-s.From]
	for m := range p.modes {
		measured, predicted := p.measured[m][from:to], p.predicted[m][from+lag:to+lag]
		for i := range paired {
			paired[i].agreement += measured[i] * predicted[i]
			paired[i].contrast += predicted[i] * predicted[i]
		}
	}
	return steps
}

// A sum adds up the steps that have any contrast.
type sum struct {
	agreement, contrast float64
	count               int
}

func total(steps []step) (t sum) {
	for _, s := range steps {
		if s.contrast > 0 {
			t.agreement += float64(s.agreement)
			t.contrast += float64(s.contrast)
			t.count++
		}
	}
	return t
}

// overlap is the factor by which a sum over steps varies more than if they were
// independent. Neighbours share a shot, and so have a correlation of 1/4.
const overlap = 1.5

// significance returns the summed agreement, in standard deviations of what chance gives.
// The spread comes from the steps themselves, so a few large ones cannot make it high.
func significance(steps []step) float64 {
	var sum, squares float64
	for _, s := range steps {
		sum += float64(s.agreement)
		squares += float64(s.agreement) * float64(s.agreement)
	}
	if squares == 0 {
		return 0
	}
	return sum / math.Sqrt(overlap*squares)
}

// significance is that of the shots that the prediction was learnt from.
func (p *prediction) significance() float64 { return significance(p.compare(p.learntFrom, p.lag)) }

// A response is how sound spectra follow their patterns: a step's agreement has the mean
// slope·contrast, and adds noise·contrast to the variance of a sum.
type response struct{ slope, noise float64 }

// fitResponse fits the steps of sound shots. The noise is at least that of the unpaired
// steps, which compare spectra with the wrong patterns, so that it serves both cases.
func fitResponse(sound, unpaired []step) response {
	t := total(sound)
	if t.agreement <= 0 {
		return response{}
	}
	slope := t.agreement / t.contrast
	return response{slope, max(noiseAbout(slope, sound), noiseAbout(0, unpaired))}
}

func noiseAbout(slope float64, steps []step) float64 {
	const least = 1e-12
	squares := 0.0
	for _, s := range steps {
		residual := float64(s.agreement) - slope*float64(s.contrast)
		squares += residual * residual
	}
	return max(overlap*squares/max(total(steps).contrast, least), least)
}

// evidence returns the log likelihood ratio of a step for not following its pattern. A step
// of high contrast is given less weight, because the noise has longer tails than a Gaussian.
func (r response) evidence(s step) float64 {
	const most = 1.0 // that a step without any agreement gives
	if r.slope == 0 || s.contrast == 0 {
		return 0
	}
	halfway := r.slope * float64(s.contrast) / 2
	weight := min(r.slope/r.noise, most/halfway)
	return weight * (halfway - float64(s.agreement))
}

// response is that of the shots that the prediction was learnt from.
func (p *prediction) response() response {
	return fitResponse(p.compare(p.learntFrom, p.lag), p.unpaired())
}

// unpaired compares those shots with patterns that are not theirs.
func (p *prediction) unpaired() []step {
	const offset = 23 // any that a slip is unlikely to have
	return p.compare(p.learntFrom, p.lag+offset)
}

// lapses returns each shot's step against its own pattern, the response of the sound
// shots, and the stretches that fall short of that response.
func (p *prediction) lapses() (own []step, usual response, lapses []Stretch) {
	own = p.compare(p.whole(), 0)
	usual = p.response()
	lapses = usual.findLapses(own)
	// Lapses weaken the response that is fitted through them, so it is fitted again without.
	const refits = 2
	for range refits {
		if p.lag != 0 || len(lapses) == 0 {
			break
		}
		sound := slices.Clone(own)
		for _, lapse := range lapses {
			clear(sound[lapse.From:lapse.To])
		}
		usual = fitResponse(sound, p.unpaired())
		lapses = usual.findLapses(own)
	}
	return own, usual, lapses
}

// findLapses returns the stretches over which the evidence adds up to more than chance ever gives.
func (r response) findLapses(steps []step) []Stretch {
	const (
		decisive  = 18 // log likelihood ratio, as of six standard deviations
		recovered = 10 // a fall by this much ends a lapse
	)
	var lapses []Stretch
	var lapse Stretch
	var sum, peak float64
	for i, s := range steps {
		sum += r.evidence(s)
		if sum > peak {
			peak = sum
			lapse.To = i + 1
		}
		if sum > max(0, peak-recovered) && i < len(steps)-1 {
			continue
		}
		if peak >= decisive {
			lapses = append(lapses, lapse)
		}
		sum, peak = 0, 0
		lapse = Stretch{i + 1, i + 1}
	}
	return lapses
}

// findLag looks for the lag at which a lapse follows the patterns. It starts with the first
// few shots, since one slip may follow another, and ends with the last, since a long run of
// extra spectra belongs to no patterns.
func (p *prediction) findLag(ctx context.Context, lapse Stretch, usual response) (lag int, found bool, err error) {
	const shortest, longest = 64, 512
	var pieces []Stretch
	for length := shortest; length <= longest && length < 2*max(lapse.length(), shortest); length *= 2 {
		pieces = append(pieces, Stretch{lapse.From, min(lapse.From+length, lapse.To)})
	}
	if lapse.length() > longest {
		middle := (lapse.From + lapse.To - longest) / 2
		pieces = append(pieces, Stretch{middle, middle + longest}, Stretch{lapse.To - longest, lapse.To})
	}
	for _, piece := range pieces {
		// margins[k] is for the lag that pairs the piece's last spectrum with pattern k.
		margins := make([]float64, p.shots+piece.length()-1)
		err := parallel.For(ctx, len(margins), func(k int) error {
			lag := k - (piece.To - 1)
			margins[k] = significance(p.compare(piece, lag)) - chanceBest(lag)
			return nil
		})
		if err != nil {
			return 0, false, err
		}
		best := slices.Max(margins)
		lag := slices.Index(margins, best) - (piece.To - 1)
		at := total(p.compare(piece, lag))
		if best > 0 && lag != 0 && at.agreement > 0.4*usual.slope*at.contrast {
			return lag, true, nil
		}
	}
	return 0, false, nil
}

// chanceBest is the significance that chance is unlikely to reach at a lag or any smaller one.
func chanceBest(lag int) float64 {
	const odds = 300
	lags := 2*math.Abs(float64(lag)) + 1
	return math.Sqrt(2 * math.Log(odds*lags))
}

// extentOfSlip returns the stretch around the start of a lapse over which a lag holds.
// Spectra whose patterns would lie outside the run count as part of it.
func (p *prediction) extentOfSlip(lapse Stretch, lag int, usual response) Stretch {
	steps := p.compare(p.whole(), lag)
	slip := lapse
	var sum, peak float64
	for i := lapse.From; i < p.shots; i++ {
		sum -= usual.evidence(steps[i])
		if i < lapse.To {
			sum = max(sum, 0)
		}
		if sum >= peak {
			peak = sum
			slip.To = i + 1
		}
	}
	sum, peak = 0, 0
	for i := lapse.From - 1; i >= 0; i-- {
		sum -= usual.evidence(steps[i])
		if sum > peak {
			peak = sum
			slip.From = i
		}
	}
	const near = 32 // shots
	if slip.To+lag >= p.shots-near {
		slip.To = max(slip.To, lapse.To)
	}
	return slip
}
