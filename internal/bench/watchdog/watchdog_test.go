package watchdog_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/internal/bench/watchdog"
)

// laser has eight lines, which each lase under some of the patterns.
type laser struct {
	glow   float64 // counts under uniform pump
	width  float64 // of a line, in points
	lasing float64 // the share of the patterns under which a line lases
	noise  float64

	random *rand.Rand
	power  float64
	frozen []float32 // what the camera returns, if it has frozen
	jitter bool      // it adds noise to that
	last   []float32
}

// fire takes a frame under a pump that is dark (0), uniform (1), or a random pattern (anything between).
func (l *laser) fire(fill float64) []float32 {
	frame := make([]float32, 300)
	if l.frozen != nil {
		for i := range frame {
			if frame[i] = l.frozen[i]; l.jitter {
				frame[i] += float32(4 * l.random.NormFloat64())
			}
		}
		return frame
	}
	var heights [8]float64
	for m := range heights {
		if fill == 1 || fill > 0 && l.random.Float64() < l.lasing {
			heights[m] = 8000 * max(l.power-0.3, 0) * (0.3 + l.random.Float64())
		}
	}
	for i := range frame {
		m := min(i/35, 7)
		light := l.glow*l.power*fill + heights[m]*math.Exp2(-math.Pow(2*(float64(i)-35*float64(m)-17.3)/l.width, 2))
		frame[i] = float32(600 + light + l.noise*math.Sqrt(16+light)*l.random.NormFloat64())
	}
	if l.noise > 0 && l.random.Float64() < 0.03 {
		frame[l.random.IntN(len(frame))] += 20000
	}
	l.last = frame
	return frame
}

// run fires batches until the watchdog finds a fault. It returns the shots fired, and the probes.
func (l *laser) run(t *testing.T, shots, batch int, before func(shot int)) (fault *watchdog.Fault, fired, probes int) {
	t.Helper()
	var w watchdog.Watchdog
	w.Reference(l.fire(1))
	for fired < shots && fault == nil {
		for range batch {
			before(fired)
			w.Shot(l.fire(0.3+0.4*l.random.Float64()), true)
			fired++
		}
		if w.Suspect() {
			fault, _ = w.Examine(func() ([]float32, []float32, error) {
				probes++
				return l.fire(0), l.fire(1), nil
			})
		}
	}
	return fault, fired, probes
}

func lasers(seed uint64) map[string]*laser {
	all := map[string]*laser{
		"usual":          {glow: 300, width: 4, lasing: 0.4, noise: 1},
		"often dark":     {width: 4, lasing: 0.08, noise: 1},
		"one-point line": {width: 1, lasing: 0.4, noise: 1},
		"noiseless":      {glow: 300, width: 4, lasing: 0.4},
	}
	for _, l := range all {
		l.random, l.power = rand.New(rand.NewPCG(seed, 0)), 1
	}
	return all
}

func TestAFaultIsFoundSoonAndAllItsShotsAreCounted(t *testing.T) {
	faults := map[string]func(*laser){
		"dead pump":            func(l *laser) { l.power = 0 },
		"pump below threshold": func(l *laser) { l.power = 0.1 },
		"frozen camera":        func(l *laser) { l.frozen = l.last },
		"frozen, with noise":   func(l *laser) { l.frozen, l.jitter = l.last, true },
	}
	for name, fail := range faults {
		for seed, batch := range []int{1, 10, 100} {
			for _, onset := range []int{0, 60, 99} {
				for kind, l := range lasers(uint64(seed + onset)) {
					fault, fired, _ := l.run(t, 300, batch, func(shot int) {
						if shot == onset {
							fail(l)
						}
					})
					allowed := max(2*batch, 20)
					if name == "frozen camera" && l.noise > 0 {
						allowed = batch
					}
					if fault == nil || fired > onset+allowed || fault.Frames < fired-onset {
						t.Errorf("%s of the %s laser at shot %d, in batches of %d: %#v after %d shots", name, kind, onset, batch, fault, fired)
					}
				}
			}
		}
	}
}

func TestASoundLaserIsNeverStoppedAndSeldomProbed(t *testing.T) {
	for _, batch := range []int{1, 100} {
		for kind, l := range lasers(7) {
			fault, _, probes := l.run(t, 800, batch, func(shot int) { l.power = 1 - 0.2*float64(shot)/800 })
			if fault != nil || probes > 15 {
				t.Errorf("the %s laser in batches of %d: %+v, after %d probes", kind, batch, fault, probes)
			}
		}
	}
}

func TestPatternsThatStopLasingAreNoFault(t *testing.T) {
	for kind, l := range lasers(3) {
		fault, _, _ := l.run(t, 400, 10, func(shot int) {
			if shot == 100 {
				l.lasing = 0
			}
		})
		if fault != nil {
			t.Errorf("the %s laser: %+v", kind, fault)
		}
	}
}

func TestTheCauseIsNamed(t *testing.T) {
	var causes []watchdog.Cause
	for _, c := range []struct {
		power float64
		fail  func(*laser)
	}{{1, func(l *laser) { l.frozen = l.last }}, {1, func(l *laser) { l.power = 0 }}, {0, func(*laser) {}}} {
		l := lasers(1)["usual"]
		l.power = c.power
		if fault, _, _ := l.run(t, 100, 50, func(int) { c.fail(l) }); fault != nil {
			causes = append(causes, fault.Cause)
		}
	}
	if want := []watchdog.Cause{watchdog.Frozen, watchdog.Faded, watchdog.NeverLight}; !slices.Equal(causes, want) {
		t.Errorf("got %v", causes)
	}
}
