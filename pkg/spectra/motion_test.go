package spectra

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/laseflow/laseflow/pkg/pattern"
)

// movingLaser draws a laser whose lines move by several widths with the pump, either way.
func movingLaser(seed uint64) laser {
	r := rand.New(rand.NewPCG(seed, 5))
	either := func(low, high float64) float64 { return float64(2*r.IntN(2)-1) * (low + (high-low)*r.Float64()) }
	l := plainLaser(seed)
	l.points, l.span, l.spacing, l.height, l.lorentz = 900, 4+3*r.Float64(), 3, 20000, 0.2*r.Float64()
	l.shots, l.references, l.drift = 700, []int{0, 700}, either(0.5, 2)
	l.heating, l.carriers, l.partition = either(2, 6), either(1, 3), 0.1
	l.chirp = math.Copysign(3*r.Float64(), l.carriers)
	return l
}

func TestLinesThatMoveWithThePumpAreFollowed(t *testing.T) {
	for seed := range *family / 3 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := movingLaser(seed)
			run, heights := l.shoot()
			a := mustAnalyse(t, run, Edits{})
			if len(a.Wavelengths) != len(l.modes) {
				t.Fatalf("%d modes, want %d: %.3f", len(a.Wavelengths), len(l.modes), a.Wavelengths)
			}
			var lit, wrong int
			for i, row := range heights {
				for m, want := range row {
					got := float64(a.Shots[i].Heights[m]) * a.LineWidth / l.width()
					if max(got, want) < l.height/20 {
						continue
					}
					lit++
					if !(math.Abs(math.Log(got/want)) < 4.5*l.partition) {
						wrong++
					}
				}
			}
			if wrong > lit/50 || a.Explained < 0.97 {
				t.Errorf("%d of %d powers are wrong, and %.3f of the light is explained", wrong, lit, a.Explained)
			}
			last := l.shots - 1
			for _, drift := range []float64{a.Shots[last].Drift, a.References[1].Drift} {
				if math.Abs(drift-l.shift(last)) > 0.3*l.width() {
					t.Errorf("the drift is %.2f line widths, want %.2f", drift/l.width(), l.shift(last)/l.width())
				}
			}
			if h := a.Health(run); math.Abs(h.Bleaching) > 0.02+4*h.BleachingError {
				t.Errorf("bleaching is %.2f ± %.2f on a laser that has none", h.Bleaching, h.BleachingError)
			}
			checkSparseDesigns(t, l, a, run)
		})
	}
}

// checkSparseDesigns fires patterns with a tenth of the pixels lit, under which one mode is stronger than it ever was.
func checkSparseDesigns(t *testing.T, l laser, a *Analysis, first Run) {
	t.Helper()
	const shots = 60
	r := rand.New(rand.NewPCG(l.seed, 6))
	var heights [][]float64
	var patterns, targets [][]uint8
	for range shots {
		pick, h, target := r.Perm(len(l.modes)), make([]float64, len(l.modes)), make([]uint8, len(l.modes))
		h[pick[0]], target[pick[0]] = l.modes[pick[0]].height, 1
		h[pick[1]] = h[pick[0]] * []float64{0.3, 0.03}[len(heights)%2]
		pattern := make([]uint8, testPixels)
		copy(pattern, slices.Repeat([]uint8{1}, 5+r.IntN(10)))
		heights, patterns, targets = append(heights, h), append(patterns, pattern), append(targets, target)
	}
	later, err := Remeasure(t.Context(), l.recordUnder(r, patterns, heights, []int{0, shots}, 1500), Known{
		Wavelengths: a.Wavelengths, LineWidth: a.LineWidth, Lines: a.Lines, Axis: a.Axis,
		Reference: first.References[0], Drift: a.Shots[l.shots-1].Drift,
	})
	if err != nil {
		t.Fatal(err)
	}
	var wrong []string
	for i, shot := range later.Shots {
		if got := shot.SMSR(targets[i]); got >= 10 != (i%2 == 1) {
			wrong = append(wrong, fmt.Sprintf("%.1f dB for %.0f", got, []float64{5, 15}[i%2]))
		}
	}
	if len(wrong) > 2 {
		t.Errorf("sparse designs: %s", wrong)
	}
}

func TestRepeatedPatternsInventNoModes(t *testing.T) {
	l := movingLaser(1)
	l.shots, l.references = 40, nil
	once, heights := l.shoot()
	var patterns [][]uint8
	for range 8 {
		for _, p := range once.Patterns {
			pixels, err := p.Binary()
			if err != nil {
				t.Fatal(err)
			}
			patterns = append(patterns, pixels)
		}
	}
	l.shots = len(patterns)
	run := l.recordUnder(rand.New(rand.NewPCG(1, 1)), patterns, slices.Repeat(heights, 8), nil, 0)
	if a := mustAnalyse(t, run, Edits{}); len(a.Wavelengths) > len(l.modes) {
		t.Errorf("%d modes, of %d: %.3f", len(a.Wavelengths), len(l.modes), a.Wavelengths)
	}
}

func TestOneCorruptSampleChangesNothingElse(t *testing.T) {
	l := plainLaser(1)
	l.saturated = 0.3
	run, _ := l.shoot()
	clean := mustAnalyse(t, run, Edits{})
	run.Spectra[250][40] = 1e9
	a := mustAnalyse(t, run, Edits{})
	if len(a.Wavelengths) != len(clean.Wavelengths) || a.Saturation != clean.Saturation || a.Explained < 0.99 {
		t.Errorf("%d modes of %d, clipped at %g for %g, explaining %.3f", len(a.Wavelengths), len(clean.Wavelengths), a.Saturation, clean.Saturation, a.Explained)
	}
}

// halves is a laser whose lines answer to one half of the pixels or the other, on a detector with little noise.
func halves(lines map[float64][2]float64, patterns [][]uint8) Run {
	r := rand.New(rand.NewPCG(1, 8))
	run := Run{Axis: steps(200, 620, 621.99), Patterns: pattern.Pumps(patterns)}
	for _, pattern := range patterns {
		var gains [2]float64
		for p, on := range pattern {
			gains[2*p/len(pattern)] += float64(on)
		}
		spectrum := make([]float32, len(run.Axis))
		for i, nm := range run.Axis {
			light := 1e-9 + 1e-10*r.NormFloat64()
			for centre, heights := range lines {
				light += (heights[0]*max(gains[0]-16, 0) + heights[1]*max(gains[1]-16, 0)) / 16 * band(nm, centre, 0.06)
			}
			spectrum[i] = float32(light)
		}
		run.Spectra = append(run.Spectra, spectrum)
	}
	return run
}

// firstHalfSMSR trains on random patterns, and returns the modes and the SMSR of the first of them with the first half lit.
func firstHalfSMSR(t *testing.T, lines map[float64][2]float64, target float64) (modes []float64, smsr float64) {
	t.Helper()
	r, patterns := rand.New(rand.NewPCG(1, 9)), make([][]uint8, 400)
	for i := range patterns {
		for range 64 {
			patterns[i] = append(patterns[i], uint8(r.IntN(2)))
		}
	}
	a := mustAnalyse(t, halves(lines, patterns), Edits{})
	design := append(slices.Repeat([]uint8{1}, 32), make([]uint8, 32)...)
	later, err := Remeasure(t.Context(), halves(lines, [][]uint8{design}), Known{Wavelengths: a.Wavelengths, LineWidth: a.LineWidth, Lines: a.Lines})
	if err != nil {
		t.Fatal(err)
	}
	targets := make([]uint8, len(a.Wavelengths))
	for m, nm := range a.Wavelengths {
		if math.Abs(nm-target) < 0.01 {
			targets[m] = 1
		}
	}
	return a.Wavelengths, later.Shots[0].SMSR(targets)
}

func TestAWideRangeShowsWeakModesAndHighRatios(t *testing.T) {
	modes, smsr := firstHalfSMSR(t, map[float64][2]float64{620.6: {1e-3, 0}, 621.3: {0, 1e-7}}, 620.6)
	if want := 10 * math.Log10(1e-3/3e-10); len(modes) != 2 || math.Abs(smsr-want) > 1.5 {
		t.Errorf("modes at %.2f, and %.1f dB for %.1f", modes, smsr, want)
	}
}

func TestASideModeAtAnEndOfTheAxisCounts(t *testing.T) {
	for _, nm := range []float64{620, 620.03, 620.07, 621.93, 621.985, 622} {
		if modes, smsr := firstHalfSMSR(t, map[float64][2]float64{621: {1e-3, 0}, nm: {1e-3, 0}}, 621); math.Abs(smsr) > 1 {
			t.Errorf("a side mode at %g nm gives modes at %.3f and %.1f dB, want 0", nm, modes, smsr)
		}
	}
}

func TestPeaksThatNeverRecurAreNoModeTable(t *testing.T) {
	l := plainLaser(1)
	run, _ := l.shoot()
	r := rand.New(rand.NewPCG(1, 10))
	for _, spectrum := range run.Spectra {
		for range 5 {
			centre := l.first + l.nm*r.Float64()
			for i, nm := range run.Axis {
				spectrum[i] += float32(2 * l.height * band(nm, centre, l.width()))
			}
		}
	}
	if a, err := Analyse(t.Context(), run, Edits{}); err == nil {
		t.Errorf("modes at %.2f explain %.2f", a.Wavelengths, a.Explained)
	}
}
