package spectra

import (
	"errors"
	"slices"
	"testing"
)

func TestSlipsAreFoundAndPlaced(t *testing.T) {
	const shots = 1500
	for seed := range uint64(4) {
		l := plainLaser(seed)
		l.shots, l.references, l.count = shots, nil, 4+4*int(seed)
		run, patterns, _ := l.shoot()
		a := mustAnalyse(t, run, Edits{})
		for _, want := range []Slip{{1, 0, shots, shots}, {-1, 0, shots, shots}, {1, 700, shots, shots}, {-1, 1250, shots, shots}, {2, 300, 800, shots}} {
			given := slices.Clone(patterns)
			for i := want.From; i < want.To; i++ {
				given[i] = patterns[(i-want.Lag+shots)%shots]
			}
			var got *Slip
			err := a.CheckOrder(t.Context(), given)
			if !errors.As(err, &got) || got.Lag != want.Lag || max(got.From-want.From, want.From-got.From, got.To-want.To, want.To-got.To) > 2*window {
				t.Errorf("seed %d: got %v, want %+v", seed, err, want)
			}
		}
		slices.Reverse(patterns)
		if err := a.CheckOrder(t.Context(), patterns); !errors.Is(err, ErrUnrelated) {
			t.Errorf("seed %d, reversed: %v", seed, err)
		}
	}
}

func TestARunTooShortToShowADependenceIsNotCalledUnrelated(t *testing.T) {
	l := plainLaser(1)
	l.shots, l.references = 150, nil
	run, patterns, _ := l.shoot()
	slices.Reverse(patterns) // as weak a dependence as there can be
	if err := mustAnalyse(t, run, Edits{}).CheckOrder(t.Context(), patterns); err != nil {
		t.Error(err)
	}
}

func TestPatternsThatResembleTheirNeighboursAreInStep(t *testing.T) {
	for _, repeats := range []int{2, 5, 100} {
		l := plainLaser(1)
		run, patterns, _ := l.shoot()
		a := mustAnalyse(t, run, Edits{})
		for i := range patterns {
			patterns[i], a.Shots[i] = patterns[i-i%repeats], a.Shots[i-i%repeats]
		}
		var slip *Slip
		if err := a.CheckOrder(t.Context(), patterns); errors.As(err, &slip) {
			t.Errorf("each pattern %d times: %v", repeats, err)
		}
	}
}
