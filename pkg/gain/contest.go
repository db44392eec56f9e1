package gain

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/statistic"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// A contest holds what is known of the patterns for one target.
type contest struct {
	target  Target
	entries []*entry // the start, and then each challenger in the order of its first shot

	// hidden holds the modes that this target's shots suggest and the latest model lacks, newest first.
	hidden []Mode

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
	e.predicted = j.merit(e.pattern, 1)
	// The ratio of two heights scatters as both do, and jitter moves it most where a mode is at its threshold.
	const leastSpread = 0.3
	fromJitter := (j.merit(e.pattern, 1+2*model.wholeJitter()) - j.merit(e.pattern, 1-2*model.wholeJitter())) / 4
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

// standings rates every entry. The leader has the highest merit, and the holder is the one that would be kept now.
func (c *contest) standings(model *Model, borrowed []Mode) (leader, holder *entry) {
	j := model.with(Unlisted, borrowed...).newJudge(c.target, c.start().pattern)
	for _, e := range c.entries {
		e.rate(j)
	}
	leader, holder = c.start(), c.start()
	for _, e := range c.entries[1:] {
		if e.merit > leader.merit {
			leader = e
		}
		if e.beats(c.start()) && e.merit > holder.merit {
			holder = e
		}
	}
	return leader, holder
}

func (c *contest) outcome(model *Model, borrowed []Mode) Refined {
	if len(c.trims) > 0 {
		return c.trimmedOutcome(model)
	}
	_, holder := c.standings(model, borrowed)
	design := model.correctedBy(holder.shots).newJudge(c.target, c.start().pattern).forecast(holder.pattern)
	if holder.unlisted(model.Setup, c.target.Modes) > 0 {
		design.SMSR = holder.smsr()
		design.Obstacle = Unlisted
	}
	return Refined{Design: design, Replaced: holder != c.start(), Before: c.start().smsr(), After: holder.smsr()}
}

// worth is what a merit is worth: every decibel something, and those around the goal the most.
func worth(merit float64) float64 {
	const width = 1.5 // dB
	return 1/(1+math.Exp((Goal-merit)/width)) + merit/200
}

// improvement is the worth that is expected from taking the better of two merits in place
// of the one held. The other is a Gaussian, summed at the middles of its nine equal parts.
func improvement(held, other, deviation float64) float64 {
	quantiles := []float64{-1.7, -0.97, -0.59, -0.28, 0, 0.28, 0.59, 0.97, 1.7}
	sum := 0.0
	for _, z := range quantiles {
		sum += max(worth(other+z*deviation)-worth(held), 0)
	}
	return sum / float64(len(quantiles))
}

// bids says which shots the target could use in the next round. After the last round there is
// no time to fire the start, so a new pattern is then of use only beside it.
func (c *contest) bids(model *Model, borrowed []Mode, last bool, random *rand.Rand) []bid {
	leader, holder := c.standings(model, borrowed)
	local := model.correctedBy(leader.shots).with(Unlisted, slices.Concat(c.hidden, borrowed)...)
	s := local.newSearch(c.target, c.start().pattern)
	candidate := s.find(leader.pattern)
	expected := s.merit(candidate, 1)

	const clearlyBetter = 2 // dB, from where a candidate is fired before its start
	start := c.start()
	startUnfired := len(start.shots) == 0
	var bids []bid
	switch {
	case leader != holder:
		bids = slices.Concat(c.rematchBids(leader, holder), c.candidateBids(s, candidate, leader, 0.5, random))
	case startUnfired && last:
		if !candidate.Equal(start.pattern) {
			bids = []bid{{c, []pattern.Pump{start.pattern, candidate}, improvement(start.merit+tie, expected, 1) / 2}}
		}
	case startUnfired && expected < start.merit+clearlyBetter:
		// The start is about as good as any design, unless the model is wrong about it.
		const blunders = 0.05 // the share of the starts that it has quite wrong
		atRisk := worth(start.merit) - worth(start.merit-modelError) + blunders*worth(start.merit)
		check := bid{c, []pattern.Pump{start.pattern}, atRisk + improvement(start.merit, expected, modelError)}
		bids = append(c.candidateBids(s, candidate, leader, 0.25, random), check)
	default:
		bids = c.candidateBids(s, candidate, leader, 1, random)
	}
	// What is learnt of one mode alone serves every set that it is in.
	for k := range bids {
		bids[k].promise /= square(float64(len(s.modes)))
	}
	return bids
}

// rematchBids asks for the shots that would tell whether the leader truly beats the start.
func (c *contest) rematchBids(leader, holder *entry) (bids []bid) {
	const mostRepeats = 4
	promise := improvement(holder.merit, leader.merit, math.Sqrt(leader.variance+holder.variance))
	fewest := min(len(c.start().shots), len(leader.shots))
	for _, e := range []*entry{c.start(), leader} {
		if len(e.shots) == fewest && fewest < mostRepeats {
			bids = append(bids, bid{c, []pattern.Pump{e.pattern}, promise})
			promise /= 2 // the start's shot alone may settle it
		}
	}
	return bids
}

// candidateBids asks for a shot of a new design, and for less promising ones of patterns near it.
// Urgency is under 1 where the target has a better use for its first shot.
func (c *contest) candidateBids(s *search, candidate pattern.Pump, leader *entry, urgency float64, random *rand.Rand) (bids []bid) {
	const (
		optimism    = 1    // dB, which a search gains from the model's errors
		afterTry    = 0.85 // the share of the promise that is left after each challenger
		afterDither = 0.3  // and after each further pattern in one round
	)
	promise := urgency * improvement(leader.merit+tie, s.merit(candidate, 1)-optimism, modelError)
	promise *= math.Pow(afterTry, float64(len(c.entries)-1))
	for i := range shotsPerTarget {
		pixels := candidate
		if i > 0 || c.entryOf(candidate) != nil {
			pixels = s.dither(candidate, random)
			promise *= afterDither
		}
		bids = append(bids, bid{c, []pattern.Pump{pixels}, promise})
	}
	return bids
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

// dither flips some of the search's pixels at random, so that a shot tells their gains apart.
func (s *search) dither(pixels pattern.Pump, random *rand.Rand) pattern.Pump {
	const flipped = 0.05
	pump := levels(pixels)
	for _, j := range s.pixels {
		if random.Float64() < flipped {
			pump[j] = 1 - pump[j]
		}
	}
	s.quantise(pump)
	return pumpOf(pump)
}
