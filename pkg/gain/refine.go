package gain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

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
	r := &refiner{Refinement: job, whole: job.Model}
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
	reserved := job.trimBudget()
	for left := job.rounds(job.Budget - reserved); left > 0; left-- {
		count := min((r.Budget-reserved)/left-References, shotsPerTarget*len(r.Starts), longestRound)
		if err := r.round(ctx, count, left); err != nil {
			return nil, err
		}
	}
	if err := r.trim(ctx); err != nil {
		return nil, err
	}
	outcomes := make([]Refined, len(r.contests))
	err := parallel.For(ctx, len(outcomes), func(t int) error {
		outcomes[t] = r.contests[t].outcome(r.placed, r.borrowed(t))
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
	placed     *Model // the model as the pump sees it
	whole      *Model // the first model, whose blends are whole, as they are in the shots
}

// A bid is what one target would do with some shots of the next round.
type bid struct {
	contest  *contest
	patterns []pattern.Pump
	promise  float64 // the worth that each shot is expected to add
}

// round fires up to count shots, and fits the model again. Left counts this round and those after it.
func (r *refiner) round(ctx context.Context, count, left int) error {
	bids := make([][]bid, len(r.contests))
	err := parallel.For(ctx, len(bids), func(t int) error {
		random := rand.New(rand.NewPCG(uint64(left), uint64(t)))
		bids[t] = r.contests[t].bids(r.placed, r.borrowed(t), left == 1, random)
		return nil
	})
	if err != nil {
		return err
	}
	trials, owners := accept(slices.Concat(bids...), count)
	return r.fire(ctx, trials, func(i int, m Measured) { owners[i].record(trials[i].Pattern, m) })
}

// fire takes one round of shots, hands on those that were not dropped, and fits the model again.
func (r *refiner) fire(ctx context.Context, trials []Trial, record func(trial int, m Measured)) error {
	if len(trials) == 0 {
		return nil
	}
	measured, err := r.Fire(trials)
	if err != nil {
		return err
	}
	if len(measured) != len(trials) {
		return fmt.Errorf("a round of %d patterns gave %d shots", len(trials), len(measured))
	}
	r.Budget -= len(trials) + References
	var shots []Shot
	for i, m := range measured {
		if math.IsNaN(m.SMSR) {
			continue
		}
		if err := r.whole.check([]Shot{m.Shot}); err != nil {
			return err
		}
		record(i, m)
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
	return r.refit(ctx)
}

// accept takes the most promising bids that fit into a round, and says whose each trial is.
func accept(bids []bid, count int) (trials []Trial, owners []*contest) {
	for _, k := range ranked(len(bids), func(k int) float64 { return -bids[k].promise }) {
		b := bids[k]
		if len(trials)+len(b.patterns) > count {
			continue
		}
		for _, pixels := range b.patterns {
			trials = append(trials, Trial{b.contest.target, pixels})
			owners = append(owners, b.contest)
		}
	}
	return trials, owners
}

func (r *refiner) refit(ctx context.Context) error {
	if len(r.Shots) == 0 {
		return nil
	}
	model, err := r.Model.refitted(ctx, r.Shots)
	if err != nil {
		return err
	}
	r.Model = model
	r.placed = model.Placed(r.Placement)
	return parallel.For(ctx, len(r.contests), func(t int) error {
		r.contests[t].findHidden(r.placed)
		return nil
	})
}

// borrowed lists the hidden modes that a target may well meet too. They come from the
// other targets that share a mode with it, and are those that its start pumps most strongly.
func (r *refiner) borrowed(t int) []Mode {
	const near = 0.8 // of a mode's threshold
	own, pump := r.contests[t], levels(r.Starts[t].Pattern)
	var modes []Mode
	var pumped []float64
	for _, other := range r.contests {
		if other == own || len(other.hidden) == 0 || !overlap(own.target.Modes, other.target.Modes) {
			continue
		}
		for _, mode := range other.hidden {
			if level := share(floats.Dot(mode.Gain, pump), mode.Loss); level > near {
				modes = append(modes, mode)
				pumped = append(pumped, level)
			}
		}
	}
	var chosen []Mode
	for _, k := range ranked(len(modes), func(k int) float64 { return -pumped[k] }) {
		if len(chosen) < mostHidden {
			chosen = append(chosen, modes[k])
		}
	}
	return chosen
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
