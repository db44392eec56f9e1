package gain

import (
	"context"
	"math"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// A contest finds a pattern that suppresses the side modes. It cannot set a ratio of heights, or find the
// least pump, since one shot shows a height only roughly. So its winner is then trimmed: it is fired
// several times, and a few of its pixels are changed by what the model, corrected by those shots, says of them.

// trimRounds is how often a winner is fired and trimmed.
const trimRounds = 2

// trimBudget is the part of the budget that is kept for trimming.
func (job Refinement) trimBudget() int {
	count := 0
	for _, start := range job.Starts {
		if start.Target.asksForHeights() {
			count++
		}
	}
	if count == 0 {
		return 0
	}
	return min(job.Budget/2, trimRounds*(count*shotsPerTarget+References))
}

// trim spends what is left of the budget on the targets that ask for heights.
func (r *refiner) trim(ctx context.Context) error {
	const hopeless = 0 // dB
	asking := slices.DeleteFunc(slices.Clone(r.contests), func(c *contest) bool { return !c.target.asksForHeights() })
	if err := r.rank(ctx, asking); err != nil {
		return err
	}
	var trimmed []*contest
	for _, c := range asking {
		if c.holder.merit > hopeless {
			c.trims = []*entry{c.holder}
			trimmed = append(trimmed, c)
		}
	}
	for left := trimRounds; left > 0 && len(trimmed) > 0; left-- {
		count := min(r.Budget/left-References, shotsPerTarget*len(trimmed), max(longestRound, len(trimmed)))
		if count < len(trimmed) && left > 1 {
			continue // the last round takes all that is left
		}
		if err := r.fireTrims(ctx, trimmed, count); err != nil {
			return err
		}
		if err := r.rank(ctx, trimmed); err != nil {
			return err
		}
		err := parallel.For(ctx, len(trimmed), func(k int) error {
			trimmed[k].trim(r.placed)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// fireTrims shares some shots among the latest patterns of some contests, in turn.
func (r *refiner) fireTrims(ctx context.Context, contests []*contest, count int) error {
	var trials []Trial
	var fired []*entry
	for i := range count {
		c := contests[i%len(contests)]
		latest := c.trims[len(c.trims)-1]
		trials = append(trials, Trial{c.target, latest.pattern})
		fired = append(fired, latest)
	}
	round := round{trials: trials, record: func(i int, m Measured) { fired[i].shots = append(fired[i].shots, m) }}
	r.pay(trials)
	if err := r.fire(&round); err != nil {
		return err
	}
	return r.learn(ctx, round, true)
}

// nearby is the model as the shots of the winner and of its trims correct it.
// A strong line scatters by more than the model misses it, so there the model counts for several shots.
func (c *contest) nearby(model *Model) *Model {
	var shots []Measured
	for _, e := range c.trims {
		shots = append(shots, e.shots...)
	}
	const heightError = 0.1 // the model's, as a share of a strong line
	heights := model.newBalance().heights(model.gains(c.trims[0].pattern))
	return model.corrected(shots, func(m int) float64 {
		modelVariance := square(model.Modes[m].Margin) + square(heightError*heights[m])
		return max(share(square(model.Scatter*heights[m]), modelVariance), modelWeight)
	})
}

// trim adds a pattern near the latest one, if that was fired and can be bettered.
func (c *contest) trim(model *Model) {
	const toll = 0.03 // which keeps the change small, and so the correction good
	latest := c.trims[len(c.trims)-1]
	s := c.newSearch(c.nearby(model))
	if len(latest.shots) == 0 || len(s.pixels) == 0 {
		return
	}
	s.caution = 1
	s.relax() // for the price of pump, and the thresholds' widths
	s.objective.strictness = strict
	pump := s.ownLevels(latest.pattern)
	s.polish(pump, toll)
	if trimmed := s.patternOf(pump); s.keepsGoal(trimmed, latest.pattern) && !trimmed.Equal(latest.pattern) {
		c.trims = append(c.trims, &entry{pattern: trimmed})
	}
}

// keepsGoal says whether a trimmed pattern is expected to reach the goal, or else to do no worse than before.
func (j judge) keepsGoal(trimmed, before pattern.Pump) bool {
	return j.forecast(trimmed).SMSR >= min(j.forecast(before).SMSR, Goal)-tie
}

// trimmedOutcome gives the last trim, unless trimming was seen to cost the winner its goal.
func (c *contest) trimmedOutcome(model *Model) Refined {
	winner, kept := c.trims[0], c.trims[len(c.trims)-1]
	after := math.NaN()
	for _, e := range c.trims {
		if len(e.shots) > 0 {
			after = e.smsr()
		}
	}
	if after < Goal && winner.smsr() >= Goal {
		kept, after = winner, winner.smsr()
	}
	design := c.nearby(model).newJudge(c.target, c.start().pattern).forecast(kept.pattern)
	if winner.unlisted(model.Setup, c.target.Modes) > 0 {
		design.SMSR = after
		design.Obstacle = Unlisted
	}
	return Refined{Design: design, Replaced: !kept.pattern.Equal(c.start().pattern), Before: c.start().smsr(), After: after}
}
