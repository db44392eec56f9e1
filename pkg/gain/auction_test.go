package gain

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"
)

func TestAfterTheFirstRoundOnlyLikelyWinnersSearch(t *testing.T) {
	_, job, _ := bentRefinement(t, 0)
	a := auction{model: job.Model, shots: 3, random: rand.New(rand.NewPCG(1, 0))}
	for _, start := range job.Starts {
		c := newContest(start)
		c.rank(job.Model)
		a.contests = append(a.contests, c)
	}
	for round, most := range []int{len(a.contests), mostSearchesPerShot * a.shots} {
		trials, _, err := a.run(t.Context())
		searches := len(slices.DeleteFunc(slices.Clone(a.contests), func(c *contest) bool { return !c.proposal.fresh }))
		if err != nil || len(trials) != a.shots || searches > most {
			t.Errorf("round %d has %d trials from %d searches; %v", round+1, len(trials), searches, err)
		}
		if slices.ContainsFunc(trials, func(trial Trial) bool { return trial.Pattern.Len() == 0 }) {
			t.Errorf("round %d fires an outdated proposal", round+1)
		}
	}
}

func TestTwoTeamsTakeTurnsAndTheInstrumentsPaceChangesNothing(t *testing.T) {
	const budget = 500
	refine := func(threads int, pause time.Duration) (rounds [][]Trial, outcomes []Refined) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		_, job, fired := bentRefinement(t, budget)
		fire := job.Fire
		job.Fire = func(round []Trial) ([]Measured, error) {
			time.Sleep(pause)
			return fire(round)
		}
		outcomes, err := Refine(t.Context(), job)
		if err != nil {
			t.Fatal(err)
		}
		return *fired, outcomes
	}
	rounds, outcomes := refine(1, 0)
	if spent := len(slices.Concat(rounds...)) + References*len(rounds); len(rounds) != 2*usualRounds || spent != budget {
		t.Fatalf("%d rounds took %d shots", len(rounds), spent)
	}
	for n := 1; n < len(rounds); n++ {
		for _, trial := range rounds[n] {
			if slices.ContainsFunc(rounds[n-1], func(earlier Trial) bool { return slices.Equal(earlier.Target.Modes, trial.Target.Modes) }) {
				t.Fatalf("round %d has a pattern for %v, which was designed while that target's shots were out", n+1, trial.Target.Modes)
			}
		}
	}
	if slowRounds, slowOutcomes := refine(4, 80*time.Millisecond); fmt.Sprint(slowRounds, slowOutcomes) != fmt.Sprint(rounds, outcomes) {
		t.Error("a slower instrument and more threads give other rounds or outcomes")
	}
}
