package gain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/parallel"
)

// roundLength is the most shots between two references.
const roundLength = 1000

// References is what a round costs beside its own shots: one before it, and one after.
const References = 2

// mostRepeats is how often a contest is fired where the budget allows.
const mostRepeats = 3

// leastBudget pays for one contest between a start and its challenger.
const leastBudget = References + 2

// Trial is a pattern and the modes that it is meant for.
type Trial struct{ Target, Pattern []uint8 }

// Measured is what a trial gave.
type Measured struct {
	Shot
	SMSR float64 // dB
}

// Refinement asks for better patterns.
type Refinement struct {
	Model  *Model
	Shots  []Shot  // that the model has learnt from
	Starts []Trial // the patterns to improve on
	Budget int     // shots, with the references
	// Fire takes one round of shots between two references, and reads them against the drift that those show.
	Fire func(round []Trial) ([]Measured, error)
}

// Refined is the outcome for one target.
type Refined struct {
	Design
	Replaced bool
	// The SMSR of the start and of Pattern, measured side by side, in dB. They are NaN
	// where there was no contest, and the same where the start won it.
	Before, After float64
}

// Refine improves patterns on a device. In the first rounds it fires the model's best
// patterns, fits the model to them too, and designs again. It then picks one challenger
// for each target, and fires it beside the start, which it replaces only by measuring better.
//
// The challenger is picked before those shots are taken, so a lucky shot among many
// cannot carry it. Given the same shots, Refine asks for the same rounds.
func Refine(ctx context.Context, job Refinement) ([]Refined, error) {
	if err := job.check(); err != nil {
		return nil, err
	}
	r := &refiner{Refinement: job, aims: make([]aim, len(job.Starts))}
	r.Shots = slices.Clip(r.Shots)
	const rounds, shotsPerTarget = 4, 12
	contests := min(job.Budget/2, 2*mostRepeats*len(job.Starts)+References)
	learning := min((job.Budget-contests)/rounds-References, shotsPerTarget*len(job.Starts), roundLength)
	for round := 0; round < rounds && learning > 0; round++ {
		if err := r.learn(ctx, round, learning); err != nil {
			return nil, err
		}
	}
	if err := r.redesign(ctx); err != nil {
		return nil, err
	}
	return r.contest()
}

func (job Refinement) check() error {
	if job.Budget < leastBudget {
		return fmt.Errorf("a budget of %d shots does not pay for two patterns and their references: allow at least %d", job.Budget, leastBudget)
	}
	var targets [][]uint8
	for t, start := range job.Starts {
		if len(start.Pattern) != job.Model.Rows*job.Model.Cols {
			return fmt.Errorf("pattern %d has %d pixels, but the model has %d×%d", t, len(start.Pattern), job.Model.Rows, job.Model.Cols)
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
	aims       []aim
}

// An aim is what is known of one target.
type aim struct {
	measured         []Measured
	start, candidate Design // by the latest model
}

// best is the shot with the highest SMSR.
func (a aim) best() Measured {
	return a.measured[ranked(len(a.measured), func(i int) float64 { return -a.measured[i].SMSR })[0]]
}

// ratios lists the SMSR of each shot of one pattern.
func (a aim) ratios(pattern []uint8) []float64 {
	var ratios []float64
	for _, m := range a.measured {
		if slices.Equal(m.Pattern, pattern) {
			ratios = append(ratios, m.SMSR)
		}
	}
	return ratios
}

// verdict keeps the start unless its challenger beat it in their contest, by more than the
// shots' scatter. Earlier shots helped to pick the challenger, so they count only against it.
func (a aim) verdict(starts, challengers []float64) Refined {
	tie := 0.5 // dB
	if n := float64(len(starts)); n > 1 {
		tie = max(tie, math.Sqrt((stat.Variance(starts, nil)+stat.Variance(challengers, nil))/n))
	}
	before, after := stat.Mean(starts, nil), stat.Mean(challengers, nil) // NaN without shots
	overall := func(d Design, contest []float64) float64 {
		return stat.Mean(append(a.ratios(d.Pattern), contest...), nil)
	}
	if after > before+tie && overall(a.candidate, challengers) > overall(a.start, starts) {
		return Refined{a.candidate, true, before, after}
	}
	return Refined{a.start, false, before, before}
}

// worth is what an SMSR is worth: every decibel something, and those around the goal the most.
func worth(smsr float64) float64 {
	_, reached := softplus((smsr - Goal) / 2)
	return reached + smsr/200
}

func (r *refiner) fire(trials []Trial) ([]Measured, error) {
	var all []Measured
	for round := range slices.Chunk(trials, roundLength) {
		measured, err := r.Fire(round)
		if err != nil {
			return nil, err
		}
		if len(measured) != len(round) {
			return nil, fmt.Errorf("a round of %d patterns gave %d shots", len(round), len(measured))
		}
		all, r.Budget = append(all, measured...), r.Budget-len(round)-References
	}
	return all, nil
}

// learn fires the candidates that are most in doubt, and fits the model again.
func (r *refiner) learn(ctx context.Context, round, count int) error {
	if err := r.redesign(ctx); err != nil {
		return err
	}
	order := ranked(len(r.aims), r.certainty)
	random := rand.New(rand.NewPCG(uint64(round), 0))
	trials := make([]Trial, count)
	for i := range trials {
		t := order[i%len(order)]
		pattern := r.aims[t].candidate.Pattern
		if i >= len(order) || len(r.aims[t].ratios(pattern)) > 0 {
			pattern = dither(pattern, random)
		}
		trials[i] = Trial{r.Starts[t].Target, pattern}
	}
	measured, err := r.fire(trials)
	if err != nil {
		return err
	}
	for i, m := range measured {
		a := &r.aims[order[i%len(order)]]
		a.measured, r.Shots = append(a.measured, m), append(r.Shots, m.Shot)
	}
	if err := r.Model.check(r.Shots); err != nil {
		return err
	}
	l, err := newTable(r.Model.Setup, r.Shots).conclude(ctx, r.Model)
	if err != nil {
		return err
	}
	r.Model = l.model()
	return nil
}

// certainty is low for a target that another shot would teach much about: one that is
// expected near the goal and has been fired little. One mode alone counts most, since
// what is learnt of it serves every set that it is in.
func (r *refiner) certainty(t int) float64 {
	a, size := r.aims[t], 0.0
	for _, wanted := range r.Starts[t].Target {
		size += float64(wanted)
	}
	return (math.Abs(a.candidate.SMSR-Goal) + 5) * float64(1+len(a.measured)) * size * size
}

// dither flips some pixels at random, so that the shot tells their gains apart.
func dither(pattern []uint8, random *rand.Rand) []uint8 {
	const share = 0.1
	pattern = slices.Clone(pattern)
	for j := range pattern {
		if random.Float64() < share {
			pattern[j] ^= 1
		}
	}
	return pattern
}

// redesign finds each target's candidate. Where the target has been fired, the model is
// first made to agree with its best shot, which mends what the model's form cannot hold.
func (r *refiner) redesign(ctx context.Context) error {
	return parallel.With(ctx, len(r.aims), r.Model.newSearch, func(s *search, t int) error {
		a, start := &r.aims[t], r.Starts[t]
		rival, corrections := start.Pattern, []float64(nil)
		if len(a.measured) > 0 {
			best := a.best()
			rival, corrections = best.Pattern, r.Model.corrections(best.Shot)
		}
		s.aim(start.Target, corrections)
		a.start, a.candidate = s.judge(start.Pattern), s.find(rival)
		return nil
	})
}

// corrections are the least changes to the drives that make the model agree with a shot.
func (m *Model) corrections(shot Shot) []float64 {
	corrections := m.drives(shot.Pattern, shot.Age)
	for k, net := range corrections {
		for n, height := range shot.Heights {
			if n != k {
				net -= m.Modes[k].Competition[n] * float64(height)
			}
		}
		if height := float64(shot.Heights[k]); height > 0 {
			corrections[k] = height - net
		} else {
			corrections[k] = min(-net, 0)
		}
	}
	return corrections
}

// contest spends what is left on the challengers that promise most, each beside its start.
func (r *refiner) contest() ([]Refined, error) {
	promise := func(t int) float64 {
		const doubt = 1 // dB, by which the start may fall short of the model
		return worth(r.aims[t].candidate.SMSR) - worth(r.aims[t].start.SMSR-doubt)
	}
	order := slices.DeleteFunc(ranked(len(r.aims), func(t int) float64 { return -promise(t) }), func(t int) bool {
		return promise(t) <= 0 || slices.Equal(r.aims[t].candidate.Pattern, r.Starts[t].Pattern)
	})
	affordable := r.Budget - References*((r.Budget+roundLength+References-1)/(roundLength+References))
	var trials []Trial
	for i := range min(affordable/2, mostRepeats*len(order)) {
		t := order[i%len(order)]
		trials = append(trials, r.Starts[t], Trial{r.Starts[t].Target, r.aims[t].candidate.Pattern})
	}
	measured, err := r.fire(trials)
	if err != nil {
		return nil, err
	}
	starts, challengers := make([][]float64, len(r.aims)), make([][]float64, len(r.aims))
	for i := range len(measured) / 2 {
		t := order[i%len(order)]
		starts[t], challengers[t] = append(starts[t], measured[2*i].SMSR), append(challengers[t], measured[2*i+1].SMSR)
	}
	outcomes := make([]Refined, len(r.aims))
	for t, a := range r.aims {
		outcomes[t] = a.verdict(starts[t], challengers[t])
	}
	return outcomes, nil
}
