package threshold

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/laseflow/laseflow/internal/statistic"
)

// Trial is a sweep of the pump that was taken to plan a long run of random patterns.
type Trial struct {
	Sweep
	Peaks []float64 // of each shot, the height of its tallest line at one exposure, and as if nothing clipped
	// Uniform says that all the shots have one pattern, which lights the whole sample.
	// Otherwise the patterns are a sample of the long run's.
	Uniform bool
}

// Outlook is what a long run can expect at one value of the pump.
type Outlook struct {
	Pump  float64
	Modes float64 // that lase under some pattern
	Peak  float64 // the tallest line of about a thousand shots
}

// Outlooks gives the outlook at each value of the pump, ascending.
//
// A mode that has lased at a lower value counts at the higher ones too, since some pattern will
// spare it its rivals. A few patterns miss the rarer modes. With f₁ and f₂ modes seen in one shot
// and in two, there are about f₁(f₁ − 1)/2(f₂ + 1) more: the bias-corrected estimator of Chao.
//
// No pattern gives a mode more gain than a uniform pump does, so that shows about the tallest line. Under
// random patterns, the tallest of a thousand lies about four standard deviations above their mean.
func (t Trial) Outlooks() ([]Outlook, error) {
	if err := t.check(); err != nil {
		return nil, err
	}
	modes := len(t.Lasing[0])
	lased := make([]int, modes) // in so many shots, up to this value of the pump
	var outlooks []Outlook
	expected := 0.0
	for _, group := range t.groups() {
		var peaks []float64
		for _, shot := range group {
			peaks = append(peaks, t.Peaks[shot])
			for m, label := range t.Lasing[shot] {
				lased[m] += int(label)
			}
		}
		expected = max(expected, min(t.richness(lased), float64(modes)))
		outlooks = append(outlooks, Outlook{Pump: t.Pump[group[0]], Modes: expected, Peak: t.tallest(peaks)})
	}
	return outlooks, nil
}

// richness estimates the number of modes from the shots in which each has lased.
func (t Trial) richness(lased []int) float64 {
	var seen, once, twice float64
	for _, shots := range lased {
		if shots > 0 {
			seen++
		}
		if shots == 1 {
			once++
		}
		if shots == 2 {
			twice++
		}
	}
	if t.Uniform {
		return seen
	}
	return math.Round(seen + once*(once-1)/(2*(twice+1)))
}

func (t Trial) tallest(peaks []float64) float64 {
	slices.Sort(peaks) // so that the order of the shots changes no sum
	if t.Uniform || len(peaks) < 2 {
		return statistic.Median(peaks)
	}
	mean, deviation := stat.MeanStdDev(peaks, nil)
	return max(peaks[len(peaks)-1], mean+4*deviation)
}

// Suitable picks the lowest pump at which nine in ten of the modes lase. A higher one
// finds few more, and costs the sample and the detector's range. It fails if nothing lases.
func Suitable(outlooks []Outlook) (Outlook, bool) {
	if len(outlooks) == 0 {
		return Outlook{}, false
	}
	most := outlooks[len(outlooks)-1].Modes
	i := slices.IndexFunc(outlooks, func(o Outlook) bool { return o.Modes >= 0.9*most })
	return outlooks[i], most > 0 && outlooks[i].Peak > 0
}

// ExposureFactor is by how much to lengthen the exposure, so that the tallest line takes four
// fifths of the detector's headroom. The rest is for the background, and for lines that overlap.
func (o Outlook) ExposureFactor(headroom float64) float64 { return 0.8 * headroom / o.Peak }
