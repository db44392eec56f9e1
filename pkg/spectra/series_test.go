package spectra

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// An emitter is one mode of a made-up laser at one step of a sweep.
type emitter struct {
	centre, width, power float64 // nm; nm; the height that it would have at the instrument's width
	lases                bool
}

// A sweep is a made-up laser under a series of conditions, seen by a CCD or by an analyser.
type sweep struct {
	from, to   float64 // nm
	points     int
	resolution float64 // nm
	isAnalyser bool    // noise of 10⁻⁷ and 2%, in place of a CCD's
	conditions [][]float64
	modes      func(step int, r *rand.Rand) []emitter
	glow       func(step int, nm float64) float64
}

func (s sweep) record(seed uint64) (run Run, truth [][]emitter) {
	r := rand.New(rand.NewPCG(seed, 7))
	run = Run{Axis: floats.Span(make([]float64, s.points), s.from, s.to), Conditions: s.conditions}
	for step := range s.conditions[0] {
		modes := s.modes(step, r)
		spectrum := make([]float32, s.points)
		for i, nm := range run.Axis {
			light := 0.0
			if s.glow != nil {
				light = s.glow(step, nm)
			}
			for _, m := range modes {
				u := 2 * (nm - m.centre) / m.width
				light += m.power * s.resolution / m.width * (0.9*math.Exp2(-u*u) + 0.1/square(1+u*u))
			}
			if s.isAnalyser {
				spectrum[i] = float32(math.Abs(light*(1+0.02*r.NormFloat64()) + 1e-7*r.NormFloat64()))
			} else {
				spectrum[i] = float32(math.Round(500 + light + math.Sqrt(25+light)*r.NormFloat64()))
			}
		}
		if !s.isAnalyser && r.Float64() < 0.1 {
			spectrum[r.IntN(s.points)] += 5000
		}
		run.Spectra, truth = append(run.Spectra, spectrum), append(truth, modes)
	}
	return run, truth
}

func steps(n int, from, to float64) []float64 { return floats.Span(make([]float64, n), from, to) }

// diode is a Fabry–Pérot comb with a threshold of 10 mA, whose power hops between the modes under the top of the gain.
// Carriers move it to the blue until they clamp, and heat moves it to the red. Direction −1 turns both round.
func diode(currents, temperatures []float64, direction, scale float64) sweep {
	return sweep{
		from: 1530, to: 1560, points: 3000, resolution: 0.04, isAnalyser: scale == 1, conditions: [][]float64{currents, temperatures},
		modes: func(step int, r *rand.Rand) (modes []emitter) {
			current, heat := currents[step], temperatures[step]-20+0.08*currents[step]
			shift := direction * (0.09*heat + 0.08*max(10-current, 0))
			for m := range 24 {
				nm := 1532 + 1.1*float64(m) + shift*(1+0.001*float64(m))
				detuning := (nm - 1543 - direction*0.4*heat) / 10
				margin := max(1-current/10, 0) + 0.01 + detuning*detuning/3
				mode := emitter{centre: nm, width: math.Hypot(0.04, 0.5*max(1-current/10, 0)), power: scale * 4e-6 * current / 10 / margin}
				if current > 10 && math.Abs(detuning) < 0.15 && (math.Abs(detuning) < 0.056 || r.IntN(2) == 0) {
					mode.power, mode.lases = scale*(current-10)/20*(0.3+r.Float64()), true
				}
				modes = append(modes, mode)
			}
			return modes
		},
	}
}

// band is a Gaussian of unit height.
func band(nm, centre, width float64) float64 { return math.Exp2(-4 * square((nm-centre)/width)) }

// nanowire has a few modes on a band of luminescence. They move to the blue at paces of their own, and broaden.
func nanowire() sweep {
	fluences := slices.Repeat(floats.LogSpan(make([]float64, 15), 20, 300), 4)
	return sweep{
		from: 480, to: 580, points: 1340, resolution: 0.25, conditions: [][]float64{fluences},
		glow: func(step int, nm float64) float64 { return 30 * min(fluences[step], 90) * band(nm, 525, 22) },
		modes: func(step int, r *rand.Rand) (modes []emitter) {
			for m := range 5 {
				over := max(fluences[step]*(1+0.02*r.NormFloat64())-70-15*math.Abs(float64(m)-2), 0)
				modes = append(modes, emitter{533 + 1.9*float64(m) - over*(0.003+0.0005*float64(m)), 0.25 + over/1500, 150 * over, over > 0})
			}
			return modes
		},
	}
}

// film has no resolved mode: a band of gain grows out of its luminescence, at the given distance from the top of that.
func film(from, to, distance float64) sweep {
	fluences := slices.Repeat(steps(14, 20, 280), 3)
	return sweep{
		from: from, to: to, points: 1500, resolution: 3, conditions: [][]float64{fluences},
		glow: func(step int, nm float64) float64 { return 12 * min(fluences[step], 130) * band(nm, 620, 25) },
		modes: func(step int, _ *rand.Rand) []emitter {
			over := max(fluences[step]-110, 0)
			return []emitter{{620 + distance + over/100, 3 + over/200, 60 * over, over > 0}}
		},
	}
}

// tuned is one line that runs on by eight widths a step, and that hops to another mode halfway if asked.
func tuned(hops bool) sweep {
	temperatures := steps(21, 15, 35)
	return sweep{
		from: 770, to: 790, points: 2048, resolution: 0.03, conditions: [][]float64{temperatures},
		modes: func(step int, _ *rand.Rand) []emitter {
			modes := []emitter{{775 + 0.24*float64(step), 0.03, 20000, true}, {776.5 + 0.24*float64(step), 0.03, 0, false}}
			if hops && step > 10 {
				modes[0].power, modes[0].lases = 0, false
				modes[1].power, modes[1].lases = 20000, true
			}
			return modes
		},
	}
}

// twoModes lases from 1.5 and from 3.5 mA, in lines that each move so many nm for a mA. Beside
// them stand lines that never lase: one that is clamped at threshold, and scattered pump light.
func twoModes(currents []float64, first, second float64) sweep {
	return sweep{
		from: 846, to: 858, points: 1500, resolution: 0.04, conditions: [][]float64{currents},
		modes: func(step int, _ *rand.Rand) []emitter {
			mA := currents[step]
			return []emitter{
				{851 + first*mA, 0.04, 100*mA + 6000*max(mA-1.5, 0), mA > 1.5},
				{849.5 + second*mA, 0.04, 3000 * max(mA-3.5, 0), mA > 3.5},
				{848 + second*mA, 0.04, 300 * min(mA, 1.5), false},
				{847, 0.04, 200 * mA, false},
			}
		},
	}
}

func sweeps() map[string]sweep {
	at := func(n int, value float64) []float64 { return slices.Repeat([]float64{value}, n) }
	var gridCurrents, gridTemperatures []float64
	for _, temperature := range steps(6, 16, 26) {
		gridCurrents = append(gridCurrents, steps(10, 7, 25)...)
		gridTemperatures = append(gridTemperatures, at(10, temperature)...)
	}
	return map[string]sweep{
		"a diode against current":                  diode(steps(30, 1, 30), at(30, 20), 1, 1),
		"one that moves the other way":             diode(steps(30, 1, 30), at(30, 20), -1, 1),
		"a diode in coarse steps":                  diode(steps(8, 3, 31), at(8, 20), 1, 1),
		"a diode against temperature":              diode(at(16, 25), steps(16, 8, 38), 1, 1),
		"the same on a CCD, without side modes":    diode(at(16, 25), steps(16, 8, 38), 1, 20000),
		"a diode against current, on a CCD":        diode(steps(30, 1, 30), at(30, 20), 1, 20000),
		"a grid of currents and temperatures":      diode(gridCurrents, gridTemperatures, 1, 1),
		"modes that move at different paces":       twoModes(steps(20, 0.4, 8), 0.5, 0.1),
		"modes that cross":                         twoModes(steps(40, 0.2, 8), -0.15, 0.12),
		"a nanowire":                               nanowire(),
		"a film":                                   film(580, 670, 12),
		"a film that lases at the top of its glow": film(580, 670, 0),
		"a film on a wide spectrometer":            film(350, 900, 8),
		"a tuned line":                             tuned(false),
		"a tuned line that hops":                   tuned(true),
	}
}

// checkSweep asks for one entry a mode, and for each line that is resolved and clearly lasing to be labelled, at its place and power.
func checkSweep(t *testing.T, a *Analysis, truth [][]emitter) {
	t.Helper()
	top := 0.0
	for _, modes := range truth {
		for _, m := range modes {
			top = max(top, m.power)
		}
	}
	entries := map[int]int{}
	for step, modes := range truth {
		shot := a.Shots[step]
		for k, mode := range modes {
			hides := func(other emitter) bool {
				return other.power > mode.power && math.Abs(other.centre-mode.centre) < mode.width
			}
			if !mode.lases || mode.power < top/25 || slices.ContainsFunc(modes, hides) {
				continue
			}
			m := slices.IndexFunc(shot.Centres, func(nm float32) bool { return math.Abs(float64(nm)-mode.centre) < mode.width/4 })
			if m < 0 || !a.Lases(step, m) {
				t.Fatalf("step %d: the line at %.3f nm is not labelled among %.3f", step, mode.centre, shot.Centres)
			}
			if entry, seen := entries[k]; seen && entry != m {
				t.Fatalf("step %d: mode %d has the entries %d and %d of %.3f", step, k, entry, m, a.Wavelengths)
			}
			entries[k] = m
		}
		if !slices.ContainsFunc(modes, func(m emitter) bool { return m.lases }) {
			for m := range a.Wavelengths {
				if a.Lases(step, m) {
					t.Errorf("step %d: %.3f nm lases below threshold", step, a.Wavelengths[m])
				}
			}
		}
	}
	lasing, taken := 0, map[int]bool{}
	for k := range truth[0] {
		if slices.ContainsFunc(truth, func(modes []emitter) bool { return modes[k].lases }) {
			lasing++
		}
		if m, found := entries[k]; found && taken[m] {
			t.Errorf("two modes share the entry at %.3f nm", a.Wavelengths[m])
		} else if found {
			taken[m] = true
		}
	}
	if len(a.Wavelengths) > lasing || a.Explained < 0.9 {
		t.Errorf("%d modes lase, but the table is %.3f, and explains %.2f", lasing, a.Wavelengths, a.Explained)
	}
}

func TestSweepsAreReadAsAPhysicistWould(t *testing.T) {
	for name, s := range sweeps() {
		t.Run(name, func(t *testing.T) {
			for seed := range *family / 15 {
				run, truth := s.record(seed)
				a := mustAnalyse(t, run, Edits{})
				checkSweep(t, a, truth)
				if found := a.FindBreak(run); found != nil {
					t.Error(found)
				}
				if h := a.Health(run); h.Drift != 0 || h.Bleaching != 0 {
					t.Errorf("the sweep passes for a drift of %g nm and bleaching of %g", h.Drift, h.Bleaching)
				}
			}
		})
	}
}

// shuffled returns a run in a random order, and where each of its shots came from.
func shuffled(run Run) (Run, []int) {
	order := rand.New(rand.NewPCG(1, 1)).Perm(len(run.Spectra))
	mixed := Run{Axis: run.Axis, Conditions: make([][]float64, len(run.Conditions))}
	for _, i := range order {
		mixed.Spectra = append(mixed.Spectra, run.Spectra[i])
		for c, values := range run.Conditions {
			mixed.Conditions[c] = append(mixed.Conditions[c], values[i])
		}
	}
	return mixed, order
}

func TestASweepGivesTheSameBitsInAnyOrder(t *testing.T) {
	for _, name := range []string{"a diode against temperature", "a nanowire"} {
		run, _ := sweeps()[name].record(1)
		want := mustAnalyse(t, run, Edits{})
		mixed, order := shuffled(run)
		got := mustAnalyse(t, mixed, Edits{})
		for i, from := range order {
			if !slices.Equal(got.Wavelengths, want.Wavelengths) || !slices.Equal(got.Shots[i].Heights, want.Shots[from].Heights) {
				t.Fatalf("%s: shuffled, shot %d has %v at %v, want %v at %v", name, from, got.Shots[i].Heights, got.Wavelengths, want.Shots[from].Heights, want.Wavelengths)
			}
		}
	}
}

func TestAShuffledSweepIsFollowedWithoutItsConditions(t *testing.T) {
	for _, name := range []string{"a diode against temperature", "a diode against current"} {
		run, truth := sweeps()[name].record(1)
		run.Conditions = nil
		mixed, order := shuffled(run)
		var mixedTruth [][]emitter
		for _, i := range order {
			mixedTruth = append(mixedTruth, truth[i])
		}
		checkSweep(t, mustAnalyse(t, mixed, Edits{}), mixedTruth)
	}
}

func TestModesBelowThresholdAreSeenButDoNotLase(t *testing.T) {
	run, truth := sweeps()["a diode against current"].record(1)
	a := mustAnalyse(t, run, Edits{})
	const step = 6 // at 7 mA
	for m, centre := range a.Shots[step].Centres {
		isIt := func(e emitter) bool {
			return math.Abs(e.centre-float64(centre)) < 0.02 && math.Abs(float64(a.Shots[step].Widths[m])/e.width-1) < 0.2
		}
		if !slices.ContainsFunc(truth[step], isIt) {
			t.Errorf("mode %d is at %.3f nm and %.3f nm wide, unlike any of %.3v", m, centre, a.Shots[step].Widths[m], truth[step])
		}
	}
}

func TestALineKeepsItsPowerWhileItIsStillWide(t *testing.T) {
	pumps := steps(30, 0.1, 3)
	run, truth := sweep{
		from: 770, to: 780, points: 1024, resolution: 0.1, conditions: [][]float64{pumps},
		modes: func(step int, _ *rand.Rand) []emitter {
			photons := max(pumps[step]-1, 0.01)
			return []emitter{{centre: 777, width: 0.1 + 0.6*math.Exp(-3*photons), power: 10000 * photons}}
		},
	}.record(1)
	a := mustAnalyse(t, run, Edits{})
	for step := 10; step < len(pumps); step++ {
		if share := float64(a.Shots[step].Heights[0]) * a.LineWidth / (0.1 * truth[step][0].power); math.Abs(share-1) > 0.1 {
			t.Errorf("at %.1f times threshold, the line has %.2f of its power", pumps[step], share)
		}
	}
}

func TestASweepThatStopsBelowThresholdSaysSo(t *testing.T) {
	run, _ := diode(steps(12, 3, 9), slices.Repeat([]float64{20}, 12), 1, 1).record(1)
	if _, err := Analyse(t.Context(), run, Edits{}); err == nil || !strings.Contains(err.Error(), "still narrowing") {
		t.Error(err)
	}
}

func TestSpikesThatNeverRecurAreOneBand(t *testing.T) {
	fluences := slices.Repeat(steps(10, 10, 100), 6)
	run, truth := sweep{
		from: 560, to: 620, points: 2048, resolution: 0.2, conditions: [][]float64{fluences},
		modes: func(step int, r *rand.Rand) (spikes []emitter) {
			for range 8 {
				spikes = append(spikes, emitter{588 + 2.5*r.NormFloat64(), 0.2, 150 * max(fluences[step]-45, 0) * r.ExpFloat64(), fluences[step] > 45})
			}
			return spikes
		},
	}.record(1)
	a := mustAnalyse(t, run, Edits{})
	if !a.Speckled || len(a.Wavelengths) != 1 || math.Abs(a.Wavelengths[0]-588) > 1 {
		t.Fatalf("the modes are at %.1f nm", a.Wavelengths)
	}
	for step, spikes := range truth {
		if a.Lases(step, 0) != spikes[0].lases {
			t.Errorf("at a fluence of %g the label is %v", fluences[step], a.Lases(step, 0))
		}
	}
}

func TestLuminescenceAloneIsNamed(t *testing.T) {
	s := film(580, 670, 12)
	s.conditions = [][]float64{s.conditions[0][:4]}
	run, _ := s.record(1)
	if _, err := Analyse(t.Context(), run, Edits{}); !errors.Is(err, ErrNoLines) || !strings.Contains(err.Error(), "a band") {
		t.Error(err)
	}
}
