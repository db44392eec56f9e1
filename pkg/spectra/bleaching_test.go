package spectra

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// fading is the analysis of a run whose patterns have a grain, and whose laser gives more light under a coarser one.
func fading(seed uint64, shots int, bleaching float64, grain func(shot int) int) (*Analysis, Run) {
	r := rand.New(rand.NewPCG(seed, 11))
	a, run := &Analysis{}, Run{}
	for i := range shots {
		pixels, fill := make([]uint8, testPixels), 0.3+0.5*r.Float64()
		for p := range pixels {
			if p%grain(i) > 0 {
				pixels[p] = pixels[p-1]
			} else if r.Float64() < fill {
				pixels[p] = 1
			}
		}
		pump := pattern.Binary(pixels).Pump()
		light := max(pump.Mean()-0.25, 0) * math.Pow(float64(grain(i)), 0.2) * (1 + 0.1*r.NormFloat64())
		run.Patterns = append(run.Patterns, pump)
		a.Shots = append(a.Shots, Reading{Total: light * (1 - bleaching*float64(i)/float64(shots))})
	}
	return a, run
}

func TestBleachingIsReadAmongLikePatterns(t *testing.T) {
	for name, c := range map[string]struct {
		shots int
		grain func(shot int) int
	}{
		"a short run":  {120, func(int) int { return 2 }},
		"two families": {800, func(shot int) int { return 4 - 3*(shot/400) }},
		"rounds":       {1600, func(shot int) int { return 1 + shot/400 }},
	} {
		for _, want := range []float64{0, 0.3} {
			for seed := range uint64(4) {
				a, run := fading(seed, c.shots, want, c.grain)
				if got, stdErr := a.bleaching(run); math.Abs(got-want) > max(2.5*stdErr, 0.3*want) || stdErr > 0.06 {
					t.Errorf("%s, seed %d: bleaching is %.3f ± %.3f, want %g", name, seed, got, stdErr, want)
				}
			}
		}
	}
}
