package spectra

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/laseflow/laseflow/internal/statistic"
)

// FewestSetUpPoints is how long a spectrum must be for [CompareSetUp] to tell its light from its background.
const FewestSetUpPoints = 32

// SetUpChange is how a laser's answer to some patterns has changed. Exposure and pump power
// change the amount of light. A sample that has moved shares it differently among its lines.
type SetUpChange struct {
	Light float64 // ln(now/before) of the total light, the median over the patterns
	Shape float64 // the share of the light that lies at other wavelengths, drift aside, likewise

	// What firing the same patterns twice in a row gives. They are 0 where that was not done.
	lightError, shapeScatter float64
}

// Brightness reports whether the light has changed by more than its scatter explains, and than the share tolerance.
func (c SetUpChange) Brightness(tolerance float64) bool {
	const standardErrors = 4 // which are themselves estimated from a dozen shots
	return math.Abs(c.Light) > max(math.Log1p(tolerance), standardErrors*c.lightError)
}

// Reshaped reports whether the spectra have changed shape by more than their scatter explains, and than the share tolerance.
func (c SetUpChange) Reshaped(tolerance float64) bool {
	const margin = 2
	return c.Shape > max(tolerance/2, margin*c.shapeScatter) // a line that grows by the tolerance moves half as much of the light
}

// CompareSetUp compares the spectra that some patterns gave before with those that they give now.
// Again is nil, or a further spectrum of each pattern, which shows the scatter from shot to shot.
func CompareSetUp(before, now, again [][]float32) SetUpChange {
	then, first := envelopes(before), envelopes(now)
	change := SetUpChange{Light: statistic.Median(lightRatios(then, first)), Shape: leastShapeDistance(then, first)}
	if again == nil {
		return change
	}
	second := envelopes(again)
	change.Light = (change.Light + statistic.Median(lightRatios(then, second))) / 2
	change.Shape = min(change.Shape, leastShapeDistance(then, second))
	change.shapeScatter = shapeDistance(first, second, 0)

	// The median of n ratios scatters by 1.25 σ/√n. Two medians that share their earlier shots have 3/4 of that variance.
	// The largest ratio is left out of σ, since it may be a dropped frame's.
	repeats := lightRatios(first, second)
	slices.SortFunc(repeats, func(a, b float64) int { return cmp.Compare(math.Abs(a), math.Abs(b)) })
	typical := repeats[:max(1, len(repeats)-1)]
	const trimmedShare = 0.8 // of σ that the others then show, for a dozen
	sigma := floats.Norm(typical, 2) / math.Sqrt(float64(len(typical))) / trimmedShare
	change.lightError = 1.25 * sigma * math.Sqrt(0.75/float64(len(repeats)))
	return change
}

// envelope is a spectrum's light above its background, without cosmic rays, and blurred so that lines may move a little.
type envelope struct {
	shares []float64 // of the total, at each point
	total  float64
}

func envelopes(spectra [][]float32) []envelope {
	all := make([]envelope, len(spectra))
	for i, spectrum := range spectra {
		light := lightOf(spectrum)
		total := max(floats.Sum(light), math.SmallestNonzeroFloat32)
		reach := max(1, len(light)/200)
		all[i] = envelope{blurred(blurred(light, reach), reach), total}
		floats.Scale(1/total, all[i].shares)
	}
	return all
}

// lightOf takes the median of five points, which removes a ray of two, less the level of the darkest tenth.
func lightOf(spectrum []float32) []float64 {
	light := make([]float64, len(spectrum)-4)
	for i := range light {
		window := [5]float32(spectrum[i : i+5])
		slices.Sort(window[:])
		light[i] = float64(window[2])
	}
	background := slices.Sorted(slices.Values(light))[len(light)/10]
	for i := range light {
		light[i] = max(light[i]-background, 0)
	}
	return light
}

// blurred gives each point the mean of those within reach of it.
func blurred(y []float64, reach int) []float64 {
	sums := floats.CumSum(make([]float64, len(y)+1), append([]float64{0}, y...))
	means := make([]float64, len(y))
	for i := range means {
		means[i] = (sums[min(i+reach+1, len(y))] - sums[max(i-reach, 0)]) / float64(2*reach+1)
	}
	return means
}

func lightRatios(before, after []envelope) []float64 {
	ratios := make([]float64, len(before))
	for i := range ratios {
		ratios[i] = math.Log(after[i].total / before[i].total)
	}
	return ratios
}

// leastShapeDistance allows for a drift of up to an eighth of the axis, since the analysis corrects that.
func leastShapeDistance(before, after []envelope) float64 {
	points := len(before[0].shares)
	step := max(1, points/2000)
	least := math.Inf(1)
	for shift := 0; shift <= points/8; shift += step {
		least = min(least, shapeDistance(before, after, shift), shapeDistance(after, before, shift))
	}
	return least
}

// shapeDistance is the median share of the light that lies elsewhere, once the second spectra are moved back by some points.
func shapeDistance(first, second []envelope, shift int) float64 {
	distances := make([]float64, len(first))
	for i := range distances {
		a, b := first[i].shares[:len(first[i].shares)-shift], second[i].shares[shift:]
		distances[i] = floats.Distance(a, b, 1) / max(floats.Sum(a)+floats.Sum(b), math.SmallestNonzeroFloat32)
	}
	return statistic.Median(distances)
}
