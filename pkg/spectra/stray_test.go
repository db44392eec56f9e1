package spectra

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// addLight adds light to every frame of a run, with its shot noise. References have a fill of 1.
func addLight(run Run, light func(sample int, fill float64) float64) {
	r := rand.New(rand.NewPCG(1, 9))
	for i, spectrum := range slices.Concat(run.Spectra, run.References) {
		fill := 1.0
		if i < len(run.Spectra) {
			fill = run.Patterns[i].Mean()
		}
		jitter := 1 + 0.03*r.NormFloat64()
		for sample := range spectrum {
			photons := jitter * light(sample, fill)
			spectrum[sample] += float32(photons + math.Sqrt(photons)*r.NormFloat64())
		}
	}
}

func TestLightWithoutAThresholdIsNoMode(t *testing.T) {
	lamps := func(sample int, _ float64) (light float64) {
		for _, place := range []float64{15, 35, 55, 75, 530, 550, 570, 590} {
			light += 3000 * band(float64(sample), place, 4)
		}
		return light
	}
	for name, light := range map[string]func(sample int, fill float64) float64{
		"a lamp":              func(sample int, _ float64) float64 { return 3000 * band(float64(sample), 50, 4) },
		"many lamp lines":     lamps,
		"scattered pump":      func(sample int, fill float64) float64 { return 20000 * fill * band(float64(sample), 50, 4) },
		"an etalon's fringes": func(sample int, fill float64) float64 { return 3000 * fill * (1 + 0.1*math.Sin(float64(sample)/2)) },
	} {
		for _, drift := range []float64{0, 2} {
			t.Run(fmt.Sprint(name, " at a drift of ", drift), func(t *testing.T) {
				l := plainLaser(5)
				l.drift, l.count = drift, 5
				run, _ := l.shoot()
				addLight(run, light)
				a := mustAnalyse(t, run, Edits{})
				if len(a.Wavelengths) != len(l.modes) {
					t.Errorf("%d modes, want %d: %.3f", len(a.Wavelengths), len(l.modes), a.Wavelengths)
				}
				if got := a.Health(run).Drift / l.width(); math.Abs(got-drift) > 0.3 {
					t.Errorf("the drift is %.2f line widths, want %g", got, drift)
				}
			})
		}
	}
}

func TestAModeThatAlwaysLasesStaysAMode(t *testing.T) {
	l := plainLaser(6)
	l.drift = 0
	run, _ := l.shoot()
	addLight(run, func(sample int, fill float64) float64 { return 20000 * (fill - 0.2) * band(float64(sample), 50, 4) })
	if a := mustAnalyse(t, run, Edits{}); len(a.Wavelengths) != len(l.modes)+1 {
		t.Errorf("%d modes, want %d; %.3f nm count as stray", len(a.Wavelengths), len(l.modes)+1, a.Fixed)
	}
}

func TestALampCanBeNamedAsAMode(t *testing.T) {
	l := plainLaser(6)
	l.drift = 0
	run, _ := l.shoot()
	addLight(run, func(sample int, _ float64) float64 { return 3000 * band(float64(sample), 50, 4) })
	a := mustAnalyse(t, run, Edits{Add: []float64{run.Axis[50]}})
	if power := a.Shots[0].Heights[0]; len(a.Fixed) > 0 || math.Abs(float64(power)-3000) > 400 {
		t.Errorf("the lamp has the power %g, want 3000; %.3f nm count as stray", power, a.Fixed)
	}
}

func TestAnInstrumentsEchoesAndFringesAreNoModesOfASweep(t *testing.T) {
	currents := steps(40, 0.2, 8)
	sincSquared := func(x float64) float64 { return square(math.Sin(math.Pi*x+1e-9) / (math.Pi*x + 1e-9)) }
	lasing := func(step int) float64 { return 6000 * max(currents[step]-1.5, 0) }
	for name, glow := range map[string]func(step int, nm float64) float64{
		"side lobes": func(step int, nm float64) float64 {
			x := (nm - 851 - 0.02*currents[step]) / 0.045
			if math.Abs(x) < 1 {
				return 0
			}
			return lasing(step) * sincSquared(x)
		},
		"a grating's ghost": func(step int, nm float64) float64 {
			return 0.04 * lasing(step) * band(nm, 853+0.02*currents[step], 0.04)
		},
		"fringes": func(step int, nm float64) float64 {
			return 500 * currents[step] * band(nm, 852, 8) * (1 + 0.1*math.Sin(2*math.Pi*nm/0.15))
		},
	} {
		for seed := range uint64(3) {
			s := twoModes(currents, 0.02, 0.02)
			s.glow = glow
			run, _ := s.record(seed)
			if a := mustAnalyse(t, run, Edits{}); len(a.Wavelengths) != 2 {
				t.Errorf("%s: the modes are %.3f, want two", name, a.Wavelengths)
			}
		}
	}
}

func TestAModeThatSaturatesOrHasALowThresholdIsNoStrayLight(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct {
		area    func(fill float64) float64
		isStray bool
	}{
		"a lamp":          {func(float64) float64 { return 1 }, true},
		"scattered pump":  {func(fill float64) float64 { return fill }, true},
		"a low threshold": {func(fill float64) float64 { return fill - 0.05 }, false},
		"saturation":      {func(fill float64) float64 { return (fill - 0.15) / (fill + 0.2) }, false},
	} {
		fills := steps(400, 0.3, 0.8)
		var areas []float64
		for _, fill := range fills {
			areas = append(areas, c.area(fill)*(1+0.03*r.NormFloat64()))
		}
		if hasNoThreshold(areas, fills, 0.002) != c.isStray {
			t.Errorf("%s: want stray light to be %v", name, c.isStray)
		}
	}
}

// lasingAs is a sweep of modes 0.5 nm apart, each with its power against the current.
func lasingAs(currents []float64, powers ...func(mA float64) float64) sweep {
	return sweep{
		from: 849, to: 855, points: 600, resolution: 0.04, conditions: [][]float64{currents},
		modes: func(step int, _ *rand.Rand) (modes []emitter) {
			for m, power := range powers {
				mA := currents[step]
				modes = append(modes, emitter{851 + 0.5*float64(m) + 0.02*mA, 0.04, power(mA), power(mA) > 0})
			}
			return modes
		},
	}
}

func above(threshold, slope float64) func(float64) float64 {
	return func(mA float64) float64 { return slope * max(mA-threshold, 0) }
}

func TestAModeWithAThresholdOfItsOwnIsNeitherAnEchoNorBackground(t *testing.T) {
	for name, second := range map[string]func(float64) float64{
		"a faint mode":         above(3, 150),
		"a close threshold":    above(2.2, 500),
		"a mode that leaps on": func(mA float64) float64 { return 1500 * mA * max(math.Copysign(1, mA-4.5), 0) },
	} {
		run, _ := lasingAs(steps(40, 0.2, 8), above(2, 8000), second).record(1)
		if a := mustAnalyse(t, run, Edits{}); len(a.Wavelengths) != 2 {
			t.Errorf("%s: the modes are %.3f, and the echoes %.3f", name, a.Wavelengths, a.Echoes)
		}
	}
	run, _ := lasingAs(steps(40, 0.2, 8), above(2, 8000), above(2, 300)).record(1)
	if a := mustAnalyse(t, run, Edits{}); len(a.Wavelengths) != 1 || len(a.Echoes) != 1 {
		t.Errorf("beside a ghost, the modes are %.3f, and the echoes %.3f", a.Wavelengths, a.Echoes)
	}
}
