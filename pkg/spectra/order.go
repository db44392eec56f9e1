package spectra

import (
	"context"
	"errors"
	"fmt"

	"github.com/laseflow/laseflow/internal/pairing"
	"github.com/laseflow/laseflow/internal/parallel"
	"github.com/laseflow/laseflow/internal/spill"
	"github.com/laseflow/laseflow/pkg/pattern"
)

// ErrUnrelated says that the spectra do not depend on the patterns, at any offset.
var ErrUnrelated = errors.New("the spectra do not seem to depend on the patterns; check that the files belong together and are in the same order, and that the pattern reaches the sample")

// Slip says that patterns and spectra are out of step.
type Slip struct {
	Lag      int // spectrum i belongs to pattern i+Lag
	From, To int // the shots affected, counted from 0 and known to within a few dozen
	Shots    int // in the whole run
}

func (s *Slip) Error() string {
	cause := "spectra are missing there, or the camera runs ahead of the patterns"
	if s.Lag < 0 {
		cause = "there are extra spectra there, such as references or dark frames, or the camera lags behind the patterns"
	}
	return fmt.Sprintf("patterns and spectra are out of step by %d %s: spectrum i belongs to pattern i%+d; %s. Pair them up again, since no model can learn from these",
		max(s.Lag, -s.Lag), describeStretch(s.From, s.To, s.Shots), s.Lag, cause)
}

// Stall says that the spectra follow the patterns in only a part of the run.
type Stall struct {
	From, To int // the shots that do not, counted from 0 and known to within a few dozen
	Shots    int // in the whole run
	// Those shots have hardly any light. That is no fault if the pump was turned down on purpose.
	Dark bool
}

func (s *Stall) Error() string {
	cause := "the modulator or the camera froze there, or those spectra are from another run"
	if s.Dark {
		cause = "hardly anything lases there, so the pump was blocked or too weak, or the modulator or the camera froze"
	}
	return fmt.Sprintf("the spectra stop following the patterns %s: %s. Leave those shots out or take them again, since no model can learn from them",
		describeStretch(s.From, s.To, s.Shots), cause)
}

func describeStretch(from, to, shots int) string {
	switch {
	case to < shots:
		return fmt.Sprintf("from about shot %d to about shot %d", from+1, to)
	case from > 0:
		return fmt.Sprintf("from about shot %d on", from+1)
	}
	return "throughout"
}

// CheckOrder tells whether spectra belong to their patterns. For each shot, pumps holds
// its pump, and powers the power of each line in any linear unit.
//
// It returns the earliest fault: a [*Slip] where spectra follow the patterns of other shots,
// or a [*Stall] where they follow none. If they follow none anywhere, it returns
// [ErrUnrelated], which takes 400 different patterns to tell. A run without patterns, or of
// under 128 shots, passes.
func CheckOrder(ctx context.Context, pumps []pattern.Pump, powers [][]float32) error {
	ctx, closeSpace := spill.Temporary(ctx)
	defer closeSpace()
	patterns, err := brighterThanUsual(ctx, pumps)
	if err != nil || len(patterns) == 0 {
		return err
	}
	if len(patterns) != len(powers) {
		return fmt.Errorf("there are %d patterns for %d spectra", len(patterns), len(powers))
	}
	for i := range patterns {
		if len(patterns[i]) != len(patterns[0]) || len(powers[i]) != len(powers[0]) {
			return fmt.Errorf("shot %d has %d pixels and %d lines, but the first has %d and %d", i+1, len(patterns[i]), len(powers[i]), len(patterns[0]), len(powers[0]))
		}
	}
	found, err := pairing.Check(ctx, patterns, powers)
	if err != nil {
		return err
	}
	switch found.Verdict {
	case pairing.Slipped:
		return &Slip{Lag: found.Lag, From: found.From, To: found.To, Shots: len(patterns)}
	case pairing.Stalled, pairing.Dark:
		return &Stall{From: found.From, To: found.To, Shots: len(patterns), Dark: found.Verdict == pairing.Dark}
	case pairing.Unrelated:
		return ErrUnrelated
	}
	return nil
}

// brighterThanUsual gives the pixels of each pump that lie above the run's mean level. A binary pump stays as it is.
func brighterThanUsual(ctx context.Context, pumps []pattern.Pump) ([]pattern.Binary, error) {
	if patterns, err := pattern.Binaries(pumps); err == nil {
		return patterns, nil
	}
	mean := 0.0
	for _, pump := range pumps {
		mean += pump.Mean() / float64(len(pumps))
	}
	patterns := make([]pattern.Binary, len(pumps))
	return patterns, parallel.For(ctx, len(pumps), func(i int) (err error) {
		patterns[i], err = spill.Clone(ctx, pumps[i].Above(float32(mean)))
		return err
	})
}

// CheckOrder is the function [CheckOrder] on the modes of the analysis.
func (a *Analysis) CheckOrder(ctx context.Context, patterns []pattern.Pump) error {
	return CheckOrder(ctx, patterns, a.tracked)
}
