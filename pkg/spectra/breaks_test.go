package spectra

import (
	"math"
	"slices"
	"testing"
)

func TestASampleThatMovesWithinARunIsFound(t *testing.T) {
	const movedAt = 600
	for seed := range uint64(3) {
		l := plainLaser(seed)
		l.shots, l.references = 1000, nil
		run, _ := l.shoot()
		for i := movedAt; i < l.shots; i++ {
			pixels, _ := run.Patterns[i].Binary()
			const half = testPixels / 2 // so that the order check still finds the spectra to follow their patterns
			run.Patterns[i] = slices.Concat(pixels[1:half], pixels[:1], pixels[half:]).Pump()
		}
		found := mustAnalyse(t, run, Edits{}).FindBreak(run)
		if found == nil || !found.Moved || math.Abs(float64(found.Shot-movedAt)) > 30 {
			t.Errorf("seed %d: a move after %d shots gave %v", seed, movedAt, found)
		}
	}
}

func TestPatternsThatAreFiredAgainAreNoMove(t *testing.T) {
	for seed := range uint64(3) {
		l := plainLaser(seed)
		l.references, l.drift = nil, 0
		run, _ := l.shoot()
		for range 4 {
			run.Patterns = append(run.Patterns, run.Patterns[470:500]...)
			run.Spectra = append(run.Spectra, run.Spectra[470:500]...)
		}
		if found := mustAnalyse(t, run, Edits{}).FindBreak(run); found != nil {
			t.Errorf("seed %d: %v", seed, found)
		}
	}
}

func TestAChangeOfExposureWithinASweepIsFoundUnlessItIsStated(t *testing.T) {
	for _, c := range []struct {
		currents  []float64
		changedAt int
		exposure  float64
	}{
		{steps(40, 0.2, 8), 14, 0.3},
		{steps(40, 0.2, 8), 30, 0.7},
		{steps(20, 8, 0.4), 7, 2},
		{slices.Sorted(slices.Values(slices.Repeat(steps(16, 0.5, 8), 3))), 30, 0.5},
	} {
		run, _ := twoModes(c.currents, 0.02, 0.02).record(1)
		stated := slices.Repeat([]float64{1}, len(c.currents))
		for shot := c.changedAt; shot < len(stated); shot++ {
			stated[shot] = c.exposure
			for i, counts := range run.Spectra[shot] {
				run.Spectra[shot][i] = 500 + (counts-500)*float32(c.exposure)
			}
		}
		a := mustAnalyse(t, run, Edits{})
		if found := a.FindBreak(run); found == nil || found.Shot != c.changedAt || math.Abs(found.Light/c.exposure-1) > 0.15 {
			t.Errorf("%g times the exposure after %d shots gave %v", c.exposure, c.changedAt, found)
		}
		run.Conditions = append(run.Conditions, stated)
		if found := a.FindBreak(run); found != nil {
			t.Errorf("a stated exposure gave: %v", found)
		}
	}
}

func TestALasersOwnKinkOrSwitchIsNoBreak(t *testing.T) {
	switching := func(before, after float64) func(float64) float64 {
		return func(mA float64) float64 {
			if mA < 5 {
				return above(1.5, before)(mA)
			}
			return above(1.5, after)(mA)
		}
	}
	for name, s := range map[string]sweep{
		"a kink":                      lasingAs(steps(16, 0.5, 8), func(mA float64) float64 { return above(1, 1000)(mA) + above(4, 9000)(mA) }),
		"a switch behind a polariser": lasingAs(steps(40, 0.2, 8), switching(6000, 3600), switching(24, 600)),
	} {
		run, _ := s.record(1)
		if found := mustAnalyse(t, run, Edits{}).FindBreak(run); found != nil {
			t.Errorf("%s gave: %v", name, found)
		}
	}
}
