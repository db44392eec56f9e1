package gain

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// An auction gives the shots of one round to the targets that promise most for them.
//
// A search costs far more than a bid, and most targets win no shot. So a target first bids on the strength of
// its last search, and searches again only if that bid would win. The searches thus grow with the
// number of targets plus the number of shots, and not with the targets times the rounds.
type auction struct {
	model    *Model
	contests []*contest // which have been ranked under it
	shots    int
	last     bool // these targets have no further round
	random   *rand.Rand
}

// A proposal is the pattern that a target's latest search found.
type proposal struct {
	pattern pattern.Pump
	merit   float64 // dB, as the search's model expected it
	pixels  []int   // that the search could vary
	known   bool    // the pattern is an entry's
	fresh   bool    // it comes from the present auction's model
}

// A bid is what one target would do with some shots of the next round.
type bid struct {
	contest  *contest
	patterns []pattern.Pump
	promise  float64 // the worth that each shot is expected to add
	proposed bool    // it rests on the target's proposal
	dithered bool    // its pattern is to be fired with some pixels flipped
}

// mostSearchesPerShot bounds a round's searches, beyond the first one of each target.
const mostSearchesPerShot = 3

// run returns the round's trials, and whose each is.
func (a *auction) run(ctx context.Context) (trials []Trial, owners []*contest, err error) {
	var unsearched []*contest
	for _, c := range a.contests {
		if c.proposal == nil {
			unsearched = append(unsearched, c)
		} else {
			c.proposal = &proposal{merit: c.proposal.merit}
		}
	}
	if err := a.search(ctx, unsearched); err != nil {
		return nil, nil, err
	}
	for range mostSearchesPerShot {
		var outdated []*contest
		for _, b := range a.accept(a.bids()) {
			if b.isOutdated() && !slices.Contains(outdated, b.contest) {
				outdated = append(outdated, b.contest)
			}
		}
		if len(outdated) == 0 {
			break
		}
		if err := a.search(ctx, outdated); err != nil {
			return nil, nil, err
		}
	}
	for _, b := range a.accept(slices.DeleteFunc(a.bids(), bid.isOutdated)) {
		for _, pixels := range b.patterns {
			if b.dithered {
				pixels = b.contest.dither(a.random)
			}
			trials = append(trials, Trial{b.contest.target, pixels})
			owners = append(owners, b.contest)
		}
	}
	return trials, owners, nil
}

func (b bid) isOutdated() bool { return b.proposed && !b.contest.proposal.fresh }

// search makes a new proposal for each of some contests, under the model as its leader's shots correct it.
func (a *auction) search(ctx context.Context, contests []*contest) error {
	return parallel.For(ctx, len(contests), func(k int) error {
		c := contests[k]
		s := c.newSearch(a.model.correctedBy(c.leader.shots))
		found := s.find(c.leader.pattern)
		c.proposal = &proposal{pattern: found, merit: s.merit(found), pixels: s.pixels, known: c.entryOf(found) != nil, fresh: true}
		return nil
	})
}

func (a *auction) bids() (bids []bid) {
	for _, c := range a.contests {
		expected := c.proposal.merit
		if !c.proposal.fresh {
			// A new search finds no less than the leader, and may find a little more than the last one did.
			const hope = 1 // dB
			expected = c.target.capped(max(expected, c.leader.merit) + hope)
		}
		bids = append(bids, c.bids(expected, a.last)...)
	}
	return bids
}

// accept takes the most promising bids that fit into the round.
func (a *auction) accept(bids []bid) (accepted []bid) {
	left := a.shots
	for _, k := range ranked(len(bids), func(k int) float64 { return -bids[k].promise }) {
		if b := bids[k]; len(b.patterns) <= left {
			accepted = append(accepted, b)
			left -= len(b.patterns)
		}
	}
	return accepted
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

// bids says which shots the target could use, if its proposal has the expected merit. After the
// last round there is no time to fire the start, so a new pattern is then of use only beside it.
func (c *contest) bids(expected float64, last bool) []bid {
	const clearlyBetter = 2 // dB, from where a proposal is fired before its start
	start := c.start()
	startUnfired := len(start.shots) == 0
	var bids []bid
	switch {
	case c.leader != c.holder:
		bids = slices.Concat(c.rematchBids(), c.proposalBids(expected, 0.5))
	case startUnfired && last:
		if !c.proposal.pattern.Equal(start.pattern) {
			both := []pattern.Pump{start.pattern, c.proposal.pattern}
			bids = []bid{{contest: c, patterns: both, promise: improvement(start.merit+tie, expected, 1) / 2, proposed: true}}
		}
	case startUnfired && expected < start.merit+clearlyBetter:
		// The start is about as good as any design, unless the model is wrong about it.
		const blunders = 0.05 // the share of the starts that it has quite wrong
		atRisk := worth(start.merit) - worth(start.merit-modelError) + blunders*worth(start.merit)
		check := c.bidFor(start.pattern, atRisk+improvement(start.merit, expected, modelError))
		bids = append(c.proposalBids(expected, 0.25), check)
	default:
		bids = c.proposalBids(expected, 1)
	}
	// What is learnt of one mode alone serves every set that it is in.
	for k := range bids {
		bids[k].promise /= square(float64(c.target.size()))
	}
	return bids
}

func (c *contest) bidFor(pixels pattern.Pump, promise float64) bid {
	return bid{contest: c, patterns: []pattern.Pump{pixels}, promise: promise}
}

// rematchBids asks for the shots that would tell whether the leader truly beats the start.
func (c *contest) rematchBids() (bids []bid) {
	const mostRepeats = 4
	leader, holder := c.leader, c.holder
	promise := improvement(holder.merit, leader.merit, math.Sqrt(leader.variance+holder.variance))
	fewest := min(len(c.start().shots), len(leader.shots))
	for _, e := range []*entry{c.start(), leader} {
		if len(e.shots) == fewest && fewest < mostRepeats {
			bids = append(bids, c.bidFor(e.pattern, promise))
			promise /= 2 // the start's shot alone may settle it
		}
	}
	return bids
}

// proposalBids asks for a shot of the proposal, and for less promising ones of patterns near it.
// Urgency is under 1 where the target has a better use for its first shot.
func (c *contest) proposalBids(expected, urgency float64) (bids []bid) {
	const (
		optimism    = 1    // dB, which a search gains from the model's errors
		afterTry    = 0.85 // the share of the promise that is left after each challenger
		afterDither = 0.3  // and after each further pattern in one round
	)
	promise := urgency * improvement(c.leader.merit+tie, expected-optimism, modelError)
	promise *= math.Pow(afterTry, float64(len(c.entries)-1))
	for i := range shotsPerTarget {
		b := c.bidFor(c.proposal.pattern, 0)
		b.proposed = true
		b.dithered = i > 0 || c.proposal.known
		if b.dithered {
			promise *= afterDither
		}
		b.promise = promise
		bids = append(bids, b)
	}
	return bids
}

// dither flips some of the proposal's pixels at random, so that a shot tells their gains apart.
func (c *contest) dither(random *rand.Rand) pattern.Pump {
	const flipped = 0.05
	pump := levels(c.proposal.pattern)
	for _, j := range c.proposal.pixels {
		if random.Float64() < flipped {
			pump[j] = 1 - pump[j]
		}
	}
	c.target.quantise(pump)
	return pumpOf(pump)
}
