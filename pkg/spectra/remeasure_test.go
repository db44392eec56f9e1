package spectra

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/laseflow/laseflow/internal/statistic"
)

// know analyses a laser's shots, and returns what a later run is read against.
func know(t *testing.T, l *laser) Known {
	t.Helper()
	run, _ := l.shoot()
	a := mustAnalyse(t, run, Edits{})
	if len(a.Wavelengths) != len(l.modes) {
		t.Fatalf("%d modes found of %d", len(a.Wavelengths), len(l.modes))
	}
	known := Known{Wavelengths: a.Wavelengths, LineWidth: a.LineWidth, Lines: a.Lines, Axis: a.Axis, Drift: a.Shots[l.shots-1].Drift}
	if len(run.References) > 0 {
		known.Reference = run.Ascending(run.References[0])
	}
	return known
}

func TestSMSROnAnyLaser(t *testing.T) {
	const shots = 60
	for seed := range *family / 2 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			l := randomLaser(seed)
			l.height, l.rays = max(l.height, 20000), 0.05
			known := know(t, &l)
			// Since then it has jumped, and the second mode is not in the table.
			l.jumpAt, l.jump, l.bleaching = 1000, 0.45*l.spacing, 0.1*l.bleaching
			known.Wavelengths = slices.Delete(known.Wavelengths, 1, 2)

			r := rand.New(rand.NewPCG(seed, 4))
			var heights [][]float64
			var targets [][]uint8
			var want []float64
			for range shots {
				pick, ratio := r.Perm(len(l.modes)), 14*r.Float64()-2
				if pick[0] == 1 {
					pick[0], pick[1] = pick[1], pick[0]
				}
				h, target := make([]float64, len(l.modes)), make([]uint8, len(l.modes))
				h[pick[0]], h[pick[1]], target[pick[0]] = l.height, l.height*math.Pow(10, -ratio/10), 1
				heights, targets, want = append(heights, h), append(targets, slices.Delete(target, 1, 2)), append(want, ratio+10*math.Log10(l.modes[pick[0]].width/l.modes[pick[1]].width))
			}
			repeats := known.Repeats()
			a, err := Remeasure(t.Context(), l.record(r, slices.Repeat(heights, repeats), []int{0, shots * repeats}, 2000), known)
			if err != nil {
				t.Fatal(err)
			}
			var wrong []string
			for i := range shots {
				var tries []float64
				for j := i; j < len(a.Shots); j += shots {
					tries = append(tries, a.Shots[j].SMSR(targets[i]))
				}
				if got := statistic.Median(tries); math.Abs(got-want[i]) > 1 {
					wrong = append(wrong, fmt.Sprintf("%.1f dB for %.1f", got, want[i]))
				}
			}
			if l.modes = nil; len(wrong) > 1 {
				t.Errorf("%s\n%+v", strings.Join(wrong, ", "), l)
			}
		})
	}
}

func TestALoneLineIsJudgedAgainstTheNoiseAndAStrayLine(t *testing.T) {
	for _, lorentz := range []float64{0, 1} {
		l := plainLaser(7)
		l.span, l.lorentz, l.height, l.glow = 5, lorentz, 20000, 0
		known := know(t, &l)
		l.rays = 1
		l.modes = append(l.modes, trueMode{nm: l.first + 0.5, width: l.width(), absent: true})
		heights := make([][]float64, 40)
		for i := range heights {
			heights[i] = make([]float64, len(l.modes))
			heights[i][3] = l.height
		}
		heights[9][len(l.modes)-1] = l.height / 20
		run := l.record(rand.New(rand.NewPCG(1, 1)), heights, []int{0, 40}, 600)
		a, err := Remeasure(t.Context(), run, known)
		if err != nil {
			t.Fatal(err)
		}
		target := make([]uint8, len(known.Wavelengths))
		target[3] = 1
		for i, r := range a.Shots {
			// The floor is 31 dB down, but shot noise in Lorentzian wings is higher.
			if got := r.SMSR(target); i == 9 && math.Abs(got-13) > 0.5 || i != 9 && (got < 30-7*lorentz || got > 32) {
				t.Errorf("Lorentzian share %g, shot %d: %.1f dB in %+v", lorentz, i, got, r)
			}
		}
	}
}

func TestACombIsNotReadOnePeriodOff(t *testing.T) {
	l := plainLaser(8)
	l.comb, l.drift = true, 1.9 // of a period of 2.5 widths, and 3 by the later run
	known := know(t, &l)
	r := rand.New(rand.NewPCG(1, 1))
	a, err := Remeasure(t.Context(), l.record(r, [][]float64{l.lase(r, nil, 0)}, []int{0, 1}, 3000), known)
	if err != nil || math.Abs(a.Shots[0].Drift-l.shift(3000)) > l.width()/10 {
		t.Errorf("got %+v, %v; want a drift of %g", a, err, l.shift(3000))
	}
}

func TestATargetIsNotTakenForACloseNeighbourThatWasFiredMore(t *testing.T) {
	l := plainLaser(11)
	l.span, l.drift, l.rays = 8, 0, 0
	known := know(t, &l)
	l.modes[1].nm = l.modes[0].nm + 0.42*l.width()
	known.Wavelengths[1], known.Lines, known.Reference = l.modes[1].nm, Lines{}, nil
	var heights [][]float64
	for shot := range 160 {
		alone := make([]float64, len(l.modes))
		alone[shot/96] = l.height
		heights = append(heights, alone)
	}
	a, err := Remeasure(t.Context(), l.record(rand.New(rand.NewPCG(1, 1)), heights, []int{0}, 600), known)
	if err != nil {
		t.Fatal(err)
	}
	for shot, r := range a.Shots {
		if math.Abs(r.Drift) > l.width()/8 {
			t.Fatalf("shot %d has drifted by %.2f line widths", shot, r.Drift/l.width())
		}
	}
}

func TestAChirpedLineFarStrongerThanAnyBeforeIsRead(t *testing.T) {
	l := plainLaser(3)
	l.points, l.span, l.count, l.spacing, l.height, l.rays = 900, 5, 6, 12, 20000, 0
	l.chirp, l.longestChirp = -2.5, 1.3
	known := know(t, &l)
	var heights [][]float64
	for m := range l.modes {
		alone := make([]float64, len(l.modes))
		alone[m] = 3 * l.height
		heights = append(heights, alone)
	}
	a, err := Remeasure(t.Context(), l.record(rand.New(rand.NewPCG(1, 1)), heights, []int{0}, 600), known)
	if err != nil {
		t.Fatal(err)
	}
	for m, r := range a.Shots {
		if share := float64(r.Heights[m]) * a.LineWidth / l.width() / heights[m][m]; math.Abs(share-1) > 0.25 {
			t.Errorf("mode %d is read at %.2f of its power", m, share)
		}
	}
}

func TestARareTargetWinsANearTieButNotItsNeighboursLine(t *testing.T) {
	l := plainLaser(11)
	l.span, l.drift, l.rays = 8, 0, 0
	known := know(t, &l)
	// The second mode becomes a rare and weak one, four standard deviations from the first.
	common, rare := known.trackToEdit(0), known.trackToEdit(1)
	gap := 0.5 * l.width()
	common.Centre.Scatter, common.Rate = gap/4, 0.9
	*rare = *common
	rare.Centre.Base += gap
	rare.Wavelength += gap
	rare.Rate, rare.Area = 0.05, common.Area/5
	known.Wavelengths[1], known.Reference = rare.Wavelength, nil

	for _, c := range []struct {
		towardsRare float64 // the share of the gap
		want        int
	}{{0.65, 1}, {0.1, 0}} {
		l.modes[1].nm = l.modes[0].nm + c.towardsRare*gap
		heights, target := make([]float64, len(l.modes)), make([]uint8, len(l.modes))
		for m := 1; m < len(heights); m++ { // the rest fix the drift
			heights[m], target[m] = l.height, 1
		}
		run := l.record(rand.New(rand.NewPCG(1, 1)), [][]float64{heights}, nil, 600)
		run.Targets = [][]uint8{target}
		a, err := Remeasure(t.Context(), run, known)
		if err != nil {
			t.Fatal(err)
		}
		if got := a.Shots[0].Heights; float64(got[c.want]) < l.height/2 {
			t.Errorf("a line %.2f of the way to the target is read as %.0f", c.towardsRare, got[:2])
		}
	}
}

func (k Known) trackToEdit(mode int) *Track {
	return &k.Lines.Tracks[slices.IndexFunc(k.Lines.Tracks, func(t Track) bool { return t.Wavelength == k.Wavelengths[mode] })]
}

func TestAnotherSampleIsRefused(t *testing.T) {
	l, other := plainLaser(9), plainLaser(10)
	l.points, other.points = 3000, 3000
	l.shots, other.shots, l.references, other.references = 200, 10, []int{0}, []int{0}
	run, _ := other.shoot()
	if _, err := Remeasure(t.Context(), run, know(t, &l)); err == nil || !strings.Contains(err.Error(), "the same sample") {
		t.Error(err)
	}
}
