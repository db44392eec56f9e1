package gain

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// A contest holds what is known of the patterns for one target.
type contest struct {
	target  Target
	entries []*entry // the start, and then each challenger in the order of its first shot

	// hidden holds the modes that this target's shots suggest and the latest model lacks, newest first.
	// Borrowed holds those of other targets that this one may well meet too.
	hidden, borrowed []Mode

	// The leader has the highest merit, and the holder is the one that would be kept now. Both are set by rank.
	leader, holder *entry

	proposal *proposal // nil before the first search

	// trims holds the contest's winner, and then each pattern to which it was trimmed. It is empty until trimming begins.
	trims []*entry
}

// An entry is a pattern and its shots.
type entry struct {
	pattern pattern.Pump
	shots   []Measured

	// These are in dB, and set by rate.
	predicted float64 // the merit that the model expects
	merit     float64 // the mean of the shots, drawn a little towards predicted
	variance  float64 // of merit
}

// modelError is how far, in dB, a pattern's merit is expected to lie from the model's.
const modelError = 3

// tie is the lead, in dB, that a challenger needs however precise the shots are.
const tie = 0.5

func newContest(start Trial) *contest {
	return &contest{target: start.Target, entries: []*entry{{pattern: start.Pattern}}}
}

func (c *contest) start() *entry { return c.entries[0] }

func (c *contest) entryOf(pixels pattern.Pump) *entry {
	for _, e := range c.entries {
		if e.pattern.Equal(pixels) {
			return e
		}
	}
	return nil
}

// record files a shot under the pattern that was asked for, whose levels the modulator may have rounded.
func (c *contest) record(asked pattern.Pump, m Measured) {
	e := c.entryOf(asked)
	if e == nil {
		e = &entry{pattern: asked}
		c.entries = append(c.entries, e)
	}
	e.shots = append(e.shots, m)
}

// extremes returns the heights of the weakest target and of the strongest
// other line. The second comes from the SMSR, which counts unlisted lines too.
func (m Measured) extremes(setup Setup, target []uint8) (weakest, side float64) {
	weakest, listed := extremes(m.Heights, target)
	floor := setup.Floor(m.Pattern)
	side = max(weakest, floor/floorDeviations) * math.Pow(10, -m.SMSR/10)
	if side < 2*floor { // which may be the floor itself
		side = listed
	}
	return weakest, side
}

// smsr is the mean over the entry's shots, and NaN if it has none.
func (e *entry) smsr() float64 {
	var all []float64
	for _, shot := range e.shots {
		all = append(all, shot.SMSR)
	}
	return stat.Mean(all, nil)
}

// rate estimates the entry's merit from its shots and from the model.
func (e *entry) rate(j judge) {
	model := j.model
	gains := model.gains(e.pattern)
	e.predicted = j.meritUnder(gains, 1)
	// The ratio of two heights scatters as both do, and jitter moves it most where a mode is at its threshold.
	const leastSpread = 0.3
	fromJitter := (j.meritUnder(gains, 1+2*model.wholeJitter()) - j.meritUnder(gains, 1-2*model.wholeJitter())) / 4
	fromScatter := math.Sqrt2 * decibels(1+model.Scatter)
	variance := square(fromJitter) + square(fromScatter) + square(leastSpread)

	var merits []float64
	for _, shot := range e.shots {
		merits = append(merits, j.target.capped(model.merit(shot.extremes(model.Setup, j.target.Modes))))
	}
	n := float64(len(merits))
	if n > 1 {
		// The model's figure counts as one degree of freedom beside those of the shots.
		variance = (variance + (n-1)*stat.Variance(merits, nil)) / n
	}
	known := evidence{precision: 1 / square(modelError), pull: e.predicted / square(modelError)}
	for _, merit := range merits {
		known.add(evidence{precision: 1 / variance, pull: merit / variance})
	}
	e.variance = 1 / known.precision
	e.merit = known.pull * e.variance
}

// beats says whether a challenger has measured better than the start, beyond the noise of their shots.
// One lucky or misread shot must not decide that, so they need two each. Where the model agrees,
// one is enough for the challenger, and for a start that falls so far short that there is little to lose.
func (e *entry) beats(start *entry) bool {
	neededOwn, neededOfStart := 2, 2
	if e.predicted > start.predicted+tie {
		neededOwn = 1
		if start.merit < Goal-modelError {
			neededOfStart = 1
		}
	}
	confirmed := len(e.shots) >= neededOwn && len(start.shots) >= neededOfStart
	lead := e.merit - start.merit
	return confirmed && lead > max(tie, math.Sqrt(e.variance+start.variance)) && e.smsr() > start.smsr()
}

// rank rates every entry, and finds the leader and the holder.
func (c *contest) rank(model *Model) {
	j := model.with(Unlisted, c.borrowed...).newJudge(c.target, c.start().pattern)
	for _, e := range c.entries {
		e.rate(j)
	}
	c.leader, c.holder = c.start(), c.start()
	for _, e := range c.entries[1:] {
		if e.merit > c.leader.merit {
			c.leader = e
		}
		if e.beats(c.start()) && e.merit > c.holder.merit {
			c.holder = e
		}
	}
}

// outcome is that of a contest that has been ranked.
func (c *contest) outcome(model *Model) Refined {
	if len(c.trims) > 0 {
		return c.trimmedOutcome(model)
	}
	holder := c.holder
	design := model.correctedBy(holder.shots).newJudge(c.target, c.start().pattern).forecast(holder.pattern)
	if holder.unlisted(model.Setup, c.target.Modes) > 0 {
		design.SMSR = holder.smsr()
		design.Obstacle = Unlisted
	}
	return Refined{Design: design, Replaced: holder != c.start(), Before: c.start().smsr(), After: holder.smsr()}
}

// findHidden looks for a hidden mode under each pattern, in the shot where it did best. So a line that came only once counts for nothing.
func (c *contest) findHidden(model *Model) {
	c.hidden = nil
	for _, e := range slices.Backward(c.entries) {
		if len(e.shots) == 0 || len(c.hidden) >= mostHidden {
			continue
		}
		best := slices.MaxFunc(e.shots, func(a, b Measured) int { return cmp.Compare(a.SMSR, b.SMSR) })
		if mode, found := model.hiddenMode(best, c.target.Modes); found {
			c.hidden = append(c.hidden, mode)
		}
	}
}

// unlisted is the median height of the line, if any, that stood over the listed side modes in the entry's shots.
func (e *entry) unlisted(setup Setup, target []uint8) float64 {
	var heights []float64
	for _, shot := range e.shots {
		heights = append(heights, shot.unlisted(setup, target))
	}
	return statistic.Median(heights)
}

// borrow chooses the hidden modes that the target may well meet too. They come from the
// lenders that share a mode with it, and are those that its start pumps most strongly.
func (c *contest) borrow(lenders []*contest) {
	const near = 0.8 // of a mode's threshold
	pump := levels(c.start().pattern)
	var modes []Mode
	var pumped []float64
	for _, other := range lenders {
		if other == c || !overlap(c.target.Modes, other.target.Modes) {
			continue
		}
		for _, mode := range other.hidden {
			if level := share(floats.Dot(mode.Gain, pump), mode.Loss); level > near {
				modes = append(modes, mode)
				pumped = append(pumped, level)
			}
		}
	}
	c.borrowed = nil
	for _, k := range ranked(len(modes), func(k int) float64 { return -pumped[k] }) {
		if len(c.borrowed) < mostHidden {
			c.borrowed = append(c.borrowed, modes[k])
		}
	}
}

// overlap says whether two targets have a mode in common.
func overlap(a, b []uint8) bool {
	for m := range a {
		if a[m] != 0 && b[m] != 0 {
			return true
		}
	}
	return false
}

// newSearch prepares a search under a corrected model, with the hidden modes that the target must allow for.
func (c *contest) newSearch(corrected *Model) *search {
	return corrected.with(Unlisted, slices.Concat(c.hidden, c.borrowed)...).newSearch(c.target, c.start().pattern)
}
