package spectra

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

var family = flag.Uint64("lasers", 30, "how many random lasers to test on")

// checkAnalysis holds the analysis of a laser's shots to its truth.
func checkAnalysis(t *testing.T, l laser) {
	t.Helper()
	run, heights := l.shoot()
	defer func() {
		if t.Failed() {
			l.modes = nil
			t.Logf("%+v", l)
		}
	}()
	a, err := Analyse(t.Context(), run, Edits{})
	if err != nil {
		t.Fatal(err)
	}
	if ratio := a.LineWidth / l.width(); math.Abs(ratio-1) > 0.08+l.unequal {
		t.Errorf("the line width is %.2f of the true one", ratio)
	}
	var right, judged, matched int
	var misses []float64
	for k, mode := range l.modes {
		m := slices.IndexFunc(a.Wavelengths, func(nm float64) bool { return math.Abs(nm-mode.nm) < 0.3*l.width() })
		if m < 0 {
			t.Errorf("the mode at %.4f nm is not among %.4f", mode.nm, a.Wavelengths)
			continue
		}
		matched++
		for i, row := range heights {
			if row[k] > 0 && row[k] < l.height/10 {
				continue
			}
			if judged++; a.Lases(i, m) == (row[k] > 0) {
				right++
			}
			if row[k] > 0 {
				misses = append(misses, math.Abs(float64(a.Shots[i].Heights[m])*a.LineWidth/(l.unit*row[k]*mode.width)-1))
			}
		}
	}
	if matched < len(a.Wavelengths) {
		t.Errorf("%d modes are invented: %.4f", len(a.Wavelengths)-matched, a.Wavelengths)
	}
	if share := float64(right) / float64(judged); !(share >= 0.995) {
		t.Fatalf("%.4f of the clear labels are right", share)
	}
	if miss := statistic.Median(misses); miss > 0.05 {
		t.Errorf("powers are typically off by %.1f%%", 100*miss)
	}
	h := a.Health(run)
	if got, want := h.Drift/l.width(), l.shift(l.shots)/l.width(); l.jump == 0 && math.Abs(got-want) > 0.3 {
		t.Errorf("the drift is %.2f line widths, want %.2f", got, want)
	}
	if math.Abs(h.Bleaching-l.bleaching) > 0.02+4*h.BleachingError {
		t.Errorf("bleaching is %.2f ± %.2f, want %.2f", h.Bleaching, h.BleachingError, l.bleaching)
	}
	if l.saturated == 0 && h.Saturated > 0 || l.saturated > 0 && a.Saturation == 0 {
		t.Errorf("%.2f of the shots are clipped at %g, want %.2f", h.Saturated, a.Saturation, l.saturated)
	}
	if err := a.CheckOrder(t.Context(), run.Patterns); err != nil {
		t.Error(err)
	}
	if found := a.FindBreak(run); found != nil {
		t.Error(found)
	}
}

func TestDefaultsHoldOnAnyLaser(t *testing.T) {
	for seed := range *family {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkAnalysis(t, randomLaser(seed)) })
	}
}

func TestHardCases(t *testing.T) {
	for name, change := range map[string]func(*laser){
		"a comb that drifts by three periods":  func(l *laser) { l.comb, l.drift = true, 7.5 },
		"the same with no reference":           func(l *laser) { l.comb, l.drift, l.references = true, -7.5, nil },
		"one reference, at the start":          func(l *laser) { l.references, l.drift = []int{0}, -5 },
		"a jump at a reference":                func(l *laser) { l.jumpAt, l.jump = 250, 6.3 },
		"a jump between references":            func(l *laser) { l.jumpAt, l.jump, l.shots, l.references = 333, -4.4, 2000, []int{0, 2000} },
		"a jump by a fifth of the axis":        func(l *laser) { l.points, l.nm, l.jumpAt, l.jump, l.references = 600, 12, 333, -21, nil },
		"one mode":                             func(l *laser) { l.count = 1 },
		"one mode that jumps at a reference":   func(l *laser) { l.count, l.jumpAt, l.jump = 1, 250, 3 },
		"lines one width apart":                func(l *laser) { l.spacing = 1 },
		"a crowd of wide Lorentzian lines":     func(l *laser) { l.span, l.points, l.count, l.spacing, l.lorentz = 20, 1340, 28, 1.5, 1 },
		"two hundred modes":                    func(l *laser) { l.points, l.count = 4000, 200 },
		"nearly every frame saturated":         func(l *laser) { l.saturated = 0.9 },
		"a ray in every frame":                 func(l *laser) { l.rays = 1 },
		"a background far above the lines":     func(l *laser) { l.height, l.glow, l.slope = 50000, 5, 3 },
		"faint lines":                          func(l *laser) { l.height = 600 },
		"a reference that shows a single mode": func(l *laser) { l.absent = 1 },
	} {
		t.Run(name, func(t *testing.T) {
			l := plainLaser(1)
			change(&l)
			checkAnalysis(t, l)
		})
	}
}

func mustAnalyse(t *testing.T, run Run, edits Edits) *Analysis {
	t.Helper()
	a, err := Analyse(t.Context(), run, edits)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// sameAnalysis compares as text, in which the NaN of an unseen line equals itself.
func sameAnalysis(a, b *Analysis) bool { return fmt.Sprint(*a) == fmt.Sprint(*b) }

func TestTheSameBitsAtAnyThreadCountAndInEitherDirection(t *testing.T) {
	l := plainLaser(2)
	l.saturated = 0.2
	run, _ := l.shoot()
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := mustAnalyse(t, run, Edits{})
	runtime.GOMAXPROCS(5)
	if !sameAnalysis(one, mustAnalyse(t, run, Edits{})) {
		t.Error("five threads give another result than one")
	}
	l.descending = true
	run, _ = l.shoot()
	if !sameAnalysis(one, mustAnalyse(t, run, Edits{})) {
		t.Error("a descending axis gives another result")
	}
}

func TestWavelengthsAreThoseOfTheFirstReferenceWhereverItIs(t *testing.T) {
	l := plainLaser(3)
	l.references = []int{500}
	run, _ := l.shoot()
	if a := mustAnalyse(t, run, Edits{}); math.Abs(a.Wavelengths[0]-l.modes[0].nm-l.shift(500)) > l.width()/10 {
		t.Errorf("the first mode is at %g nm, want %g", a.Wavelengths[0], l.modes[0].nm+l.shift(500))
	}
}

func TestFlawsOfTheDetectorAreNotModes(t *testing.T) {
	l := plainLaser(4)
	l.saturated, l.drift = 1.0/3, 3
	run, _ := l.shoot()
	clean := mustAnalyse(t, run, Edits{})
	for _, s := range slices.Concat(run.Spectra, run.References) {
		s[40] += 1500 // a hot pixel
		for i := range s {
			s[i] -= 500 + float32(i*i%7) // a dark frame, which roughens the flat tops
		}
	}
	a := mustAnalyse(t, run, Edits{})
	if !floats.EqualApprox(a.Wavelengths, clean.Wavelengths, 1e-5) || math.Abs(a.Health(run).Saturated-clean.Health(run).Saturated) > 0.03 {
		t.Errorf("modes %.3f with %.2f clipped, want %.3f with %.2f", a.Wavelengths, a.Health(run).Saturated, clean.Wavelengths, clean.Health(run).Saturated)
	}
}

func TestADroppedModeDoesNotLightItsNeighbour(t *testing.T) {
	l := plainLaser(5)
	l.spacing, l.lorentz = 1.2, 1
	run, _ := l.shoot()
	all := mustAnalyse(t, run, Edits{})
	a := mustAnalyse(t, run, Edits{Drop: []float64{l.modes[0].nm}, Add: []float64{l.first + 1}})
	if !floats.EqualApprox(a.Wavelengths, append([]float64{l.first + 1}, all.Wavelengths[1:]...), 1e-6) {
		t.Fatalf("got %.3f from %.3f", a.Wavelengths, all.Wavelengths)
	}
	differ := 0
	for i := range a.Shots {
		if a.Lases(i, 0) || a.Lases(i, 1) != all.Lases(i, 1) {
			differ++
		}
	}
	if differ > 2 || a.Health(run).Unlisted == 0 {
		t.Errorf("%d shots changed, and %g are led by the dropped mode", differ, a.Health(run).Unlisted)
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	nan := float32(math.NaN())
	fill := func(r *Run, value func() float32) {
		for _, s := range slices.Concat(r.Spectra, r.References) {
			for i := range s {
				s[i] = value()
			}
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for _, c := range []struct {
		want  string
		spoil func(*Run, *Edits)
	}{
		{"no spectra", func(r *Run, _ *Edits) { r.Spectra = nil }},
		{"spectrum 8 is NaN at point 1", func(r *Run, _ *Edits) { r.Spectra[7][0] = nan }},
		{"reference spectrum 2 is -Inf at point 6", func(r *Run, _ *Edits) { r.References[1][5] = float32(math.Inf(-1)) }},
		{"spectrum 3 has 10 points", func(r *Run, _ *Edits) { r.Spectra[2] = r.Spectra[2][:10] }},
		{"at point 10; it must rise or fall", func(r *Run, _ *Edits) { r.Axis[9] = r.Axis[8] }},
		{"check the wavelength axis", func(r *Run, _ *Edits) { r.Axis[599] = 1e12 }},
		{"needs at least 16", func(r *Run, _ *Edits) { r.Axis = r.Axis[:3] }},
		{"the places must ascend", func(r *Run, _ *Edits) { r.ReferenceShots = []int{0, 101} }},
		{"but 1 places", func(r *Run, _ *Edits) { r.ReferenceShots = []int{0} }},
		{"no line stands out", func(r *Run, _ *Edits) { fill(r, func() float32 { return 0 }) }},
		{"no line stands out", func(r *Run, _ *Edits) { fill(r, func() float32 { return float32(random.NormFloat64()) }) }},
		{"outside the spectra", func(_ *Run, e *Edits) { e.Add = []float64{0.785} }},
		{"cannot be told apart", func(_ *Run, e *Edits) { e.Only = []float64{785, 785.001} }},
		{"no mode to drop at 780.1", func(_ *Run, e *Edits) { e.Drop = []float64{780.1} }},
		{"every mode has been dropped", func(_ *Run, e *Edits) { e.Only, e.Drop = []float64{780.5}, []float64{780.5} }},
	} {
		l := plainLaser(6)
		l.shots, l.references = 100, []int{0, 100}
		run, _ := l.shoot()
		var edits Edits
		c.spoil(&run, &edits)
		if _, err := Analyse(t.Context(), run, edits); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

// FuzzAnyFrames asks only that every height be a number, whatever the frames hold.
func FuzzAnyFrames(f *testing.F) {
	f.Add([]byte(strings.Repeat("aaaaaaaakzkaaaaaaaaa", 5)), uint8(4), 0.0)
	f.Add([]byte(strings.Repeat("zzzzzzzzzzzzzzazzzzzaazz", 9)), uint8(8), 100.0)
	f.Fuzz(func(t *testing.T, samples []byte, extra uint8, saturation float64) {
		run := Run{Saturation: saturation}
		for i := range minPoints + int(extra) {
			run.Axis = append(run.Axis, 600+float64(i))
		}
		for ; len(samples) >= len(run.Axis); samples = samples[len(run.Axis):] {
			spectrum := make([]float32, len(run.Axis))
			for i := range spectrum {
				spectrum[i] = float32(samples[i])
			}
			run.Spectra = append(run.Spectra, spectrum)
		}
		a, err := Analyse(t.Context(), run, Edits{})
		if err != nil {
			if strings.Contains(err.Error(), "panic") {
				t.Fatal(err)
			}
			return
		}
		for _, r := range a.Shots {
			if sum := float64(slices.Max(r.Heights)) + r.Drift + r.Noise + a.LineWidth; math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Fatalf("%+v", r)
			}
		}
	})
}

// Real spectra are not of the model's form.
func TestSpectraThatTheModelDoesNotDescribe(t *testing.T) {
	cutAt := func(level float32) func([]float32) {
		return func(s []float32) {
			for i := range s {
				s[i] = max(s[i]-level, 0)
			}
		}
	}
	for name, distort := range map[string]func(s []float32){
		"smoothed, so that the noise is correlated": func(s []float32) {
			for range 2 {
				for i, before := 1, s[0]; i < len(s)-1; i++ {
					before, s[i] = s[i], (before+2*s[i]+s[i+1])/4
				}
			}
		},
		"lines with a tail on one side": func(s []float32) {
			for i := 1; i < len(s); i++ {
				s[i] = 0.35*s[i] + 0.65*s[i-1]
			}
		},
		"fringes in the background": func(s []float32) {
			for i := range s {
				s[i] = 500 + (s[i]-500)*(1+0.1*float32(math.Sin(float64(i)/6)))
			}
		},
		"a filter's edge": func(s []float32) {
			for i := range s {
				s[i] += 400 * float32(math.Tanh(float64(i-40)/5))
			}
		},
		"a lamp's line, which does not drift": func(s []float32) {
			for i := range s {
				s[i] += 3000 * float32(math.Exp2(-float64((i-50)*(i-50))/4))
			}
		},
		"more hot pixels than modes": func(s []float32) {
			for i := 7; i < len(s); i += 29 {
				s[i] += 15000
			}
		},
		"masked pixels at one end":           func(s []float32) { clear(s[:12]) },
		"less a dark frame, and cut at zero": cutAt(550),
		"cut near the top of the background": cutAt(800),
		"cut just above all the noise":       cutAt(900),
		"cut far above the noise":            cutAt(1500),
	} {
		for seed := range uint64(3) {
			t.Run(fmt.Sprint(name, " ", seed), func(t *testing.T) {
				l := plainLaser(seed)
				l.height, l.rays, l.shots, l.references = 20000, 0, 1000, []int{0, 1000}
				l.glow = 0.02
				run, heights := l.shoot()
				for _, s := range slices.Concat(run.Spectra, run.References) {
					distort(s)
				}
				a := mustAnalyse(t, run, Edits{})
				if len(a.Wavelengths) != len(l.modes) {
					t.Fatalf("%d modes, want %d: %.3f", len(a.Wavelengths), len(l.modes), a.Wavelengths)
				}
				wrong := 0
				for i, row := range heights {
					for m, h := range row {
						if (h == 0 || h > l.height/10) && a.Lases(i, m) != (h > 0) {
							wrong++
						}
					}
				}
				if wrong > len(heights)*len(l.modes)/200 {
					t.Errorf("%d labels are wrong", wrong)
				}
			})
		}
	}
}
