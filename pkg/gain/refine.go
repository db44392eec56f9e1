package gain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// References is what a round costs beside its own shots: one before it, and one after.
const References = 2

// leastBudget pays for a start and one challenger.
const leastBudget = References + 2

// The sizes of a refinement.
const (
	usualRounds    = 6
	longestRound   = 1000 // shots between two references
	shotsPerTarget = 8    // in one round, at most
	shortestHalf   = 40   // shots, under which half a round is not worth references of its own
)

// mostHidden is how many hidden modes a target keeps of its own, and how many it borrows.
const mostHidden = 4

// Trial is a pattern and what it is meant for.
type Trial struct {
	Target  Target
	Pattern pattern.Pump
}

// Measured is what a trial gave.
type Measured struct {
	Shot
	// SMSR is in dB, against every other line, whether it is one of the model's
	// modes or not. It is NaN where the detector dropped the frame, which is then left out.
	SMSR float64
}

// Refinement asks for better patterns.
type Refinement struct {
	Model *Model
	Shots []Shot // that the model has learnt from
	// Placement is where the sample now lies. The model and its shots know nothing of it, but the patterns do.
	Placement Placement
	Starts    []Trial // the patterns to improve on
	Budget    int     // shots, with the references
	// Fire takes one round of shots between two references, and reads them against the drift that those show.
	// It is called on the caller's goroutine, while others prepare the next round.
	Fire func(round []Trial) ([]Measured, error)
}

// Refined is the outcome for one target.
type Refined struct {
	Design
	Replaced bool
	// The mean measured SMSR of the start and of Pattern, in dB. They are NaN where
	// the start was never fired, and the same where it was not replaced. The last trim
	// of a pattern is not fired, so After is then that of the pattern before it.
	Before, After float64
}

// Refine improves patterns on a device. Each round fires the shots that promise most, whether of
// a start, a new design, or a challenger whose lead is still in doubt. The model is then fitted
// to them too, and designs again. A start is replaced only by a pattern that measured better
// than it, by more than the shots' scatter. A pattern for ratios or for the least pump is then trimmed.
// Given the same shots, Refine asks for the same rounds. It fails with a [MovedError] if the sample has moved.
func Refine(ctx context.Context, job Refinement) ([]Refined, error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	r := &refiner{Refinement: job, whole: job.Model, fitted: len(job.Shots)}
	r.Shots = slices.Clip(r.Shots)
	for _, start := range job.Starts {
		r.contests = append(r.contests, newContest(start))
	}
	if len(r.Shots) > 0 {
		model, err := job.Model.unmixed(ctx, r.Shots)
		if err != nil {
			return nil, err
		}
		r.Model = model
	}
	r.placed = r.Model.Placed(r.Placement)
	if err := r.compete(ctx); err != nil {
		return nil, err
	}
	if err := r.trim(ctx); err != nil {
		return nil, err
	}
	if err := r.rank(ctx, r.contests); err != nil {
		return nil, err
	}
	outcomes := make([]Refined, len(r.contests))
	err := parallel.For(ctx, len(outcomes), func(t int) error {
		outcomes[t] = r.contests[t].outcome(r.placed)
		return nil
	})
	return outcomes, err
}

// rounds is the usual number, or fewer where they would be too short, or more where they would be too long.
func (job Refinement) rounds(budget int) int {
	useful := min(budget, usualRounds*shotsPerTarget*len(job.Starts))
	fewest := (useful + longestRound - 1) / longestRound
	most := int(math.Sqrt(float64(budget) / leastBudget)) // which keeps the references a small share
	return max(min(usualRounds, most), fewest, 1)
}

func (job Refinement) check() error {
	if job.Budget < leastBudget {
		return fmt.Errorf("a budget of %d shots does not pay for two patterns and their references: allow at least %d", job.Budget, leastBudget)
	}
	var targets []Target
	for t, start := range job.Starts {
		if start.Pattern.Len() != job.Model.Rows*job.Model.Cols {
			return fmt.Errorf("pattern %d has %d pixels, but the model has %d×%d", t+1, start.Pattern.Len(), job.Model.Rows, job.Model.Cols)
		}
		targets = append(targets, start.Target)
	}
	if err := job.Model.checkTargets(targets); err != nil {
		return err
	}
	return job.Model.check(job.Shots)
}

type refiner struct {
	Refinement // its model, shots and budget are kept up to date
	contests   []*contest
	fitted     int    // how many of the shots the model has learnt from
	placed     *Model // the model as the pump sees it
	whole      *Model // the first model, whose blends are whole, as they are in the shots
}

// A round is some trials, and what they gave once they have been fired.
type round struct {
	trials   []Trial
	measured []Measured
	record   func(trial int, m Measured) // files a shot with its target
}

// compete spends the contests' part of the budget. Where the rounds are long enough, the targets
// form two teams, which take turns: while one team's patterns are fired, the other's are designed.
// A team's own shots are always in before it designs again, and what it knows never depends on timing.
func (r *refiner) compete(ctx context.Context) error {
	reserved := r.trimBudget()
	turns := r.rounds(r.Budget - reserved) // of each team
	teams := [][]*contest{r.contests}
	if min((r.Budget-reserved)/turns, shotsPerTarget*len(r.contests)) >= 2*shortestHalf {
		teams = make([][]*contest, 2)
		for t, c := range r.contests {
			teams[t%2] = append(teams[t%2], c)
		}
	}
	rounds := make([]round, turns*len(teams))

	// prepare learns from the last round of the team whose turn round n is, and then plans round n.
	prepare := func(n int) (err error) {
		team, left := n%len(teams), len(rounds)-n
		if n >= len(teams) {
			refit := team == len(teams)-1 // once in a turn
			if err := r.learn(ctx, rounds[n-len(teams)], refit); err != nil {
				return err
			}
		}
		if left > 0 {
			shots := min((r.Budget-reserved)/left-References, shotsPerTarget*len(teams[team]), longestRound)
			random := rand.New(rand.NewPCG(uint64(left), 0))
			rounds[n], err = r.plan(ctx, auction{contests: teams[team], shots: shots, last: left <= len(teams), random: random})
		}
		return err
	}
	fire := func(n int) error {
		if n < 0 || n >= len(rounds) {
			return nil
		}
		return r.fire(&rounds[n])
	}
	for n := range len(rounds) + len(teams) {
		var err error
		if len(teams) > 1 {
			err = parallel.Beside(func() error { return prepare(n) }, func() error { return fire(n - 1) })
		} else if err = prepare(n); err == nil {
			err = fire(n)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// plan holds an auction, and pays for its round.
func (r *refiner) plan(ctx context.Context, a auction) (round, error) {
	if err := r.rank(ctx, a.contests); err != nil {
		return round{}, err
	}
	a.model = r.placed
	trials, owners, err := a.run(ctx)
	r.pay(trials)
	return round{trials: trials, record: func(i int, m Measured) { owners[i].record(trials[i].Pattern, m) }}, err
}

func (r *refiner) pay(trials []Trial) {
	if len(trials) > 0 {
		r.Budget -= len(trials) + References
	}
}

// rank brings some contests up to date with the model, and with the hidden modes that any target has met.
func (r *refiner) rank(ctx context.Context, contests []*contest) error {
	lenders := slices.DeleteFunc(slices.Clone(r.contests), func(c *contest) bool { return len(c.hidden) == 0 })
	return parallel.For(ctx, len(contests), func(t int) error {
		contests[t].borrow(lenders)
		contests[t].rank(r.placed)
		return nil
	})
}

// fire takes a round's shots. It changes nothing else, since the next round may be planned meanwhile.
func (r *refiner) fire(round *round) (err error) {
	if len(round.trials) == 0 {
		return nil
	}
	round.measured, err = r.Fire(round.trials)
	if err == nil && len(round.measured) != len(round.trials) {
		return fmt.Errorf("a round of %d patterns gave %d shots", len(round.trials), len(round.measured))
	}
	return err
}

// learn files those of a round's shots that were not dropped, and sees that the sample has not moved. It may fit the model again.
func (r *refiner) learn(ctx context.Context, round round, refit bool) error {
	var shots []Shot
	for i, m := range round.measured {
		if math.IsNaN(m.SMSR) {
			continue
		}
		if err := r.whole.check([]Shot{m.Shot}); err != nil {
			return err
		}
		round.record(i, m)
		shots = append(shots, m.Shot)
		r.Shots = append(r.Shots, r.Placement.OnSample(r.whole.Setup, m.Shot))
	}
	fix, err := r.whole.Locate(ctx, shots, r.Placement)
	if err != nil {
		return err
	}
	if fix.Moved {
		return MovedError{fix}
	}
	if refit && len(r.Shots) > r.fitted {
		model, err := r.Model.refitted(ctx, r.Shots)
		if err != nil {
			return err
		}
		r.Model, r.fitted = model, len(r.Shots)
		r.placed = model.Placed(r.Placement)
	}
	return parallel.For(ctx, len(r.contests), func(t int) error {
		r.contests[t].findHidden(r.placed)
		return nil
	})
}
