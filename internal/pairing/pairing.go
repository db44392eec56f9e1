// Package pairing tells whether the spectra of a run belong to the patterns they are paired with.
//
// For each mode it learns the few pixels that best tell whether the mode is bright, and
// from them predicts the mode's amplitude under every pattern. The prediction for a shot
// never uses that shot. With Δy the change of the measured amplitudes from one shot to the
// next, and Δu that of the predicted ones, a shot has
//
//	agreement = Δy·Δu    and    contrast = Δu·Δu.
//
// Where spectra follow their patterns, the agreement is on average a fixed multiple of the
// contrast, called the slope. Where they do not, it is zero on average, whatever they do
// instead. Changes are used because they are blind to drift and to repeated patterns.
// Stretches without agreement are found by the cumulative sum of the log likelihood ratio
// of the two cases (E. S. Page, Biometrika 41, 100, 1954), and are then compared with the
// patterns at every other lag.
package pairing

import (
	"context"
	"math"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// A Verdict is what the pairing of a run comes to.
type Verdict int

// The verdicts.
const (
	Sound     Verdict = iota // no fault shows, which is all that a short run can say
	Slipped                  // in a stretch, spectra follow the patterns of other shots
	Stalled                  // in a stretch, spectra follow no patterns
	Dark                     // likewise, and there is hardly any light
	Unrelated                // spectra follow no patterns anywhere
)

// A Finding is a verdict, with the place of the earliest fault.
type Finding struct {
	Verdict Verdict
	Stretch
	Lag int // where Slipped, spectrum i belongs to pattern i+Lag
}

// A Stretch is the shots from From up to but not including To, counted from 0.
type Stretch struct{ From, To int }

func (s Stretch) length() int { return s.To - s.From }

const (
	leastShots = 128 // a shorter run is not judged

	// In standard deviations: the agreement from which a prediction can be relied on, and
	// that from which a stretch still follows its patterns, though less than the others do.
	reliable     = 6.0
	stillFollows = 3.0
)

// Check judges a run. Each shot has a pattern of 0 and 1, and the power of each mode.
func Check(ctx context.Context, patterns []pattern.Binary, powers [][]float32) (Finding, error) {
	if len(patterns) < leastShots {
		return Finding{}, nil
	}
	r, err := newRecord(ctx, patterns, powers)
	if err != nil {
		return Finding{}, err
	}
	if len(r.modes) == 0 || len(r.pixels) == 0 {
		return Finding{}, nil
	}
	p, err := r.predict(ctx, 0, r.whole())
	if err != nil {
		return Finding{}, err
	}
	if p.significance() >= reliable {
		return p.earliestFault(ctx)
	}
	finding, related, err := r.checkAtAnyLag(ctx)
	if related || err != nil || p.significance() >= stillFollows {
		return finding, err
	}
	unrelated, err := r.isUnrelated(ctx)
	if unrelated {
		return Finding{Verdict: Unrelated, Stretch: r.whole()}, nil
	}
	return Finding{}, err
}

// checkAtAnyLag judges a run whose pairs, as given, teach too little. It looks for any part
// of the run and any lag from which a prediction can be learnt, and reports whether it found one.
func (r *record) checkAtAnyLag(ctx context.Context) (finding Finding, related bool, err error) {
	for _, block := range r.blocks() {
		lag, found, err := r.searchLag(ctx, block)
		if err != nil {
			return Finding{}, false, err
		}
		if !found {
			continue
		}
		p, err := r.betterPrediction(ctx, lag, block)
		if err != nil {
			return Finding{}, false, err
		}
		if p.significance() < stillFollows {
			continue
		}
		finding, err = p.earliestFault(ctx)
		if finding.Verdict != Slipped && lag != 0 {
			finding = Finding{Slipped, r.toTheEnds(p.extentOfSlip(block, lag, p.response())), lag}
		}
		return finding, true, err
	}
	return Finding{}, false, nil
}

// betterPrediction learns at a lag from a block or from the whole run, whichever teaches more.
func (r *record) betterPrediction(ctx context.Context, lag int, block Stretch) (*prediction, error) {
	fromBlock, err := r.predict(ctx, lag, block)
	if err != nil {
		return nil, err
	}
	fromAll, err := r.predict(ctx, lag, r.whole())
	if err != nil {
		return nil, err
	}
	if fromAll.significance() > fromBlock.significance() {
		return fromAll, nil
	}
	return fromBlock, nil
}

// earliestFault returns the first stretch whose spectra do not follow their own patterns.
func (p *prediction) earliestFault(ctx context.Context) (Finding, error) {
	own, usual, lapses := p.lapses()
	for _, lapse := range lapses {
		if significance(own[lapse.From:lapse.To]) >= stillFollows {
			continue
		}
		lag, found, err := p.findLag(ctx, lapse, usual)
		if err != nil {
			return Finding{}, err
		}
		switch {
		case found:
			return Finding{Slipped, p.toTheEnds(p.extentOfSlip(lapse, lag, usual)), lag}, nil
		case p.hasOtherPatterns(own, lapse):
			continue
		case p.light(lapse) > darkShare*p.light(p.whole()):
			return Finding{Verdict: Stalled, Stretch: p.toTheEnds(lapse)}, nil
		case !p.fadesInto(lapse):
			return Finding{Verdict: Dark, Stretch: p.toTheEnds(lapse)}, nil
		}
	}
	return Finding{}, nil
}

// hasOtherPatterns reports whether a lapse has patterns of another kind than the rest of the
// run, for which the prediction need not hold: fuller, sparser, or finer and so of less contrast.
func (r *record) hasOtherPatterns(steps []step, lapse Stretch) bool {
	inside, all := total(steps[lapse.From:lapse.To]), total(steps)
	lessContrast := inside.contrast/float64(inside.count) < 0.6*all.contrast/float64(all.count)
	return lessContrast || r.differsInFill(lapse)
}

// darkShare is the share of the run's mean light below which a stretch counts as dark.
const darkShare = 0.25

// fadesInto reports whether the light dwindles around the edge of a dark lapse, as it does
// where a sample bleaches away or a pump warms up. A fault sets in at once.
func (r *record) fadesInto(lapse Stretch) bool {
	const reach, blur = 96, 16 // shots: how far from the edge to look, and how well it is known
	lit := Stretch{0, lapse.From}
	outside := Stretch{max(lapse.From-reach, 0), lapse.From}
	inside := Stretch{lapse.From + blur, min(lapse.From+reach, lapse.To)}
	if r.shots-lapse.To > lapse.From {
		lit = Stretch{lapse.To, r.shots}
		outside = Stretch{lapse.To, min(lapse.To+reach, r.shots)}
		inside = Stretch{max(lapse.To-reach, lapse.From), lapse.To - blur}
	}
	alreadyFaint := r.light(outside) < 0.5*r.light(lit)
	notYetDark := inside.length() > 0 && r.light(inside) > 2*r.light(lapse)+0.02*r.light(lit)
	return alreadyFaint || notYetDark
}

// toTheEnds extends a stretch to an end of the run that it misses by less than it can be placed.
func (r *record) toTheEnds(s Stretch) Stretch {
	margin := int(math.Min(32, float64(s.length())/4))
	if s.From <= margin {
		s.From = 0
	}
	if s.To >= r.shots-margin {
		s.To = r.shots
	}
	return s
}
