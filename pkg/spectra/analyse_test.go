package spectra

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"testing"
)

var family = flag.Uint64("lasers", 40, "how many random lasers to test on")

// checkAnalysis holds the analysis of a laser's shots to its truth.
func checkAnalysis(t *testing.T, l laser) (Run, *Analysis) {
	t.Helper()
	run, patterns, heights := l.shoot()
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
	var right, clear, matched int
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
			if clear++; a.Lases(i, m) == (row[k] > 0) {
				right++
			}
			if row[k] > 0 {
				misses = append(misses, math.Abs(float64(a.Shots[i].Heights[m])/l.unit/row[k]-1))
			}
		}
	}
	if matched < len(a.Wavelengths) {
		t.Errorf("%d modes are invented: %.4f", len(a.Wavelengths)-matched, a.Wavelengths)
	}
	if share := float64(right) / float64(clear); !(share >= 0.995) {
		t.Fatalf("%.4f of the clear labels are right", share)
	}
	if miss := median(misses); miss > 0.05 {
		t.Errorf("heights are typically off by %.1f%%", 100*miss)
	}
	h := a.Health(run)
	if got, want := h.Drift/l.width(), l.shift(l.shots)/l.width(); l.jump == 0 && math.Abs(got-want) > 0.3 {
		t.Errorf("the drift is %.2f line widths, want %.2f", got, want)
	}
	if l.saturated == 0 && h.Saturated > 0 || l.saturated > 0 && a.Saturation == 0 {
		t.Errorf("%.2f of the shots are clipped at %g, want %.2f", h.Saturated, a.Saturation, l.saturated)
	}
	if err := a.CheckOrder(t.Context(), patterns); err != nil {
		t.Error(err)
	}
	return run, a
}

func TestDefaultsHoldOnAnyLaser(t *testing.T) {
	for seed := range *family {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { checkAnalysis(t, randomLaser(seed)) })
	}
}
